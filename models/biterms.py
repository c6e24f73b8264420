"""The bursty biterm topic model (Yan, Guo, Lan, Xu and Cheng 2015), by collapsed Gibbs sampling.

A biterm is two words of one text. Each is bursty with a given prior probability, its burstiness: if so, both words
come from one of the topics, and otherwise from a background. With burstiness 1 everywhere the background stays empty
and this is the plain biterm topic model (Yan, Guo, Lan and Cheng 2013).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float32s, Float64s, Int32s, Int64s, UInt64s, offsets_of
from models.kernel import kernel, uniform, vector_kernel

REACH = 14
"""How many following words a word is paired with. The limit makes a long text cost linear time."""
LEAST_EXCESS = 0.01
"""The paper's epsilon: the excess granted to a pair that is no more frequent than usual."""


class Biterms(NamedTuple):
    """A ragged row for each document. Words are numbered from 0."""

    offsets: Int64s
    first: Int32s
    second: Int32s


class Counts(NamedTuple):
    """The sampler's state. Topics are numbered from 0, and the background comes after the last."""

    assigned: Int32s
    """(biterms,) each biterm's topic."""
    words: Float32s
    """(words, topics + 1)"""
    sizes: Int64s
    """(topics + 1,) in biterms."""


def extract_biterms(offsets: Int64s, words: Int32s, reach: int = REACH) -> Biterms:
    """Pair each word of each ragged row with the `reach` words that follow it."""
    lengths = np.diff(offsets)
    spans = np.minimum(lengths, reach)
    rows = offsets_of(spans * lengths - spans * (spans + 1) // 2)
    biterms = Biterms(rows, np.empty(rows[-1], np.int32), np.empty(rows[-1], np.int32))
    _pair_up(offsets, words, reach, biterms)
    return biterms


def burstiness_of(observed: Int32s, expected: Float64s) -> Float32s:
    """The share of a pair's occurrences that its usual count does not explain."""
    return (np.maximum(observed - expected, LEAST_EXCESS) / observed).astype(np.float32)


class BitermModel:
    """A sampler over fixed biterms. `burstiness` has one value for each; `generator` is advanced in place."""

    def __init__(
        self,
        biterms: Biterms,
        burstiness: Float32s,
        *,
        n_words: int,
        n_topics: int,
        alpha: float,
        beta: float = 0.01,
        generator: UInt64s,
    ) -> None:
        if burstiness.shape != biterms.first.shape:  # kernels do not check bounds
            raise ValueError(f"Got {burstiness.size} values of burstiness. Give one per biterm: {biterms.first.size}.")
        self.biterms = biterms
        self.burstiness = burstiness
        self.alpha = float(alpha)
        self.beta = float(beta)
        self.generator = generator
        self.counts = Counts(
            np.full(burstiness.size, -1, np.int32),
            np.zeros((n_words, n_topics + 1), np.float32),
            np.zeros(n_topics + 1, np.int64),
        )

    def assume_usual(self, slots: NDArray[Any], biterms: int) -> None:
        """Count more biterms in the background for good, without sampling them.

        `slots` is how often each word is in one of them. A background that is left empty would be as ready as any
        topic to take a burst.
        """
        self.counts.words[:, -1] += slots
        self.counts.sizes[-1] += biterms

    def sweep(self, times: int = 1) -> None:
        """Draw every biterm's topic afresh. The first sweep places each biterm given those before it."""
        _sweep(self.biterms, self.burstiness, self.counts, (self.alpha, self.beta), self.generator, times)

    def topic_words(self) -> Float64s:
        """(topics, words) each topic's distribution over words."""
        smoothed = self.counts.words[:, :-1].T.astype(np.float64) + self.beta
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    def topic_shares(self) -> Float64s:
        """(topics,) the topics' distribution over the bursty biterms."""
        smoothed = self.counts.sizes[:-1] + self.alpha
        return np.asarray(smoothed / smoothed.sum())

    def document_counts(self) -> Int32s:
        """(documents, topics + 1) how many of each document's biterms lie in each topic, and in the background."""
        table = np.zeros((len(self.biterms.offsets) - 1, len(self.counts.sizes)), np.int32)
        _count_by_document(self.biterms.offsets, self.counts.assigned, table)
        return table


@kernel
def _pair_up(offsets: Int64s, words: Int32s, reach: int, biterms: Biterms) -> None:
    filled = 0
    for row in range(offsets.size - 1):
        stop = offsets[row + 1]
        for cell in range(offsets[row], stop):
            for other in range(cell + 1, min(cell + 1 + reach, stop)):
                biterms.first[filled] = words[cell]
                biterms.second[filled] = words[other]
                filled += 1


@kernel
def _count_by_document(offsets: Int64s, assigned: Int32s, table: Int32s) -> None:
    for row in range(offsets.size - 1):
        for biterm in range(offsets[row], offsets[row + 1]):
            table[row, assigned[biterm]] += 1


@vector_kernel
def _sweep(
    biterms: Biterms, burstiness: Float32s, counts: Counts, priors: tuple[float, float], generator: UInt64s, times: int
) -> None:
    assigned, words, sizes = counts
    background = sizes.size - 1
    alpha, beta = np.float32(priors[0]), np.float32(priors[1])
    smoothing, one = np.float32(words.shape[0] * beta), np.float32(1)

    def factor(topic: int) -> np.float32:
        """The part of a topic's weight that is the same for every biterm."""
        size = np.float32(sizes[topic])
        slots = size + size + smoothing
        return (one if topic == background else size + alpha) / (slots * (slots + one))

    factors, weights = np.empty(sizes.size, np.float32), np.empty(sizes.size, np.float32)
    placed = 0
    for topic in range(sizes.size):
        factors[topic] = factor(topic)
        placed += sizes[topic]

    for _ in range(times):
        for biterm in range(assigned.size):
            # Unsigned indices spare the checks for negative ones.
            first, second = np.uint32(biterms.first[biterm]), np.uint32(biterms.second[biterm])
            topic = assigned[biterm]
            if topic < 0:
                placed += 1
            else:
                words[first, topic] -= one
                words[second, topic] -= one
                sizes[topic] -= 1
                factors[topic] = factor(topic)

            total = np.float32(0)
            for other in range(background):
                weights[other] = (words[first, other] + beta) * (words[second, other] + beta) * factors[other]
                total += weights[other]
            # Every weight is multiplied by the topics' common denominator, which so falls on the background alone.
            bursty = burstiness[biterm]
            usual = (one - bursty) * (np.float32(placed - 1 - sizes[background]) + np.float32(background) * alpha)
            usual *= (words[first, background] + beta) * (words[second, background] + beta) * factors[background]

            target = np.float32(uniform(generator)) * (usual + bursty * total) - usual
            if target < 0:
                topic = background
            else:
                topic, reached = 0, np.float32(0)
                for other in range(background - 1):  # counts rather than breaks: the exit could not be predicted
                    reached += weights[other]
                    topic += bursty * reached <= target

            assigned[biterm] = topic
            words[first, topic] += one
            words[second, topic] += one
            sizes[topic] += 1
            factors[topic] = factor(topic)
