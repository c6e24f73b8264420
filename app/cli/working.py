"""Running a worker process, alone or as the child of `serve`."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from app.cli.failure import Failure
from app.cli.setup import Setup, reporting_errors
from app.logs import start_logging

_SECONDS_TO_STOP = 20
_logger = logging.getLogger("topictide.serve")


def _host() -> str:
    """As PostgreSQL would keep it in a session's name."""
    return socket.gethostname().encode("ascii", "replace").decode()[:50]


def new_worker_name() -> str:
    return f"{_host()}-{secrets.token_hex(4)}"


def run_worker(setup: Setup, child_name: str | None) -> None:
    # The worker's threads are its own; a pool for each BLAS call would only fight them for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging()
    if child_name:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent says when to stop
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    from workers.warmup import warm_up
    from workers.worker import work

    name = child_name or new_worker_name()
    storage = setup.open(name)
    warm_up()  # a signal still ends the process at once, as it holds nothing yet
    stop = threading.Event()
    for kind in (signal.SIGTERM,) if child_name else (signal.SIGTERM, signal.SIGINT):
        # From another thread, because the handler may interrupt the main one while it holds the event's lock.
        signal.signal(kind, lambda *_: threading.Thread(target=stop.set).start())
    with reporting_errors():
        work(storage, name, setup.webhook_hosts, stop)
    storage.close()


def check_worker(setup: Setup) -> None:
    from store.leases import read_vitals

    with reporting_errors(), closing(setup.existing().open_database()) as database, database.reading() as connection:
        workers = read_vitals(connection)
    if not any(name.rpartition("-")[0] == _host() and not vitals.stuck for name, vitals in workers.items()):
        raise Failure("No worker on this host is at work.")


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent closes the pipe or dies
    os.kill(os.getpid(), signal.SIGTERM)


@contextmanager
def child_worker(setup: Setup, name: str) -> Iterator[None]:
    """Keep a worker running, starting it again whenever it dies."""
    done = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=(setup, name, done))
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()


def _keep_running(setup: Setup, name: str, done: threading.Event) -> None:
    # -P keeps the current folder off the path: it may have an `app` or `models` of its own.
    command = [sys.executable, "-P", "-m", "app.cli.main", "worker", "--child-name", name]
    while not done.is_set():
        began = time.monotonic()
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | setup.environment()) as child:
            while child.poll() is None and not done.wait(0.1):
                pass
            try:
                child.communicate(timeout=_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                child.kill()
        if not done.wait(max(0.2, began + 5 - time.monotonic())):
            _logger.error("The worker died, and is started again.", extra={"status": child.returncode})
