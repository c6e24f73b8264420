"""Faults on Redis and PostgreSQL, with two workers. The tests share one deployment, and each leaves it whole."""

import json
import shutil
from collections import Counter

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.cluster import Cluster, Worker, insist, results, send, send_through
from tests.servers import wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def stream(cluster):
    wait_until(lambda: health(cluster).get("workers") == 2 and health(cluster)["status"] == "ok")
    return cluster.stream()


def health(cluster):
    return cluster.api.http.get("/health").json()


def metric(cluster, name, **labels):
    families = text_string_to_metric_families(cluster.api.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_api_killed(cluster, stream, batches, unbroken):
    send_through(stream, batches, lambda: (cluster.api.kill(), cluster.api.start()))

    assert results(stream) == unbroken


def test_worker_killed(cluster, stream, batches, unbroken):
    owner = cluster.owner(stream)

    def fault():
        owner.kill()
        wait_until(lambda: health(cluster)["workers"] == 1, seconds=4)  # without waiting out the lease

    send_through(stream, batches, fault)

    assert results(stream) == unbroken
    assert cluster.owner(stream) is not owner
    owner.start()


def test_redis_killed(cluster, stream, batches, unbroken):
    def fault():
        cluster.redis.kill()
        assert health(cluster)["detail"].startswith("The log cannot")
        assert [metric(cluster, "topictide_up", part=part) for part in ("log", "database")] == [0, 1]
        cluster.redis.start()

    send_through(stream, batches, fault)

    assert results(stream) == unbroken


def test_postgres_killed(cluster, stream, batches, unbroken):
    def fault():
        cluster.postgres.kill()
        assert health(cluster)["detail"].startswith("The database cannot")
        assert stream.request("GET").status_code == 503
        cluster.postgres.start()

    send_through(stream, batches, fault)

    assert results(stream) == unbroken


def test_worker_paused_in_a_transaction_past_its_lease(cluster, stream, batches, unbroken):
    owner = cluster.owner(stream)
    locked = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s AND wait_event = 'advisory'"
    # The trigger holds the worker inside its turn, with the stream's row locked, until it has been paused.
    with cluster.before_inserts("PERFORM pg_advisory_xact_lock_shared(99)"):
        with psycopg.connect(cluster.database) as gate:
            gate.execute("SELECT pg_advisory_xact_lock(99)")
            send(stream, batches[:30])
            wait_until(lambda: cluster.sql(locked, owner.name))
            owner.pause()
        try:
            assert metric(cluster, "topictide_pending_documents", stream=stream.name) == sum(map(len, batches[:30]))
            assert metric(cluster, "topictide_lag_seconds", stream=stream.name) > 0
            assert cluster.owner(stream) is not owner
        finally:
            owner.resume()
    send(stream, batches[30:], pause=0.1)

    assert results(stream) == unbroken
    assert metric(cluster, "topictide_lag_seconds", stream=stream.name) == 0
    assert metric(cluster, "topictide_documents_total", stream=stream.name) == sum(map(len, batches))
    assert wait_until(lambda: metric(cluster, "topictide_step_seconds_count", process=owner.name))


def test_postgres_reporting_a_full_disk(cluster, stream, batches, unbroken):
    def fault():
        with cluster.before_inserts("RAISE disk_full"):
            send(cluster.stream(), batches[:1])
            send(cluster.stream(), batches[:1])  # one for each worker
            wait_until(lambda: "cannot store" in health(cluster).get("detail", ""))

    send_through(stream, batches, fault)

    assert results(stream) == unbroken


def test_redis_at_maxmemory(cluster, stream, batches, unbroken):
    def fault():
        cluster.redis.client.config_set("maxmemory", 1)
        try:
            refused = stream.request("POST", "/documents", json={"text": "never stored"})
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            assert health(cluster)["detail"].startswith("The log is full")
            wait_until(lambda: stream.get()["documents"]["pending"] == 0)  # the workers still empty it
        finally:
            cluster.redis.client.config_set("maxmemory", 0)

    send_through(stream, batches, fault)

    assert results(stream) == unbroken


def test_redis_losing_its_disk_loses_only_pending_documents(cluster, stream, batches, unbroken):
    send(stream, batches[:20])
    insist(stream, "/flush")
    for worker in cluster.workers:
        worker.pause()
    try:
        send(stream, batches[20:30])
        cluster.redis.kill()
        shutil.rmtree(cluster.redis.folder / "appendonlydir")
        cluster.redis.start()
    finally:
        for worker in cluster.workers:
            worker.resume()
    insist(stream, "/flush")

    assert [stream.get()["documents"][count] for count in ("stored", "pending")] == [1200, 0]
    send(stream, batches[20:])
    assert results(stream) == unbroken


def test_streams_spread_and_move_as_workers_join_and_leave(cluster, stream, batches, unbroken):
    streams = [stream, *(cluster.stream() for _ in range(5))]

    def spread():
        return sorted(Counter(map(cluster.owner, streams)).values())

    wait_until(lambda: spread() == [3, 3])
    send(stream, batches[:15])
    cluster.workers.append(third := Worker(cluster))
    third.start()
    send(stream, batches[15:30], pause=0.05)
    wait_until(lambda: spread() == [2, 2, 2])
    leaving = cluster.owner(stream)
    leaving.process.terminate()
    send(stream, batches[30:], pause=0.05)

    assert leaving.process.wait(30) == 0
    cluster.workers.remove(leaving)
    wait_until(lambda: spread() == [3, 3])
    assert results(stream) == unbroken


def test_workers_log_a_failure_as_json_without_users_text(cluster, stream):
    with cluster.before_inserts("RAISE EXCEPTION 'refused %', NEW.text"):
        send(stream, [[{"text": "confidential marmalade"}]])
        wait_until(lambda: health(cluster).get("failing_streams"))
    insist(stream, "/flush")

    logged = cluster.log_path.read_text()
    lines = [json.loads(line) for line in logged.splitlines()]
    assert any(line["level"] == "error" and line.get("stream") == stream.name for line in lines)
    assert "marmalade" not in logged
    assert stream.get()["documents"]["stored"] == 1
