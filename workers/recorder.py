"""Writing to a stream's journal, and with it to all that is derived from the journal, in one transaction."""

from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from models.arrays import SECOND
from models.periods import now
from models.pipeline import Pipeline
from store.blocks import BLOCK_SIZE, Facts, list_blocks, read_parts
from store.checkpoints import purge_removed, write_event
from store.documents import EARLIER, REMOVED, DocumentTable, Rows
from store.entries import Event
from store.expired import ExpiredDocuments
from store.findings import write_findings
from store.ledger import Ledger
from store.streams import Stream
from workers.feeding import Feeder
from workers.judging import SET_ASIDE, Incoming, Verdicts, judge

_SCRUB_AFTER = 30 * SECOND
_BLOCKS_IN_ONE_EXPIRY = 64


class Recorder:
    """`stream` follows what has been recorded; the caller saves it."""

    def __init__(self, connection: Connection, stream: Stream, pipeline: Pipeline) -> None:
        self.stream = stream
        self.feeder = Feeder(pipeline)
        self._intake = pipeline.intake
        self._connection = connection
        self._table = DocumentTable(connection, stream.generation)
        self._expired = ExpiredDocuments(connection, stream.generation)
        self._ledger = Ledger(connection, stream.generation, stream.settings)
        self._has_removed = False

    def receive(self, incoming: Incoming) -> None:
        if self.stream.expired:
            incoming = incoming.without(self._expired.find(incoming.ids, incoming.times))
        verdicts = judge(self._table, self.stream, incoming)
        out_of_order = self._count_out_of_order(verdicts)
        self.append(verdicts.added)
        for number, metadata in verdicts.relabelled.items():
            self._table.set_metadata(number, metadata)
        if verdicts.relabelled:
            self._ledger.relabel(verdicts.relabelled)
        if verdicts.superseded:
            self._table.set_state(verdicts.superseded, EARLIER)
            self._ledger.supersede(verdicts.superseded)
        self._remove(verdicts.removed)
        stream = self.stream
        self.stream = replace(
            stream,
            next_arrival=stream.next_arrival + len(verdicts.added),
            replaced=stream.replaced + len(verdicts.replacements),
            out_of_order=stream.out_of_order + out_of_order,
        )

    def append(self, rows: Rows) -> None:
        if not len(rows):
            return
        first = self.stream.next_document
        tokens = self.feeder.feed(first, rows)
        if any(rows.taught):  # a version that teaches only its changes is still found by all its words
            pairs = zip(rows.texts, rows.taught, strict=True)
            tokens = self._intake.tokenizer.split(["" if taught == SET_ASIDE else text for text, taught in pairs])
        self._table.insert(first, rows)
        self._ledger.append(first, rows, tokens)
        self.stream = replace(self.stream, next_document=first + len(rows), latest=max(self.stream.latest, *rows.times))

    def delete(self, identifier: str) -> bool:
        """Remove a document with all its versions, and say whether it was there."""
        numbers = [document.number for document in self._table.with_ids([identifier])]
        self._remove(numbers)
        return bool(numbers)

    def expire(self, before: int) -> None:
        """Remove some of the documents dated before an instant, and keep their counts. Record nothing else with it."""
        generation = self.stream.generation
        due = [info.block for info in list_blocks(self._connection, generation) if info.first_time < before]
        for block, facts in read_parts(self._connection, generation, Facts, due[:_BLOCKS_IN_ONE_EXPIRY]).items():
            rows = np.flatnonzero((facts.times < before) & (facts.states != REMOVED))
            numbers = (block * BLOCK_SIZE + rows).tolist()
            self._expired.add(self._table.ids_at(numbers), facts.times[rows].tolist())
            self._remove(numbers, expired=True)
            self.stream = replace(self.stream, expired=self.stream.expired + len(rows))

    def apply(self, event: Event) -> int | None:
        seeded = self.feeder.apply(event)
        write_event(self._connection, self.stream, event)
        settings = self.feeder.at_rest().settings
        self.stream = replace(self.stream, next_event=self.stream.next_event + 1, settings=settings)
        return seeded

    def finish(self, *, announce: bool) -> bool:
        """Store what the models found, and say whether any topic changed."""
        self._ledger.write_search_index()
        pipeline, stream = self.feeder.at_rest(), self.stream
        findings = pipeline.take_findings()
        write_findings(self._connection, stream, self._ledger, findings, announce=announce)
        scrub_at = stream.scrub_at
        if self._has_removed and purge_removed(self._connection, stream.generation):
            scrub_at = scrub_at or now() + _SCRUB_AFTER
        self.stream = replace(
            stream,
            last_topic=max([stream.last_topic, *(topic.id for topic in findings.topics.topics)]),
            clock=pipeline.clock,
            tick_at=pipeline.tick_at(),
            scrub_at=scrub_at,
        )
        return bool(findings.topics.topics)

    def _count_out_of_order(self, verdicts: Verdicts) -> int:
        times, settings = np.array(verdicts.added.times, np.int64), self.stream.settings
        latest = np.maximum.accumulate(np.maximum(times, self.stream.latest))
        behind = times < latest
        behind[verdicts.replacements] = False
        return int(np.count_nonzero(times[behind] < settings.interval.floor(latest[behind], settings.zone)))

    def _remove(self, numbers: list[int], *, expired: bool = False) -> None:
        if numbers:
            self._table.set_state(numbers, REMOVED)
            self._ledger.remove(numbers, expired=expired)
            self._has_removed = True
