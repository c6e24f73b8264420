"""Jensen-Shannon divergence between sets of documents."""

import math

import numpy as np

from models.arrays import Float64s, Int64s, take_rows
from models.kernel import kernel
from models.measures.entropy import LEAST_DOCUMENTS
from models.measures.estimate import BAND, Estimate
from models.measures.sums import Sums

MOST = math.log(2)


class _Pairs:
    """Pairs of rows side by side: a cell for each topic that either has. Arrays of two lines hold both sides."""

    def __init__(self, sums: Sums, firsts: Int64s, seconds: Int64s) -> None:
        self.size = len(firsts)
        rows = np.stack([firsts, seconds], axis=1).ravel()
        offsets, cells = take_rows(sums.offsets, rows)
        sides = np.repeat(np.arange(len(rows)), np.diff(offsets))
        keys = sides >> 1 << 32 | sums.topics[cells]
        order = np.argsort(keys, kind="stable")  # merges runs that are sorted already
        keys, sides, cells = keys[order], sides[order], cells[order]
        fresh = np.diff(keys, prepend=-1) > 0
        self.pair = keys[fresh] >> 32
        self.documents = np.stack([sums.documents[firsts], sums.documents[seconds]])
        self.shares, self.weights, self.squares = np.zeros((3, 2, len(self.pair)))
        places = (sides & 1) * len(self.pair) + np.cumsum(fresh) - 1
        self.shares.ravel()[places] = sums.shares[cells]
        self.weights.ravel()[places] = sums.weights[cells]
        self.squares.ravel()[places] = sums.squares[cells]
        self.slopes = np.log(np.where(self.shares > 0, 2 * self.shares / self.shares.sum(0), 1)) / 2
        self.halves = np.stack([self.per_pair(terms) for terms in self.shares * self.slopes])
        self.divergence: Float64s = np.clip(self.halves.sum(0), 0, MOST)

    def per_pair(self, values: Float64s) -> Float64s:
        return np.bincount(self.pair, values, self.size).astype(np.float64)


def divergence(sums: Sums, firsts: Int64s, seconds: Int64s) -> Float64s:
    """The divergence of the shares in each pair of rows, none of which is empty."""
    return _Pairs(sums, firsts, seconds).divergence


def adjusted_divergence(sums: Sums, firsts: Int64s, seconds: Int64s) -> Estimate:
    """The divergence beyond chance, without topic 0.

    Chance is the mean divergence if the documents of a pair were dealt to its two sides at random. As with adjusted
    mutual information (Vinh, Epps and Bailey 2010), it is taken off and the rest is stretched. So samples of one
    source give 0 on average, whatever their sizes, and samples with no topic in common give ln 2.
    """
    pairs = _Pairs(sums.clear(), firsts, seconds)
    sizes = np.maximum(pairs.documents, 1)
    pooled = pairs.weights.sum(0)
    # An effective count that is not whole comes of unequal weights. A light document adds little to it, but evens
    # out the deal by more: the root of the fraction is close to the exact mean for two and three documents.
    fraction, whole = np.modf(np.round(pooled**2 / pairs.squares.sum(0), 9))
    backing = whole + np.sqrt(fraction)
    means, variances = np.empty((2, len(pooled)))
    _by_chance(pairs.pair, backing, np.rint(sizes).astype(np.int64), means, variances)
    shares = pooled / sizes.sum(0)[pairs.pair]
    chance = pairs.per_pair(shares * means)

    spread = pairs.squares * ((pairs.slopes - pairs.halves[:, pairs.pair]) / sizes[:, pairs.pair]) ** 2
    variance = np.maximum(pairs.per_pair(spread.sum(0)), pairs.per_pair(shares**2 * variances))
    room = 1 - chance / MOST
    room[(room < 0.01) | (pairs.documents.min(0) < LEAST_DOCUMENTS)] = np.nan
    value, reach = np.minimum((pairs.divergence - chance) / room, MOST), BAND * np.sqrt(variance) / room
    return Estimate(value, value - reach, np.minimum(value + reach, MOST))


@kernel
def _by_chance(pair: Int64s, backing: Float64s, sizes: Int64s, means: Float64s, variances: Float64s) -> None:
    """The moments of each cell's term per unit of pooled share. `sizes` is (2, n_pairs); the others are (n_cells,)."""
    remembered = np.zeros((256, 3))  # by count: for which pair, from 1, and the two moments
    for cell in range(pair.size):
        first, second = sizes[0, pair[cell]], sizes[1, pair[cell]]
        exact = min(max(backing[cell], 1.0), first + second)
        means[cell] = variances[cell] = 0.0
        for count in range(int(exact), int(exact) + 2):
            part = 1 - abs(count - exact)
            if part > 1e-9:
                known = remembered[min(count, len(remembered) - 1)]
                if known[0] != pair[cell] + 1 or count >= len(remembered) - 1:
                    known[0] = pair[cell] + 1
                    known[1], known[2] = _dealt(count, first, second)
                means[cell] += part * known[1]
                variances[cell] += part * known[2]


@kernel
def _dealt(count: int, first: int, second: int) -> tuple[float, float]:
    """The mean and variance of a topic's term when its `count` documents fall among sides of these sizes."""
    total = first + second
    centre, reach = count * first / total, 5 * math.sqrt(count * first / total * second / total) + 3
    odds, mass, mean, square = 1.0, 0.0, 0.0, 0.0
    for here in range(max(count - second, int(centre - reach), 0), min(count, first, int(centre + reach)) + 1):
        one, other = here / first * total / count, (count - here) / second * total / count
        term = 0.0
        for share in (one, other):
            if share > 0:
                term += share * math.log(2 * share / (one + other)) / 2
        mass, mean, square = mass + odds, mean + odds * term, square + odds * term * term
        odds *= (count - here) / (here + 1) * (first - here) / (second - count + here + 1)  # hypergeometric
    return mean / mass, max(square / mass - (mean / mass) ** 2, 0.0)
