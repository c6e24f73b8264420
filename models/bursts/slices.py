"""Each slice's bursty topics: BBTM over a sample of the slice, against the slices before it."""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Float32s, Int32s, Int64s, State, UInt64s, join_offsets, take_rows
from models.biterms import BitermModel, Biterms, burstiness_of, extract_biterms
from models.bursts.spellings import Spellings
from models.bursts.tally import pair_keys, tally
from models.findings import BurstyTopic
from models.kernel import kernel, new_generator

SAMPLED_DOCUMENTS = 2000
READ_WORDS = 24
REACH = 4
HISTORY = 10
"""The paper's S: how many earlier slices give a pair its usual count."""
REMEMBERED_PAIRS = 2000
MODELLED_PAIRS = 200
MOST_TOPICS = 20
SWEEPS = 8
SHOWN_WORDS = 10
SHOWN_DOCUMENTS = 20
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Sample(NamedTuple):
    """Documents, with a ragged row of words for each."""

    numbers: Int64s
    times: Int64s
    offsets: Int64s
    words: UInt64s

    def take(self, rows: Int64s) -> "Sample":
        offsets, cells = take_rows(self.offsets, rows)
        return Sample(self.numbers[rows], self.times[rows], offsets, self.words[cells])


class PairCounts(NamedTuple):
    """In how many of a slice's sampled documents some pairs stood."""

    pairs: UInt64s
    counts: Int32s
    documents: int


class Slices:
    """Collects documents, and models them when their slice closes."""

    def __init__(self, spellings: Spellings, seed: int) -> None:
        self._spellings = spellings
        self._generator = new_generator(seed)
        numbers = np.zeros(0, np.int64)
        self._parts = [Sample(numbers, numbers, np.zeros(1, np.int64), np.zeros(0, np.uint64))]
        self._held = 0
        self._history: list[PairCounts] = []

    def add(self, documents: Sample, skipped: Bools) -> None:
        rows = np.flatnonzero(~skipped)
        offsets, words = np.zeros(len(rows) + 1, np.int64), np.empty(len(documents.words), np.uint64)
        _first_distinct(documents, rows, offsets, words)
        self._parts.append(Sample(documents.numbers[rows], documents.times[rows], offsets, words[: offsets[-1]].copy()))
        self._held += len(rows) + 8  # a part takes up room even when it is empty
        if self._held > 3 * SAMPLED_DOCUMENTS:
            self._sample()

    def _sample(self) -> Sample:
        """Keep the documents with the lowest hashes. Which these are does not depend on when this is done."""
        numbers, times, offsets, words = map(list, zip(*self._parts, strict=True))
        sample = Sample(np.concatenate(numbers), np.concatenate(times), join_offsets(offsets), np.concatenate(words))
        if len(sample.numbers) > SAMPLED_DOCUMENTS:
            hashes = sample.numbers.astype(np.uint64) * _SPREAD
            sample = sample.take(np.sort(np.argpartition(hashes, SAMPLED_DOCUMENTS)[:SAMPLED_DOCUMENTS]))
        self._parts, self._held = [sample], len(sample.numbers)
        return sample

    def close(self, start: int, end: int) -> list[BurstyTopic]:
        held = self._sample()
        self._parts = [held.take((held.times >= end).nonzero()[0][-SAMPLED_DOCUMENTS // 10 :])]
        self._held = len(self._parts[0].numbers)
        sample = held.take(((held.times >= start) & (held.times < end)).nonzero()[0])
        cells = extract_biterms(sample.offsets, np.arange(len(sample.words), dtype=np.int32), REACH)
        if not len(cells.first):
            return []
        keys = pair_keys(sample.words, cells.first, cells.second)
        pairs = tally(keys)
        burstiness = self._burstiness(PairCounts(keys[pairs.firsts], pairs.counts, len(sample.numbers)))
        if burstiness is None:
            return []

        modelled = (burstiness > 0).take(pairs.numbers).nonzero()[0]
        ends = sample.words[np.concatenate([cells.first[modelled], cells.second[modelled]])]
        words = tally(ends)
        model = BitermModel(
            Biterms(modelled.searchsorted(cells.offsets), *words.numbers.reshape(2, -1)),
            burstiness[pairs.numbers[modelled]],
            n_words=len(words.firsts),
            n_topics=min(len(words.firsts), MOST_TOPICS),
            alpha=0.1,
            generator=self._generator,
        )
        model.sweep(SWEEPS)
        return self._topics(model, ends[words.firsts], sample.numbers)

    def _burstiness(self, now: PairCounts) -> Float32s | None:
        """Each pair's burstiness, or 0 unless it is among the most surprising. The slice then becomes history."""
        history, few = self._history, now.documents < 100
        kept = (now.counts >= (1 if few else 2)).nonzero()[0]
        kept = kept[(-now.counts[kept]).argsort(kind="stable")[:REMEMBERED_PAIRS]]
        self._history = [*history[1 - HISTORY :], PairCounts(now.pairs[kept], now.counts[kept], now.documents)]
        repeated = (now.counts >= (2 if few else 3)).nonzero()[0]
        if not history or not len(repeated):
            return None

        numbers = tally(np.concatenate([now.pairs[repeated], *(past.pairs for past in history)])).numbers
        counts = np.concatenate([past.counts for past in history])
        earlier = np.bincount(numbers[len(repeated) :], counts, len(repeated))[: len(repeated)]
        observed = now.counts[repeated]
        expected = (earlier + 0.5) * (now.documents / sum(past.documents for past in history))
        surprise = (observed * np.log(observed / expected) - observed + expected) * (observed > 2 * expected)
        chosen = (-surprise).argsort(kind="stable")[:MODELLED_PAIRS]
        chosen = chosen[surprise[chosen] > np.log(len(now.pairs) + 1) / 2]
        if not len(chosen):
            return None
        burstiness = np.zeros(len(now.pairs), np.float32)
        burstiness[repeated[chosen]] = burstiness_of(observed[chosen], expected[chosen])
        return burstiness

    def _topics(self, model: BitermModel, vocabulary: UInt64s, numbers: Int64s) -> list[BurstyTopic]:
        used = np.diff(model.biterms.offsets).nonzero()[0]
        words, documents = _leaders(model.counts.words), _leaders(model.document_counts()[used])
        sizes, keys, numbered = model.counts.sizes[:-1].tolist(), vocabulary.tolist(), numbers[used].tolist()
        topics = []
        for topic in sorted(range(len(sizes)), key=lambda topic: -sizes[topic]):
            if len(documents[topic]) >= 2:
                shown = [(keys[word], count / (2 * sizes[topic])) for word, count in words[topic][:SHOWN_WORDS]]
                examples = [numbered[row] for row, _ in documents[topic][:SHOWN_DOCUMENTS]]
                topics.append(BurstyTopic(sizes[topic] / sum(sizes), self._spellings.ranked(shown), examples))
        return [topic for topic in topics if topic.words]

    def state(self) -> State:
        history = {str(age): past._asdict() for age, past in enumerate(self._history)}
        return {"generator": self._generator.copy(), "sample": self._sample()._asdict(), "history": history}

    def restore(self, state: State) -> None:
        self._generator = state["generator"]
        self._parts = [Sample(**state["sample"])]
        self._held = len(self._parts[0].numbers)
        self._history = [PairCounts(**state["history"][str(age)]) for age in range(len(state["history"]))]


def _leaders(table: np.ndarray) -> list[list[tuple[int, float]]]:
    """For each column, the rows that are not 0 with their values, largest first."""
    rows, columns = table.nonzero()
    values = table[rows, columns]
    order = (-values).argsort(kind="stable")
    leaders: list[list[tuple[int, float]]] = [[] for _ in range(table.shape[1])]
    for row, column, value in zip(rows[order].tolist(), columns[order].tolist(), values[order].tolist(), strict=True):
        leaders[column].append((row, value))
    return leaders


@kernel
def _first_distinct(documents: Sample, rows: Int64s, offsets: Int64s, words: UInt64s) -> None:
    """Copy the first `READ_WORDS` distinct words of these rows, so that a pair counts once in a document."""
    filled = 0
    for place in range(rows.size):
        for cell in range(documents.offsets[rows[place]], documents.offsets[rows[place] + 1]):
            word = documents.words[cell]
            new = word != 0
            for other in range(offsets[place], filled):
                new &= words[other] != word
            words[filled] = word
            filled += new
            if filled - offsets[place] == READ_WORDS:
                break
        offsets[place + 1] = filled
