from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from models.arrays import DAY, HOUR
from models.periods import Interval, IntervalError, TooManyPeriodsError, rfc3339

ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"]


def instant(text):
    return (datetime.fromisoformat(text) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


@pytest.mark.parametrize(
    ("interval", "zone", "time", "start", "end"),
    [
        ("1w", "UTC", "2024-03-03T23:00Z", "2024-02-26T00:00:00Z", "2024-03-04T00:00:00Z"),
        ("3mo", "UTC", "2024-05-31T00:00Z", "2024-04-01T00:00:00Z", "2024-07-01T00:00:00Z"),
        ("10y", "UTC", "1799-12-31T00:00Z", "1790-01-01T00:00:00Z", "1800-01-01T00:00:00Z"),
        ("1d", "Europe/Berlin", "2024-03-31T12:00Z", "2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"),
        ("1h", "Europe/Berlin", "2024-10-27T00:30Z", "2024-10-27T02:00:00+02:00", "2024-10-27T02:00:00+01:00"),
        ("6h", "Europe/Berlin", "2024-10-27T00:30Z", "2024-10-27T00:00:00+02:00", "2024-10-27T06:00:00+01:00"),
        ("1h", "Asia/Kolkata", "2024-01-01T00:00Z", "2024-01-01T05:00:00+05:30", "2024-01-01T06:00:00+05:30"),
        ("1y", "America/New_York", "1790-06-01T00:00Z", "1790-01-01T04:56:02Z", "1791-01-01T04:56:02Z"),
    ],
)
def test_periods_follow_the_calendar(interval, zone, time, start, end):
    span = Interval.parse(interval).span(instant(time), ZoneInfo(zone))

    assert [rfc3339(edge, ZoneInfo(zone)) for edge in span] == [start, end]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("text", ["45m", "1h", "5h", "1d", "3d", "1w", "1mo"])
def test_periods_tile_a_year_of_clock_changes(text, zone):
    interval, zone, first = Interval.parse(text), ZoneInfo(zone), instant("2011-09-25T00:00Z")
    times = np.random.default_rng(1).integers(first, first + 100 * DAY, 2000)

    edges = interval.edges(first, first + 100 * DAY, zone, 10_000)

    assert all(interval.span(int(end) - 1, zone) == (start, end) for start, end in pairwise(edges))
    assert (interval.floor(times, zone) == edges[edges.searchsorted(times, "right") - 1]).all()


@pytest.mark.parametrize("text", ["0d", "1", "d", "1.5h", "1 d", "-1y", "1D", "10000y"])
def test_a_malformed_interval_is_refused(text):
    with pytest.raises(IntervalError, match="such as 15m"):
        Interval.parse(text)


def test_too_many_periods_are_refused_before_they_are_listed():
    with pytest.raises(TooManyPeriodsError):
        Interval.parse("1m").edges(0, 10**9 * HOUR // 1000, ZoneInfo("UTC"), 100)
