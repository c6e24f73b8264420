"""Topic entropy: how broad a set of documents is."""

import numpy as np
from scipy.special import digamma, exp1

from models.arrays import Float64s, offsets_of, owners, take_rows
from models.measures.estimate import BAND, Estimate
from models.measures.sums import Sums

LEAST_DOCUMENTS = 2 - 1e-9


def entropy(sums: Sums) -> Float64s:
    """The entropy of each row's shares, or NaN if it is empty."""
    return np.where(sums.documents > 0, np.abs(sums.per_row(sums.shares * np.log(sums.shares))), np.nan)


class _Sample:
    """What each row's documents show of their source, without topic 0."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums = sums.clear()
        self.size = np.maximum(sums.documents, 1)
        shares, sizes = sums.shares, self.size[sums.rows]
        self.backing = np.clip(sums.weights**2 / sums.squares, 1, sizes)
        """The effective number of documents behind each cell."""
        surprise = _shortfall(self.backing) - _shortfall(sizes) - np.log(shares)
        self.seen = sums.per_row(shares * surprise)
        """The part of the entropy that a sample of this size can tell without bias."""
        self.variance = sums.per_row(sums.squares / sizes**2 * (surprise - self.seen[sums.rows]) ** 2)
        self.variance += sums.per_row((shares / self.backing) ** 2) / 2

        # Topics with one document tell how much is unseen, and those with two how thinly it is spread.
        alone = shares * np.maximum(2 - self.backing, 0)
        self.once = sums.per_row(alone)
        self.covariance = sums.per_row(alone * (surprise - self.seen[sums.rows])) / self.size
        """Of `seen` and `once`."""
        twice = sums.per_row(shares * np.maximum(1 - np.abs(self.backing - 2), 0))
        spread = np.minimum((twice + 1 / self.size) / np.maximum(self.once, 1e-9), 500)
        self.unseen_per_once = np.exp(spread) * exp1(spread)
        self.unseen = self.once * self.unseen_per_once
        self.unseen_variance = self.unseen**2 / (1 + self.size * twice / 2)


def adjusted_entropy(sums: Sums, groups: int = 1) -> Estimate:
    """The entropy of the source that each row's documents came from, without topic 0.

    A few documents show fewer topics than their source has. This is the estimator of Chao, Wang and Jost (2013),
    with the effective number of documents behind each topic in place of its count, so that it serves mixtures too.

    Rows are by period and then group. That estimator still falls short for a small group among hundreds of topics,
    so a group takes from its period as a whole how much lies unseen behind each topic that is seen once.
    """
    sample = _Sample(sums)
    behind, variance = sample.unseen_per_once, sample.unseen_variance
    if groups > 1:
        whole = _Sample(sums.pooled(groups))
        behind, variance = _unseen_per_once(whole, sample.size), np.repeat(whole.unseen_variance, groups)
    once_variance = (sample.once * (1 - sample.once) + 1 / sample.size) / sample.size
    variance = variance + sample.variance + behind**2 * once_variance + 2 * behind * np.maximum(sample.covariance, 0)
    value = np.where(sample.sums.documents > LEAST_DOCUMENTS, sample.seen + sample.once * behind, np.nan)
    reach = BAND * np.sqrt(variance)
    # A sample that happens to see few topics once is both too narrow and too sure. Wilson's term allows for that.
    return Estimate(value, np.maximum(value - reach, 0), value + reach + (1 + behind) * BAND**2 / sample.size)


def _unseen_per_once(whole: _Sample, sizes: Float64s) -> Float64s:
    """For random parts of each whole, of these sizes: the entropy that they miss, over the share that they see once."""
    # Topics of about the same size are taken together, which bounds the work for each part.
    kinds, places = np.unique(
        whole.sums.rows << 8 | np.rint(6 * np.log2(whole.backing)).astype(np.int64), return_inverse=True
    )
    shares = np.bincount(places, whole.sums.shares)
    backing = np.bincount(places, whole.sums.shares * whole.backing) / shares
    wholes = np.arange(len(sizes)) * len(whole.size) // max(len(sizes), 1)
    offsets, cells = take_rows(offsets_of(np.bincount(kinds >> 8, minlength=len(whole.size))), wholes)
    parts, shares, backing = owners(offsets), shares[cells], backing[cells]

    left_out = np.maximum(1 - sizes / whole.size[wholes], 1e-12)[parts]
    missed = np.bincount(parts, shares * exp1(-np.log(left_out) * np.exp(digamma(backing))), len(sizes))
    once = np.bincount(parts, shares * np.maximum(left_out ** (backing - 1), 2 - backing), len(sizes))
    behind: Float64s = (missed + whole.unseen[wholes]) / np.maximum(once, 1e-9)
    return behind


def _shortfall(count: Float64s) -> Float64s:
    shortfall: Float64s = np.log(count) - digamma(count)
    return shortfall
