"""What a process remembers between queries, within a budget of bytes."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")

BUDGET = 384 * 2**20
_OVERHEAD = 1000


class _Entry(NamedTuple):
    version: object
    value: Any
    size: int


class Cache:
    """A key holds one version of its value, so that what the worker has overtaken takes no room.

    Values are shared between threads, and must not be changed.
    """

    def __init__(self, budget: int) -> None:
        self._entries: LRUCache[Hashable, _Entry] = LRUCache(budget, getsizeof=lambda entry: entry.size)
        self._lock = Lock()

    def get(self, key: Hashable, version: object) -> Any:
        """The value, or None if this version is not held."""
        with self._lock:
            entry = self._entries.get(key)
        return entry.value if entry is not None and entry.version == version else None

    def put(self, key: Hashable, version: object, value: object, size: int) -> None:
        if size + _OVERHEAD <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = _Entry(version, value, size + _OVERHEAD)

    def through(self, key: Hashable, version: object, load: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        value: Value | None = self.get(key, version)
        if value is None:
            value = load()
            self.put(key, version, value, size(value))
        return value


def array_bytes(record: object) -> int:
    """The size of the arrays among a dataclass's fields."""
    return sum(getattr(field, "nbytes", 0) for field in vars(record).values())


cache = Cache(BUDGET)
