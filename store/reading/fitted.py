"""A finished fit as a source."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from models.arrays import Float32s, Int32s, Int64s, UInt64s, offsets_of
from models.batch import Tokens
from models.findings import RankedWords
from models.fits.placing import place_texts
from models.fits.result import probabilities_of
from models.periods import Interval
from models.weights import Weights
from store.blocks import BlockInfo
from store.fits import FitResult, read_fit, require_done
from store.reading.cache import array_bytes
from store.reading.scanning import Selection
from store.reading.slicing import periods_of
from store.reading.source import Catalogue, Source
from store.reading.summing import sum_weights
from store.streams import Stream
from store.tallies import Cells
from store.topics import Topic

_SAMPLED_CELLS = 500_000


class FitSource(Source):
    """A fit knows its documents by their arrivals, so it outlives a rebuild, and deleted documents drop out of it."""

    def __init__(self, connection: Connection, stream: Stream, fit: str) -> None:
        super().__init__(connection, stream)
        self.job = require_done(connection, stream, fit)
        self.fit = str(self.job.id)
        self._result = self.remember("result", self.job.finished_at, lambda: read_fit(connection, stream, fit), _size)
        self.interval = Interval.parse(self._result.interval)
        self.continuous = self._result.continuous
        self._catalogue = Catalogue(
            {topic.id: Topic(topic.id, "live", topic.label, None, None, False, None) for topic in self._result.topics}
        )

    @property
    def catalogue(self) -> Catalogue:
        return self._catalogue

    def extent(self) -> tuple[int, int] | None:
        if not self.blocks:
            return None
        plan, (first, end) = self.job.plan, self._result.edges[[0, -1]].tolist()
        first = max(first, first if plan.start is None else plan.start, min(info.first_time for info in self.blocks))
        end = min(end, end if plan.end is None else plan.end, max(info.last_time for info in self.blocks) + 1)
        return (first, end - 1) if first < end else None

    def filled_periods(self, start: int, end: int, topic: int | None = None) -> Int64s:
        edges = self._result.edges
        sums = self.remember("sums", self.stream.revision, lambda: sum_weights(self, Selection(), edges), array_bytes)
        starts = edges[np.unique(sums.rows if topic is None else sums.rows[sums.topics == topic])]
        filled: Int64s = starts[(starts >= start) & (starts < end)]
        return filled

    def weights(self, blocks: Sequence[BlockInfo], arrivals: Int64s) -> Weights:
        places = self._result.arrivals.searchsorted(arrivals)
        fitted = self._result.arrivals.take(places, mode="clip") == arrivals
        taken = self._result.weights.take(places[fitted])
        return Weights(taken.offsets[offsets_of(fitted)], taken.topics, taken.amounts)

    def place(self, tokens: Tokens) -> Weights:
        """Weights for texts that the fit has not seen, under its topics' words over all periods."""
        table = self.remember("probabilities", self.job.finished_at, self._probabilities, lambda table: table.nbytes)
        return place_texts(tokens, self._result.word_ids, table)

    def _probabilities(self) -> Float32s:
        _, topics, words, counts = self._result.counts
        table = np.zeros((len(self._result.word_ids), len(self._result.topics)), np.float32)
        np.add.at(table, (words, topics - 1), counts.astype(np.float32))
        return probabilities_of(table)

    def word_counts(self, cuts: Int64s, topics: Sequence[int]) -> Cells:
        """A period of the fit cannot be divided: it counts where its part within the cuts begins."""
        counted, edges = self._result.counts, self._result.edges
        places = periods_of(cuts, np.maximum(edges[:-1], cuts[0]))
        within = (edges[1:] > cuts[0]) & (edges[:-1] < cuts[-1])
        cells = np.flatnonzero(np.isin(counted.topics, topics))
        cells = cells[within[counted.periods[cells]]]
        words, counts = self._result.word_ids[counted.words[cells]], counted.counts[cells].astype(np.int64)
        return Cells(places[counted.periods[cells]], counted.topics[cells], words, counts)

    def _word_sample(self) -> tuple[UInt64s, Int32s, Int64s]:
        _, topics, words, counts = self._result.counts
        some = slice(None, None, len(words) // _SAMPLED_CELLS + 1)
        return self._result.word_ids[words[some]], topics[some], counts[some].astype(np.int64)

    def _ranked_words(self, topics: Sequence[int]) -> dict[int, RankedWords]:
        wanted = set(topics)
        return {topic.id: topic.words for topic in self._result.topics if topic.id in wanted}

    def _spellings(self, words: UInt64s) -> dict[int, str]:
        ids = self._result.word_ids
        return {int(ids[place]): self._result.vocabulary[place] for place in np.flatnonzero(np.isin(ids, words))}


def _size(result: FitResult) -> int:
    arrays = array_bytes(result) + array_bytes(result.weights) + sum(column.nbytes for column in result.counts)
    return arrays + 70 * len(result.vocabulary) + 150 * sum(len(topic.words) for topic in result.topics)
