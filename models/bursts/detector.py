"""A stream's burst detector: the one class of this package that others use."""

from zoneinfo import ZoneInfo

import numpy as np

from models.arrays import Int32s, State, UInt64s
from models.batch import Batch
from models.bursts import trigger
from models.bursts.claims import next_deadline
from models.bursts.slices import Sample, Slices
from models.bursts.spellings import Spellings
from models.bursts.stories import Stories, score_of
from models.bursts.tables import MOST_WORDS, NEVER, new_tables, restored_tables, tables_state, with_room
from models.bursts.volume import local_hours, silence_after
from models.findings import AlertEvent, BurstyTopic


class BurstDetector:
    """Raises, updates and resolves alerts. Its events depend on the documents and ticks alone, not on their batching.

    `sensitivity` lowers the bar and allows more alerts a day, both more slowly than it grows itself.
    """

    def __init__(self, *, seed: int, timezone: str, sensitivity: float) -> None:
        self.sensitivity = sensitivity
        self._zone = ZoneInfo(timezone)
        self._tables = new_tables()
        self._spellings = Spellings()
        self._stories = Stories(self._spellings, seed)
        self._slices = Slices(self._spellings, seed)
        self._scratch = trigger.new_scratch()
        self._silent_at: int | None = None

    def observe(self, batch: Batch, topics: Int32s) -> list[AlertEvent]:
        """Take in documents, each with its leading topic on arrival."""
        if topics.shape != batch.numbers.shape:  # kernels do not check bounds
            raise ValueError(f"Got {topics.size} topics. Give one for each document: {len(batch)}.")
        if not len(batch):
            return []
        tokens, uncounted = batch.tokens, batch.late | batch.echo
        words, ignored = tokens.words, self._spellings.ignored
        if ignored:
            words = np.where(np.isin(words, np.fromiter(ignored, np.uint64)), np.uint64(0), words)
        hours = local_hours(batch.times, self._zone)
        columns = batch.numbers, batch.times, batch.clock, hours, topics, batch.late, uncounted, batch.copy
        unspelled = np.zeros(len(words) + 1, np.int64)
        arrivals = trigger.Arrivals(*columns, tokens.offsets, words, unspelled)
        self._slices.add(Sample(batch.numbers, batch.times, tokens.offsets, words), uncounted)
        self._tables.gauges["sensitivity"] = self.sensitivity

        events: list[AlertEvent] = []
        row = 0
        while row < len(batch):
            row, reason, detail = trigger.advance(self._tables, arrivals, row, self._scratch)
            if unspelled[0]:
                self._spellings.note(tokens, unspelled[1 : unspelled[0] + 1])
                unspelled[0] = 0
            if reason == trigger.FULL:
                self._tables = with_room(self._tables)
                self._spellings.forget_unknown(self._tables)
            elif reason == trigger.DUE:
                events += self._stories.expire(self._tables, detail, forget=True)
            elif reason != trigger.DONE:
                # An alert spells its words as the story does, not as some earlier document did.
                self._spellings.note(tokens, np.arange(tokens.offsets[row - 1], tokens.offsets[row])[:MOST_WORDS])
                events += self._stories.review(self._tables)
                if reason == trigger.HIT:
                    events += self._stories.judge(self._tables, self._scratch.signals, detail)
        return events

    def close_slice(self, start: int, end: int) -> list[BurstyTopic]:
        """BBTM's bursty topics for a slice that has ended, largest first."""
        return self._slices.close(start, end)

    def tick(self, now: int) -> list[AlertEvent]:
        """Let time pass without a document."""
        events = self._stories.expire(self._tables, now, forget=False)
        silence = self._silence()
        if silence and silence[0] <= now:
            self._silent_at = now
            self._stories.alerts += 1
            missing = silence[1]
            score = score_of(missing, 0)
            events.append(
                AlertEvent("feed.silent", self._stories.alerts, now, None, now, [], [], 0, missing, score, [])
            )
        return events

    def wake_at(self) -> int | None:
        """The earliest instant at which a tick would do something."""
        silence, (resolution, _) = self._silence(), next_deadline(self._tables, self._tables.gauges["open"][0])
        earliest = min(resolution, silence[0] if silence else NEVER)
        return None if earliest == NEVER else earliest

    def _silence(self) -> tuple[int, float] | None:
        """When the feed counts as dead if nothing more comes, and how many documents are missing by then."""
        gauges = self._tables.gauges[0]
        latest = int(max(gauges["latest"], gauges["clock"]))
        if self._silent_at is not None and latest < self._silent_at:
            return None
        silence = silence_after(self._tables.hours, self._zone, latest)
        return silence and (silence[0] + int(2 * gauges["step"]), silence[1])

    def ignore_words(self, words: UInt64s) -> None:
        """From now on these words, and no others, neither raise an alert nor are named in one."""
        self._spellings.ignored = set(words.tolist())

    def state(self) -> State:
        return {
            "tables": tables_state(self._tables),
            "spellings": self._spellings.state(),
            "stories": self._stories.state(),
            "slices": self._slices.state(),
            "silent_at": self._silent_at,
        }

    def restore(self, state: State) -> None:
        self._tables = restored_tables(state["tables"])
        self._spellings.restore(state["spellings"])
        self._stories.restore(state["stories"])
        self._slices.restore(state["slices"])
        self._silent_at = state["silent_at"]
