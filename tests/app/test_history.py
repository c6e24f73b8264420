"""Files that add history to a stream. `topictide load` has its cases in test_load.py."""

import json

import pytest
from fastapi.testclient import TestClient

from app import commands
from app.api import create_api
from app.ingest.history import RELEARNED, Standing, calls_for_rebuild
from models.arrays import DAY, HOUR
from models.periods import EARLIEST, LATEST
from models.settings import Settings
from store.storage import Location, Storage
from tests.feeds import START, themed
from tests.servers import Stream

MARCH, APRIL = (themed(300, start=START.replace(month=month), prefix=f"m{month}-") for month in (3, 4))


def upload(stream, documents):
    return stream.call("POST", "/files", content=json.dumps(documents), params={"name": "archive.json"})["notes"]


def weights(stream):
    """A rebuild keeps the ids of the topics that it finds again, so these are left out."""
    stream.post("/flush")
    return [(document["id"], sorted(document["topics"].values())) for document in stream.listing("documents")]


@pytest.mark.parametrize(
    ("earliest", "before", "after", "expected"),
    [
        (0, (EARLIEST, 0), (9 * DAY, 0), False),  # a new stream
        (0, (9 * DAY, 0), (9 * DAY, 5), True),  # an archive
        (0, (9 * DAY, 0), (9 * DAY, 0), False),  # the same again
        (0, (9 * DAY, 5), (9 * DAY, 5), True),  # the same again, after a try that was cut short
        (0, (EARLIEST, 0), (9 * DAY, 5), True),  # queued behind a feed that was still pending
        (9 * DAY, (9 * DAY + HOUR, 5), (12 * DAY, 5), False),  # from the latest slice on
        (9 * DAY, (9 * DAY, 5), (9 * DAY + HOUR, 6), False),  # someone else's late document meanwhile
        (LATEST, (9 * DAY, 5), (12 * DAY, 6), False),  # no timestamps
    ],
)
def test_which_files_call_for_a_rebuild(earliest, before, after, expected):
    assert calls_for_rebuild(earliest, Standing(Settings(), *before), Standing(Settings(), *after)) is expected


@pytest.mark.parametrize("feed", ["learned", "pending", "behind an interrupted upload"])
def test_the_order_of_feed_and_uploaded_archive_does_not_matter(either_service, feed):
    plain, stream = either_service.stream().load(MARCH + APRIL), either_service.stream()
    if feed == "pending":
        stream.post("/documents", APRIL)
    else:
        stream.load(APRIL if feed == "learned" else APRIL + MARCH)

    assert upload(stream, MARCH) == [RELEARNED]

    assert stream.get()["out_of_order"] == 0
    assert upload(stream, MARCH) == []
    assert weights(stream) == weights(plain)


def test_later_files_and_posted_tables_rebuild_nothing(service):
    stream = service.stream().load(MARCH[200:])
    stream.call("POST", "/documents", content="text,date\nharbour,2021-02-01\n", headers={"content-type": "text/csv"})
    stream.post("/flush")

    assert upload(stream, APRIL) == []
    assert stream.post("/flush")["out_of_order"] == 1


def test_without_a_worker_an_upload_is_stored_and_says_what_is_left_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "_SECONDS_WITHOUT_WORKER", 0)
    storage = Storage.open(Location(tmp_path))
    with TestClient(create_api(storage, [], exposed=False), base_url="http://127.0.0.1") as client:
        stream = Stream(client)
        assert upload(stream, APRIL) == []
        assert "No worker is running" in upload(stream, MARCH)[0]
        assert stream.get()["documents"]["pending"] == 600
    storage.close()
