"""Running the API, alone or with a worker."""

import fcntl
import gc
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.failure import Failure
from app.cli.setup import Setup, reporting_errors
from app.cli.working import child_worker, new_worker_name
from app.logs import start_logging

if TYPE_CHECKING:
    from store.storage import Storage

WhenReady = Callable[[str, threading.Event], None]
"""Given the service's address, and an event that is set when it stops."""


def run_api(setup: Setup, host: str, port: int) -> None:
    start_logging()
    with _listen(setup, host, port) as listener, closing(setup.open()) as storage:
        _serve(setup, storage, listener)


def run_all(setup: Setup, host: str, port: int, when_ready: WhenReady | None = None) -> None:
    start_logging()
    with (
        _hold_folder(setup.data) as worker,
        _listen(setup, host, port) as listener,
        child_worker(setup, worker),  # first, so that both processes start side by side
        closing(setup.open()) as storage,
    ):
        from store.leases import forget_worker

        forget_worker(storage.database, worker)
        done = threading.Event()
        threading.Thread(target=_announce, args=(storage, _address(listener), when_ready, done), daemon=True).start()
        try:
            _serve(setup, storage, listener)
        finally:
            done.set()


@contextmanager
def _hold_folder(data: Path) -> Iterator[str]:
    """Yields the name of this folder's worker. It stays the same, so that a restart need not wait for old leases."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data / "serve.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(
                f"Another Topictide is using the data folder {data}. Stop it, or choose another with --data."
            ) from None
        lock.seek(0)
        name = lock.read()
        if not name:
            print(name := new_worker_name(), end="", file=lock, flush=True)
        yield name


def _listen(setup: Setup, host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = str(socket.getaddrinfo(host, port, family)[0][4][0])
        if not ip_address(address).is_loopback:
            _require_key(setup, host)
        return socket.create_server((address, port), family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise Failure(f"Cannot listen on {host} port {port}: {reason}. Choose another with --port or --host.") from None


def _require_key(setup: Setup, host: str) -> None:
    from store.keys import list_keys

    with reporting_errors(), closing(setup.open_database()) as database, database.reading() as connection:
        if all(key.revoked_at is not None for key in list_keys(connection)):
            raise Failure(
                f"Other machines can reach {host}, so a key is needed, and {setup.place} has none. Make one with "
                "`topictide keys create --scope admin`, giving it the same --data or --database."
            )


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(storage: "Storage", address: str, when_ready: WhenReady | None, done: threading.Event) -> None:
    from store.errors import UnavailableError
    from store.leases import live_workers

    waits = 0
    while not done.wait(0.1):
        with suppress(UnavailableError), storage.database.reading() as connection:
            if live_workers(connection):
                break
        if (waits := waits + 1) == 40:
            print(
                "Starting the worker. The first time, it compiles the models, which takes about a minute.", flush=True
            )
    else:
        return
    print(f"Topictide is ready at {address} (Ctrl-C stops it).", flush=True)
    if when_ready:
        when_ready(address, done)


def _serve(setup: Setup, storage: "Storage", listener: socket.socket) -> None:
    import uvicorn

    from app.api import create_api

    api = create_api(storage, setup.webhook_hosts, exposed=not ip_address(listener.getsockname()[0]).is_loopback)
    gc.freeze()
    config = uvicorn.Config(
        api, ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=3, server_header=False
    )
    # Having shut down, uvicorn raises the signal again. As an exit, that lets the worker be stopped in good order.
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: sys.exit(0))
    uvicorn.Server(config).run([listener])
