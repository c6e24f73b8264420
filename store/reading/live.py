"""The live model as a source."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection, func, select

from models.arrays import Int32s, Int64s, UInt64s
from models.findings import RankedWords
from models.merging import redirected
from models.weights import Weights, WordTopics
from store.blocks import BlockInfo
from store.reading.slicing import Slicing, periods_of
from store.reading.source import Catalogue, Source
from store.streams import Stream
from store.tables.streams import tallies
from store.tallies import Cells, Tallies, word_cells
from store.topics import read_spellings, read_summaries, read_topics

_BLOCKS_IN_ONE_READ = 64
_SAMPLED_BLOCKS, _SAMPLED_TOKENS = 16, 12_000


class LiveSource(Source):
    tallies: Tallies

    def __init__(self, connection: Connection, stream: Stream) -> None:
        super().__init__(connection, stream)
        self.interval = stream.settings.interval
        self.continuous = stream.settings.dynamics == "continuous"
        self.tallies = Tallies(connection, stream.generation)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.remember(
            "catalogue",
            self.stream.revision,
            lambda: Catalogue(read_topics(self.connection, self.stream)),
            lambda catalogue: 400 * len(catalogue.topics),
        )

    def extent(self) -> tuple[int, int] | None:
        times = [time for info in self.blocks for time in (info.first_time, info.last_time)]
        if self.stream.expired:
            expired = (tallies.c.generation == self.stream.generation) & (tallies.c.sheet == 0) & tallies.c.expired
            limits = select(func.min(tallies.c.start), func.max(tallies.c.start)).where(expired)
            times += [time for time in self.connection.execute(limits).one() if time is not None]
        return (min(times), max(times)) if times else None

    def filled_periods(self, start: int, end: int, topic: int | None = None) -> Int64s:
        starts, topics, _, _ = self.tallies.rollup(start, end)
        if topic is not None:
            starts = starts[np.isin(topics, self.catalogue.members([topic]))]
        return np.unique(starts[np.flatnonzero(np.diff(starts, prepend=starts[:1] - 1))])  # most repeat their neighbour

    def weights(self, blocks: Sequence[BlockInfo], arrivals: Int64s) -> Weights:
        return Weights.join(self.parts(Weights, blocks))

    def word_counts(self, cuts: Int64s, topics: Sequence[int]) -> Cells:
        members, slicing = self.catalogue.members(topics), Slicing(self, cuts)
        parts = [slicing.tallied(partial(self._tallied_words, members))]
        for found, chosen in slicing.untallied():
            words = WordTopics.join(self.parts(WordTopics, found.blocks)).take(found.rows[chosen])
            cells = word_cells(periods_of(cuts, found.times[chosen]), words)
            parts.append(cells.take(np.flatnonzero(np.isin(cells.topics, members))))
        cells = Cells.join(parts)
        return cells._replace(topics=redirected(cells.topics, self.catalogue.targets))

    def _tallied_words(self, topics: list[int], start: int, end: int, *, only_expired: bool = False) -> Cells:
        """A stretch of time at once, since a sheet holds other topics' words too, which might not fit in memory."""
        marks = {info.first_time for info in self.blocks[_BLOCKS_IN_ONE_READ::_BLOCKS_IN_ONE_READ]}
        limits = [start, *sorted(mark for mark in marks if start < mark < end), end]
        return Cells.join([self.tallies.words(topics, *some, only_expired=only_expired) for some in pairwise(limits)])

    def _word_sample(self) -> tuple[UInt64s, Int32s, Int64s]:
        parts = [WordTopics.empty(0), *self.parts(WordTopics, self.blocks[:: len(self.blocks) // _SAMPLED_BLOCKS + 1])]
        taken = [slice(None, None, len(part.words) // _SAMPLED_TOKENS + 1) for part in parts]
        words = np.concatenate([part.words[some] for part, some in zip(parts, taken, strict=True)])
        topics = np.concatenate([part.topics[some] for part, some in zip(parts, taken, strict=True)])
        return words, redirected(topics, self.catalogue.targets), np.ones(len(words), np.int64)

    def _ranked_words(self, topics: Sequence[int]) -> dict[int, RankedWords]:
        return {
            summary.id: summary.words for summary in read_summaries(self.connection, self.stream.generation, topics)
        }

    def _spellings(self, words: UInt64s) -> dict[int, str]:
        return read_spellings(self.connection, self.stream.generation, words)
