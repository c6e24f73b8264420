"""Each slice's bursty topics: BBTM over a sample of the slice, against the slices before it."""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Float64s, Int32s, Int64s, State, UInt64s, join_offsets, take_rows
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
        history, few = self._history, len(sample.numbers) < 100
        kept = (pairs.counts >= (1 if few else 2)).nonzero()[0]
        kept = kept[(-pairs.counts[kept]).argsort(kind="stable")[:REMEMBERED_PAIRS]]
        now = PairCounts(keys[pairs.firsts[kept]], pairs.counts[kept], len(sample.numbers))
        self._history = [*history[1 - HISTORY :], now]
        repeated = kept[: np.count_nonzero(now.counts >= (2 if few else 3))]
        if not history or not len(repeated):
            return []

        words = tally(sample.words)
        first, second = words.numbers.take(cells.first), words.numbers.take(cells.second)
        slots = np.bincount(first, None, len(words.firsts)) + np.bincount(second, None, len(words.firsts))
        # History leaves out a slice's rarest pairs, so up to that count a pair's words say what to expect by chance.
        examples, observed = pairs.firsts[repeated], pairs.counts[repeated]
        chance = np.minimum(slots[first[examples]] * slots[second[examples]] / (2 * len(keys)), 3)
        expected = np.maximum(_usual_rates(keys[examples], history) * now.documents, chance)
        surprise = (observed * np.log(observed / expected) - observed + expected) * (observed > 2 * expected)
        chosen = (-surprise).argsort(kind="stable")[:MODELLED_PAIRS]
        chosen = chosen[surprise[chosen] > max(0.6 * np.log(len(keys)), 1)]
        if not len(chosen):
            return []
        burstiness = np.zeros(len(pairs.firsts), np.float32)
        burstiness[repeated[chosen]] = burstiness_of(observed[chosen], expected[chosen])
        burstiness = burstiness.take(pairs.numbers)

        modelled = burstiness.nonzero()[0]
        ends = np.concatenate([first[modelled], second[modelled]])
        bursty_slots = np.bincount(ends)
        vocabulary = bursty_slots.nonzero()[0]
        renumbered = vocabulary.searchsorted(ends).astype(np.int32).reshape(2, -1)
        model = BitermModel(
            Biterms(modelled.searchsorted(cells.offsets), *renumbered),
            burstiness[modelled],
            n_words=len(vocabulary),
            n_topics=min(len(vocabulary), MOST_TOPICS),
            alpha=0.1,
            generator=self._generator,
        )
        model.assume_usual(slots[vocabulary] - bursty_slots[vocabulary], len(keys) - len(modelled))
        model.sweep(SWEEPS)
        return self._topics(model, sample.words[words.firsts[vocabulary]], sample.numbers)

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


def _usual_rates(pairs: UInt64s, history: list[PairCounts]) -> Float64s:
    """How often a document of earlier slices had each of these pairs. One that none had gets half an occurrence."""
    numbers = tally(np.concatenate([pairs, *(past.pairs for past in history)])).numbers[len(pairs) :]
    counts = np.bincount(numbers, np.concatenate([past.counts for past in history]), len(pairs))[: len(pairs)]
    return (counts + 0.5) / sum(past.documents for past in history)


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
