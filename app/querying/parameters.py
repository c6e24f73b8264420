"""The parameters of the read routes, and the view of a stream that they describe."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Annotated, Literal

from fastapi import Depends, Path, Query
from pydantic import Field

from app.dependencies import OpenStorage, StreamName, reading
from app.problems import shown
from app.reading.times import parse_time
from models.periods import EARLIEST, LATEST
from store.errors import InvalidError
from store.reading.fitted import FitSource
from store.reading.live import LiveSource
from store.reading.metadata import known_keys, missing_keys
from store.reading.scanning import Selection
from store.reading.source import Source
from store.storage import Storage
from store.where import Conditions, parse_where

MOST_WORDS = 100

TopicNumber = Annotated[int, Field(ge=0, lt=2**31)]
TopicId = Annotated[int, Path(ge=0, lt=2**31, description="A merged topic reads as the one that it was merged into.")]
Words = Annotated[int, Query(ge=0, le=MOST_WORDS, description="How many words to show for each topic.")]
Format = Annotated[Literal["json", "csv"], Query(description="With `csv`, `next` is in the header `Next-Cursor`.")]
IntervalName = Annotated[
    str | None,
    Query(description="A calendar unit such as 15m, 1h, 1d, 1w, 1mo, 3mo, 1y or 10y, or `all` for one period."),
]
Fit = Annotated[str | None, Query(max_length=100, description="Read this fit in place of the live model.")]
Start = Annotated[str | None, Query(description="Inclusive. A date or time; without a zone, in the stream's.")]
End = Annotated[str | None, Query(description="Exclusive.")]
Where = Annotated[
    list[str] | None,
    Query(max_length=1000, description="`KEY:VALUE` of metadata. Repeats of a key mean OR, different keys AND."),
]
Search = Annotated[str | None, Query(max_length=1000, description="Words that a document must all contain.")]


@dataclass(frozen=True)
class View:
    """What a request is about. An empty parameter, as a form sends it, is one that was left out."""

    storage: Storage
    stream: str
    fit: str | None = None
    start: str | None = None
    end: str | None = None
    where: list[str] | None = None
    q: str | None = None

    @contextmanager
    def open(self) -> Iterator[tuple[Source, Selection]]:
        with reading(self.storage, self.stream) as (connection, stream):
            source = FitSource(connection, stream, self.fit) if self.fit else LiveSource(connection, stream)
            start, end = parse_range(source, self.start, self.end)
            words = source.tokenizer.query(self.q) if self.q and not self.q.isspace() else None
            yield source, Selection(start, end, _conditions(source, self.where or []), words)


async def _whole(storage: OpenStorage, stream: StreamName, fit: Fit = None) -> View:
    return View(storage, stream, fit)


Whole = Annotated[View, Depends(_whole)]


async def _ranged(view: Whole, start: Start = None, end: End = None) -> View:
    return replace(view, start=start, end=end)


Ranged = Annotated[View, Depends(_ranged)]


async def _filtered(view: Ranged, where: Where = None, q: Search = None) -> View:
    return replace(view, where=where, q=q)


Filtered = Annotated[View, Depends(_filtered)]


def parse_range(source: Source, start: str | None, end: str | None) -> tuple[int, int]:
    first = parse_time(start, source.zone) if start else EARLIEST
    stop = parse_time(end, source.zone) if end else LATEST
    if first >= stop:
        raise InvalidError(
            f"The range from {shown(start)} to {shown(end)} is empty. Its end is exclusive: give a later one."
        )
    return first, stop


def _conditions(source: Source, where: list[str]) -> Conditions:
    items = list(filter(None, where))
    for item in items:
        if ":" not in item:
            raise InvalidError(f"where={shown(item)} has no colon. Write KEY:VALUE, such as source:acl.")
    conditions = parse_where(items, lambda: known_keys(source))
    check_keys(source, list(conditions))
    return conditions


def check_keys(source: Source, keys: list[str]) -> None:
    """A key that no document has selects nothing, unless it looks like a slip for one that they do have."""
    for key in missing_keys(source, keys):
        known = {other.casefold(): other for other in sorted(known_keys(source))}
        if close := get_close_matches(key.strip().casefold(), known, 1, cutoff=0.8):
            raise InvalidError(f"No document has the metadata key {shown(key)}. Did you mean {shown(known[close[0]])}?")
