"""The log on Redis Streams: one stream entry for each batch."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from store.errors import BusyError, InvalidError, UnavailableError
from store.log.interface import Backlog, Logged

_WAITING = "topictide:waiting"
# At maxmemory Redis refuses every write, so documents are turned away while there is still room for commands.
_MOST_OF_MEMORY = 0.8

_APPEND = """
local position = redis.call('XADD', KEYS[1], '*', 'documents', ARGV[2], 'payload', ARGV[3])
redis.call('HINCRBY', KEYS[2], 'documents', ARGV[2])
redis.call('HINCRBY', KEYS[2], 'size', #ARGV[3])
redis.call('SADD', KEYS[3], ARGV[1])
return position
"""
# These two delete first: that is allowed at maxmemory, and a script that has begun to write may finish.
_REMOVE = """
for i = 2, #ARGV do
    local entry = redis.call('XRANGE', KEYS[1], ARGV[i], ARGV[i])[1]
    if entry then
        redis.call('XDEL', KEYS[1], ARGV[i])
        redis.call('HINCRBY', KEYS[2], 'documents', 0 - entry[2][2])
        redis.call('HINCRBY', KEYS[2], 'size', 0 - #entry[2][4])
    end
end
if redis.call('XLEN', KEYS[1]) == 0 then
    redis.call('SREM', KEYS[3], ARGV[1])
end
"""
_NOTE = """
redis.call('DEL', KEYS[1])
if #ARGV[1] > 0 then
    redis.call('SET', KEYS[1], ARGV[1])
end
"""
_logger = logging.getLogger("topictide.log")


def _note_key(stream: str) -> str:
    return f"topictide:{{{stream}}}:note"


def _keys(stream: str) -> list[str]:
    return [f"topictide:{{{stream}}}:inbox", f"topictide:{{{stream}}}:backlog", _WAITING]


class RedisLog:
    def __init__(self, url: str) -> None:
        try:
            # One retry mends a connection that a restart broke. It may append twice; the batch id drops the repeat.
            self._redis: Any = redis.Redis.from_url(
                url, socket_timeout=10, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
            )
        except ValueError as error:
            raise InvalidError("The Redis URL must look like redis://:password@host:6379/0.") from error
        self._append = self._redis.register_script(_APPEND)
        self._remove = self._redis.register_script(_REMOVE)
        self._note = self._redis.register_script(_NOTE)
        self._warn_if_forgetful()

    def append(self, stream: str, payload: bytes, documents: int) -> str:
        with _reporting_outages():
            if documents:
                self._check_room(len(payload))
            return str(self._append(_keys(stream), [stream, documents, payload]).decode())

    def read(self, stream: str, limit: int, after: str | None = None) -> list[Logged]:
        with _reporting_outages():
            entries = self._redis.xrange(_keys(stream)[0], f"({after}" if after else "-", count=limit)
        return [Logged(position.decode(), fields[b"payload"]) for position, fields in entries]

    def remove(self, stream: str, positions: Sequence[str]) -> None:
        with _reporting_outages():
            self._remove(_keys(stream), [stream, *positions])

    def holds(self, stream: str, position: str) -> bool:
        with _reporting_outages():
            return bool(self._redis.xrange(_keys(stream)[0], position, position))

    def backlog(self, stream: str) -> Backlog:
        with _reporting_outages():
            return Backlog(*(int(count or 0) for count in self._redis.hmget(_keys(stream)[1], ["documents", "size"])))

    def waiting(self) -> list[str]:
        with _reporting_outages():
            return [stream.decode() for stream in self._redis.smembers(_WAITING)]

    def drop(self, stream: str) -> None:
        with _reporting_outages():
            self._redis.unlink(*_keys(stream)[:2], _note_key(stream))
        self.remove(stream, [])

    def check(self) -> None:
        with _reporting_outages():
            self._redis.ping()  # which fails while Redis cannot write to its disk
            self._check_room(0)

    def read_note(self, stream: str) -> bytes:
        with _reporting_outages():
            return self._redis.get(_note_key(stream)) or b""

    def write_note(self, stream: str, note: bytes) -> None:
        with _reporting_outages():
            self._note([_note_key(stream)], [note])

    def close(self) -> None:
        self._redis.close()

    def _check_room(self, size: int) -> None:
        memory = self._redis.info("memory")
        if 0 < _MOST_OF_MEMORY * memory["maxmemory"] < memory["used_memory"] + size:
            raise BusyError("The log's memory is nearly full. Send the batch again shortly, or a smaller one.")

    def _warn_if_forgetful(self) -> None:
        with _reporting_outages():
            server = self._redis.info()
        if not server.get("aof_enabled") or server.get("maxmemory_policy", "").startswith("allkeys"):
            _logger.warning(
                "This Redis may lose pending documents. Set appendonly yes, appendfsync always and "
                "maxmemory-policy noeviction."
            )


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except redis.OutOfMemoryError as error:
        raise BusyError("The log's memory is full. Try again shortly.") from error
    except redis.RedisError as error:
        raise UnavailableError(f"Redis cannot be used ({error}). Try again shortly.") from error
