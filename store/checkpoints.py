"""Saved model states, and the journal's control events that a replay from them needs."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from models.arrays import State
from store.database import upsert
from store.documents import DocumentTable
from store.entries import Event, decode_event, encode
from store.packing import seal, unseal
from store.streams import Stream
from store.tables.streams import checkpoints, events, scorers

_KEPT = 2


class Checkpoint(NamedTuple):
    serial: int
    next_document: int
    next_event: int


def list_checkpoints(connection: Connection, generation: int) -> list[Checkpoint]:
    """Newest first."""
    query = select(*(checkpoints.c[name] for name in Checkpoint._fields)).where(checkpoints.c.generation == generation)
    return [Checkpoint(*row) for row in connection.execute(query.order_by(checkpoints.c.serial.desc()))]


def read_checkpoint(connection: Connection, checkpoint: Checkpoint) -> State:
    chosen = checkpoints.c.serial == checkpoint.serial
    return unseal(connection.execute(select(checkpoints.c.data).where(chosen)).scalar_one())


def write_checkpoint(connection: Connection, stream: Stream, sealed: bytes) -> None:
    """Save a state that has seen the whole journal, and delete the events that no replay will need again."""
    place = {"next_document": stream.next_document, "next_event": stream.next_event}
    connection.execute(insert(checkpoints).values(generation=stream.generation, data=sealed, **place))
    oldest = list_checkpoints(connection, stream.generation)[:_KEPT][-1]
    for table, bound in ((checkpoints, oldest.serial), (events, oldest.next_event)):
        connection.execute(delete(table).where(table.c.generation == stream.generation, table.c.serial < bound))


def purge_removed(connection: Connection, generation: int) -> bool:
    """Delete the hidden rows that every checkpoint has passed, and say whether others remain."""
    passed = min((checkpoint.next_document for checkpoint in list_checkpoints(connection, generation)), default=0)
    return DocumentTable(connection, generation).purge(passed)


def write_event(connection: Connection, stream: Stream, event: Event) -> None:
    place = {"serial": stream.next_event, "before_document": stream.next_document}
    connection.execute(insert(events).values(generation=stream.generation, payload=encode(event), **place))


def read_events(connection: Connection, generation: int, first: int) -> list[tuple[int, Event]]:
    """In order, each with the number of the document that followed it."""
    chosen = events.c.generation == generation, events.c.serial >= first
    query = select(events.c.before_document, events.c.payload).where(*chosen).order_by(events.c.serial)
    return [(before, decode_event(payload)) for before, payload in connection.execute(query)]


def write_scorer(connection: Connection, stream: Stream, scorer: State) -> None:
    upsert(connection, scorers, [{"generation": stream.generation, "revision": stream.revision, "data": seal(scorer)}])
