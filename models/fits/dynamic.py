"""The dynamic topic model by variational EM: in steps (Blei and Lafferty 2006) or in real time (Wang et al. 2008).

The two differ only in the times that they are given. The M-step takes a Newton step on the bound for every word's
path, which is one pass of the Kalman smoother over pseudo-observations, and then learns the drift.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Float32s, Int64s
from models.dynamics.kalman import Drift, Walks, smooth
from models.fits.corpus import Corpus
from models.fits.knots import Exposure, Knots, find_moments, lay_knots, normalisers, period_means, spread_exposure
from models.fits.lda import Progress, StaticTopics
from models.fits.mixing import Chances, expect, infer_mixes
from models.fits.result import BETA, TopicWords, probabilities_of
from models.kernel import vector_kernel

ROUNDS = 10
MOST_KNOT_CELLS = 24_000_000
MOST_MOMENT_CELLS = 6_000_000
_FIRST_DRIFT, _LEAST_DRIFT, _MOST_DRIFT = 3.0, 1e-3, 1e4
"""Variances gained over the whole span of time."""
_START_VARIANCE = 100.0
_LONGEST_STEP = np.float32(1.5)
_ONE, _HALF = np.float32(1), np.float32(0.5)


class Timing(NamedTuple):
    """Of each document."""

    times: Int64s
    """What drift is proportional to: the timestamp, or the number of the period."""
    periods: Int64s


class DynamicTopics(NamedTuple):
    chances: Chances
    mixes: Float32s
    words: TopicWords
    drift: float
    """The variance that a word's log-weight gains in one unit of the times given."""


class _Paths(NamedTuple):
    """(knots, topics)"""

    counts: Float32s
    mean: Float32s
    """Of the log-rate, up to a constant for each word and topic."""
    rates: Float32s


def fit_dynamic(
    corpus: Corpus, timing: Timing, start: StaticTopics, teaching: Bools, progress: Progress
) -> DynamicTopics:
    """Let static topics drift. All documents get mixes, but only the `teaching` ones shape the topics."""
    n_words, topics = start.words.shape
    times, moments, span = find_moments(timing.times, timing.periods, MOST_MOMENT_CELLS // topics)
    knots, before, fractions = lay_knots(corpus, moments, times, MOST_KNOT_CELLS // topics)
    rates = np.repeat(probabilities_of(start.words), np.diff(knots.offsets), axis=0)
    paths = _Paths(np.zeros_like(rates), np.zeros_like(rates), rates)
    drifts = Drift.constant(_FIRST_DRIFT, n_words)
    chances = Chances(corpus.offsets, moments, before, fractions, rates, np.ones((len(times), topics), np.float32))
    by_moment = csr_array((teaching.astype(np.float32), (moments, np.arange(len(corpus)))), (len(times), len(corpus)))
    # The prior on a topic's words is spread over time as the documents are.
    prior = np.bincount(moments, corpus.lengths, len(times))[:, None] + 1.0
    prior *= BETA * n_words / prior.sum()
    scratch = Walks.zeros(int(np.diff(knots.offsets).max()), topics)

    mixes, drift = infer_mixes(chances, start.alpha, 8), _FIRST_DRIFT
    for turn in range(ROUNDS):
        paths.counts[:] = 0
        expect(chances, (start.alpha, 3), mixes, teaching, paths.counts)
        exposure = Exposure.of((by_moment @ mixes + prior) * chances.scales, times)
        _maximise(knots, exposure, paths, drifts, scratch)
        chances.scales[:] = 1 / normalisers(knots, rates)
        if turn:  # the first steps are cut short, and say little of drift
            drift = drifts.learn(_LEAST_DRIFT, _MOST_DRIFT)
        progress((turn + 1) / ROUNDS)

    periods = np.full(len(times), timing.periods.max())
    periods[moments] = timing.periods
    words = TopicWords.of(*period_means(knots, rates, exposure, periods))
    return DynamicTopics(chances, mixes, words, drift / span)


@vector_kernel
def quick_exp(value: np.float32) -> np.float32:
    """exp to four digits, of a value clipped to ±20. Unlike the library's, it compiles to SIMD."""
    small = min(max(value, np.float32(-20)), np.float32(20)) * np.float32(1 / 128)
    result = _ONE + small * (_ONE + small * (_HALF + small * (np.float32(1 / 6) + small * np.float32(1 / 24))))
    for _ in range(7):
        result *= result
    return result


@vector_kernel
def _maximise(knots: Knots, exposure: Exposure, paths: _Paths, drifts: Drift, walks: Walks) -> None:
    """One Newton step for every word in every topic. `drifts` has one entry a word; `walks` is room to work in."""
    counts, mean, rates = paths
    topics = rates.shape[1]
    drift = Drift(np.empty(topics, np.float32), np.empty(topics, np.float32), np.empty(topics, np.float32))
    shares, gaps = np.empty_like(walks.mean), np.empty(len(walks.mean), np.float32)
    prior, seen, expected = np.empty(topics, np.float32), np.empty(topics, np.float32), np.empty(topics, np.float32)
    for topic in range(topics):
        prior[topic] = BETA / exposure.plain[-1, topic]
    for word in range(knots.offsets.size - 1):
        first, size = knots.offsets[word], knots.offsets[word + 1] - knots.offsets[word]
        spread_exposure(knots, exposure, (first, first + size - 1, 0, knots.times.size), shares)
        for row in range(size - 1):
            gaps[row] = knots.times[knots.moments[first + row + 1]] - knots.times[knots.moments[first + row]]
        for topic in range(topics):
            drift.rate[topic], seen[topic], expected[topic] = drifts.rate[word], 0, 0
        for row in range(size):
            for topic in range(topics):
                count = counts[first + row, topic] + prior[topic] * shares[row, topic]
                precision = shares[row, topic] * rates[first + row, topic]
                walks.precision[row, topic] = precision
                walks.shift[row, topic] = precision * (mean[first + row, topic] - _ONE) + count
                seen[topic] += count
        smooth(walks, gaps[: size - 1], _START_VARIANCE, drift)
        for row in range(size):
            for topic in range(topics):
                # A Newton step overshoots where a count is far above what was expected.
                moved = min(walks.mean[row, topic], mean[first + row, topic] + _LONGEST_STEP)
                spread = min(max(walks.variance[row, topic] - walks.variance[0, topic], np.float32(-8)), np.float32(8))
                mean[first + row, topic], walks.shift[row, topic] = moved, quick_exp(moved + _HALF * spread)
                expected[topic] += shares[row, topic] * walks.shift[row, topic]
        # The level of a path has a closed form: it must expect as many tokens as were seen.
        for row in range(size):
            for topic in range(topics):
                rates[first + row, topic] = max(
                    walks.shift[row, topic] * seen[topic] / expected[topic], np.float32(1e-14)
                )
        drifts.movement[word] = drifts.freedom[word] = 0
        for topic in range(topics):
            drifts.movement[word] += drift.movement[topic]
            drifts.freedom[word] += drift.freedom[topic]
