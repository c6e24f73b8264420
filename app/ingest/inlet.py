"""Group commit: requests that come while a stream's append is under way share the next one."""

import asyncio
from dataclasses import dataclass, replace
from itertools import chain

from app import limits
from app.ingest.bodies import unzipped
from app.ingest.items import Posted, read_documents
from app.problems import Rejection
from models.settings import Settings
from store import entries
from store.entries import Documents
from store.errors import BusyError, TopictideError
from store.log.interface import Log
from store.storage import Storage
from store.streams import Stream, create_stream, find_stream

_SHARED_BYTES = 2**20


@dataclass(frozen=True)
class Taken:
    accepted: int
    rejected: list[Rejection]


def check_backlog(log: Log, stream: Stream) -> None:
    backlog = log.backlog(stream.id)
    if backlog.documents >= limits.BACKLOG_DOCUMENTS or backlog.size >= limits.BACKLOG_BYTES:
        raise BusyError(
            f"{backlog.documents:,} documents of this stream are waiting for a worker. Send the batch again shortly."
        )


class Inlet:
    """Lives on the event loop. Each stream has at most one thread at work."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._waiting: dict[str, list[tuple[Posted, asyncio.Future[Taken]]]] = {}
        self._drains: set[asyncio.Task[None]] = set()

    async def take(self, stream: str, posted: Posted) -> Taken:
        """Returns once the documents are durable."""
        if stream not in self._waiting:
            self._waiting[stream] = []
            drain = asyncio.create_task(self._drain(stream))
            self._drains.add(drain)  # the loop holds tasks only weakly
            drain.add_done_callback(self._drains.discard)
        answer = asyncio.get_running_loop().create_future()
        self._waiting[stream].append((posted, answer))
        taken: Taken = await answer
        return taken

    async def _drain(self, stream: str) -> None:
        while waiting := self._waiting[stream]:
            group, self._waiting[stream] = waiting, []
            outcomes: list[Taken | Exception]
            try:
                outcomes = await asyncio.to_thread(self._append, stream, [posted for posted, _ in group])
            except Exception as error:
                outcomes = [error] * len(group)
            self._waiting[stream][:0] = group[len(outcomes) :]
            for (_, answer), outcome in zip(group, outcomes, strict=False):
                if answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome)
        del self._waiting[stream]

    def _append(self, name: str, group: list[Posted]) -> list[Taken | Exception]:
        """The outcomes of the first requests of the group: as many as make an entry of a moderate size."""
        with self._storage.database.reading() as connection:
            stream = find_stream(connection, name)
        if stream is not None:
            check_backlog(self._storage.log, stream)
        settings = stream.settings if stream else Settings()
        outcomes: list[Taken | Exception] = []
        parts: list[Documents] = []
        size = 0
        for posted in group:
            if size > _SHARED_BYTES:
                break
            try:
                posted = replace(posted, body=unzipped(posted.body))
                documents, rejected = read_documents(posted, settings.zone)
            except TopictideError as refusal:
                outcomes.append(refusal)
            else:
                size += len(posted.body)
                parts.append(documents)
                outcomes.append(Taken(len(documents.ids), rejected))
        if parts:
            stream = stream or create_stream(self._storage.database, name, settings)
            columns = (
                list(chain.from_iterable(getattr(part, field) for part in parts))
                for field in Documents.__struct_fields__
            )
            entries.send(self._storage.log, stream.id, Documents(*columns))
        return outcomes
