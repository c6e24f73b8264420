"""Words' rates as piecewise linear paths through time: the sparse state of the dynamic fits.

The documents' distinct times are the moments. A word has knots at the moments when it occurs, and at a few anchors
that all words share, the first and last moment among them. As rates are linear between knots, sums over all moments
come from prefix sums, so the normalisers and the evidence of absence cost O(knots), not O(words × moments).
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Float32s, Float64s, Int32s, Int64s, offsets_of, owners
from models.fits.corpus import Corpus
from models.kernel import vector_kernel

ANCHORS = 32
_RESOLUTION = 1 << 24
"""Times closer than the whole span over this are one moment, which keeps the prefix sums accurate."""


class Knots(NamedTuple):
    """A ragged row for each word."""

    offsets: Int64s
    moments: Int32s
    times: Float64s
    """(moments,) rising from 0 to 1."""


class Exposure(NamedTuple):
    """Prefix sums over moments, (moments + 1, topics), of the tokens per unit of rate, and of the same times time."""

    plain: Float64s
    timed: Float64s

    @classmethod
    def of(cls, by_moment: Float64s, times: Float64s) -> "Exposure":
        plain, timed = np.zeros((2, len(times) + 1, by_moment.shape[1]))
        np.cumsum(by_moment, axis=0, out=plain[1:])
        np.cumsum(by_moment * times[:, None], axis=0, out=timed[1:])
        return cls(plain, timed)


def find_moments(times: Int64s, periods: Int64s, most: int) -> tuple[Float64s, Int32s, float]:
    """Two or more moments from 0 to 1, each document's moment, and the length of that span in the units of `times`.

    A moment lies within one period. Past about `most` distinct times, neighbours share a moment.
    """
    distinct, firsts, inverse = np.unique(times, return_index=True, return_inverse=True)
    if len(distinct) == 1:
        return np.array([0.0, 1.0]), np.zeros(len(times), np.int32), 1.0
    # No silence counts for more than the span of the bulk, so that one wild date does not flatten all else.
    tail = len(distinct) // 10
    elapsed = offsets_of(np.minimum(np.diff(distinct), distinct[-1 - tail] - distinct[tail]))
    ticks = np.round(elapsed / elapsed[-1] * _RESOLUTION)
    group = np.arange(len(distinct)) // -(-len(distinct) // most)
    opens = np.append(True, (np.diff(ticks) > 0) & (np.diff(group) > 0) | (np.diff(periods[firsts]) > 0))
    opens[-1] |= ticks[-1] > ticks[-2]
    ticks = ticks[opens] + np.arange(opens.sum()) * (np.diff(ticks[opens]).min(initial=1) == 0)
    return ticks / ticks[-1], (np.cumsum(opens, dtype=np.int32) - 1)[inverse], float(elapsed[-1])


def lay_knots(corpus: Corpus, moments: Int32s, times: Float64s, most: int) -> tuple[Knots, Int32s, Float32s]:
    """About `most` knots or fewer; and for each token the knot before it, and how far it is toward the next."""
    n_words, n_moments = len(corpus.vocabulary), len(times)
    token_moments = np.repeat(moments, corpus.lengths)
    seen, token_pairs = np.unique(corpus.words.astype(np.int64) * n_moments + token_moments, return_inverse=True)
    n_anchors = min(max(most // 2 // n_words, 2), ANCHORS)
    anchors = np.linspace(0, n_moments - 1, n_anchors).round().astype(np.int64)
    shared = (np.arange(n_words)[:, None] * n_moments + anchors).ravel()
    keys = np.sort(np.concatenate([_thin(seen, seen // n_moments, max(most - len(shared), 0)), shared]))
    keys = keys[np.append(True, np.diff(keys) > 0)]
    knots = Knots(offsets_of(np.bincount(keys // n_moments)), (keys % n_moments).astype(np.int32), times)
    before = np.minimum(np.searchsorted(keys, seen, "right") - 1, knots.offsets[seen // n_moments + 1] - 2)
    earlier, later = times[knots.moments[before]], times[knots.moments[before + 1]]
    fractions = ((times[seen % n_moments] - earlier) / (later - earlier)).astype(np.float32)
    return knots, before.astype(np.int32)[token_pairs], fractions[token_pairs]


def _thin(keys: Int64s, words: Int64s, most: int) -> Int64s:
    """Skip evenly through the keys of the commonest words, so that about `most` are left."""
    counts = np.bincount(words)
    each = int(counts.max())
    while each > 1 and np.minimum(counts, each).sum() > most:
        each = each * 3 // 4
    offsets = offsets_of(counts)
    places, strides = np.arange(len(keys)) - offsets[words], -(-counts[words] // each)
    return np.compress(places % strides == 0, keys)


def normalisers(knots: Knots, rates: Float32s) -> Float64s:
    """(moments, topics) the sum of all words' rates."""
    bends = np.zeros((len(knots.times), rates.shape[1]))
    _add_bends(knots, rates, bends)
    rises = np.cumsum(bends[:-1], axis=0) * np.diff(knots.times)[:, None]
    return np.cumsum(np.vstack([rates[knots.offsets[:-1]].sum(0, np.float64), rises]), axis=0)


@vector_kernel
def _add_bends(knots: Knots, rates: Float32s, bends: Float64s) -> None:
    """Add up by how much the words' slopes change at each moment."""
    offsets, moments, times = knots
    slopes = np.empty(rates.shape[1])
    for word in range(offsets.size - 1):
        for knot in range(offsets[word], offsets[word + 1] - 1):
            start, stop = moments[knot], moments[knot + 1]
            gap = times[stop] - times[start]
            for topic in range(slopes.size):
                slopes[topic] = (np.float64(rates[knot + 1, topic]) - rates[knot, topic]) / gap
                bends[start, topic] += slopes[topic]
            for topic in range(slopes.size):
                bends[stop, topic] -= slopes[topic]


@vector_kernel
def spread_exposure(knots: Knots, exposure: Exposure, span: tuple[int, int, int, int], shares: Float32s) -> None:
    """Share the exposure of a range of moments among a range of one word's knots, each by its nearness.

    `span` is the first and last knot, then the first moment and the one past the last. Row 0 of `shares` is the first
    knot's.
    """
    _, moments, times = knots
    plain, timed = exposure
    first, last, begin, end = span
    for topic in range(shares.shape[1]):
        shares[0, topic] = 0
    for row in range(last - first):
        left, right = moments[first + row], moments[first + row + 1]
        start = max(left, begin)
        stop = max(min(right + (first + row + 1 == last), end), start)
        origin, gap = times[left], times[right] - times[left]
        for topic in range(shares.shape[1]):
            whole = plain[stop, topic] - plain[start, topic]
            later = min(max((timed[stop, topic] - timed[start, topic] - origin * whole) / gap, 0.0), whole)
            shares[row, topic] += whole - later
            shares[row + 1, topic] = later


def period_means(knots: Knots, rates: Float32s, exposure: Exposure, periods: Int64s) -> tuple[Int64s, Int32s, Float32s]:
    """Each word's mean rate in the periods where it has a knot: ragged offsets, periods, and rates by topic.

    `periods` has the period of each moment.
    """
    knot_periods = periods[knots.moments]
    opens = np.append(True, np.diff(knot_periods) != 0)
    opens[knots.offsets[:-1]] = True
    firsts, words = np.flatnonzero(opens), owners(knots.offsets)[opens]
    spans = np.column_stack(
        [
            np.maximum(firsts - 1, knots.offsets[words]),
            np.minimum(np.append(firsts[1:], len(opens)), knots.offsets[words + 1] - 1),
            np.searchsorted(periods, knot_periods[firsts]),
            np.searchsorted(periods, knot_periods[firsts], "right"),
        ]
    )
    means = np.zeros((len(firsts), rates.shape[1]), np.float32)
    _average(knots, rates, exposure, spans, np.empty((np.diff(knots.offsets).max(), rates.shape[1]), np.float32), means)
    return offsets_of(np.bincount(words)), knot_periods[firsts].astype(np.int32), means


@vector_kernel
def _average(
    knots: Knots, rates: Float32s, exposure: Exposure, spans: Int64s, shares: Float32s, means: Float32s
) -> None:
    for cell in range(len(spans)):
        first, last, begin, end = spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3]
        spread_exposure(knots, exposure, (first, last, begin, end), shares)
        for row in range(last - first + 1):
            for topic in range(means.shape[1]):
                means[cell, topic] += shares[row, topic] * rates[first + row, topic]
        for topic in range(means.shape[1]):
            means[cell, topic] /= exposure.plain[end, topic] - exposure.plain[begin, topic]
