"""BBTM over the documents that set the trigger off: which of them are one story, and in what words."""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Float64s, Int32s, Int64s, UInt64s
from models.biterms import BitermModel, Biterms, burstiness_of, extract_biterms
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, Tables
from models.bursts.tally import pair_keys, tally
from models.kernel import kernel

READ_WORDS = 40
"""How many of a document's distinct words are read, besides the one that set the trigger off."""
REACH = 6
TOPICS = 3
SWEEPS = 5
SHOWN_WORDS = 10


class Rows(NamedTuple):
    """The words of some documents, a ragged row for each, with their baselines at the time."""

    offsets: Int64s
    words: UInt64s
    rates: Float64s


class Telling(NamedTuple):
    documents: Int64s
    """The story's documents, the most telling first."""
    words: UInt64s
    """Its words, heaviest first; the other arrays follow them."""
    weights: Float64s
    shares: Float64s
    """The share of the story's documents that have the word."""
    rates: Float64s

    def ranked(self) -> list[tuple[int, float]]:
        return list(zip(self.words.tolist(), self.weights.tolist(), strict=True))


class _Marks(NamedTuple):
    """What `_rank` works out for each document, and for each distinct word."""

    member: Bools
    told: Float64s
    counts: Float64s
    weights: Float64s


def rows_of(tables: Tables, documents: Int64s, lead: int) -> Rows:
    room = len(documents) * (READ_WORDS + 1)
    rows = Rows(np.zeros(len(documents) + 1, np.int64), np.empty(room, np.uint64), np.empty(room))
    filled = _read(tables, documents, np.uint64(lead), rows)
    return Rows(rows.offsets, rows.words[:filled], rows.rates[:filled])


def tell(tables: Tables, documents: Int64s, certain: Bools, lead: int, generator: UInt64s) -> Telling:
    """The story of the `certain` among these documents, and of those others that BBTM puts with them."""
    rows = rows_of(tables, documents, lead)
    words = tally(rows.words)
    rates = rows.rates[words.firsts]  # as they stood before the burst
    cells = extract_biterms(rows.offsets, np.arange(len(rows.words), dtype=np.int32), REACH)
    pairs = tally(pair_keys(rows.words, cells.first, cells.second))
    observed = pairs.counts[pairs.numbers]
    repeated = (observed > 1).nonzero()[0]
    ends = words.numbers[np.array([cells.first, cells.second])]
    first, second = ends.take(repeated, axis=1)
    # A pair's usual count is not kept, but it cannot exceed that of its rarer word.
    expected = np.minimum(rates[first], rates[second]) * ((documents[-1] - documents[0]) / 2)
    model = BitermModel(
        Biterms(repeated.searchsorted(cells.offsets), first, second),
        burstiness_of(observed[repeated], expected),
        n_words=len(rates),
        n_topics=TOPICS,
        alpha=0.1,
        generator=generator,
    )
    model.assume_usual(
        np.bincount(ends.compress(observed == 1, axis=1).ravel(), None, len(rates)), len(observed) - len(first)
    )
    model.sweep(SWEEPS)

    marks = _Marks(certain.copy(), np.zeros(len(documents)), *np.zeros((2, len(rates))))
    size = _rank(rows.offsets, words.numbers, rates, model.document_counts(), model.counts.words, marks)
    best = (-marks.weights).argsort(kind="stable")[:SHOWN_WORDS]
    best = best[marks.weights[best] > marks.weights[best[:1]] / 8]
    weights, order = marks.weights[best], (-marks.told).argsort(kind="stable")[:size]
    chosen = rows.words[words.firsts[best]]
    return Telling(documents[order], chosen, weights / weights.sum(), marks.counts[best] / size, rates[best])


@kernel
def _read(tables: Tables, documents: Int64s, lead: np.uint64, rows: Rows) -> int:
    filled = 0
    for row in range(documents.size):
        record = tables.documents[documents[row] % KEPT_DOCUMENTS]
        for place in range(record["words"]):
            cell = tables.cells[(record["cell"] + place) % KEPT_CELLS]
            if place < READ_WORDS or cell["key"] == lead:
                rows.words[filled], rows.rates[filled] = cell["key"], cell["rate"]
                filled += 1
        rows.offsets[row + 1] = filled
    return filled


@kernel
def _rank(offsets: Int64s, words: Int32s, rates: Float64s, by_row: Int32s, by_word: np.ndarray, marks: _Marks) -> int:
    """Extend `marks.member` by the rows that BBTM gives the members' topics, and weigh words and rows.

    `by_row` and `by_word` count biterms in each topic and in the background. Returns the number of members.
    """
    member, told, counts, weights = marks
    votes, most, size = np.zeros(TOPICS), 1.0, 0
    for row in range(member.size):
        for topic in range(TOPICS):
            votes[topic] += member[row] * by_row[row, topic]
            most = max(most, votes[topic])
    for row in range(member.size):
        lead = 0
        for topic in range(TOPICS):
            lead += by_row[row, topic] if 3 * votes[topic] >= most else -by_row[row, topic]
        if member[row] or lead > 1:
            told[row], member[row] = 1e6 if member[row] else 1.0, True
            size += 1
            for cell in range(offsets[row], offsets[row + 1]):
                counts[words[cell]] += 1
    for word in range(counts.size):
        if counts[word] > max(size * rates[word], 1.0):
            ours, total = 1.0, 1.0 + by_word[word, TOPICS]
            for topic in range(TOPICS):
                ours += by_word[word, topic] * (3 * votes[topic] >= most)
                total += by_word[word, topic]
            # The documents that have it, beyond the first; how much rarer it usually is; how much of it is the story's.
            weights[word] = (counts[word] - 1) * np.log(counts[word] / (size * rates[word])) * (1 + ours / total)
    for row in range(member.size):
        for cell in range(offsets[row], offsets[row + 1]):
            told[row] += member[row] * weights[words[cell]]
    return size
