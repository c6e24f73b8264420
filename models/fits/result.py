"""What a fit gives, and how large it may be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float32s, Int32s, Int64s, UInt64s
from models.findings import TopicSummary
from models.weights import Weights, WordTopics

Model = Literal["lda", "ddtm", "cdtm", "btm", "dmm"]
MOST_DOCUMENTS = 1_000_000
MOST_TOPICS = 512
_MOST_DOCUMENT_CELLS = 100_000_000
BETA = 0.03
"""The prior count of every word in every topic."""
_STEPS_PER_NAT = 2000


def most_topics(documents: int) -> int:
    """A fit holds a table of documents by topics in memory."""
    return min(_MOST_DOCUMENT_CELLS // documents, MOST_TOPICS)


def probabilities_of(counts: Float32s) -> Float32s:
    """Topics' distributions over words from their counts, both (words, topics)."""
    smoothed = counts + np.float32(BETA)
    return np.ascontiguousarray(smoothed / smoothed.sum(0, np.float64), np.float32)


@dataclass(frozen=True)
class TopicWords:
    """Each topic's word probabilities in every period, without a table of periods × topics × words.

    A word has a ragged row of rising periods, at least one. It is linear between them, and constant outside.
    """

    offsets: Int64s
    periods: Int32s
    codes: NDArray[np.uint16]
    """(cells, topics) negative log-probabilities, in steps of 0.05%."""

    @classmethod
    def of(cls, offsets: Int64s, periods: Int32s, probabilities: Float32s) -> "TopicWords":
        codes = np.log(probabilities)
        codes *= -_STEPS_PER_NAT
        return cls(offsets, periods, np.clip(codes, 0, 65_535, out=codes).round(out=codes).astype(np.uint16))

    @classmethod
    def static(cls, probabilities: Float32s) -> "TopicWords":
        return cls.of(np.arange(len(probabilities) + 1), np.zeros(len(probabilities), np.int32), probabilities)

    def by_period(self, n_periods: int) -> Iterator[Float32s]:
        """The probabilities in each period in turn, (topics, words)."""
        decoded = np.exp(np.arange(65_536, dtype=np.float32) / -_STEPS_PER_NAT)
        before, lasts = self.offsets[:-1].copy(), self.offsets[1:] - 1
        after = np.minimum(before + 1, lasts)
        low, high = (np.ascontiguousarray(decoded[self.codes[cells]].T) for cells in (before, after))
        for period in range(n_periods):
            # Few words reach their next cell in any one period, and only theirs are decoded.
            moving = np.flatnonzero((before < after) & (self.periods[after] <= period))
            before[moving], after[moving] = after[moving], np.minimum(after[moving] + 1, lasts[moving])
            low[:, moving], high[:, moving] = high[:, moving], decoded[self.codes[after[moving]]].T
            gaps = np.maximum(self.periods[after] - self.periods[before], 1)
            fractions = np.clip((period - self.periods[before]) / gaps, 0, 1).astype(np.float32)
            table = high - low
            table *= fractions
            table += low
            table /= table.sum(1, keepdims=True)
            yield table


@dataclass(frozen=True)
class FitQuality:
    perplexity: float | None
    """By document completion, on documents that did not shape the topics. None if too few could be spared."""
    unigram_perplexity: float | None
    """The same words under one topic for all."""
    npmi: float | None
    """The mean over topics, of their first ten words, with whole documents as the window. None if none has two."""
    diversity: float
    """The share of distinct words among the topics' first 25."""
    drift: float | None
    """The learned variance of a word's log-weight: per period for dDTM, per day for cDTM."""


@dataclass(frozen=True)
class Fit:
    """Topic ids run from 1: the seeded topics in their order, then the others by size."""

    vocabulary: UInt64s
    spellings: list[str]
    starts: Int64s
    topic_words: TopicWords
    topics: list[TopicSummary]
    weights: Weights
    """A row for each document given. One with no word in the vocabulary is wholly in topic 0."""
    words: WordTopics
    """Each document's words in the vocabulary, each with a topic drawn from its posterior."""
    quality: FitQuality
