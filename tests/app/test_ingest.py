import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app import limits
from tests.feeds import themed
from tests.servers import Stream

NDJSON = {"content-type": "application/x-ndjson"}


def texts(stream):
    stream.post("/flush")
    return {document["id"]: document["text"] for document in stream.listing("documents")}


def test_an_object_an_array_ndjson_gzip_and_csv_are_all_taken(either_service):
    stream = Stream(either_service.http)
    lines = b'{"id": "c", "text": "three"}\r\n\r\n{"id": 4, "text": "four"}\n'

    replies = [
        stream.post("/documents", {"id": "a", "text": "one"}),
        stream.post("/documents", [{"id": "https://example.org/b?x=1", "text": "two"}]),
        stream.call("POST", "/documents", content=lines, headers=NDJSON),
        stream.call("POST", "/documents", content=gzip.compress(b'\xef\xbb\xbf[{"id": "e", "text": "five"}]')),
        stream.call("POST", "/documents", content=b"ID;Text\nf;six\n", headers={"content-type": "text/csv"}),
    ]

    assert replies == [{"accepted": count} for count in (1, 1, 2, 1, 1)]
    assert texts(stream) == {
        "a": "one",
        "https://example.org/b?x=1": "two",
        "c": "three",
        "4": "four",
        "e": "five",
        "f": "six",
    }


def test_the_account_adds_up_through_replacement_and_deletion(either_service):
    stream = either_service.stream().load([*themed(50), {"id": "empty", "text": "the of"}])

    stream.load([{"id": "d000001", "text": "and"}])
    stream.call("DELETE", "/documents/d000002")

    counts = {"stored": 50, "modelled": 48, "skipped": 2, "pending": 0, "replaced": 1, "expired": 0}
    assert stream.get()["documents"] == counts
    assert stream.request("DELETE", "/documents/d000002").status_code == 404


def test_what_no_database_stores_becomes_a_replacement_character(either_service):
    stream = either_service.stream()
    body = rb'{"id":"a","text":"x\u0000 \ud83d \ud83d\ude00 \\ud83d","metadata":{"n":99999999999999999999,"m":null}}'

    stream.call("POST", "/documents", content=body)

    assert texts(stream) == {"a": "x\ufffd \ufffd 😀 \\ud83d"}
    assert stream.get("/documents/a")["metadata"] == {"n": "99999999999999999999"}


@pytest.mark.parametrize(
    ("item", "named"),
    [
        ({"text": "a", "date": 1}, "date"),
        ({"id": "no text"}, "text"),
        ({"text": 17}, "17"),
        ({"text": "a", "timestamp": "03/04/2020"}, "03/04/2020"),
        ({"text": "a", "timestamp": "2999-01-01"}, "future"),
        ({"text": "a", "timestamp": True}, "true"),
        ({"text": "a", "id": ""}, "id"),
        ({"text": "a", "id": "é" * limits.ID_BYTES}, "bytes"),
        ({"text": "a", "metadata": {"tags": ["x"]}}, "tags"),
        ("just text", "object"),
    ],
)
def test_one_invalid_item_refuses_the_batch_unless_skipped(service, item, named):
    stream, batch = Stream(service.http), [{"id": "good", "text": "harbour"}, item]

    refusal = stream.request("POST", "/documents", json=batch)

    assert (refusal.status_code, refusal.headers["content-type"]) == (422, "application/problem+json")
    assert refusal.json()["detail"].startswith("Item 1: ")
    assert named in refusal.json()["rejected"][0]["reason"]
    assert stream.request("GET").status_code == 404
    assert stream.post("/documents", batch, on_error="skip") == {"accepted": 1, "rejected": refusal.json()["rejected"]}
    assert texts(stream) == {"good": "harbour"}


@pytest.mark.parametrize(
    ("make_body", "status", "named"),
    [
        (lambda: b"", 422, "cannot be read"),
        (lambda: b'{"text": "a"}\n{"text": "b"}', 422, "application/x-ndjson"),
        (lambda: b'{"text": "caf\xe9"}', 422, "UTF-8"),
        (lambda: b"[" * 100_000, 422, "nested"),
        (lambda: gzip.compress(b'{"text": "a"}')[:-6], 422, "damaged"),
        (lambda: json.dumps([{"text": "a"}] * (limits.BATCH_DOCUMENTS + 1)).encode(), 413, "10,000"),
        (lambda: json.dumps({"text": "a" * (limits.TEXT_CHARACTERS + 1)}).encode(), 413, "1,000,000"),
        (lambda: gzip.compress(b" " * (limits.BODY_BYTES + 1), 1), 413, "Unzipped"),
        (lambda: iter([b" " * 2**20] * 33), 413, "32 MB"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(service, make_body, status, named):
    reply = Stream(service.http).request("POST", "/documents", content=make_body())

    assert reply.status_code == status
    assert named in reply.json()["detail"]


def test_an_idempotency_key_makes_a_retry_safe(service):
    stream = service.stream()

    for key in ("first", "first", "second"):
        stream.call("POST", "/documents", json=[{"text": "harbour"}] * 2, headers={"Idempotency-Key": key})

    assert len(texts(stream)) == 4


def test_posts_that_share_an_append_each_get_their_own_answer(either_service):
    stream = Stream(either_service.http)

    def post(number):
        return stream.request("POST", "/documents", json={"text": f"harbour {number}" if number % 5 else None})

    with ThreadPoolExecutor(16) as pool:
        statuses = [reply.status_code for reply in pool.map(post, range(200))]

    assert statuses == [202 if number % 5 else 422 for number in range(200)]
    assert sorted(texts(stream).values()) == sorted(f"harbour {number}" for number in range(200) if number % 5)


def test_a_time_without_a_zone_is_in_the_streams_zone(service):
    stream = service.stream(timezone="asia/tokyo").load(
        [{"id": "a", "text": "harbour", "timestamp": "2020-03-01 09:00"}]
    )

    assert stream.get()["first"] == "2020-03-01T09:00:00+09:00"


def test_an_uploaded_file_makes_a_stream_with_a_fitting_slice(service):
    stream = Stream(service.http)
    rows = "".join(f"{year},harbour ferry {year}\n" for year in range(1950, 2000))

    reply = stream.call("POST", "/files", content=f"Year,Title\n{rows}2999,too late\n", params={"name": "papers.csv"})

    assert (reply["accepted"], [rejection["index"] for rejection in reply["rejected"]]) == (50, [52])
    assert stream.get()["settings"]["slice"] == "1y"


def test_csv_is_read_in_the_charset_that_it_declares(service):
    stream = Stream(service.http)
    headers = {"content-type": 'Text/CSV; charset="ISO-8859-1"'}
    stream.call("POST", "/documents", content=b"id,text\na,caf\xe9\n", headers=headers)
    assert texts(stream) == {"a": "café"}


def test_a_line_break_is_part_of_an_id(service):
    stream = service.stream().load([{"id": name, "text": "one"} for name in ("a", "a\n", "a\nb")])
    stream.call("DELETE", "/documents/a%0A")
    stream.call("DELETE", "/documents/a%0Ab")
    assert texts(stream) == {"a": "one"}


@pytest.mark.parametrize(
    ("media_type", "statuses"),
    [
        ("application/x-ndjson; charset=utf-8", (202, 200)),
        ("Application/JSONLines", (202, 200)),
        ("text/x-ndjson", (202, 200)),
        ("application/json; name=a.jsonl", (422, 422)),
    ],
)
def test_documents_and_infer_agree_on_what_is_ndjson(service, media_type, statuses):
    stream = service.stream().load([{"text": "harbour storm"}])
    sent = {"content": b'{"text": "harbour"}\n{"text": "storm"}', "headers": {"content-type": media_type}}
    assert tuple(stream.request("POST", route, **sent).status_code for route in ("/documents", "/infer")) == statuses
