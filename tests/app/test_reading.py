"""Columns, times, ids and order, whatever the format."""

import json
import random
from collections import Counter
from zoneinfo import ZoneInfo

import pytest

from app import limits
from app.reading.documents import read
from app.reading.records import ReadError, ReadOptions, Rows
from app.reading.slices import suggest_slice

DAY = "2020-03-01"


def documents(*files, **options):
    with read([Rows(f"file{n}", rows) for n, rows in enumerate(files, 1)], ReadOptions(**options)) as reading:
        found = [json.loads(line) for batch in reading.batches() for line in batch.body.split(b"\n")]
    assert reading.count == len(found)
    return found, reading


def days(values, **options):
    found, _ = documents([{"id": f"{n:04}", "text": "a", "date": value} for n, value in enumerate(values)], **options)
    return [document["timestamp"][:10] for document in sorted(found, key=lambda document: document["id"])]


@pytest.mark.parametrize(
    ("row", "text", "time", "id", "author"),
    [
        ({"ID": 1, "Text": "a", "CreatedAt": DAY, "User": "u"}, ["Text"], ["CreatedAt"], "ID", "User"),
        ({"Body": "b", "Subject": "a", "updated": DAY, "created": DAY}, ["Subject", "Body"], ["created"], None, None),
        ({"title": "a", "comments": "12", "day": DAY}, ["title"], ["day"], None, None),
        ({"review_text": "a", "user_id": 7, "left on": "1 March 2020"}, ["review_text"], ["left on"], None, "user_id"),
        ({"Case Subject": "a", "Case Description": "b"}, ["Case Subject", "Case Description"], [], None, None),
        ({"text": "a", "Time": "9:30 PM", "Date": DAY}, ["text"], ["Date", "Time"], None, None),
        ({"text": "a", "Datum": DAY, "Uhrzeit": "09:30"}, ["text"], ["Datum", "Uhrzeit"], None, None),
        ({"text": "a", "Date/Time Closed": DAY, "Date/Time Opened": DAY}, ["text"], ["Date/Time Opened"], None, None),
        ({"description": "b", "short_description": "a"}, ["short_description", "description"], [], None, None),
        ({"short_description": "a", "sys_id": "f3"}, ["short_description"], [], "sys_id", None),
        ({"text": "a", "day": 1, "month": 3, "year": 2020}, ["text"], ["year", "month", "day"], None, None),
        ({"text": "a", "year": 2020, "filing date": DAY}, ["text"], ["filing date"], None, None),
        ({"text": "a", "price": 2020, "ticket_id": 1, "comment_id": 2}, ["text"], [], "comment_id", None),
        ({"text": "a", "user": {"name": "u"}, "published": True, "date": DAY}, ["text"], ["date"], None, "user.name"),
    ],
)
def test_columns_are_recognised(row, text, time, id, author):
    _, reading = documents([row])
    columns = reading.files[0].columns
    assert (list(columns.text), list(columns.time), columns.id, reading.author_key) == (text, time, id, author)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"foo": "a", "bar": "b"}, {}, "--text one of 'foo', 'bar'"),
        ({"body": "a", "comment": "b"}, {}, "'body', 'comment'.*--text"),
        ({"text": "a", "start": DAY, "end": DAY}, {}, "'start', 'end'.*--time"),
        ({"text": "a", "order date": "last week"}, {}, "'order date'.*--time"),
        ({"text": "a", "date": "last week"}, {}, "date, 'last week'.*--time"),
        ({"text": "", "note": "a"}, {}, "'text' is empty.*--text"),
        ({"text": "a"}, {"id": "key"}, "no column 'key'.*--id"),
        ({"text": "a"}, {"time_format": "DD/MM"}, "not a time format"),
    ],
)
def test_an_unclear_choice_names_the_columns_and_the_flag(row, options, message):
    with pytest.raises(ReadError, match=message):
        documents([row], **options)


def test_named_columns_are_joined_and_the_rest_is_metadata():
    row = {"Q": " Why? ", "A": "Because.", "on": DAY, "at": "9:30", "n": 7.0, "zip": "01234", "ok": "TRUE", "gap": ""}
    (document,), _ = documents([row], text=("q", "a"), time=("on,at",), id="n", zone=ZoneInfo("Asia/Tokyo"))
    assert document == {
        "id": "7",
        "text": "Why?\nBecause.",
        "timestamp": "2020-03-01T00:30:00Z",
        "metadata": {"zip": "01234", "ok": True},
    }


def test_metadata_can_be_chosen():
    rows = [{"text": "a", "team": "x", "email": "y"}]
    assert documents(rows, metadata=("Team",))[0][0]["metadata"] == {"team": "x"}
    assert "metadata" not in documents(rows, metadata=("none",))[0][0]


def test_metadata_past_the_limits_is_cut_with_a_note():
    row = {"text": "a", "long": "x" * 5000} | {f"k{n}": n for n in range(limits.METADATA_KEYS)}
    (document,), reading = documents([row])
    assert len(document["metadata"]) == limits.METADATA_KEYS
    assert len(document["metadata"]["long"]) == limits.METADATA_VALUE_CHARACTERS
    assert "'long', 'k63'" in reading.files[0].notes[0]


def test_the_last_row_can_settle_the_order_of_day_and_month():
    assert days(["03/04/2020"] * 500 + ["13/04/2020"]) == ["2020-04-03"] * 500 + ["2020-04-13"]
    assert days(["03/04/2020 10:00", "4/13/2020 9:00"]) == ["2020-03-04", "2020-04-13"]
    assert days(["03/04/20", "31/12/99"]) == ["2020-04-03", "1999-12-31"]
    assert days(["01/01/2019", "01/01/2020"]) == ["2019-01-01", "2020-01-01"]


def test_an_unsettled_order_stops_the_file():
    with pytest.raises(ReadError, match=r"Row 2: '03/04/2020'.*--time-format dmy"):
        days([DAY, "03/04/2020"])
    with pytest.raises(ReadError, match=r"'13/04/2020' \(row 1\) and '04/13/2020' \(row 2\)"):
        days(["13/04/2020", "04/13/2020"])
    assert days(["03/04/2020"], time_format="mdy") == ["2020-03-04"]


def test_bad_rows_are_refused_by_number_and_the_rest_is_kept():
    good = {"text": "a", "date": DAY}
    faults = [{"date": "soon"}, {"date": ""}, {"date": "2999-01-01"}, {"text": "a" * 1_000_001}, {"id": "x" * 3000}]
    found, reading = documents([good, *(good | fault for fault in faults), {"date": DAY}, "a", good | {"text": None}])
    assert sorted(document["text"] for document in found) == ["", "a"]
    assert [refusal.line for refusal in reading.refused] == [2, 3, 4, 5, 6, 7, 8]
    assert "future" in reading.refused[2].reason


def test_any_order_of_rows_gives_the_same_documents():
    draw = random.Random(3)
    rows = [{"text": draw.choice("abc"), "date": f"2020-03-{draw.randint(1, 28):02}", "n": n % 2} for n in range(4500)]
    found, _ = documents(rows)
    assert found == documents(draw.sample(rows, len(rows)))[0]
    assert found == sorted(found, key=lambda document: (document["timestamp"], document["id"]))
    assert len({document["id"] for document in found}) == len(rows)


def test_overlapping_files_add_nothing_twice():
    first, second = [{"text": "a"}, {"text": "a"}, {"text": "b"}], [{"text": "a"}, {"text": "c"}]
    found, reading = documents(first, second)
    assert (sorted(document["text"] for document in found), reading.repeats) == (["a", "a", "b", "c"], 1)
    assert {d["id"] for d in found} == {d["id"] for d in documents(first)[0] + documents(second)[0]}


def test_a_repeated_id_must_repeat_its_document():
    rows = [{"id": 1, "text": "a"}, {"id": 1, "text": "a"}, {"id": 1, "text": "b"}]
    assert documents(rows[:2])[0] == [{"id": "1", "text": "a"}]
    with pytest.raises(ReadError, match=r"row 1 and file1, row 3.*--id"):
        documents(rows)
    assert len(documents(rows, id="none")[0]) == 3


def test_only_a_whole_column_of_ids_loses_its_points():
    def ids(*values):
        return [document["id"] for document in documents([{"id": value, "text": "a"} for value in values])[0]]

    assert ids("1.0", "20.0") == ["1", "20"]
    assert ids("1.0", "1.1") == ["1.0", "1.1"]


@pytest.mark.parametrize(
    ("hours", "each", "expected"),
    [
        (range(48), 500, "1h"),
        (range(48), 2, "1d"),
        (range(365 * 24), 30, "1d"),
        ([-1_000_000, *range(365 * 24)], 1, "1d"),
        (range(0, 8 * 8766, 24), 14, "1w"),
        (range(0, 8766, 168), 9, "1w"),
        (range(0, 2 * 8766, 730), 9, "1mo"),
        (range(0, 3 * 8766, 8766), 9, "1y"),
        (range(0, 60 * 8766, 730), 9, "1y"),
        (range(-900 * 8766, 0, 8766), 9, "10y"),
        ([], 0, "1d"),
    ],
)
def test_the_slice_suits_the_dates(hours, each, expected):
    assert suggest_slice(Counter(dict.fromkeys(hours, each))) == expected
