"""Documents in order of time and id, however many: a temporary SQLite database, which spills to disk as it grows."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from app.reading.records import Batch
from app.reading.rows import Document
from models.periods import LATEST

_BATCH_DOCUMENTS = 2000
_BATCH_BYTES = 1 << 22


class Place(NamedTuple):
    file: int
    line: int


class ConflictError(Exception):
    def __init__(self, name: str, first: Place, second: Place) -> None:
        self.name, self.first, self.second = name, first, second


class Sorter:
    def __init__(self) -> None:
        # SQLite unlinks a nameless database at once, so not even a kill leaves it behind.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
            "CREATE TABLE documents (file, line, time, id, id_is_derived, body)"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, file: int, documents: Iterable[tuple[int, Document]]) -> None:
        rows = ((file, line, *document) for line, document in documents)
        self._database.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)", rows)

    def settle_repeats(self) -> int:
        """Make the ids unique, and return the number of copies dropped. Raises ConflictError.

        Equal rows without an id are separate documents, since two people may write the same words on one day.
        They are numbered within each file, so that files which overlap add nothing twice.
        """
        repeats = self._database.execute(
            "SELECT id, rowid, file, line, id_is_derived, body FROM documents"
            " WHERE id IN (SELECT id FROM documents GROUP BY id HAVING count(*) > 1) ORDER BY id, rowid"
        )
        dropped = 0
        for name, group in groupby(repeats, itemgetter(0)):
            copies: Counter[int] = Counter()
            kept, first, first_body = 0, Place(0, 0), b""
            for _, rowid, file, line, id_is_derived, body in group:
                copies[file] += 1
                if not kept:
                    kept, first, first_body = 1, Place(file, line), body
                elif body != first_body:
                    raise ConflictError(name, first, Place(file, line))
                elif id_is_derived and copies[file] > kept:
                    kept += 1
                    numbered = f"{name}-{kept}"
                    change = numbered, body.replace(name.encode(), numbered.encode(), 1), rowid
                    self._database.execute("UPDATE documents SET id = ?, body = ? WHERE rowid = ?", change)
                else:
                    self._database.execute("DELETE FROM documents WHERE rowid = ?", [rowid])
                    dropped += 1
        return dropped

    def batches(self) -> Iterator[Batch]:
        """Documents without a time will be dated now, so they come last."""
        ordered = self._database.execute("SELECT body FROM documents ORDER BY coalesce(time, ?), id", [LATEST])
        bodies, size = [], 0
        for (body,) in ordered:
            bodies.append(body)
            size += len(body)
            if len(bodies) == _BATCH_DOCUMENTS or size > _BATCH_BYTES:
                yield Batch(b"\n".join(bodies), len(bodies))
                bodies, size = [], 0
        if bodies:
            yield Batch(b"\n".join(bodies), len(bodies))
