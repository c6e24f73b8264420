"""Counting distinct hashes, several times faster than by sorting them."""

from typing import NamedTuple

import numpy as np

from models.arrays import Int32s, UInt64s
from models.kernel import kernel


class Tally(NamedTuple):
    """Distinct keys are numbered in order of first appearance."""

    numbers: Int32s
    """For each key."""
    firsts: Int32s
    counts: Int32s
    """For each distinct key: where it first appears, and how often in all."""


def tally(keys: UInt64s) -> Tally:
    numbers, firsts, counts = np.empty((3, len(keys)), np.int32)
    distinct = _tally(keys, np.zeros(2 << len(keys).bit_length(), np.int32), numbers, firsts, counts)
    return Tally(numbers, firsts[:distinct], counts[:distinct])


def pair_keys(words: UInt64s, first: Int32s, second: Int32s) -> UInt64s:
    """A key for each pair of these words, whichever comes first. Word ids are hashes, so their sums are too."""
    return words.take(first) + words.take(second)


@kernel
def _tally(keys: UInt64s, table: Int32s, numbers: Int32s, firsts: Int32s, counts: Int32s) -> int:
    distinct, mask = 0, table.size - 1
    for place in range(keys.size):
        slot = np.int64(keys[place] >> np.uint64(20)) & mask
        while table[slot] and keys[firsts[table[slot] - 1]] != keys[place]:
            slot = (slot + 1) & mask
        if not table[slot]:
            firsts[distinct], counts[distinct] = place, 0
            distinct += 1
            table[slot] = distinct
        numbers[place] = table[slot] - 1
        counts[table[slot] - 1] += 1
    return distinct
