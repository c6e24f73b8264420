"""Each slice's bursty topics: BBTM over a sample of the slice, against the slices before it."""

from typing import NamedTuple

import numpy as np

from models.arrays import Int64s, State, UInt64s, join_offsets, take_rows
from models.biterms import BitermModel, Biterms, burstiness_of, extract_biterms
from models.bursts.spellings import Spellings
from models.findings import BurstyTopic
from models.kernel import kernel, new_generator

SAMPLED_DOCUMENTS = 2000
READ_WORDS = 24
REACH = 4
HISTORY = 10
"""The paper's S: how many earlier slices give a pair its usual count."""
REMEMBERED_PAIRS = 4000
MODELLED_PAIRS = 200
MOST_TOPICS = 20
SWEEPS = 12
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
    """In how many of a slice's sampled documents its commonest pairs stood."""

    pairs: UInt64s
    """Sorted."""
    counts: Int64s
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

    def add(self, documents: Sample, skipped: np.ndarray) -> None:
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
        self._parts = [held.take(np.flatnonzero(held.times >= end)[-SAMPLED_DOCUMENTS // 10 :])]
        self._held = len(self._parts[0].numbers)
        sample = held.take(np.flatnonzero((held.times >= start) & (held.times < end)))
        cells = extract_biterms(sample.offsets, np.arange(len(sample.words), dtype=np.int32), REACH)
        if not len(cells.first):
            return []
        spread = sample.words * (sample.words >> np.uint64(32) | np.uint64(1))
        keys = spread[cells.first] + spread[cells.second]
        pairs, counts = np.unique(keys, return_counts=True)
        documents, history = len(sample.numbers), self._history
        kept = counts > (
            np.partition(counts, -REMEMBERED_PAIRS)[-REMEMBERED_PAIRS] if len(pairs) > REMEMBERED_PAIRS else 0
        )
        self._history = [*history[1 - HISTORY :], PairCounts(pairs[kept], counts[kept], documents)]

        repeated = counts >= (2 if documents < 100 else 3)
        if not history or not repeated.any():
            return []
        pairs, observed = pairs[repeated], counts[repeated].astype(np.float64)
        expected = np.zeros(len(pairs))
        for past in history:
            if len(past.pairs):
                places = np.searchsorted(past.pairs, pairs) % len(past.pairs)
                expected += past.counts[places] * (past.pairs[places] == pairs)
        expected = (expected + 0.5) * documents / sum(past.documents for past in history)
        surprise = observed * np.log(observed / expected) - observed + expected
        chosen = np.sort(np.argsort(-surprise, kind="stable")[:MODELLED_PAIRS])
        chosen = chosen[(observed[chosen] > 2 * expected[chosen]) & (surprise[chosen] > np.log(len(keys)) / 2)]
        if not len(chosen):
            return []
        places = np.empty(len(keys), np.int64)
        _locate(pairs[chosen], keys, places)
        modelled = np.flatnonzero(places >= 0)
        ends = sample.words[np.concatenate([cells.first[modelled], cells.second[modelled]])]
        vocabulary, words = np.unique(ends, return_inverse=True)
        first, second = words.astype(np.int32).reshape(2, -1)
        model = BitermModel(
            Biterms(np.searchsorted(modelled, cells.offsets), first, second),
            burstiness_of(observed[chosen], expected[chosen])[places[modelled]],
            n_words=len(vocabulary),
            n_topics=min(len(vocabulary) // 2, MOST_TOPICS),
            alpha=0.1,
            generator=self._generator,
        )
        model.sweep(SWEEPS)
        return self._topics(model, vocabulary, sample.numbers)

    def _topics(self, model: BitermModel, vocabulary: UInt64s, numbers: Int64s) -> list[BurstyTopic]:
        sizes, counts = model.counts.sizes[:-1], model.counts.words[:, :-1].T.astype(np.float64)
        best = np.argsort(-counts, axis=1, kind="stable")[:, :SHOWN_WORDS]
        by_document = model.document_counts()
        used = np.flatnonzero(np.diff(model.biterms.offsets))
        by_document, numbers = by_document[used].T, numbers[used]
        telling = np.argsort(-by_document, axis=1, kind="stable")[:, :SHOWN_DOCUMENTS]
        n_words, n_documents = np.count_nonzero(counts, axis=1), np.count_nonzero(by_document, axis=1)
        topics, total = [], sizes.sum()
        for topic in np.argsort(-sizes, kind="stable").tolist():
            if n_documents[topic] >= 2:
                shown = best[topic, : n_words[topic]]
                words = self._spellings.ranked(vocabulary[shown], counts[topic, shown] / (2 * sizes[topic]))
                documents = numbers[telling[topic, : n_documents[topic]]].tolist()
                topics.append(BurstyTopic(float(sizes[topic] / total), words, documents))
        return [topic for topic in topics if topic.words]

    def state(self) -> State:
        history = {str(age): past._asdict() for age, past in enumerate(self._history)}
        return {"generator": self._generator.copy(), "sample": self._sample()._asdict(), "history": history}

    def restore(self, state: State) -> None:
        self._generator = state["generator"]
        self._parts = [Sample(**state["sample"])]
        self._held = len(self._parts[0].numbers)
        self._history = [PairCounts(**state["history"][str(age)]) for age in range(len(state["history"]))]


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


@kernel
def _locate(known: UInt64s, keys: UInt64s, places: Int64s) -> None:
    """Where each key stands among a few `known` ones, or -1. Hashing beats a binary search severalfold."""
    mask = 4095
    table = np.full(mask + 1, -1, np.int64)
    for place in range(known.size):
        slot = np.int64(known[place] >> np.uint64(40)) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = place
    for index in range(keys.size):
        slot = np.int64(keys[index] >> np.uint64(40)) & mask
        while table[slot] >= 0 and known[table[slot]] != keys[index]:
            slot = (slot + 1) & mask
        places[index] = table[slot]
