"""One owner for each stream.

A worker's leases last as long as its row in `workers`, which it renews and which the others delete once it is stale.
Clocks only decide when a stream moves. That no two workers commit to it rests on the fencing number alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    cast,
    column,
    delete,
    func,
    literal,
    or_,
    select,
    table,
    update,
)

from models.arrays import SECOND
from models.periods import now
from store.database import Database, disconnect_client, upsert
from store.errors import LeaseLostError
from store.streams import Stream, stream_by_id
from store.tables.streams import streams, workers
from store.vitals import Vitals

LEASE = 7 * SECOND
_SESSIONS = table("pg_stat_activity", column("application_name"))


def _clock(connection: Connection) -> Any:
    """The database's, so that the workers' machines need not agree on the time."""
    if connection.dialect.name == "sqlite":
        return literal(now(), BigInteger)
    return cast(func.extract("epoch", func.clock_timestamp()) * SECOND, BigInteger)


def _is_alive(connection: Connection) -> ColumnElement[bool]:
    """PostgreSQL sees at once that a killed worker's sessions are gone. A paused or unplugged one has its lease."""
    renewed: ColumnElement[bool] = workers.c.seen_at > _clock(connection) - LEASE
    if connection.dialect.name == "sqlite":
        return renewed
    return renewed & workers.c.name.in_(select(_SESSIONS.c.application_name))


def live_workers(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(workers.c.name).where(_is_alive(connection))))


def read_vitals(connection: Connection) -> dict[str, Vitals]:
    """Of the living workers, by name."""
    rows = connection.execute(select(workers.c.name, workers.c.counters).where(_is_alive(connection)))
    return {name: msgspec.convert(vitals, Vitals) for name, vitals in rows}


def renew(database: Database, worker: str, vitals: Vitals) -> list[str]:
    """Renew this worker's leases, end those of dead workers, and return the names of the living.

    `database` must have been opened with the worker's name as its client.
    """
    with database.writing() as connection:
        seen_at = connection.scalar(select(_clock(connection)))
        upsert(connection, workers, [{"name": worker, "seen_at": seen_at, "counters": msgspec.to_builtins(vitals)}])
        states = dict(connection.execute(select(workers.c.name, _is_alive(connection))).all()) | {worker: True}
        dead = [name for name, alive in states.items() if not alive]
        for name in dead:
            disconnect_client(connection, name)
    for name in dead:
        forget_worker(database, name)
    return sorted(name for name, alive in states.items() if alive)


def forget_worker(database: Database, worker: str) -> None:
    """End all of a worker's leases."""
    with database.writing() as connection:
        connection.execute(delete(workers).where(workers.c.name == worker))


def recorded_leases(database: Database, worker: str) -> dict[int, "Lease"]:
    """By stream number, all that stand in a worker's name, whether or not it knows of them."""
    query = select(streams.c.number, streams.c.id, streams.c.fence).where(streams.c.owner == worker)
    with database.reading() as connection:
        return {number: Lease(database, stream, fence) for number, stream, fence in connection.execute(query)}


@dataclass(frozen=True)
class Lease:
    database: Database
    stream: str
    fence: int
    abandoned: bool = False
    """The owner before did not release the stream."""

    @classmethod
    def claim(cls, database: Database, stream: str, worker: str) -> "Lease | None":
        """None while another living worker holds the stream."""
        free = or_(streams.c.owner.is_(None), streams.c.owner == worker, streams.c.owner.not_in(select(workers.c.name)))
        taking = update(streams).where(streams.c.id == stream, free).values(owner=worker, fence=streams.c.fence + 1)
        with database.writing() as connection:
            before = connection.scalar(select(streams.c.owner).where(streams.c.id == stream, free))
            if before not in (None, worker):  # it may have woken, and been paused again with the row locked
                disconnect_client(connection, before)
            fence = connection.scalar(taking.returning(streams.c.fence))
        return None if fence is None else cls(database, stream, fence, abandoned=before is not None)

    @contextmanager
    def writing(self) -> Iterator[tuple[Connection, Stream]]:
        """A transaction that locks the stream's row first, so that the lease cannot move before it ends."""
        with self.database.writing() as connection:
            held = connection.execute(self._updating().values(revision=streams.c.revision + 1)).rowcount
            stream = stream_by_id(connection, self.stream)
            if not held or stream is None:
                raise LeaseLostError(self.stream)
            yield connection, stream

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Stream]]:
        with self.database.reading() as connection:
            stream = stream_by_id(connection, self.stream)
            if stream is None:
                raise LeaseLostError(self.stream)
            yield connection, stream

    def release(self) -> None:
        with self.database.writing() as connection:
            connection.execute(self._updating().values(owner=None))

    def _updating(self) -> Any:
        return update(streams).where(streams.c.id == self.stream, streams.c.fence == self.fence)
