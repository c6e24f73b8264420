import logging
import threading
from contextlib import contextmanager

import psycopg
import pytest
from prometheus_client import REGISTRY

from tests.alerting import Staged, opening, resolution, silence
from tests.receiver import Receiver
from tests.servers import wait_until
from workers.delivery import deliver


@pytest.fixture
def staged(storage):
    return Staged(storage.database)


@contextmanager
def delivering(database, workers=1):
    stop = threading.Event()
    threads = [threading.Thread(target=deliver, args=(database, ["127.0.0.1"], stop)) for _ in range(workers)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def settled(staged, webhook):
    wait_until(lambda: all(delivery.state != "pending" for delivery in staged.deliveries(webhook)))
    return staged.deliveries(webhook)


def delivered_so_far():
    return REGISTRY.get_sample_value("topictide_webhook_attempts_total", {"outcome": "delivered"}) or 0


def test_several_workers_send_each_message_once_and_in_order(staged):
    story, before = staged.documents(3), delivered_so_far()
    events = [event for alert in range(1, 11) for event in (opening(alert, story), resolution(opening(alert, story)))]
    with Receiver() as receiver, delivering(staged.database, workers=3):
        webhook = staged.webhook(receiver.url)
        staged.record(*events)
        log = settled(staged, webhook)
    assert [request.headers["webhook-id"] for request in receiver.received] == [delivery.id for delivery in log]
    assert delivered_so_far() - before == len(log) == 20


def test_a_retry_no_longer_quotes_a_deleted_document(staged):
    with Receiver(500) as receiver, delivering(staged.database):
        receiver.answering.clear()
        staged.webhook(receiver.url)
        staged.record(opening(1, staged.documents(3)))
        receiver.wait_for(1)
        staged.remove([0])
        receiver.answering.set()
        quoted = [[example["id"] for example in sent.json["data"]["examples"]] for sent in receiver.wait_for(2)]
    assert quoted == [["d0", "d1", "d2"], ["d1", "d2"]]


@pytest.mark.parametrize("location", ["deployed"], indirect=True)
def test_an_answer_that_comes_while_the_database_is_down_is_not_lost(staged, postgres_server, caplog):
    caplog.set_level(logging.DEBUG, "topictide.delivery")
    with Receiver() as receiver, delivering(staged.database):
        receiver.answering.clear()
        webhook = staged.webhook(receiver.url, events=["feed.silent"], format="slack")
        staged.record(silence(1))
        receiver.wait_for(1)
        with psycopg.connect(postgres_server.url("postgres"), autocommit=True) as server:
            name = staged.database.engine.url.database
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            receiver.answering.set()
            wait_until(lambda: caplog.text.count("Deliveries are waiting") >= 2)
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        staged.record(silence(2))
        assert [delivery.state for delivery in settled(staged, webhook)] == ["delivered"] * 2
    assert [request.json["text"] for request in receiver.received] == [f"{staged.stream.name} has gone silent"] * 2
