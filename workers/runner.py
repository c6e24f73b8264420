"""A stream that this worker owns, with its models in memory."""

import time
from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import Connection

from models.pipeline import Pipeline
from store import entries
from store.checkpoints import purge_removed, write_checkpoint, write_scorer
from store.leases import Lease
from store.log.interface import Log
from store.packing import seal
from store.streams import Stream, save_stream
from workers.rebuild import rebuild
from workers.recovery import recover
from workers.trouble import Trouble
from workers.turn import Turn

# Bounds the replay after a crash, and with it the time that another worker needs to take over.
_WORK_BETWEEN_CHECKPOINTS = 4.0
_SECONDS_BETWEEN_SCORERS = 1.0


class Runner:
    """After any exception its state is unsound: drop it, and a new one recovers from the journal."""

    def __init__(self, lease: Lease, log: Log, trouble: Trouble) -> None:
        self.last_active = time.monotonic()
        self.rebuilding = False
        self.entries_taken: list[str] = []
        self._lease = lease
        self._log = log
        self._trouble = trouble
        self._pipeline: Pipeline | None = None
        self._unsaved_work = 0.0
        self._scorer_is_stale = True
        self._steps = self._run()

    def step(self) -> None:
        """Do a fraction of a second's work."""
        next(self._steps)
        self.last_active = time.monotonic()

    def rest(self) -> None:
        """Catch up on what can wait while the inbox has entries."""
        if self._scorer_is_stale and self._pipeline and time.monotonic() > self.last_active + _SECONDS_BETWEEN_SCORERS:
            with self._lease.writing() as (connection, stream):
                self._publish(connection, stream, self._pipeline)

    def save(self) -> None:
        if self._pipeline and self._unsaved_work:
            self._checkpoint(self._pipeline)

    def _run(self) -> Iterator[None]:
        with self._lease.reading() as (connection, stream):
            began = time.monotonic()
            pipeline = recover(connection, stream)
            self._unsaved_work = time.monotonic() - began
        if pipeline is None and not stream.next_document and not stream.next_event:
            pipeline = Pipeline(stream.settings)
            self._checkpoint(pipeline)
        elif pipeline is None:
            self.rebuilding = True
            pipeline = yield from rebuild(self._lease, stream.settings, {})
        while True:
            self._pipeline, self.rebuilding = pipeline, False
            turn = self._take_turn(pipeline)
            if turn.rebuild is not None:
                logged, entry, settings = turn.rebuild
                self.rebuilding, self.entries_taken = True, [logged.position]
                self._trouble.suspect = entry.batch, None
                pipeline = self._pipeline = yield from rebuild(self._lease, settings, {entry.batch: None})
                self._log.remove(self._lease.stream, [logged.position])
                self._trouble.note_success()
                self.rebuilding, self._unsaved_work = False, 0.0
            yield

    def _take_turn(self, pipeline: Pipeline) -> Turn:
        began = time.monotonic()
        with self._lease.writing() as (connection, stream):
            turn = Turn(connection, stream, pipeline, self._trouble)
            self.entries_taken = turn.positions
            self._scorer_is_stale |= turn.run(self._log)
            save_stream(connection, turn.recorder.stream)
            if self._scorer_is_stale and not isinstance(turn.last_command, entries.Tick | entries.Delete | None):
                self._publish(connection, stream, pipeline)
        if turn.positions:
            self._log.remove(stream.id, turn.positions)
            self._trouble.note_success()
        self._unsaved_work += time.monotonic() - began
        if isinstance(turn.last_command, entries.Scrub):
            self._checkpoint(pipeline, copies=2)
        elif self._unsaved_work > _WORK_BETWEEN_CHECKPOINTS:
            self._checkpoint(pipeline)
        return turn

    def _publish(self, connection: Connection, stream: Stream, pipeline: Pipeline) -> None:
        write_scorer(connection, stream, pipeline.scorer())
        self._scorer_is_stale = False

    def _checkpoint(self, pipeline: Pipeline, copies: int = 1) -> None:
        sealed = seal(pipeline.state())
        with self._lease.writing() as (connection, stream):
            for _ in range(copies):
                write_checkpoint(connection, stream, sealed)
            if stream.scrub_at is not None and not purge_removed(connection, stream.generation):
                save_stream(connection, replace(stream, scrub_at=None))
        self._unsaved_work = 0.0
