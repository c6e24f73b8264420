"""Document rows: the journal's texts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import Connection, delete, literal_column, select, update

from models.arrays import Int64s
from store.database import among, bulk_insert, probing
from store.entries import Metadata
from store.tables.streams import documents

CURRENT = 0
EARLIER = 1
"""An earlier version under the Diff model: counted in its period, but not listed."""
REMOVED = 2
"""Deleted, replaced or expired. The row stays, hidden, while a checkpoint's replay would need it."""

_NUMBER_BITS = 36
_decode_metadata = msgspec.json.Decoder(Metadata).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Document(NamedTuple):
    number: int
    """Its place in the generation's journal."""
    id: str
    time: int
    received: int
    text: str
    metadata: Metadata | None
    author: int
    """A hash, or 0. The models read this and never the metadata, which may change."""
    arrival: int
    """Like the number, but unchanged by a rebuild."""
    state: int
    taught: str | None


@dataclass(frozen=True)
class Rows:
    """Documents column by column, in the order of `Document`."""

    ids: Sequence[str]
    times: Sequence[int]
    received: Sequence[int]
    texts: Sequence[str]
    metadata: Sequence[Metadata | None]
    authors: Sequence[int]
    arrivals: Sequence[int]
    states: Sequence[int]
    taught: Sequence[str | None]

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(cls, found: Sequence[Document]) -> "Rows":
        return cls(*list(zip(*found, strict=True))[1:]) if found else cls(*([] for _ in fields(cls)))

    def lessons(self) -> list[str]:
        """The text that the models read of each document."""
        return [text if taught is None else taught for text, taught in zip(self.texts, self.taught, strict=True)]


def _metadata_text(metadata: Metadata | None) -> str:
    return _encode_sorted(metadata).decode() if metadata else ""


def same_metadata(one: Metadata | None, other: Metadata | None) -> bool:
    return _metadata_text(one) == _metadata_text(other)  # Python's own == takes true for 1


class DocumentTable:
    """One generation's rows, within a transaction."""

    def __init__(self, connection: Connection, generation: int) -> None:
        self._connection = connection
        self._generation = generation
        self._base = generation << _NUMBER_BITS

    def at(self, numbers: Sequence[int]) -> list[Document]:
        """The documents with these numbers, in this order, without any that were removed."""
        rows = self._select(self._with_numbers(numbers), documents.c.state != REMOVED)
        found = {document.number: document for document in rows}
        return [found[number] for number in numbers if number in found]

    def with_ids(self, ids: Sequence[str]) -> list[Document]:
        """Current documents and their earlier versions."""
        query = select(documents).where(documents.c.generation == self._generation, documents.c.state != REMOVED)
        rows = self._connection.execute(probing(self._connection, query, documents.c.id, list(dict.fromkeys(ids))))
        return [self._document(row) for row in rows.all()]

    def ids_at(self, numbers: Sequence[int]) -> list[str]:
        """The ids of the documents with these numbers, in this order."""
        query = select(documents.c.key, documents.c.id).where(self._with_numbers(numbers))
        found: dict[int, str] = dict(self._connection.execute(query).all())
        return [found[self._base + number] for number in numbers]

    def between(self, first: int, stop: int) -> list[Document]:
        """A stretch of the journal, hidden rows included."""
        return sorted(self._select(self._within(first, stop)))

    def in_time_order(self) -> Int64s:
        """The numbers of all documents that count, by time and then id."""
        query = select(documents.c.key).where(self._within(), documents.c.state != REMOVED)
        ordered = query.order_by(documents.c.time, documents.c.id, documents.c.key).execution_options(yield_per=10_000)
        return np.fromiter(self._connection.scalars(ordered), np.int64) - self._base

    def insert(self, first: int, rows: Rows) -> None:
        columns: dict[str, Sequence[Any]] = {
            "key": range(self._base + first, self._base + first + len(rows)),
            "generation": [self._generation] * len(rows),
            "id": rows.ids,
            "time": rows.times,
            "received": rows.received,
            "text": rows.texts,
            "metadata": [_metadata_text(metadata) if metadata else "" for metadata in rows.metadata],
            "author": rows.authors,
            "arrival": rows.arrivals,
            "state": rows.states,
        }
        if rows.taught.count(None) < len(rows):
            columns["taught"] = rows.taught
        bulk_insert(self._connection, documents, columns)

    def set_state(self, numbers: Sequence[int], state: int) -> None:
        self._connection.execute(update(documents).where(self._with_numbers(numbers)).values(state=state))

    def set_metadata(self, number: int, metadata: Metadata | None) -> None:
        chosen = documents.c.key == self._base + number
        self._connection.execute(update(documents).where(chosen).values(metadata=_metadata_text(metadata)))

    def purge(self, stop: int) -> bool:
        """Delete the hidden rows before a number, and say whether later ones remain."""
        removed = documents.c.state == literal_column(str(REMOVED))  # a parameter would not match the partial index
        self._connection.execute(delete(documents).where(removed, self._within(0, stop)))
        return self._connection.scalar(select(documents.c.key).where(removed, self._within(stop)).limit(1)) is not None

    def _within(self, first: int = 0, stop: int = 1 << _NUMBER_BITS) -> Any:
        return documents.c.key.between(self._base + first, self._base + stop - 1)

    def _with_numbers(self, numbers: Sequence[int]) -> Any:
        return among(self._connection, documents.c.key, [self._base + number for number in numbers])

    def _select(self, *conditions: Any) -> list[Document]:
        return [self._document(row) for row in self._connection.execute(select(documents).where(*conditions)).all()]

    def _document(self, row: Sequence[Any]) -> Document:
        key, _, identifier, time, received, text, metadata, author, arrival, state, taught = row
        decoded = _decode_metadata(metadata) if metadata else None
        return Document(key - self._base, identifier, time, received, text, decoded, author, arrival, state, taught)
