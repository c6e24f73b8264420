"""Documents' topic mixes given the topics' words: the E-step of the dynamic fits, and the last step of every fit."""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Float32s, Int32s, Int64s, UInt64s, offsets_of, owners
from models.fits.corpus import Corpus
from models.kernel import kernel, new_generator, uniform, vector_kernel

_ONE = np.float32(1)
_COMPLETION_ROUNDS = 20


class Chances(NamedTuple):
    """The probability of each token of some documents under each topic.

    It lies between two neighbouring rows of `rates`, and is normalised by the row of `scales` for its document's time.
    """

    offsets: Int64s
    moments: Int32s
    """(documents,) rows of `scales`."""
    knots: Int32s
    """(tokens,) rows of `rates`."""
    fractions: Float32s
    """(tokens,) how far on toward the next row."""
    rates: Float32s
    scales: Float32s

    @classmethod
    def static(cls, corpus: Corpus, probabilities: Float32s) -> "Chances":
        """For topics that do not change, (words, topics)."""
        rates = np.ascontiguousarray(np.vstack([probabilities, probabilities[-1:]]))
        moments, fractions = np.zeros(len(corpus), np.int32), np.zeros(len(corpus.words), np.float32)
        return cls(corpus.offsets, moments, corpus.words, fractions, rates, np.ones_like(rates[:1]))

    def only(self, tokens: Bools) -> "Chances":
        """These tokens, and the documents that have any of them."""
        offsets = offsets_of(tokens)[self.offsets]
        filled = np.diff(offsets) > 0
        return self._replace(
            offsets=offsets_of(np.diff(offsets)[filled]),
            moments=self.moments[filled],
            knots=self.knots[tokens],
            fractions=self.fractions[tokens],
        )

    def even_mixes(self) -> Float32s:
        """(documents, topics) each document's tokens, spread evenly."""
        topics = self.rates.shape[1]
        return np.repeat((np.diff(self.offsets) / topics).astype(np.float32)[:, None], topics, axis=1)


def infer_mixes(chances: Chances, alpha: float, rounds: int) -> Float32s:
    """(documents, topics) the expected tokens of each document in each topic."""
    mixes = chances.even_mixes()
    expect(chances, (alpha, rounds), mixes, np.zeros(len(mixes), bool), chances.rates[:0])
    return mixes


def completion_perplexity(chances: Chances, alpha: float, documents: Bools, seed: int) -> float:
    """The perplexity of a random half of each of these documents, given a mix inferred from its other half.

    Each needs two tokens or more.
    """
    chances = chances.only(np.repeat(documents, np.diff(chances.offsets)))
    rows = owners(chances.offsets)
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(rows)), rows))
    scored = (shuffled - chances.offsets[rows]) % 2 == 1
    mixes = infer_mixes(chances.only(~scored), alpha, _COMPLETION_ROUNDS) + np.float32(alpha)
    _, likelihoods = draw_topics(chances.only(scored), mixes / mixes.sum(1, keepdims=True), seed)
    return float(np.exp(-np.log(likelihoods, dtype=np.float64).mean()))


def draw_topics(chances: Chances, mixes: Float32s, seed: int) -> tuple[Int32s, Float32s]:
    """A topic for each token, drawn from its posterior, and the token's probability under its document's mix."""
    topics, likelihoods = np.empty(len(chances.knots), np.int32), np.empty(len(chances.knots), np.float32)
    _draw(chances, mixes, new_generator(seed), topics, likelihoods)
    return topics, likelihoods


@kernel
def _draw(chances: Chances, mixes: Float32s, generator: UInt64s, topics: Int32s, likelihoods: Float32s) -> None:
    offsets, moments, knots, fractions, rates, scales = chances
    reached = np.empty(rates.shape[1], np.float32)
    for document in range(moments.size):
        moment = np.uint32(moments[document])
        for token in range(offsets[document], offsets[document + 1]):
            knot, fraction, total = np.uint32(knots[token]), fractions[token], np.float32(0)
            for topic in range(reached.size):
                rate = (_ONE - fraction) * rates[knot, topic] + fraction * rates[knot + 1, topic]
                total += rate * scales[moment, topic] * mixes[document, topic]
                reached[topic] = total
            target, drawn = np.float32(uniform(generator)) * total, 0
            for topic in range(reached.size - 1):
                drawn += reached[topic] < target
            topics[token], likelihoods[token] = drawn, total


@vector_kernel
def expect(chances: Chances, settings: tuple[float, int], mixes: Float32s, teaching: Bools, counts: Float32s) -> None:
    """Improve `mixes` by some rounds, and add the `teaching` documents' expected tokens to `counts`, shaped as `rates`.

    `settings` are alpha and the number of rounds. A token is left out of its own document's mix (the zero-order
    collapsed update of Asuncion et al. 2009), which predicts better than the digamma form and costs less.
    """
    offsets, moments, knots, fractions, rates, scales = chances
    alpha, topics, longest = np.float32(settings[0]), rates.shape[1], 0
    for document in range(moments.size):
        longest = max(longest, offsets[document + 1] - offsets[document])
    chance, share = np.empty((longest, topics), np.float32), np.empty((longest, topics), np.float32)
    mix = np.empty(topics, np.float32)
    for document in range(moments.size):
        first, moment = offsets[document], np.uint32(moments[document])
        length = offsets[document + 1] - first
        for token in range(length):
            knot, fraction = np.uint32(knots[first + token]), fractions[first + token]
            for topic in range(topics):
                rate = (_ONE - fraction) * rates[knot, topic] + fraction * rates[knot + 1, topic]
                chance[token, topic], share[token, topic] = rate * scales[moment, topic], 0
        for _ in range(settings[1]):
            for topic in range(topics):
                mix[topic], mixes[document, topic] = mixes[document, topic], 0
            for token in range(length):
                total = np.float32(0)
                for topic in range(topics):
                    others = max(mix[topic] - share[token, topic], np.float32(0))
                    share[token, topic] = chance[token, topic] * (others + alpha)
                    total += share[token, topic]
                for topic in range(topics):
                    share[token, topic] /= total
                    mixes[document, topic] += share[token, topic]
        if teaching[document]:
            for token in range(length):
                knot, fraction = np.uint32(knots[first + token]), fractions[first + token]
                for topic in range(topics):
                    mix[topic] = share[token, topic] * scales[moment, topic] / chance[token, topic]
                for topic in range(topics):
                    counts[knot, topic] += mix[topic] * (_ONE - fraction) * rates[knot, topic]
                for topic in range(topics):
                    counts[knot + 1, topic] += mix[topic] * fraction * rates[knot + 1, topic]
