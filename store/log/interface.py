"""What every log offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from store.errors import UnavailableError


class LogFullError(UnavailableError):
    """Of its disk, which unlike a backlog does not empty by itself."""


class Logged(NamedTuple):
    position: str
    """Names the entry within its stream. It is not a place to resume from: a restored log would make that a lie."""
    payload: bytes


class Backlog(NamedTuple):
    documents: int
    size: int
    """In bytes."""


class Log(Protocol):
    """Every method raises UnavailableError while the storage is away."""

    def append(self, stream: str, payload: bytes, documents: int) -> str:
        """Add an entry and return its position, once it is durable.

        Documents are refused while the log is nearly full: with BusyError for memory, LogFullError for a disk.
        """

    def read(self, stream: str, limit: int, after: str | None = None) -> list[Logged]:
        """The oldest entries, in order. They stay in the log."""

    def remove(self, stream: str, positions: Sequence[str]) -> None:
        """Delete exactly these entries. One that is already gone is passed over."""

    def holds(self, stream: str, position: str) -> bool: ...

    def backlog(self, stream: str) -> Backlog: ...

    def waiting(self) -> list[str]:
        """The streams that have entries."""

    def drop(self, stream: str) -> None:
        """Delete all of a stream's entries, and its note."""

    def check(self) -> None:
        """Raise what an append of documents would."""

    def read_note(self, stream: str) -> bytes:
        """What was last given to `write_note`, or nothing."""

    def write_note(self, stream: str, note: bytes) -> None:
        """Keep a few bytes for the stream's next worker, outside the database's transaction. Works in a full log."""

    def close(self) -> None: ...
