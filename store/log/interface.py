"""What every log offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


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
        """Add an entry and return its position, once it is durable. Raises BusyError if the log is nearly full."""

    def read(self, stream: str, limit: int, after: str | None = None) -> list[Logged]:
        """The oldest entries, in order. They stay in the log."""

    def remove(self, stream: str, positions: Sequence[str]) -> None:
        """Delete exactly these entries. One that is already gone is passed over."""

    def holds(self, stream: str, position: str) -> bool: ...

    def backlog(self, stream: str) -> Backlog: ...

    def waiting(self) -> list[str]:
        """The streams that have entries."""

    def drop(self, stream: str) -> None:
        """Delete all of a stream's entries."""

    def close(self) -> None: ...
