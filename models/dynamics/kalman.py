"""The Kalman filter and smoother of a random walk, shared by the live filter, `evolution` and the dynamic fits.

Evidence comes in information form, a precision p and a shift p·y, so that "not observed" is simply zero.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Float32s
from models.kernel import kernel, vector_kernel

_ONE = np.float32(1)
_POOLING = 3.0
"""The weight of the common drift in a walk's own, in steps."""
_OVER_RELAXATION = 1.7
"""Where counts are sparse the fixed point creeps, so each move is lengthened. Below 2 it stays stable."""


class Walks(NamedTuple):
    """Independent walks that share their times. Arrays are (n_knots, n_walks)."""

    precision: Float32s
    shift: Float32s
    mean: Float32s
    variance: Float32s

    @classmethod
    def zeros(cls, knots: int, walks: int) -> "Walks":
        return cls(*np.zeros((4, knots, walks), np.float32))


class Drift(NamedTuple):
    """The variance that each walk gains in a unit of time, and the evidence on it. Arrays are (n_walks,).

    `movement / freedom` is MacKay's fixed point for the rate of highest marginal likelihood. It needs a few rounds
    where plain EM needs hundreds.
    """

    rate: Float32s
    movement: Float32s
    """The squared steps of the smoothed mean, each over its gap."""
    freedom: Float32s
    """How many of those steps the data decide, as against the prior."""

    @classmethod
    def constant(cls, rate: float, walks: int) -> "Drift":
        return cls(np.full(walks, rate, np.float32), *np.zeros((2, walks), np.float32))

    def learn(self, least: float, most: float, common: float | None = None) -> float:
        """Move each rate toward what its evidence says, drawn toward a common rate, which is returned.

        Unless it is given, the common rate is learned from all the walks.
        """
        movement, freedom = self.movement.astype(np.float64), np.maximum(self.freedom, 0, dtype=np.float64)
        if common is None:
            common = float(np.clip(movement.sum() / max(freedom.sum(), 1e-9), least, most))
        own = (movement + _POOLING * common) / (freedom + _POOLING)
        self.rate[:] = np.clip(self.rate * (own / self.rate) ** _OVER_RELAXATION, least, most)
        return common


@kernel
def correct(variance: np.float32, precision: np.float32, residual: np.float32) -> tuple[np.float32, np.float32]:
    """One observation: the step of the mean, and the new variance. `residual` is precision × (observed − mean)."""
    variance = variance / (_ONE + variance * precision)
    return variance * residual, variance


@vector_kernel
def smooth(walks: Walks, gaps: Float32s, start_variance: float, drift: Drift) -> None:
    """Set the posterior means and variances of walks that start from N(0, start_variance), and the evidence on drift.

    `gaps[i]` is the positive time from knot i to knot i + 1. Only the first `len(gaps) + 1` knots are used.
    """
    precision, shift, mean, variance = walks
    rate, movement, freedom = drift
    for walk in range(rate.size):
        mean[0, walk], variance[0, walk] = correct(np.float32(start_variance), precision[0, walk], shift[0, walk])
        movement[walk] = 0
        freedom[walk] = 0
    for knot in range(1, gaps.size + 1):
        gap = gaps[knot - 1]
        mean_before, variance_before = mean[knot - 1], variance[knot - 1]
        for walk in range(rate.size):
            residual = shift[knot, walk] - precision[knot, walk] * mean_before[walk]
            step, variance[knot, walk] = correct(
                variance_before[walk] + rate[walk] * gap, precision[knot, walk], residual
            )
            mean[knot, walk] = mean_before[walk] + step
    for knot in range(gaps.size - 1, -1, -1):
        gap = gaps[knot]
        mean_after, variance_after = mean[knot + 1], variance[knot + 1]
        for walk in range(rate.size):
            added = rate[walk] * gap
            certainty = _ONE / (variance[knot, walk] + added)
            gain = variance[knot, walk] * certainty
            step = added * certainty * (mean_after[walk] - mean[knot, walk])
            mean[knot, walk] = mean_after[walk] - step
            variance[knot, walk] = gain * (added + gain * variance_after[walk])
            movement[walk] += step * step / gap
            freedom[walk] += added * certainty * (_ONE - variance_after[walk] * certainty)
