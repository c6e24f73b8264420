import threading
import time
from itertools import islice

import pytest

from app.cli import demo
from app.cli.client import Client
from app.cli.demo_feed import Feed
from app.cli.failure import Failure
from tests.servers import Stream, wait_until


def run_feed_until_now(service, stream):
    stop, began = threading.Event(), time.time()
    with Client(service.url, None, stream.name) as client:
        feeder = threading.Thread(target=demo.run_feed, args=(client, stop))
        feeder.start()
        try:
            wait_until(
                lambda: stream.get("/documents", start=int(began), limit=1)["documents"], ignoring=[AssertionError]
            )
        finally:
            stop.set()
            feeder.join()
    return stream.post("/flush")["documents"]


@pytest.mark.parametrize("kind", range(5))
def test_each_kind_of_incident_raises_an_alert_within_the_first_minute(service, kind):
    began = 1_600_000_000 + kind
    feed = Feed(began, kind)
    tickets = [ticket for second in range(began - 6 * 3600, began + 60) for ticket in feed.tickets(second)]
    stream = service.stream(slice="5m").load(tickets)
    alerts = stream.get("/alerts", start=began)["alerts"]
    assert alerts
    assert not stream.get("/documents", q=alerts[-1]["words"][0]["word"], start=began - 600, end=began)["documents"]
    with Client(service.url, None, stream.name) as client:  # a restart goes on to the one kind not yet seen
        assert demo._freshest_incident(client) == (kind + 1) % 5


def test_a_second_start_carries_the_feed_on(service):
    stream = Stream(service.http)
    first = run_feed_until_now(service, stream)
    second = run_feed_until_now(service, stream)
    assert first["stored"] > 10_000
    assert 0 <= second["stored"] - first["stored"] < 100
    assert second["replaced"] == 0
    assert stream.get("/documents", where="origin:simulated", limit=1)["documents"]


def test_a_second_start_leaves_the_archive_and_its_one_fit(service, monkeypatch):
    paragraphs = list(islice(demo._paragraphs(), 600))
    monkeypatch.setattr(demo, "_paragraphs", lambda: paragraphs)
    stream = Stream(service.http)
    with Client(service.url, None, stream.name) as client:
        demo.load_archive(client)
        demo.load_archive(client)
    assert stream.get()["documents"]["stored"] == 600
    assert stream.get()["first"] == "1790-01-08T00:00:00Z"
    assert [fit["model"] for fit in stream.get("/fits")["fits"]] == ["ddtm"]


def test_missing_speeches_name_the_extra(monkeypatch):
    monkeypatch.setattr(demo, "find_spec", lambda name: None)
    with pytest.raises(Failure, match=r"\.\[demo\]"):
        demo.require_data()
