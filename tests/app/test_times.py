from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.reading.times import (
    DAY,
    TimeError,
    check_time_format,
    format_time,
    parse_time,
    parse_times,
    readings_by_order,
    refuse_future,
)

GREENWICH, BERLIN = ZoneInfo("UTC"), ZoneInfo("Europe/Berlin")
SPELLINGS = {
    "2020-03-01T12:00:00Z": [
        "2020-03-01T12:00:00Z", "2020-03-01t12:00:00z", "2020-03-01 12:00", "2020-03-01T17:30:00+05:30",
        "2020-03-01 12:00:00+00", "2020-03-01 12:00:00 UTC", "2020-03-01 12:00:00 +0000 UTC", "20200301T120000Z",
        "2020-03-01T13:00:00+01:00[Europe/Berlin]", "2020-03-01 15:00 GMT+3", " 2020-03-01 12:00:00.000 ",
        1583064000, 1583064000.0, 1583064000000, 1583064000000000, 1583064000000000000, "1583064000",
        "20200301120000", 43891.5, "Sun, 01 Mar 2020 07:00:00 EST", "Sun, 1 Mar 2020 13:00:00 +0100 (CET)",
        "Sun Mar 01 12:00:00 +0000 2020", "Sun Mar  1 12:00:00 2020", "March 1st, 2020 at 12pm",
        "Sun Mar 01 2020 13:00:00 GMT+0100 (Central European Standard Time)", "01/Mar/20 12:00\u202fPM",
        "2020-03-01 7:00 a.m. EST", "2020年3月1日 12:00", datetime(2020, 3, 1, 13, tzinfo=BERLIN),
    ],
    "2020-03-01T00:00:00Z": [
        "2020-03-01", "2020-03", "20200301", 20200301, "202003", "2020/03/01", "2020.3.1", "03/2020", "2020-W09-7",
        "1 March 2020", "March 1, 2020", "Sunday, March 1, 2020", "March 2020", "1-Mar-20", "01MAR2020", 43891,
        "1. März 2020", "1er mars 2020", "1 de marzo de 2020", "2020-03-01 12:00 AM", "2020-02-29T24:00:00",
        "2020-02-29 23:59:60", date(2020, 3, 1),
    ],
    "2020-03-25T00:00:00Z": ["25/03/2020", "3/25/2020", "25.03.20", "3/25/20"],
    "2020-01-01T00:00:00Z": ["2020", 2020, 2020.0, "01/01/2020"],
    "2020-03-01T12:00:00.250000Z": ["2020-03-01T12:00:00.25Z", 1583064000.25, "1 Mar 2020 12:00:00,25"],
    "1790-01-08T00:00:00Z": ["1790-01-08", "January 8, 1790", -5679590400],
    "0001-01-01T00:00:00Z": ["0001-01-01"],
}  # fmt: skip
NOT_TIMES = [
    "03/04/2020", "03.04.2020", "20/03/01", "yesterday", "2020-13-01", "2020-02-30", "20200001", "202000", True, "",
    "12:00", "March 1", "Mar-20", 0, 42, 2020.5, "1.58306E+12", "202003011200", "2020-03-01 12:00 IST",
    "2020-03-01T12:00:00 05:30", "2020-03-01+05:00", "0001-01-01T00:00:00+05:00", float("nan"), float("inf"), 1e300,
    [2020], {}, "9" * 5000, "1 Smarch 2020", "2020-03-01 25:00",
]  # fmt: skip


@pytest.mark.parametrize(("expected", "value"), [(key, value) for key, values in SPELLINGS.items() for value in values])
def test_spellings_name_the_right_instant(expected, value):
    assert format_time(parse_time(value, GREENWICH)) == expected
    assert parse_times([value], GREENWICH) == ([parse_time(value, GREENWICH)], {})


@pytest.mark.parametrize("value", NOT_TIMES, ids=lambda value: repr(value)[:30])
def test_other_values_are_refused(value):
    with pytest.raises(TimeError):
        parse_time(value, GREENWICH)
    instants, reasons = parse_times([value], GREENWICH)
    assert (instants, list(reasons)) == ([None], [0])


def test_only_times_without_a_zone_take_the_streams():
    values = ["2020-07-01 14:00", "1 July 2020 2pm", 44013 + 14 / 24, "2020-07-01T12:00:00Z", 1593604800]
    assert {format_time(parse_time(value, BERLIN)) for value in values} == {"2020-07-01T12:00:00Z"}


@pytest.mark.parametrize(
    ("value", "time_format", "day"),
    [
        ("03/04/2020", "dmy", "2020-04-03"),
        ("03/04/2020", "mdy", "2020-03-04"),
        ("20/03/01", "ymd", "2020-03-01"),
        ("2020-03-04", "dmy", "2020-03-04"),
        ("03042020", "%d%m%Y", "2020-04-03"),
        (86400, "epoch", "1970-01-02"),
        ("86400000", "epoch_ms", "1970-01-02"),
    ],
)
def test_a_format_settles_the_reading(value, time_format, day):
    check_time_format(time_format)
    assert format_time(parse_time(value, GREENWICH, time_format)) == f"{day}T00:00:00Z"


def test_a_date_against_the_given_order_is_refused():
    with pytest.raises(TimeError, match=r"03/25/2020.*dmy"):
        parse_time("03/25/2020", GREENWICH, "dmy")


@pytest.mark.parametrize("time_format", ["DD/MM/YYYY", "%d/%m", "%Q", "%Y%Y"])
def test_a_useless_format_is_refused(time_format):
    with pytest.raises(TimeError, match="not a time format"):
        check_time_format(time_format)


def test_readings_by_order():
    values = ["03/04/2020 10:00", "13/04/2020", "4/13/20", "2020-03-04", 7]
    assert [list(readings_by_order(value)) for value in values] == [["dmy", "mdy"], ["dmy"], ["mdy"], [], []]


def test_a_batch_keeps_missing_values_apart_from_refused_ones():
    instants, reasons = parse_times(["1970-01-02T00:00:00Z", None, "soon"], GREENWICH)
    assert instants == [DAY, None, None]
    assert list(reasons) == [2]
    assert "'soon'" in reasons[2]


def test_the_future_starts_a_day_ahead():
    reasons = refuse_future(["a", None, "b"], [6 * DAY, None, 6 * DAY + 1], now=5 * DAY)
    assert list(reasons) == [2]


@settings(derandomize=True, max_examples=200)
@given(st.datetimes(datetime.min + timedelta(days=1), timezones=st.just(UTC)))  # noqa: DTZ901
def test_formatting_and_parsing_are_inverse(moment):
    instant = parse_time(moment, BERLIN)
    assert parse_times([format_time(instant)], BERLIN) == ([instant], {})
    assert datetime.fromisoformat(format_time(instant)) == moment


@settings(derandomize=True, max_examples=500)
@given(st.text("0123456789²٣-/.:+ TZapm", max_size=25) | st.floats() | st.integers())
def test_any_value_is_read_or_refused(value):
    readings_by_order(value)
    (instant,), reasons = parse_times([value], BERLIN)
    assert (instant is None) == bool(reasons)
