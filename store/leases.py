"""One owner for each stream.

A worker's leases last as long as its row in `workers`, which it renews and which the others delete once it is stale.
Clocks only decide when a stream moves. That no two workers commit to it rests on the fencing number alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, or_, select, update

from models.arrays import SECOND
from models.periods import now
from store.database import Database, disconnect_client, upsert
from store.errors import LeaseLostError
from store.streams import Stream, stream_by_id
from store.tables.streams import streams, workers

LEASE = 7 * SECOND


def live_workers(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(workers.c.name).where(workers.c.seen_at > now() - LEASE)))


def renew(database: Database, worker: str, counters: dict[str, Any]) -> list[str]:
    """Renew this worker's leases, end those of dead workers, and return the names of the living."""
    with database.writing() as connection:
        upsert(connection, workers, [{"name": worker, "seen_at": now(), "counters": counters}])
        alive = live_workers(connection)
        dead = connection.scalars(select(workers.c.name).where(workers.c.name.not_in(alive))).all()
        for name in dead:
            disconnect_client(connection, name)
    for name in dead:
        forget_worker(database, name)
    return alive


def forget_worker(database: Database, worker: str) -> None:
    """End all of a worker's leases."""
    with database.writing() as connection:
        connection.execute(delete(workers).where(workers.c.name == worker))


@dataclass(frozen=True)
class Lease:
    database: Database
    stream: str
    fence: int

    @classmethod
    def claim(cls, database: Database, stream: str, worker: str) -> "Lease | None":
        """None while another living worker holds the stream."""
        free = or_(streams.c.owner.is_(None), streams.c.owner == worker, streams.c.owner.not_in(select(workers.c.name)))
        taking = update(streams).where(streams.c.id == stream, free).values(owner=worker, fence=streams.c.fence + 1)
        with database.writing() as connection:
            fence = connection.scalar(taking.returning(streams.c.fence))
        return None if fence is None else cls(database, stream, fence)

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
