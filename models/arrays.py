"""Array types, units of time, and helpers for ragged rows.

A ragged table is flat arrays plus `offsets`: row `i` is `offsets[i]:offsets[i + 1]`, and `offsets[0]` is 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
UInt8s = NDArray[np.uint8]
UInt64s = NDArray[np.uint64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]

State = dict[str, Any]
"""What a model needs to carry on exactly: numeric arrays, JSON values, and further states. No Python objects."""

# Every instant is a count of microseconds since 1970 in UTC.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def offsets_of(lengths: NDArray[Any]) -> Int64s:
    """The offsets of rows that have these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Int64s) -> Int64s:
    """The row that each cell belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_rows(offsets: Int64s, rows: Int64s) -> tuple[Int64s, Int64s]:
    """The offsets of the chosen rows, and where their cells are in the flat arrays."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    taken = offsets_of(lengths)
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


def join_offsets(parts: list[Int64s]) -> Int64s:
    """The offsets of several ragged tables set end to end."""
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))
