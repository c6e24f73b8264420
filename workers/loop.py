"""The stream loop: each of this worker's streams that has entries gets a turn, round and round."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial

from cachetools import TTLCache
from prometheus_client import Counter, Gauge, Histogram

from store.errors import BusyError, LeaseLostError, UnavailableError
from store.leases import Lease, recorded_leases
from store.storage import Storage
from store.streams import stream_by_id, was_deleted
from store.vitals import Vitals
from workers.membership import Membership
from workers.memory import MemoryMark
from workers.runner import Runner
from workers.trouble import Trouble

_IDLE_SECONDS_IN_MEMORY = 300
_IDLE_SECONDS_WHEN_CROWDED = 3
_MOST_IN_MEMORY = 256
_SHORTEST_NAP, _LONGEST_NAP = 0.001, 0.025
_LONGEST_PAUSE = 5.0
_OUTAGES_IN_A_ROW = 3  # one or two are a restart, which each stream meets in its turn
_STEP_SECONDS = Histogram("topictide_step_seconds", "Time of a stream's step, with its commit.")
_FAILURES = Counter("topictide_step_failures", "Steps that were undone, by cause.", ["cause"])
_IN_MEMORY = Gauge("topictide_streams_in_memory", "Streams whose models are loaded.")
_logger = logging.getLogger("topictide.worker")


@dataclass
class _Slot:
    """What the loop knows of a stream, whether or not it holds it."""

    number: int
    name: str
    runner: Runner | None = None
    lease: Lease | None = None
    trouble: Trouble | None = None
    failures: int = 0
    outages: int = 0
    not_before: float = 0.0


class StreamLoop:
    def __init__(self, storage: Storage, membership: Membership) -> None:
        self._storage = storage
        self._membership = membership
        self._slots: dict[str, _Slot] = {}
        self._strangers: TTLCache[str, None] = TTLCache(10_000, ttl=1)  # inboxes of another database's streams
        self._memory = MemoryMark()
        self._has_dropped_a_runner = False
        self._next_upkeep = self._next_audit = 0.0
        self._last_sign_of_life = time.monotonic()

    def vitals(self) -> Vitals:
        """May be called from another thread."""
        slots = list(self._slots.values())
        _IN_MEMORY.set(self._in_memory())
        return Vitals(
            step_seconds=time.monotonic() - self._last_sign_of_life,
            cannot_store=any(slot.outages >= _OUTAGES_IN_A_ROW for slot in slots),
            failing_streams=sum(slot.failures > 0 for slot in slots),
        )

    def run(self, stop: threading.Event) -> None:
        last_work = time.monotonic()
        while not stop.is_set():
            try:
                worked = self.go_round()
            except UnavailableError as outage:
                _logger.warning(str(outage))
                stop.wait(0.5)
                continue
            if worked:
                last_work = time.monotonic()
            else:  # look again soon after work, when more is likely
                stop.wait(min(max((time.monotonic() - last_work) / 20, _SHORTEST_NAP), _LONGEST_NAP))
        self.close()

    def go_round(self) -> bool:
        """Give each waiting stream a step, and say whether there was any."""
        self._last_sign_of_life = time.monotonic()
        rebuilding = [stream for stream, slot in self._slots.items() if slot.runner and slot.runner.rebuilding]
        waiting = dict.fromkeys([*self._storage.log.waiting(), *rebuilding])
        worked = False
        for stream in waiting:
            worked |= self._step(stream)
            self._upkeep(waiting)  # a round may be long, and would otherwise load every stream before any left
        self._upkeep(waiting)
        if time.monotonic() > self._next_audit:
            self._next_audit = time.monotonic() + 2
            self._release_strays()
        return worked

    def close(self) -> None:
        for stream in list(self._slots):
            self._let_go(stream)

    def _step(self, stream: str) -> bool:
        slot = self._slots.get(stream) or self._meet(stream)
        if slot is None or not self._membership.is_mine(slot.number) or time.monotonic() < slot.not_before:
            return False
        if slot.runner is None:
            slot.lease = Lease.claim(self._storage.database, stream, self._membership.name)
            if slot.lease is None:
                slot.not_before = time.monotonic() + 0.2
                return False
            slot.trouble = slot.trouble or self._inherit_trouble(slot.lease)
            slot.runner = Runner(slot.lease, self._storage.log, slot.trouble)
        with _STEP_SECONDS.time():
            if self._guarded(slot, slot.runner.step):
                slot.failures = slot.outages = 0
        return True

    def _inherit_trouble(self, lease: Lease) -> Trouble:
        log = self._storage.log
        trouble = Trouble(log.read_note(lease.stream), partial(log.write_note, lease.stream))
        if lease.abandoned:
            trouble.note_death()
        return trouble

    def _meet(self, identifier: str) -> _Slot | None:
        if identifier in self._strangers:
            return None
        with self._storage.database.reading() as connection:
            stream, deleted = stream_by_id(connection, identifier), was_deleted(connection, identifier)
        if deleted:
            self._storage.log.drop(identifier)
        if stream is None:
            self._strangers[identifier] = None
            return None
        return self._slots.setdefault(identifier, _Slot(stream.number, stream.name))

    def _guarded(self, slot: _Slot, work: Callable[[], None]) -> bool:
        """Any failure discards the stream's state in memory; the next step recovers it from the journal."""
        self._last_sign_of_life = time.monotonic()
        try:
            work()
        except LeaseLostError:
            _FAILURES.labels("moved").inc()
            _logger.info("A stream has moved or was deleted.", extra={"stream": slot.name})
            slot.lease = slot.trouble = None
        except (UnavailableError, BusyError) as outage:
            _logger.warning(str(outage), extra={"stream": slot.name})
            _FAILURES.labels("storage").inc()
            if slot.trouble:
                slot.trouble.note_outage()
            slot.outages += 1
            slot.not_before = time.monotonic() + 0.5
        except Exception:
            _logger.exception("A stream's turn failed.", extra={"stream": slot.name})
            _FAILURES.labels("error").inc()
            if slot.trouble and slot.runner:
                slot.trouble.note_failure(len(slot.runner.entries_taken))
            slot.failures += 1
            slot.not_before = time.monotonic() + min(0.01 * 2 ** min(slot.failures, 10), _LONGEST_PAUSE)
        else:
            return True
        self._drop_runner(slot)
        return False

    def _drop_runner(self, slot: _Slot) -> None:
        self._has_dropped_a_runner |= slot.runner is not None
        slot.runner = None

    def _upkeep(self, waiting: Container[str]) -> None:
        if time.monotonic() < self._next_upkeep:
            return
        oldest_first = sorted(self._slots.items(), key=lambda item: item[1].runner.last_active if item[1].runner else 0)
        for stream, slot in oldest_first:
            runner = slot.runner
            if not self._membership.is_mine(slot.number) or slot.lease is None or not (runner or stream in waiting):
                self._let_go(stream)
            elif runner and not runner.rebuilding:
                if self._should_leave_memory(0 if stream in waiting else time.monotonic() - runner.last_active):
                    self._let_go(stream)
                else:
                    self._guarded(slot, runner.rest)
        if self._has_dropped_a_runner:
            # A runner and its generator hold each other, and the collector does not see the size of their arrays.
            self._has_dropped_a_runner = False
            gc.collect()
        self._next_upkeep = time.monotonic() + 0.25

    def _should_leave_memory(self, idle_seconds: float) -> bool:
        return (
            idle_seconds > _IDLE_SECONDS_IN_MEMORY
            or (len(self._slots) > _MOST_IN_MEMORY and self._in_memory() > _MOST_IN_MEMORY)
            or (idle_seconds > _IDLE_SECONDS_WHEN_CROWDED and self._memory.calls_for_a_stream())
        )

    def _in_memory(self) -> int:
        return sum(slot.runner is not None for slot in list(self._slots.values()))

    def _release_strays(self) -> None:
        """A claim whose answer was lost, or one made before a restart under this name, would keep others waiting."""
        for number, lease in recorded_leases(self._storage.database, self._membership.name).items():
            slot = self._slots.get(lease.stream)  # a waiting stream has one, whoever holds it
            if not (slot and slot.lease) and not self._membership.is_mine(number):
                lease.release()

    def _let_go(self, stream: str) -> None:
        """The slot stays until its lease is released, since no other worker can take the stream before."""
        slot = self._slots[stream]
        if slot.runner:
            self._guarded(slot, slot.runner.save)
            self._drop_runner(slot)
        if slot.lease is None or self._guarded(slot, slot.lease.release):
            del self._slots[stream]
