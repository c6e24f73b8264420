from itertools import pairwise

import numpy as np
import pytest

from models.arrays import DAY
from models.dynamics import live
from models.dynamics.live import LiveDynamics
from models.weights import WordTopics
from store.packing import pack, unpack


def pairs(words, topics=1):
    """One document for each token."""
    words = np.asarray(words, np.uint64)
    return WordTopics(np.arange(len(words) + 1), words, np.broadcast_to(topics, len(words)).astype(np.int32))


def feed(dynamics, day, words):
    dynamics.observe(np.full(len(words.words), day * DAY), words)
    return dynamics.close_slice(day * DAY, (day + 1) * DAY)


def drifting(drift, days, *, seed=0, tokens=1500, words=60, topics=3):
    draw = np.random.default_rng(seed)
    weights = draw.normal(size=(topics, words))
    for _ in range(days):
        weights += draw.normal(0, drift**0.5, weights.shape)
        chances = np.exp(weights) / np.exp(weights).sum(1, keepdims=True)
        cells = draw.choice(topics * words, tokens, p=chances.ravel() / topics)
        yield pairs(cells % words + 1, cells // words + 1)


def gain_per_token(readings):
    readings = [reading for reading in readings if reading]
    return sum(r.log_likelihood - r.static_log_likelihood for r in readings) / sum(r.tokens for r in readings)


def naive_log_likelihoods(slices, drifts):
    """Each word of one topic as a gamma distribution with a shape and a rate, widened before every slice."""
    known, exposure, scores = {}, 0.0, []
    for words, drift in zip(slices, drifts, strict=True):
        total = sum(shape / rate for shape, rate, _ in known.values())
        scores.append(sum(np.log(known[word][0] / known[word][1] / total) for word in words if word in known))
        exposure = exposure * (1 - 1 / live.PATIENCE) / (1 + drift) + len(words)
        for word, (shape, rate, absences) in list(known.items()):
            kept, seen = 1 / (1 + drift * shape), words.count(word)
            known[word] = shape * kept + seen, rate * kept + len(words), 0 if seen else absences + 1
        known |= {word: (words.count(word), exposure, 0) for word in words if word not in known}
        known = {word: cell for word, cell in known.items() if cell[2] < live.PATIENCE}
    return scores


def test_filter_and_its_static_twin_equal_plain_gamma_updates():
    slices = list(drifting(0.1, 50, tokens=40, topics=1))
    dynamics, drifts, readings = LiveDynamics(continuous=True), [], []
    for day, words in enumerate(slices):
        drifts.append(dynamics.drift)
        readings.append(feed(dynamics, day, words))

    lists = [words.words.tolist() for words in slices]
    assert readings[0] is None
    assert [r.log_likelihood for r in readings[1:]] == pytest.approx(naive_log_likelihoods(lists, drifts)[1:], rel=1e-4)
    static = naive_log_likelihoods(lists, [0] * len(lists))[1:]
    assert [r.static_log_likelihood for r in readings[1:]] == pytest.approx(static, rel=1e-4)


@pytest.mark.parametrize("planted", [0.002, 0.05])
def test_planted_drift_is_learned_and_beats_static_topics(planted):
    dynamics = LiveDynamics(continuous=True)
    readings = [feed(dynamics, day, words) for day, words in enumerate(drifting(planted, 80))]

    assert planted / 2 < dynamics.drift < planted * 2
    assert gain_per_token(readings) > planted


def test_a_stationary_stream_shows_no_drift_and_no_gain():
    dynamics = LiveDynamics(continuous=True)
    readings = [feed(dynamics, day, words) for day, words in enumerate(drifting(0, 80, words=600))]

    assert dynamics.drift < 3e-4
    assert abs(gain_per_token(readings)) < 0.002


def test_a_years_gap_allows_more_drift_than_a_days_only_in_real_time():
    def score_after(gap, continuous):
        dynamics = LiveDynamics(continuous=continuous)
        before, after = pairs([1] * 90 + [2] * 10), pairs([1] * 10 + [2] * 90)
        feed(dynamics, 0, before)
        feed(dynamics, gap, after)
        return feed(dynamics, gap + 1, after).log_likelihood

    assert score_after(365, True) > score_after(1, True) + 10
    assert score_after(365, False) == score_after(1, False) == score_after(1, True)


def test_drift_is_per_day_or_per_slice():
    dynamics = LiveDynamics(continuous=False)
    dynamics.observe(np.zeros(2, np.int64), pairs([1, 2]))
    dynamics.close_slice(0, 7 * DAY)
    per_slice, dynamics.continuous = dynamics.drift, True

    assert dynamics.drift == pytest.approx(per_slice / 7)


def test_empty_slices_change_nothing():
    plain, interrupted = LiveDynamics(continuous=False), LiveDynamics(continuous=False)
    for day, words in enumerate(drifting(0.05, 6)):
        assert feed(interrupted, 2 * day, pairs([])) is None
        assert feed(interrupted, 2 * day + 1, words) == feed(plain, 2 * day + 1, words)


def test_an_archive_after_a_trial_post_is_learned_as_usual():
    dynamics = LiveDynamics(continuous=True)
    feed(dynamics, 2_000_000, pairs([1, 2, 3]))
    readings = [feed(dynamics, day - 700_000, words) for day, words in enumerate(drifting(0.05, 40))]

    assert 0.02 < dynamics.drift < 0.1
    assert gain_per_token(readings) > 0.05


@pytest.mark.parametrize("seed", range(3))
def test_batching_and_restarts_change_nothing(seed, monkeypatch):
    monkeypatch.setattr(live, "MOST_SLICE_TOKENS", 280)
    draw = np.random.default_rng(seed)
    whole, pieces = LiveDynamics(continuous=True), LiveDynamics(continuous=True)
    for day, words in enumerate(drifting(0.05, 30, seed=seed, tokens=300, topics=40, words=10)):
        starts = (day + draw.integers(1, 60, 300) * (draw.random(300) < 0.1)) * DAY
        whole.observe(starts, words)
        for first, stop in pairwise([0, *np.sort(draw.integers(0, 300, 5)), 300]):
            pieces.observe(starts[first:stop], words.take(np.arange(first, stop)))
        state, pieces = unpack(pack(pieces.state())), LiveDynamics(continuous=True)
        pieces.restore(state)

        assert pieces.close_slice(day * DAY, (day + 1) * DAY) == whole.close_slice(day * DAY, (day + 1) * DAY)
    assert pack(pieces.state()) == pack(whole.state())


def test_state_stays_bounded_while_words_and_topics_keep_coming():
    draw, dynamics, sizes = np.random.default_rng(0), LiveDynamics(continuous=True), []
    for day in range(400):
        topics = np.where(draw.random(300) < 0.5, 1, draw.integers(20 * day, 20 * day + 20, 300))
        dynamics.observe(np.array([(10_000 + day) * DAY]), pairs([day]))
        feed(dynamics, day, pairs(draw.integers(1, 2**63, 300), topics))
        sizes.append(len(pack(dynamics.state())))

    assert max(sizes[300:]) < 1.05 * max(sizes[:100])
