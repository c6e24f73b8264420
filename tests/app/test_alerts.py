"""Alerts and webhooks through a running service. Every receiver is the test's own, on loopback."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from tests.feeds import themed
from tests.receiver import TOKEN, Receiver
from tests.servers import Service, wait_until

HISTORY = 2000


def calm():
    """Two weeks of ordinary documents, up to an hour ago."""
    return themed(HISTORY, start=datetime.now(UTC) - timedelta(minutes=10 * HISTORY + 60))


def burst(word="zorblax", extra="", at=None):
    """Fifteen documents of one story, in different words."""
    fillers = themed(15, seed=len(word), words=3)
    return [
        {"id": f"{word}{n}", "text": f"{word} outage {filler['text']} {extra}", "metadata": {"version": "4.2"}}
        | ({"timestamp": at} if at else {})
        for n, filler in enumerate(fillers)
    ]


def past_with_bursts():
    documents = themed(HISTORY)
    for place, word in [(1600, "quixtor"), (1000, "zorblaxes")]:
        story = burst(word, at=documents[place]["timestamp"])
        documents[place:place] = [each | {"text": each["text"].replace("outage", word[::-1])} for each in story]
    return documents


def hooked(service, receiver, **options):
    stream = service.stream()
    return stream, stream.post("/webhooks", {"url": receiver.url, "events": ["burst.opened"], **options})


def settled(stream, **selection):
    wait_until(lambda: not stream.get("/deliveries", state="pending", **selection)["deliveries"])
    return stream.listing("deliveries", **selection)


def test_a_burst_gives_one_signed_alert_that_outlasts_a_failure(either_service):
    with Receiver(500) as receiver:
        stream, webhook = hooked(either_service, receiver)
        (delivery,) = settled(stream.load(calm()).load(burst()))
    (alert,) = stream.listing("alerts")

    assert [attempt["status"] for attempt in delivery["attempts"]] == [500, 204]
    assert alert["deliveries"] == {"pending": 0, "delivered": 1, "failed": 0, "cancelled": 0}
    assert "zorblax" in alert["words"][0]["word"] + alert["words"][1]["word"]
    assert {"key": "version", "value": "4.2"}.items() <= alert["metadata"][0].items()
    for request in receiver.received:
        message = Webhook(webhook["secret"]).verify(request.body, request.headers)
        assert (message["type"], message["data"]["id"]) == ("burst.opened", alert["id"])
        assert request.headers["webhook-id"] == delivery["id"]

    quoted = alert["examples"][0]["id"]
    stream.call("DELETE", f"/documents/{quoted}")
    stream.post("/flush")
    left = {example["id"] for example in stream.get(f"/alerts/{alert['id']}")["examples"]}
    assert left and left <= {each["id"] for each in burst()} - {quoted}


def test_a_kill_in_mid_burst_gives_one_alert_delivered(location):
    urls = ["--redis", location.redis, "--database", location.database] if location.redis else []
    service = Service(location.data, *urls, "--allow-webhook-host", "127.0.0.1")
    with service, Receiver((503, {"retry-after": "2"})) as receiver:
        stream, _ = hooked(service, receiver)
        stream.load(calm()).load(burst()[:10])
        wait_until(lambda: stream.listing("deliveries")[0]["attempts"])
        stream.post("/documents", burst()[10:12])
        service.kill()
        service.start()
        (delivery,) = settled(stream.load(burst()[12:]))
        (alert,) = stream.listing("alerts")
    assert (delivery["state"], delivery["alert"]) == ("delivered", alert["id"])
    assert [request.headers["webhook-id"] for request in receiver.received] == [delivery["id"]] * 2
    assert receiver.received[1].at - receiver.received[0].at >= 2


def test_a_backfill_and_a_rebuild_page_nobody(either_service):
    with Receiver() as receiver, Receiver() as archivist:
        stream, _ = hooked(either_service, receiver)
        stream.post("/webhooks", {"url": archivist.url, "history": True})
        before = stream.load(past_with_bursts()).listing("alerts")
        stream.post("/rebuild")
        settled(stream)
    assert [alert["history"] for alert in before] == [True, True]
    assert [alert["id"] for alert in stream.listing("alerts")] == [alert["id"] for alert in before]
    assert (receiver.received, archivist.types.count("burst.opened")) == ([], 2)


def test_a_slow_receiver_holds_up_nobody(either_service):
    with Receiver() as slow, Receiver() as quick:
        slow.answering.clear()
        stream, stuck = hooked(either_service, slow)
        stream.load(calm()).load(burst())
        slow.wait_for(1)
        other = stream.post("/webhooks", {"url": quick.url})
        assert stream.post(f"/webhooks/{other['id']}/test")["state"] == "delivered"
        assert stream.listing("deliveries", webhook=stuck["id"])[0]["attempts"] == []
        slow.answering.set()
        assert settled(stream, webhook=stuck["id"])[0]["state"] == "delivered"


def test_410_pauses_a_webhook_until_it_is_resumed_and_resent(either_service):
    with Receiver(410) as receiver:
        stream, webhook = hooked(either_service, receiver, format="slack")
        route = f"/webhooks/{webhook['id']}"
        (delivery,) = settled(stream.load(calm()).load(burst(extra="<!channel>")))
        assert (delivery["state"], stream.get(route)["paused"], stream.get(route)["gone"]) == ("failed", True, True)
        assert stream.request("POST", f"/deliveries/{delivery['id']}/resend").status_code == 409

        resumed = stream.call("PATCH", route, json={"paused": False})
        assert (resumed["gone"], resumed["format"]) == (False, "slack")
        stream.post(f"/deliveries/{delivery['id']}/resend")
        assert [attempt["status"] for attempt in settled(stream)[0]["attempts"]] == [410, 204]
    assert b"&lt;!channel&gt;" in receiver.received[1].body
    assert b"<" not in receiver.received[1].body


def test_webhooks_are_listed_without_secrets_and_belong_to_their_stream(either_service):
    with Receiver(404) as receiver:
        stream, webhook = hooked(either_service, receiver, name="on call")
        second, route = stream.post("/webhooks", {"url": receiver.url}), f"/webhooks/{webhook['id']}"
        tested = stream.post(f"{route}/test")
    assert (tested["state"], tested["attempts"][0]["error"]) == ("failed", "The receiver answered 404.")
    assert receiver.received[0].json["data"] == {"stream": stream.name}

    first_page = stream.get("/webhooks", limit=1)
    shown = str([first_page, stream.get(route), stream.get("/deliveries")])
    assert "on call" in shown and TOKEN not in shown and webhook["secret"] not in shown
    assert [each["id"] for each in stream.get("/webhooks", cursor=first_page["next"])["webhooks"]] == [second["id"]]

    stranger = either_service.stream()
    for method, path in [("GET", route), ("DELETE", route), ("POST", f"/deliveries/{tested['id']}/resend")]:
        assert stranger.request(method, path).status_code == 404
    stream.call("DELETE", route)
    assert (len(stream.listing("webhooks")), stream.listing("deliveries")) == (1, [])


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        (lambda url: {"url": url.replace("127.0.0.1", "localhost")}, "--allow-webhook-host localhost"),
        (lambda url: {"url": url.removeprefix("http://")}, "https://example.com/path"),
        (lambda url: {"url": [url]}, "https://example.com/path"),
        (lambda url: url, "JSON object"),
        (lambda url: {"url": url, "where": ["login"]}, "KEY:VALUE"),
        (lambda url: {"url": url, "where": ["a:\ud800"]}, "where"),
        (lambda url: {"url": url, "events": ["burst.resolved"]}, "burst.opened"),
        (lambda url: {"url": url, "histroy": True}, "spelling"),
    ],
)
def test_a_bad_webhook_is_refused_with_the_remedy(service, body, remedy):
    stream = service.stream()
    with Receiver() as receiver:
        headers = {"content-type": "application/json"}
        reply = stream.request("POST", "/webhooks", content=json.dumps(body(receiver.url)), headers=headers)
    assert (reply.status_code, stream.listing("webhooks")) == (422, [])
    assert remedy in reply.json()["detail"] and TOKEN not in reply.text


def test_alerts_previews_and_bursts_tell_of_the_same_past(either_service):
    stream = either_service.stream().load(past_with_bursts())
    newer, older = stream.listing("alerts")
    assert stream.get("/alerts", cursor=stream.get("/alerts", limit=1)["next"])["alerts"] == [older]
    assert stream.listing("alerts", start=newer["detected_at"]) == [newer]
    table = csv.DictReader(stream.request("GET", "/alerts?format=csv").text.splitlines())
    assert [row["detected_at"] for row in table] == [newer["detected_at"], older["detected_at"]]

    preview = stream.get("/alerts/preview")
    assert (preview["documents"], preview["complete"]) == (HISTORY + 30, True)
    assert [(a["detected_at"], a["words"]) for a in preview["alerts"]] == [
        (a["detected_at"], a["words"]) for a in (newer, older)
    ]
    (earlier,) = stream.get("/alerts/preview", end=newer["detected_at"])["alerts"]
    assert earlier["examples"] == older["examples"]
    assert stream.listing("alerts") == [newer, older]

    page = stream.get("/bursts", start=older["detected_at"][:10], end=newer["detected_at"][:10], limit=3)
    rest = stream.get("/bursts", start=older["detected_at"][:10], cursor=page["next"])["slices"]
    assert rest[0]["end"] == page["slices"][-1]["start"]
    assert any(each["id"].startswith("zorblax") for topic in rest[-1]["topics"] for each in topic["examples"])


def test_an_empty_stream_has_empty_answers(service):
    stream = service.stream()
    assert stream.get("/alerts") == {"alerts": [], "next": None}
    assert stream.get("/bursts") == {"slices": [], "next": None}
    assert stream.get("/alerts/preview", sensitivity=2)["alerts"] == []
    assert stream.request("GET", "/alerts/1").status_code == 404
