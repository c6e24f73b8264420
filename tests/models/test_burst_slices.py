import numpy as np
import pytest

from models.arrays import DAY
from tests.models.burst_streams import at, batch_of, chatter, incident, named, new_detector, observe, spread


def slices_of(batch, days):
    """Each day's bursty topics, closed a few documents into the next day."""
    detector, first, slices = new_detector(), 0, []
    for day in range(days):
        stop = min(int(np.searchsorted(batch.times, at(day + 1))) + 7, len(batch))
        observe(detector, batch.rows(first, stop))
        slices.append(detector.close_slice(at(day), at(day + 1)))
        first = stop
    return slices


@pytest.mark.parametrize(("a_day", "count"), [(14, 4), (500, 20), (10_000, 200)])
def test_new_pairs_make_topics_and_usual_pairs_do_not(a_day, count):
    usual = spread(4 * count, at(0), 4 * DAY, "weather forecast today")
    stories = [incident(at(3), count + n, text, DAY) for n, text in enumerate(["dam burst flood", "mayor quits"])]
    batch = batch_of(chatter(4, a_day), usual, *stories)
    slices = slices_of(batch, 4)

    assert slices[0] == []
    flood = next(topic for topic in slices[3] if "dam" in named(topic))
    assert named(flood) == {"dam", "burst", "flood"}
    assert set(batch.times[flood.documents]) <= {time for time, _ in stories[0]}
    assert any(named(topic, 2) == {"mayor", "quits"} for topic in slices[3])
    assert not any({"weather", "forecast"} <= named(topic, 10) for topic in slices[3])
    shares = [topic.share for topic in slices[3]]
    assert shares == sorted(shares, reverse=True)
    assert 0.9 < sum(shares) <= 1 + 1e-9


def test_a_story_belongs_to_its_own_slice_though_the_last_one_closed_after_it_began():
    slices = slices_of(batch_of(chatter(3, 14), incident(at(2), 6, "dam burst", 1000)), 3)
    assert [any(named(topic, 2) == {"dam", "burst"} for topic in topics) for topics in slices] == [False, False, True]


def test_slices_without_pairs_have_no_topics():
    single_words = [(at(0, hour), "hello") for hour in range(48)]
    assert slices_of(batch_of(single_words), 3) == [[], [], []]
