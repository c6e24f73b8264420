import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.dynamics.kalman import Drift, Walks, correct, smooth

START_VARIANCE = 3.0


def dense_posterior(precision, shift, gaps, rate):
    times = np.append(0, np.cumsum(gaps, dtype=float))
    prior = START_VARIANCE + rate * np.minimum.outer(times, times)
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.diag(precision))
    return covariance @ shift, covariance


def random_walks(seed, knots, walks=5):
    draw = np.random.default_rng(seed)
    chains = Walks.zeros(knots, walks)
    chains.precision[:] = draw.exponential(2, (knots, walks)) * (draw.random((knots, walks)) < 0.7)
    chains.shift[:] = chains.precision * draw.normal(size=(knots, walks))
    drift = Drift.constant(0, walks)
    drift.rate[:] = draw.uniform(0.05, 1, walks)
    return chains, draw.uniform(0.1, 5, knots - 1).astype(np.float32), drift


@pytest.mark.parametrize(("seed", "knots"), [(0, 1), (1, 2), (2, 12), (3, 60)])
def test_smoother_equals_dense_linear_algebra(seed, knots):
    walks, gaps, drift = random_walks(seed, knots)

    smooth(walks, gaps, START_VARIANCE, drift)

    steps = np.diff(np.eye(knots), axis=0)
    for walk, rate in enumerate(drift.rate):
        mean, covariance = dense_posterior(walks.precision[:, walk], walks.shift[:, walk], gaps, rate)
        assert_allclose(walks.mean[:, walk], mean, atol=1e-4)
        assert_allclose(walks.variance[:, walk], np.diag(covariance), rtol=1e-4)
        assert_allclose(drift.movement[walk], (np.diff(mean) ** 2 / gaps).sum(), rtol=1e-3, atol=1e-6)
        decided = 1 - np.diag(steps @ covariance @ steps.T) / (rate * gaps)
        assert_allclose(drift.freedom[walk], decided.sum(), rtol=1e-3, atol=1e-6)


def test_filter_equals_the_dense_posterior_given_the_past():
    walks, gaps, drift = random_walks(4, 15, walks=1)
    precision, shift, rate = walks.precision[:, 0], walks.shift[:, 0], drift.rate[0]
    mean, variance = np.float32(0), np.float32(START_VARIANCE)

    for knot, gap in enumerate(np.append(np.float32(0), gaps)):
        step, variance = correct(
            np.float32(variance + rate * gap), precision[knot], shift[knot] - precision[knot] * mean
        )
        mean += np.float32(step)

        means, covariance = dense_posterior(precision[: knot + 1], shift[: knot + 1], gaps[:knot], rate)
        assert_allclose([mean, variance], [means[-1], covariance[-1, -1]], atol=1e-4)


def test_fixed_point_finds_the_drift_that_made_the_data():
    draw = np.random.default_rng(5)
    gaps = draw.uniform(0.5, 2, 99).astype(np.float32)
    paths = np.cumsum(draw.normal(size=(100, 200)) * np.sqrt(0.02 * np.append(1, gaps))[:, None], axis=0)
    walks, drift = Walks.zeros(100, 200), Drift.constant(1, 200)
    walks.precision[:], walks.shift[:] = 4, 4 * (paths + draw.normal(0, 0.5, paths.shape))

    for _ in range(12):
        smooth(walks, gaps, START_VARIANCE, drift)
        common = drift.learn(1e-6, 10)

    assert common == pytest.approx(0.02, rel=0.15)
