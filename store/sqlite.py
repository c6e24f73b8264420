"""How both SQLite files, the log and the database, are opened and written."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def connect(path: Path) -> sqlite3.Connection:
    """A connection whose commits are durable, and which begins no transaction by itself."""
    connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
        with write_lock(path):
            connection.execute("PRAGMA page_size = 16384")
            connection.execute("PRAGMA journal_mode = WAL")
    for pragma in (
        "synchronous = FULL",
        "secure_delete = FAST",
        "cache_size = -32768",
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
    return connection


@contextmanager
def write_lock(path: Path) -> Iterator[None]:
    """One writer at a time, across threads and processes.

    SQLite before 3.51.3 has a rare race between writers in WAL mode, and its own lock is polled where this one queues.
    """
    with path.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
