"""A value with its uncertainty."""

from typing import NamedTuple

from models.arrays import Float64s

BAND = 1.959964
"""Standard errors on either side of a 95% interval."""


class Estimate(NamedTuple):
    """Values and their 95% intervals. NaN means unknown."""

    value: Float64s
    low: Float64s
    high: Float64s
