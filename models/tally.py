"""Summing counts that share a key."""

import numpy as np

from models.arrays import Int32s, Int64s, UInt64s
from models.kernel import kernel, pair_id


def net_counts(groups: Int64s, items: UInt64s, counts: Int64s) -> tuple[Int64s, Int64s]:
    """For each (group, item) pair whose counts do not cancel: where it first stands, and their sum."""
    slots = np.full(1 << (2 * len(counts)).bit_length(), -1, np.int32)
    sums = np.zeros(len(counts), np.int64)
    _sum_into_first(groups, items, counts, slots, sums)
    firsts = np.flatnonzero(sums)
    return firsts, sums[firsts]


@kernel
def _sum_into_first(groups: Int64s, items: UInt64s, counts: Int64s, slots: Int32s, sums: Int64s) -> None:
    """`slots` is an empty hash table whose size is a power of two; the other arrays are (n_cells,)."""
    mask = slots.size - 1
    for cell in range(counts.size):
        slot = np.int64(pair_id(np.uint64(groups[cell]), items[cell]) >> np.uint64(1)) & mask
        while slots[slot] >= 0 and (groups[slots[slot]] != groups[cell] or items[slots[slot]] != items[cell]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = cell
        sums[slots[slot]] += counts[cell]
