"""A stream and its worker in the test's own process, driven step by step."""

from collections import Counter

import numpy as np
from sqlalchemy import select

from app.reading.times import parse_time
from models.settings import Settings
from models.weights import Weights, WordTopics
from store import entries
from store.blocks import BLOCK_SIZE, Facts, list_blocks, read_parts
from store.documents import CURRENT, DocumentTable
from store.leases import Lease
from store.receipts import read_receipts
from store.streams import create_stream, get_stream
from store.tables.streams import closed_slices, documents, quality_readings
from store.tallies import Cells, Tallies, rollup_cells, word_cells
from store.topics import read_summaries
from workers.runner import Runner
from workers.trouble import Trouble


def summed(cells):
    total = Counter()
    for *key, count in zip(*(column.tolist() for column in cells), strict=True):
        total[tuple(key)] += count
    return {key: count for key, count in total.items() if count}


class Bench:
    def __init__(self, storage, name="bench", **settings):
        self.storage, self.name = storage, name
        self.id = create_stream(storage.database, name, Settings(**settings)).id
        self.restart()

    def restart(self):
        """As after a crash: nothing in memory is saved."""
        self.runner = Runner(Lease.claim(self.storage.database, self.id, "worker"), self.storage.log, Trouble())

    def queue(self, posted):
        zone = Settings().zone
        times = [parse_time(each["timestamp"], zone) if "timestamp" in each else None for each in posted]
        ids, texts, metadata = ([each.get(key) for each in posted] for key in ("id", "text", "metadata"))
        entries.send(self.storage.log, self.id, entries.Documents(ids, texts, times, metadata))

    def drain(self):
        while self.storage.log.read(self.id, 1):
            self.runner.step()

    def post(self, posted):
        self.queue(posted)
        self.drain()
        return self

    def ask(self, command):
        batch, _ = entries.send(self.storage.log, self.id, command)
        self.drain()
        with self.storage.database.reading() as connection:
            return read_receipts(connection, self.id, [batch])[batch]

    def read(self, reader):
        with self.storage.database.reading() as connection:
            return reader(connection, get_stream(connection, self.name))

    @property
    def stream(self):
        return self.read(lambda _, stream: stream)

    def rows(self):
        """The texts in the database, hidden ones included."""
        query = select(documents.c.text)
        return self.read(
            lambda connection, stream: connection.scalars(query.filter_by(generation=stream.generation)).all()
        )

    def documents(self):
        """Each current document by id, with its weights."""

        def reader(connection, stream):
            weights, found = self._parts(connection, stream, Weights), {}
            for document in DocumentTable(connection, stream.generation).between(0, stream.next_document):
                if document.state == CURRENT:
                    row = weights[document.number // BLOCK_SIZE].take(np.array([document.number % BLOCK_SIZE]))
                    assert document.id not in found
                    found[document.id] = document, dict(zip(row.topics.tolist(), row.amounts.tolist(), strict=True))
            return found

        return self.read(reader)

    def tallies(self):
        def reader(connection, stream):
            tallies = Tallies(connection, stream.generation)
            return summed(tallies.rollup()), summed(tallies.words())

        return self.read(reader)

    def recount(self):
        """The tallies, counted afresh from the blocks."""

        def reader(connection, stream):
            facts, weights, words = (self._parts(connection, stream, kind) for kind in (Facts, Weights, WordTopics))
            starts = {
                block: stream.settings.interval.floor(facts[block].times, stream.settings.zone) for block in facts
            }
            return tuple(
                summed(Cells.join([count(starts[block], part[block]) for block in facts])) if facts else {}
                for count, part in ((rollup_cells, weights), (word_cells, words))
            )

        return self.read(reader)

    def results(self):
        """All that the worker derived."""

        def reader(connection, stream):
            tables = (
                select(*[column for column in table.c if column.name not in ("generation", "id")])
                .where(table.c.generation == stream.generation)
                .order_by(*table.primary_key)
                for table in (closed_slices, quality_readings)
            )
            return read_summaries(connection, stream.generation), [connection.execute(query).all() for query in tables]

        weights = {name: weights for name, (_, weights) in self.documents().items()}
        return weights, self.tallies(), self.read(reader), self.stream.clock

    def _parts(self, connection, stream, kind):
        numbers = [info.block for info in list_blocks(connection, stream.generation)]
        return read_parts(connection, stream.generation, kind, numbers)
