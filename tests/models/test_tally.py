from collections import Counter

import numpy as np
import pytest

from models.kernel import new_generator, pair_id, scramble, uniform
from models.tally import net_counts


@pytest.mark.parametrize("size", [0, 1, 50, 5000])
def test_net_counts_match_a_counter(size):
    draw = np.random.default_rng(size)
    groups, items = draw.integers(0, 9, size) << 32, draw.integers(0, 30, size).astype(np.uint64) << np.uint64(59)
    counts = draw.choice([-1, 1], size)
    expected = Counter()
    for group, item, count in zip(groups, items, counts, strict=True):
        expected[group, item] += count

    firsts, sums = net_counts(groups, items, counts)

    found = dict(zip(zip(groups[firsts], items[firsts], strict=True), sums, strict=True))
    assert found == {key: count for key, count in expected.items() if count}


def slow_scramble(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def test_hashes_and_draws_match_plain_integer_arithmetic():
    generator, step = new_generator(5), 0x9E3779B97F4A7C15
    state = int(generator[0])

    assert scramble(np.uint64(state)) == slow_scramble(state)
    assert pair_id(np.uint64(state), np.uint64(7)) == slow_scramble((state * step + 7) % 2**64)
    assert [uniform(generator) for _ in range(5)] == [
        (slow_scramble((state + n * step) % 2**64) >> 11) / 2**53 for n in range(1, 6)
    ]
