"""What the readers take, pass among themselves and give back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

FORMATS = ("csv", "json", "lines", "text")
NO_COLUMN = "none"
MOST_COLUMNS = 10_000
ROW_CHARACTERS = 16_000_000

Row = dict[str, Any]
# A row's number with its cells by column, or with the reason why it has none.
Record = tuple[int, Row | str]


class ReadError(ValueError):
    """A file that cannot be loaded at all. The message names the cause and the remedy."""


class TooLargeError(ReadError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"Unpacked, it is larger than the limit of {limit:,} bytes. Use `topictide load`, or split it."
        )


class LongRowError(ReadError):
    def __init__(self, unit: str, number: int) -> None:
        super().__init__(
            f"From {unit} {number}, one row runs on for over {ROW_CHARACTERS:,} characters. "
            "Look for a quotation mark that is not closed, or split the row."
        )


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about the files. Columns left out are recognised; NO_COLUMN means that there is none."""

    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    text: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    id: str | None = None
    metadata: tuple[str, ...] = ()
    time_format: str | None = None
    encoding: str = "utf-8"
    format: str | None = None
    sheet: str | None = None


class Rows(NamedTuple):
    """Rows that a program already holds, to be read as a file would be."""

    name: str
    rows: Iterable[Mapping[str, Any]]


@dataclass
class Table:
    """A file of any format, as numbered rows. `notes` grows as the rows are read."""

    records: Iterator[Record]
    unit: str
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    time: tuple[str, ...]
    id: str | None
    author: str | None
    metadata: tuple[str, ...]


@dataclass(frozen=True)
class FileSummary:
    name: str
    unit: str
    columns: Columns
    notes: list[str]


@dataclass(frozen=True)
class Refusal:
    file: str
    unit: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.line}: {self.reason}"


class Batch(NamedTuple):
    """Documents as NDJSON."""

    body: bytes
    size: int


class Budget:
    """A limit on bytes, so that a small upload cannot unpack into a huge one. None is no limit."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self.limit is not None and self._spent > self.limit:
            raise TooLargeError(self.limit)
