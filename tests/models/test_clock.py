import numpy as np

from models.arrays import DAY, HOUR
from models.clock import Clock


def test_the_clock_is_the_median_of_the_last_fifteen_whatever_the_batching():
    times = np.random.default_rng(3).integers(0, 1000, 200)
    expected = [sorted(seen := times[max(0, n - 14) : n + 1])[(len(seen) - 1) // 2] for n in range(len(times))]
    clock = Clock()

    found = [clock.advance(part, part) for part in np.split(times, [1, 2, 9, 9, 16, 120])]

    assert np.concatenate(found).tolist() == expected


def test_a_trial_document_does_not_hold_the_clock_against_an_archive():
    today = 20_000 * DAY
    times = np.array([today, 5, 6, 7])

    assert Clock().advance(times, np.full(4, today))[1:].max() <= 7


def test_only_a_live_stream_follows_the_wall_clock():
    times = np.arange(20) * HOUR
    live, archive = Clock(), Clock()

    live.advance(times, times + 2 * HOUR)
    archive.advance(times, times + 2 * DAY)

    assert 2 * HOUR < live.lag < 3 * HOUR
    assert archive.lag is None
