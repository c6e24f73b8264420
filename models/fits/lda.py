"""Static LDA by collapsed Gibbs sampling, with seed words as in Hall, Jurafsky and Manning (2008)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from models.arrays import Float32s, Int32s, Int64s, UInt64s
from models.fits.corpus import Corpus
from models.fits.result import BETA, MOST_TOPICS
from models.kernel import new_generator, uniform, vector_kernel

Progress = Callable[[float], None]
"""Told how much of the work is done, from 0 to 1. It may raise an exception to stop the work."""

_TOPIC_BITS = (1 << (MOST_TOPICS - 1).bit_length()) - 1
_LANES = 8
"""Topics are padded to a multiple of this, so that loops over them are whole SIMD steps."""
_FIRST_SMOOTHING, _LAST_SMOOTHING = 0.06, 0.025
"""The prior's mass on a topic's words, as a share of its tokens. Starting high anneals past poor optima."""
_NOISE = 1 << 14


class StaticTopics(NamedTuple):
    """Counts averaged over the last sweeps."""

    words: Float32s
    """(words, topics)"""
    alpha: float


class _Sample(NamedTuple):
    assigned: Int32s
    """(tokens,)"""
    words: Float32s
    """(words, padded topics)"""
    sizes: Int64s
    """(padded topics,)"""
    repeats: Int64s
    """How many pairs of a document and a topic have each count."""


def fit_lda(
    corpus: Corpus, topics: int, *, sweeps: int, seed: int, seed_words: Sequence[Int64s] = (), progress: Progress
) -> StaticTopics:
    """Sample topics, learning the symmetric prior on documents' mixes. Topic k is drawn to `seed_words[k]`."""
    draw, generator = np.random.default_rng(seed), new_generator(seed)
    n_words, padded = len(corpus.vocabulary), -(-topics // _LANES) * _LANES
    assigned = draw.integers(topics, size=len(corpus.words), dtype=np.int32)
    frequency = np.bincount(corpus.words, minlength=n_words)
    seeded = np.zeros((n_words, padded), np.float32)
    for topic, words in enumerate(seed_words):
        seeded[words, topic] = frequency[words]
        assigned[np.isin(corpus.words, words)] = topic
    counts = seeded.copy()
    np.add.at(counts, (corpus.words, assigned), np.float32(1))
    lengths = np.bincount(corpus.lengths)
    sample = _Sample(assigned, counts, counts.sum(0, np.int64), np.zeros(len(lengths), np.int64))

    alpha, averaged = min(0.1, 2 / topics), max(sweeps // 8, 1)
    mean = np.zeros_like(counts)
    for sweep in range(sweeps):
        cooled = min(sweep / (sweeps - averaged or 1), 1)
        smoothing = _FIRST_SMOOTHING * (_LAST_SMOOTHING / _FIRST_SMOOTHING) ** cooled
        beta = max(smoothing * len(assigned) / (topics * n_words), BETA)
        noise = 1 / (draw.standard_exponential(_NOISE, np.float32) + np.float32(1e-12))
        _sweep(corpus.offsets, corpus.words, sample, (topics, alpha, beta), noise, generator)
        if cooled > 0.25:
            alpha = _better_alpha(alpha, topics, sample.repeats, lengths)
        if sweep >= sweeps - averaged:
            mean += counts - seeded
        progress((sweep + 1) / sweeps)
    return StaticTopics(mean[:, :topics] / np.float32(averaged), alpha)


def _better_alpha(alpha: float, topics: int, repeats: Int64s, lengths: Int64s) -> float:
    """One step of Minka's fixed point, from histograms of documents' topic counts and of their lengths."""
    counts = np.arange(len(lengths))
    gain = (repeats * (digamma(counts + alpha) - digamma(alpha))).sum()
    cost = (lengths * (digamma(counts + topics * alpha) - digamma(topics * alpha))).sum()
    return float(np.clip(alpha * gain / (topics * cost), 0.005, 1))


@vector_kernel
def _sweep(
    offsets: Int64s,
    words: Int32s,
    sample: _Sample,
    priors: tuple[int, float, float],
    noise: Float32s,
    generator: UInt64s,
) -> None:
    """Draw each token's topic afresh. `noise` holds reciprocals of exponential variates.

    The topic with the greatest weight × noise is a draw in proportion to the weights, and unlike a cumulative sum the
    greatest is found by SIMD: positive floats order as their bits do, and the lowest bits carry the topic's number.
    """
    assigned, counts, sizes, repeats = sample
    topics, alpha, beta = priors[0], np.float32(priors[1]), np.float32(priors[2])
    one, smoothing = np.float32(1), beta * np.float32(counts.shape[0])
    own, scale = np.zeros(sizes.size, np.float32), np.zeros(sizes.size, np.float32)
    for count in range(repeats.size):
        repeats[count] = 0
    for document in range(offsets.size - 1):
        # Topics' sizes are read once a document: one document hardly moves them.
        for topic in range(topics):
            own[topic], scale[topic] = 0, one / (np.float32(sizes[topic]) + smoothing)
        for token in range(offsets[document], offsets[document + 1]):
            own[assigned[token]] += one
        for token in range(offsets[document], offsets[document + 1]):
            # Unsigned indices spare the checks for negative ones.
            word, old = np.uint32(words[token]), assigned[token]
            shift = np.uint64(np.uint32(uniform(generator) * (noise.size - sizes.size)))
            best = np.int32(0)
            for lane in range(np.uint64(sizes.size)):
                itself = one if np.int32(lane) == old else np.float32(0)
                weight = (own[lane] - itself + alpha) * (counts[word, lane] - itself + beta) * scale[lane]
                bits = np.float32(weight * noise[shift + np.uint64(lane)]).view(np.int32)
                best = max(best, np.int32(bits & np.int32(~_TOPIC_BITS) | np.int32(lane)))
            new = best & _TOPIC_BITS
            if new != old:
                assigned[token] = new
                own[old] -= one
                own[new] += one
                counts[word, old] -= one
                counts[word, new] += one
                sizes[old] -= 1
                sizes[new] += 1
        for topic in range(topics):
            if own[topic]:
                repeats[int(own[topic])] += 1
