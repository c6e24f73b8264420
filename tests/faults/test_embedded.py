"""Faults of `topictide serve` on its own data folder."""

import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from store.sqlite import write_lock
from tests.cluster import results, send_through
from tests.servers import Service, require, topictide, wait_until


@pytest.fixture(scope="module")
def serving(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("serving")) as running:
        yield running


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_both_processes_killed(serving, batches, unbroken):
    stream = serving.stream()

    send_through(stream, batches, lambda: (serving.kill(), serving.start()))

    assert results(stream) == unbroken


def test_a_child_that_dies_is_started_again(serving, batches, unbroken):
    stream, (child,) = serving.stream(), serving.children()

    send_through(stream, batches, lambda: os.kill(child, signal.SIGKILL))

    wait_until(lambda: stream.get()["documents"]["pending"] == 0, 120)
    assert results(stream) == unbroken
    assert topictide("worker", "--check", "--data", serving.data).returncode == 0


def test_the_worker_ends_with_its_parent(serving):
    (child,) = serving.children()

    serving.process.kill()

    wait_until(lambda: has_ended(child))
    assert "No worker" in topictide("worker", "--check", "--data", serving.data).stderr


def test_a_full_disk(tmp_path, batches, unbroken):
    """The service gets a small file system that only it sees."""
    mounting = 'mount -t tmpfs -o size=96m tmpfs "$0" && exec "$@"'
    private = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", mounting, str(tmp_path)]
    if subprocess.run([*private, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make a mount namespace")
    service = Service(tmp_path / "data")
    service.command[:0] = private

    def inside():
        return Path(f"/proc/{service.process.pid}/root{tmp_path}")

    def fill_and_free():
        ballast = inside() / "ballast"
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(2**24))
        refused = stream.request("POST", "/documents", json={"text": "never stored"})
        assert refused.status_code == 503
        assert "disk" in refused.json()["detail"]
        assert service.http.get("/health").json()["detail"].startswith("The log is full")
        os.kill(worker, signal.SIGCONT)
        wait_until(lambda: "disk is full" in log.read_text())  # the worker has met it with its backlog
        assert stream.request("GET", "/topics").is_success
        ballast.unlink()

    log = tmp_path / "log.jsonl"
    with log.open("w") as errors, ExitStack() as stack:
        stack.callback(service.kill)
        stream, (worker,) = service.start(stderr=errors).stream(), service.children()
        with write_lock(inside() / "data/log.sqlite"):  # paused while it held this lock, it would stop the API too
            os.kill(worker, signal.SIGSTOP)
        send_through(stream, batches, fill_and_free)

        assert results(stream) == unbroken
