"""The log in an SQLite file of its own, so that appends never wait for the worker's commits."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from store import sqlite
from store.errors import UnavailableError
from store.log.interface import Backlog, LogFullError, Logged

# Documents are turned away while the worker still has room to commit, and a user to delete.
_SPARE_DISK = 32 * 2**20
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS notes (stream TEXT PRIMARY KEY, note BLOB NOT NULL)",
    """CREATE TABLE IF NOT EXISTS entries (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        stream TEXT NOT NULL, documents INTEGER NOT NULL, payload BLOB NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS entries_by_stream ON entries (stream, position)",
    "CREATE TABLE IF NOT EXISTS backlogs (stream TEXT PRIMARY KEY, entries INTEGER, documents INTEGER, size INTEGER)",
    """CREATE TRIGGER IF NOT EXISTS count_in AFTER INSERT ON entries BEGIN
        INSERT INTO backlogs VALUES (new.stream, 1, new.documents, length(new.payload)) ON CONFLICT DO UPDATE
        SET entries = entries + 1, documents = documents + excluded.documents, size = size + excluded.size;
    END""",
    """CREATE TRIGGER IF NOT EXISTS count_out BEFORE DELETE ON entries BEGIN
        UPDATE backlogs SET entries = entries - 1, documents = documents - old.documents,
            size = size - (SELECT length(payload) FROM entries WHERE position = old.position)
        WHERE stream = old.stream;
        DELETE FROM backlogs WHERE stream = old.stream AND entries = 0;
    END""",
)


class EmbeddedLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        with _reporting_outages():
            self._writer, self._reader = sqlite.connect(path), sqlite.connect(path)
        self._reader_lock = threading.Lock()
        with self._writing() as connection:
            for statement in _SCHEMA:
                connection.execute(statement)

    def append(self, stream: str, payload: bytes, documents: int) -> str:
        if documents:
            self._check_room(len(payload))
        with self._writing() as connection:
            statement = "INSERT INTO entries (stream, documents, payload) VALUES (?, ?, ?)"
            return str(connection.execute(statement, (stream, documents, payload)).lastrowid)

    def read(self, stream: str, limit: int, after: str | None = None) -> list[Logged]:
        query = "SELECT position, payload FROM entries WHERE stream = ? AND position > ? ORDER BY position LIMIT ?"
        return [Logged(str(place), payload) for place, payload in self._query(query, stream, int(after or 0), limit)]

    def remove(self, stream: str, positions: Sequence[str]) -> None:
        with self._writing() as connection:
            doomed = [(int(position), stream) for position in positions]
            connection.executemany("DELETE FROM entries WHERE position = ? AND stream = ?", doomed)

    def holds(self, stream: str, position: str) -> bool:
        return bool(self._query("SELECT 1 FROM entries WHERE position = ? AND stream = ?", int(position), stream))

    def backlog(self, stream: str) -> Backlog:
        rows = self._query("SELECT documents, size FROM backlogs WHERE stream = ?", stream)
        return Backlog(*rows[0]) if rows else Backlog(0, 0)

    def waiting(self) -> list[str]:
        return [stream for (stream,) in self._query("SELECT stream FROM backlogs")]

    def drop(self, stream: str) -> None:
        with self._writing() as connection:
            connection.execute("DELETE FROM entries WHERE stream = ?", (stream,))
            connection.execute("DELETE FROM notes WHERE stream = ?", (stream,))

    def check(self) -> None:
        self._check_room(0)
        self.waiting()

    def read_note(self, stream: str) -> bytes:
        return b"".join(note for (note,) in self._query("SELECT note FROM notes WHERE stream = ?", stream))

    def write_note(self, stream: str, note: bytes) -> None:
        with self._writing() as connection:
            connection.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (stream, note))

    def close(self) -> None:
        with self._reader_lock, sqlite.write_lock(self._path):
            self._reader.close()
            self._writer.close()

    def _check_room(self, size: int) -> None:
        with _reporting_outages():
            free = shutil.disk_usage(self._path).free
        if free < _SPARE_DISK + size:
            raise LogFullError(f"The data folder's disk has only {free // 2**20} MB free. Make room, and send again.")

    def _query(self, statement: str, *values: object) -> list[Any]:
        with _reporting_outages(), self._reader_lock:
            return self._reader.execute(statement, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with _reporting_outages(), sqlite.write_lock(self._path), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise UnavailableError(f"The log cannot be used ({error}). Check the data folder's disk.") from error
