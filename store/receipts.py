"""Receipts: the batch ids of committed entries, with a command's outcome."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from models.arrays import DAY
from models.periods import now
from store.database import among
from store.tables.streams import receipts, unreadable_entries

Outcome = dict[str, Any] | None
"""A refused command's is {"status", "detail"}."""

# Long enough for an entry that a restored log brings back. Past it, the documents' own ids still drop repeats.
_KEPT = 2 * DAY


def read_receipts(connection: Connection, stream: str, batches: Sequence[str]) -> dict[str, Outcome]:
    chosen = receipts.c.stream == stream, among(connection, receipts.c.batch, batches)
    return dict(connection.execute(select(receipts.c.batch, receipts.c.outcome).where(*chosen)).all())


def write_receipts(connection: Connection, stream: str, outcomes: dict[str, Outcome]) -> None:
    at = now()
    if outcomes:
        rows = [{"stream": stream, "batch": batch, "at": at, "outcome": outcome} for batch, outcome in outcomes.items()]
        connection.execute(insert(receipts), rows)


def prune_receipts(connection: Connection) -> None:
    connection.execute(delete(receipts).where(receipts.c.at < now() - _KEPT))


def keep_unreadable(connection: Connection, stream: str, payload: bytes) -> None:
    """Move an entry that cannot be decoded out of its stream's way, without losing it."""
    connection.execute(insert(unreadable_entries).values(stream=stream, payload=payload))
