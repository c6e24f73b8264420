"""Asking a stream's worker for something, and waiting until it is committed."""

import asyncio
import time
from typing import Any

from store import entries
from store.errors import NotFoundError, TopictideError, UnavailableError
from store.leases import live_workers
from store.receipts import read_receipts
from store.storage import Storage
from store.streams import Stream, stream_by_id

_SECONDS_WITHOUT_WORKER = 20


class RefusedError(TopictideError):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class NoWorkerError(UnavailableError):
    pass


async def ask(storage: Storage, stream: Stream, command: entries.Command) -> dict[str, Any]:
    """The command waits its turn behind all that was accepted before it."""
    batch, position = await asyncio.to_thread(entries.send, storage.log, stream.id, command)
    began = worker_seen = time.monotonic()
    while await asyncio.to_thread(storage.log.holds, stream.id, position):
        await asyncio.sleep(min(max((time.monotonic() - began) / 20, 0.001), 0.02))
        if time.monotonic() > worker_seen + 1:
            if await asyncio.to_thread(_has_worker, storage):
                worker_seen = time.monotonic()
            elif time.monotonic() > worker_seen + _SECONDS_WITHOUT_WORKER:
                raise NoWorkerError("No worker is running. The request is stored, and is carried out once one starts.")
    return await asyncio.to_thread(_outcome, storage, stream, batch)


def _has_worker(storage: Storage) -> bool:
    with storage.database.reading() as connection:
        return bool(live_workers(connection))


def _outcome(storage: Storage, stream: Stream, batch: str) -> dict[str, Any]:
    with storage.database.reading() as connection:
        receipts = read_receipts(connection, stream.id, [batch])
        if batch not in receipts and stream_by_id(connection, stream.id) is None:
            raise NotFoundError(f"The stream {stream.name!r} was deleted meanwhile.")
    if batch not in receipts:
        raise UnavailableError("The log lost this request, and any documents that were pending. Send them again.")
    outcome = receipts[batch] or {}
    if "detail" in outcome:
        raise RefusedError(outcome["status"], outcome["detail"])
    return outcome
