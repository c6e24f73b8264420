import threading

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from app.api import create_api
from store import vitals
from store.leases import LEASE, renew
from store.tables.streams import workers
from store.vitals import Vitals
from tests.feeds import themed
from tests.servers import wait_until
from tests.workers.harness import Bench
from workers.loop import StreamLoop
from workers.membership import Membership
from workers.runner import Runner

WORKER = "topictide"  # the name of the `storage` fixture's sessions


@pytest.fixture
def http(storage):
    return TestClient(create_api(storage, [], exposed=False), base_url="http://localhost")


def test_health_follows_the_workers_lease(storage, http):
    assert "No worker" in http.get("/health").json()["detail"]

    renew(storage.database, WORKER, Vitals())
    assert http.get("/health").json() == {"status": "ok", "workers": 1, "stalled_workers": 0, "failing_streams": 0}

    with storage.database.writing() as connection:
        connection.execute(update(workers).values(seen_at=workers.c.seen_at - LEASE))
    assert http.get("/health").status_code == 503


def test_a_worker_whose_loop_is_stuck_is_not_healthy_though_it_renews(storage, http, monkeypatch):
    release, membership = threading.Event(), Membership(storage.database, WORKER)
    Bench(storage).queue(themed(1))
    monkeypatch.setattr(Runner, "step", lambda _: release.wait())
    monkeypatch.setattr(vitals, "_SECONDS_UNTIL_STUCK", 0.5)
    loop = StreamLoop(storage, membership)
    stepping = threading.Thread(target=loop.go_round)

    def health():
        membership.renew(loop.vitals())
        return http.get("/health")

    stepping.start()
    try:
        wait_until(lambda: "stuck" in health().text)
        assert 'topictide_workers{state="stalled"} 1.0' in http.get("/metrics").text
    finally:
        release.set()
        stepping.join()
    wait_until(lambda: (loop.go_round(), health().is_success)[1])


def test_metrics_count_requests_by_status_and_route(http):
    http.get("/v1/streams/absent")

    text = http.get("/metrics").text

    assert 'topictide_requests_total{process="api",status="404"}' in text
    assert 'topictide_request_seconds_count{process="api",route="read_stream"}' in text
