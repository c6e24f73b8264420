"""What the API and the scheduler put in the log."""

import secrets
from typing import Any

import msgspec

from models.periods import now
from store.log.interface import Log

Scalar = str | int | float | bool
Metadata = dict[str, Scalar]


class Documents(msgspec.Struct, tag=True):
    """Column by column. A time of None means that the sender gave none."""

    ids: list[str]
    texts: list[str]
    times: list[int | None]
    metadata: list[Metadata | None]


class Delete(msgspec.Struct, tag=True):
    id: str


class Flush(msgspec.Struct, tag=True):
    pass


class Configure(msgspec.Struct, tag=True):
    changes: dict[str, Any]


class Merge(msgspec.Struct, tag=True):
    source: int
    target: int


class Seed(msgspec.Struct, tag=True):
    words: list[str]


class Tick(msgspec.Struct, tag=True):
    now: int


class Rebuild(msgspec.Struct, tag=True):
    pass


class Expire(msgspec.Struct, tag=True):
    before: int


class Scrub(msgspec.Struct, tag=True):
    """Checkpoint past removed documents, so that their rows can go."""


Event = Configure | Merge | Seed | Tick
"""The commands that change the models, and are therefore kept in the journal."""
Command = Event | Delete | Flush | Rebuild | Expire | Scrub


class Entry(msgspec.Struct):
    batch: str
    """An entry may be read twice; its id makes the second time harmless."""
    received: int
    body: Documents | Command


decode_entry = msgspec.msgpack.Decoder(Entry).decode
decode_event = msgspec.msgpack.Decoder(Event).decode
encode = msgspec.msgpack.encode


def send(log: Log, stream: str, body: Documents | Command) -> tuple[str, str]:
    """Append durably, and return the entry's batch id and position."""
    received = now()
    entry = Entry(f"{received:x}{secrets.token_hex(6)}", received, body)
    return entry.batch, log.append(stream, encode(entry), len(body.ids) if isinstance(body, Documents) else 0)
