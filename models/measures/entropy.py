"""Topic entropy: how broad a set of documents is."""

import numpy as np
from scipy.special import digamma, exp1

from models.arrays import Float64s
from models.measures.estimate import BAND, Estimate
from models.measures.sums import Sums

LEAST_DOCUMENTS = 2


def entropy(sums: Sums) -> Float64s:
    """The entropy of each row's shares, or NaN if it is empty."""
    return np.where(sums.documents > 0, np.abs(sums.per_row(sums.shares * np.log(sums.shares))), np.nan)


def adjusted_entropy(sums: Sums) -> Estimate:
    """The entropy of the source that each row's documents came from, without topic 0.

    A few documents show fewer topics than their source has. This is the estimator of Chao, Wang and Jost (2013),
    with the effective number of documents behind each topic in place of its count, so that it serves mixtures too.
    """
    sums = sums.clear()
    size = np.maximum(sums.documents, 1)
    shares, sizes = sums.shares, size[sums.rows]
    backing = np.clip(sums.weights**2 / sums.squares, 1, sizes)
    surprise = _shortfall(backing) - _shortfall(sizes) - np.log(shares)
    seen = sums.per_row(shares * surprise)

    # The topics behind which one document stands tell how much is unseen, and those with two how thinly it is spread.
    once = sums.per_row(shares * np.maximum(2 - backing, 0))
    twice = sums.per_row(shares * np.maximum(1 - np.abs(backing - 2), 0))
    spread = np.minimum((twice + 1 / size) / np.maximum(once, 1e-9), 500)
    unseen = once * np.exp(spread) * exp1(spread)

    variance = sums.per_row(sums.squares / sizes**2 * (surprise - seen[sums.rows]) ** 2)
    variance += sums.per_row((shares / backing) ** 2) / 2 + unseen**2 / (1 + size * twice / 2)
    value = np.where(sums.documents > LEAST_DOCUMENTS - 1e-9, seen + unseen, np.nan)
    reach = BAND * np.sqrt(variance)
    return Estimate(value, np.maximum(value - reach, 0), value + reach)


def _shortfall(count: Float64s) -> Float64s:
    shortfall: Float64s = np.log(count) - digamma(count)
    return shortfall
