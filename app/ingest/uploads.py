"""Files sent over HTTP, read by the same reader as `topictide load`."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel

from app import limits
from app.commands import NoWorkerError, ask
from app.ingest.history import RELEARNED, TAKES_ADMIN, Standing, calls_for_rebuild
from app.ingest.inlet import check_backlog
from app.ingest.items import Posted, read_documents
from app.problems import RejectedItemsError, Rejection
from app.reading import records
from app.reading.documents import Reading, read_upload
from app.reading.records import Columns, ReadOptions
from models.settings import Settings
from store import entries
from store.errors import InvalidError, TooLargeError
from store.storage import Storage
from store.streams import Stream, create_stream, find_stream, get_stream

_NO_WORKER = "No worker is running. If the file is older than others, add it again later to relearn in time order."


class Uploaded(BaseModel):
    accepted: int
    refused: int
    rejected: list[Rejection]
    """The first 1,000 refused rows."""
    columns: Columns
    notes: list[str]


class TakenFile(NamedTuple):
    uploaded: Uploaded
    earliest: int
    """Its first timestamp."""
    behind: Stream | None
    """The stream as it was before, if that may have held or awaited later documents."""


def take_file(
    storage: Storage, name: str, content: bytes, hint: str, options: ReadOptions, zone: str | None, *, skip_errors: bool
) -> TakenFile:
    """`hint` is the file's name or media type. `zone` is that of a new stream, and of times that name none."""
    with storage.database.reading() as connection:
        stream = find_stream(connection, name)
    if stream is not None:
        check_backlog(storage.log, stream)
    settings = Settings(timezone=zone) if zone else stream.settings if stream else Settings()
    try:
        with read_upload(content, hint, replace(options, zone=settings.zone), max_bytes=limits.UPLOAD_BYTES) as reading:
            uploaded = _account(reading)
            if uploaded.refused and not skip_errors:
                raise RejectedItemsError(
                    f"{reading.refused[0]} {uploaded.refused} rows are invalid, so nothing was stored. Mend them, or "
                    "add ?on_error=skip to store the others.",
                    uploaded.rejected,
                )
            suggested = Settings(timezone=settings.timezone, slice=reading.slice, author_key=reading.author_key)
            stream = stream or create_stream(storage.database, name, suggested)
            # Pending is read first: a batch that commits in between is then seen twice, never missed.
            pending, before = storage.log.backlog(stream.id).documents, _current(storage, name)
            for batch in reading.batches():
                documents, _ = read_documents(Posted(batch.body, by_line=True, skip_errors=False), settings.zone)
                entries.send(storage.log, stream.id, documents)
    except records.TooLargeError as error:
        raise TooLargeError(str(error)) from error
    except records.ReadError as error:
        raise InvalidError(str(error)) from error
    may_be_behind = pending or _standing(before).has_passed(reading.earliest)
    return TakenFile(uploaded, reading.earliest, before if may_be_behind else None)


async def put_in_order(storage: Storage, taken: TakenFile, *, may_rebuild: bool) -> list[str]:
    """Rebuild the stream if the file calls for it. Returns notes for the sender."""
    if (before := taken.behind) is None:
        return []
    try:
        await ask(storage, before, entries.Flush())
        after = await asyncio.to_thread(_current, storage, before.name)
        if not calls_for_rebuild(taken.earliest, _standing(before), _standing(after)):
            return []
        if not may_rebuild:
            return [TAKES_ADMIN]
        await ask(storage, before, entries.Rebuild())
    except NoWorkerError:  # the documents are durable, so the upload has not failed
        return [_NO_WORKER]
    return [RELEARNED]


def _current(storage: Storage, name: str) -> Stream:
    with storage.database.reading() as connection:
        return get_stream(connection, name)


def _standing(stream: Stream) -> Standing:
    return Standing(stream.settings, stream.latest, stream.out_of_order)


def _account(reading: Reading) -> Uploaded:
    return Uploaded(
        accepted=reading.count,
        refused=reading.refused_count,
        rejected=[Rejection(index=refusal.line, reason=refusal.reason) for refusal in reading.refused],
        columns=reading.files[0].columns,
        notes=reading.files[0].notes,
    )
