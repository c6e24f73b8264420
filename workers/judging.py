"""Judging each incoming document once: new, a repeat, a change of metadata, or a replacement."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from models.text.diff import changed_text
from store.documents import CURRENT, EARLIER, Document, DocumentTable, Rows, same_metadata
from store.entries import Metadata
from store.streams import Stream
from store.where import value_text

SET_ASIDE = ""
"""What a document teaches, and is found by, once it has made the models fail."""


class Incoming(NamedTuple):
    ids: list[str]
    texts: list[str]
    times: list[int | None]
    metadata: list[Metadata | None]
    received: list[int]
    taught: list[str | None]

    @classmethod
    def none(cls) -> "Incoming":
        return cls([], [], [], [], [], [])

    def part(self, first: int, stop: int) -> "Incoming":
        return Incoming._make(column[first:stop] for column in self)

    def without(self, places: Container[int]) -> "Incoming":
        return Incoming._make([each for place, each in enumerate(column) if place not in places] for column in self)


@dataclass
class Verdicts:
    """To be carried out in this order, as the later ones may name rows that the first adds."""

    added: Rows
    relabelled: dict[int, Metadata | None] = field(default_factory=dict)
    superseded: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    replacements: list[int] = field(default_factory=list)
    """Places among the added rows."""


def authors_of(metadata: Sequence[Metadata | None], key: str | None) -> list[int]:
    if key is None:
        return [0] * len(metadata)
    names = (value_text(pairs[key]).strip().casefold() if pairs and key in pairs else "" for pairs in metadata)
    return [int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest()) if name else 0 for name in names]


def judge(table: DocumentTable, stream: Stream, incoming: Incoming) -> Verdicts:
    """The verdicts are those of taking the documents one at a time."""
    ids, texts, given, metadata, received, taught = incoming
    rows = Rows(
        ids,
        [at if time is None else time for time, at in zip(given, received, strict=True)],
        received,
        texts,
        metadata,
        authors_of(metadata, stream.settings.author_key),
        range(stream.next_arrival, stream.next_arrival + len(ids)),
        [CURRENT] * len(ids),
        taught,
    )
    known = table.with_ids(ids)
    if not known and len(set(ids)) == len(ids):
        return Verdicts(rows)
    return _judge_known(stream, rows, given, known)


def _judge_known(stream: Stream, rows: Rows, given_times: list[int | None], known: list[Document]) -> Verdicts:
    current = {document.id: document for document in known if document.state == CURRENT}
    earlier = {(document.id, document.time, document.text) for document in known if document.state == EARLIER}
    verdicts, added = Verdicts(rows), list[Document]()
    for given, *columns in zip(given_times, *vars(rows).values(), strict=True):
        new = Document(stream.next_document + len(added), *columns)
        old = current.get(new.id)
        if old is not None:
            if (new.id, given, new.text) in earlier:
                continue
            if new.text == old.text and given in (None, old.time):
                if not same_metadata(new.metadata, old.metadata):
                    verdicts.relabelled[old.number] = new.metadata
                    current[new.id] = old._replace(metadata=new.metadata)
                continue
            verdicts.replacements.append(len(added))
            if stream.settings.versions == "diff" and new.text != old.text:
                verdicts.superseded.append(old.number)
                earlier.add((old.id, old.time, old.text))
                if new.taught is None:
                    new = new._replace(taught=changed_text(old.text, new.text) or " ")
            else:
                verdicts.removed.append(old.number)
                if new.taught is None and new.text == old.text:
                    new = new._replace(taught=old.taught)
                new = new._replace(time=old.time if given is None else given)
        current[new.id] = new = new._replace(arrival=stream.next_arrival + len(added))
        added.append(new)
    verdicts.added = Rows.of(added)
    return verdicts
