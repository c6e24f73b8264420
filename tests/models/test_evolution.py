import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.arrays import DAY
from models.dynamics.evolution import Evolution

BASE = 2**63
"""Word ids use all 64 bits."""


def evolve(counts, days=None, continuous=True):
    periods, words = np.nonzero(counts)
    starts = np.asarray(range(len(counts)) if days is None else days, np.int64) * DAY
    ids = words.astype(np.uint64) + np.uint64(BASE)
    return Evolution(periods, ids, np.asarray(counts)[periods, words], starts, continuous=continuous)


def drifting(drift, periods=100, words=300, tokens=3000):
    draw = np.random.default_rng(1)
    weights = np.exp(np.cumsum(draw.normal(0, drift**0.5, (periods, words)), axis=0)) / np.arange(3, words + 3)
    truth = weights / weights.sum(1, keepdims=True)
    return truth, draw.poisson(tokens * truth)


def test_planted_drift_is_recovered_within_honest_bands():
    truth, counts = drifting(0.02)
    evolution = evolve(counts)
    paths = [evolution.path(BASE + word) for word in range(100)]
    low, middle, high = (np.array([getattr(p, name) for p in paths]).T for name in ("low", "probability", "high"))

    assert evolution.drift == pytest.approx(0.02, rel=0.35)
    assert 0.92 < np.mean((low < truth[:, :100]) & (truth[:, :100] < high)) < 0.98
    raw = counts / counts.sum(1, keepdims=True)
    assert np.abs(middle - truth[:, :100]).mean() < 0.8 * np.abs(raw - truth)[:, :100].mean()


def test_a_stationary_topic_stays_flat():
    evolution = evolve(drifting(0)[1])

    assert evolution.changes(10) == ([], [])
    for word in range(50):
        path = evolution.path(BASE + word).probability
        assert path.max() < 1.15 * path.min()


def test_a_word_that_takes_anothers_place_rises_as_the_other_falls():
    counts = drifting(0, periods=40)[1]
    counts[:20, 7], counts[20:, 7], counts[:20, 9], counts[20:, 9] = 0, 500, 500, 0
    evolution = evolve(counts)
    rising, falling = evolution.changes(5)
    words, probabilities = evolution.top_words(3)

    assert ([change.word for change in rising], [change.word for change in falling]) == ([BASE + 7], [BASE + 9])
    assert words[:, 0].tolist() == [BASE + 9] * 20 + [BASE + 7] * 20
    assert (np.diff(probabilities) <= 0).all()
    assert_allclose(probabilities[:, 0], 500 / counts.sum(1), rtol=0.15)


def test_a_thin_first_period_neither_hides_a_rise_nor_fakes_a_fall():
    rising, falling = evolve([[0, 2, 10], *[[0, 3, 600]] * 3, [70, 9, 1700], [130, 6, 1100]]).changes(5)

    assert [change.word for change in rising] == [BASE]
    assert BASE + 1 not in [change.word for change in falling]


def test_a_years_gap_allows_more_drift_than_a_days():
    counts = np.array([[20, 80]] * 10 + [[35, 65]] * 10)

    def jump(gap, continuous):
        path = evolve(counts, [*range(10), *range(9 + gap, 19 + gap)], continuous).path(BASE).probability
        return path[10] - path[9]

    assert jump(365, True) > 2 * jump(1, True)
    assert jump(365, False) == jump(1, False)


def test_empty_periods_are_bridged_with_wider_bands():
    counts = drifting(0.02)[1]
    counts[40:60] = 0
    bridged = evolve(counts).path(BASE)
    filled = np.flatnonzero(counts.sum(1))

    assert_allclose(bridged.probability[filled], evolve(counts[filled], filled).path(BASE).probability, rtol=0.01)
    assert (bridged.high / bridged.low)[50] > 1.5 * (bridged.high / bridged.low)[30]


def test_a_word_outside_the_leading_ones_has_a_path_too():
    counts = drifting(0.01, periods=500, words=2000, tokens=500)[1]
    evolution = evolve(counts)
    word = next(w for w in range(2000) if BASE + w not in evolution.words.tolist() and counts[:, w].sum() > 10)
    path = evolution.path(BASE + word)

    assert_array_equal(path.counts, counts[:, word])
    assert path.probability @ counts.sum(1) == pytest.approx(counts[:, word].sum(), rel=0.1)
    assert evolution.path(5) is None


@pytest.mark.parametrize("counts", [np.zeros((0, 2)), np.zeros((3, 2)), [[4, 1]], [[1, 0], [0, 0], [0, 10**7]]])
def test_scant_counts_give_finite_answers(counts):
    evolution = evolve(counts)
    words, probabilities = evolution.top_words(5)

    assert words.shape == (len(counts), np.count_nonzero(np.sum(counts, axis=0)))
    assert ((probabilities > 0) & (probabilities <= 1)).all()
    assert all(np.isfinite([change.before, change.after]).all() for side in evolution.changes(5) for change in side)
    for word in evolution.words.tolist():
        path = evolution.path(word)
        assert ((path.low <= path.probability) & (path.probability <= path.high) & (path.high <= 1)).all()
