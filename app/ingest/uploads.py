"""Files sent over HTTP, read by the same reader as `topictide load`."""

from dataclasses import replace

from pydantic import BaseModel

from app import limits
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
from store.streams import create_stream, find_stream


class Uploaded(BaseModel):
    accepted: int
    refused: int
    rejected: list[Rejection]
    """The first 1,000 refused rows."""
    columns: Columns
    notes: list[str]


def take_file(
    storage: Storage, name: str, content: bytes, hint: str, options: ReadOptions, zone: str | None, *, skip_errors: bool
) -> Uploaded:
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
            for batch in reading.batches():
                documents, _ = read_documents(Posted(batch.body, by_line=True, skip_errors=False), settings.zone)
                entries.send(storage.log, stream.id, documents)
    except records.TooLargeError as error:
        raise TooLargeError(str(error)) from error
    except records.ReadError as error:
        raise InvalidError(str(error)) from error
    return uploaded


def _account(reading: Reading) -> Uploaded:
    return Uploaded(
        accepted=reading.count,
        refused=reading.refused_count,
        rejected=[Rejection(index=refusal.line, reason=refusal.reason) for refusal in reading.refused],
        columns=reading.files[0].columns,
        notes=reading.files[0].notes,
    )
