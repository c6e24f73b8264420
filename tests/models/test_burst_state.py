"""The detector's results depend on its documents alone, and its memory is bounded."""

import json
from itertools import pairwise

import numpy as np
import pytest

from models.arrays import DAY, HOUR
from models.bursts.baseline import MOST_SLOTS
from tests.models.burst_streams import at, batch_of, chatter, incident, named, new_detector, observe, opened, spread


def through_storage(state):
    if isinstance(state, dict):
        return {name: through_storage(value) for name, value in state.items()}
    if isinstance(state, np.ndarray):
        assert state.dtype.kind in "biuf"
        return state.copy()
    return json.loads(json.dumps(state, allow_nan=False))


def size_of(state):
    if isinstance(state, dict):
        return sum(map(size_of, state.values()))
    return state.nbytes if isinstance(state, np.ndarray) else len(json.dumps(state))


@pytest.fixture(scope="module")
def batch():
    incidents = [incident(at(day, 10), 10 * day, f"fault{day}x code{day}x", day * HOUR) for day in range(1, 9)]
    return batch_of(chatter(10, 700), spread(7000, at(4), DAY), *incidents)


def results(batch, cuts, *, restarting=False):
    closes = (np.flatnonzero(np.diff(batch.clock // DAY)) + 1).tolist()
    cuts = sorted({0, *cuts, *closes, len(batch)})
    detector, events, slices = new_detector("Asia/Kolkata"), [], []
    for first, stop in pairwise(cuts):
        if first in closes:
            start = int(batch.clock[first - 1]) // DAY * DAY
            slices.append(detector.close_slice(start, start + DAY))
        events += detector.observe(batch.rows(first, stop), (batch.numbers[first:stop] % 5).astype(np.int32))
        if restarting:
            state, detector = through_storage(detector.state()), new_detector("Asia/Kolkata")
            detector.restore(state)
    return events, slices, detector.wake_at()


def test_batching_changes_nothing(batch):
    whole = results(batch, [])
    assert len(opened(whole[0])) == 8
    assert results(batch, range(len(batch))) == whole
    assert results(batch, np.random.default_rng(0).integers(0, len(batch), 40).tolist()) == whole


def test_restarts_change_nothing_even_in_mid_burst(batch):
    whole = results(batch, [])
    around = [event.cause + step for event in whole[0] if event.cause for step in (0, 1)]
    assert results(batch, around, restarting=True) == whole


def test_a_stream_cut_short_has_the_same_alerts_so_far(batch):
    events = observe(new_detector(), batch)
    for alert in opened(events):
        assert observe(new_detector(), batch.rows(0, alert.cause + 1)) == events[: events.index(alert) + 1]


def test_endless_new_words_take_bounded_memory_and_hide_no_burst():
    noise = [(at(0) + n * HOUR // 100, " ".join(f"q{n}x{k}y" for k in range(20))) for n in range(15_000)]
    batch, detector = batch_of(noise, incident(at(6), 15, length=2 * HOUR)), new_detector()
    assert len(np.unique(batch.tokens.words)) > 2 * MOST_SLOTS

    (alert,) = opened(observe(detector, batch))
    assert named(alert, 2) == {"E4012", "login"}
    assert size_of(detector.state()) < 14e6


def test_a_small_stream_stays_small():
    detector = new_detector()
    observe(detector, batch_of(chatter(1, 100)))
    assert size_of(detector.state()) < 200e3


def test_years_of_documents_do_not_overflow_the_baselines():
    (alert,) = opened(observe(new_detector(), batch_of(chatter(600, 100), incident(at(599)))))
    assert alert.expected < 0.01


@pytest.mark.parametrize("year", [-1960, -200, 8000])
def test_wild_dates_do_no_harm(year):
    stream = sorted(chatter(4) + incident(at(3, 10), 30))
    for place in (0, 500, next(n for n, (_, text) in enumerate(stream) if "E4012" in text) + 20):
        stream.insert(place, (year * 365 * DAY, "stray note"))
    events = observe(new_detector("America/New_York"), batch_of(stream, chatter(2, start=at(4)), in_order=False))
    assert [event.kind for event in events if event.kind != "burst.updated"] == ["burst.opened", "burst.resolved"]


def test_topics_must_match_the_documents():
    with pytest.raises(ValueError, match="one for each document: 100"):
        new_detector().observe(batch_of(chatter(1, 100)), np.zeros(3, np.int32))
