"""Adding and deleting documents."""

import asyncio
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Header, Path, Query, Request
from pydantic import AfterValidator, BaseModel, Field

from app import limits
from app.access.rules import Caller
from app.commands import ask
from app.dependencies import STREAM_PATH, ExistingStream, OpenStorage, StreamName
from app.ingest.bodies import content_type, is_by_line, received
from app.ingest.ids import DOCUMENT_PATH
from app.ingest.inlet import Inlet
from app.ingest.items import Item, Posted
from app.ingest.uploads import TakenFile, Uploaded, put_in_order, take_file
from app.problems import Rejection
from app.reading.records import ReadOptions
from models.settings import zone_name
from store import entries

router = APIRouter(prefix=STREAM_PATH, tags=["Documents"])

_TABLES = {"text/csv", "text/tab-separated-values"}
_ITEM = msgspec.json.schema_components([Item])[1]["Item"]
_TEXT = {"schema": {"type": "string"}}
_EXAMPLE = {"id": "t-1", "text": "Login fails with E4012", "timestamp": "2024-03-01T12:00:00Z"}
_JSON = {"schema": {"anyOf": [_ITEM, {"type": "array", "items": _ITEM}]}, "example": [_EXAMPLE]}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

OnError = Annotated[Literal["refuse", "skip"], Query(description="`skip` stores the valid items and lists the others.")]


class Accepted(BaseModel):
    accepted: int
    rejected: list[Rejection] | None = None


class FileOptions(BaseModel):
    name: str = Field("file", max_length=256, description="The file's name, as a hint to its format.")
    text: list[str] = Field([], description="The text column. Several are joined.")
    time: list[str] = Field([], description="The time column, or a date column and a time-of-day column.")
    id: str | None = Field(None, description="The id column.")
    time_format: str | None = Field(None, description="A strptime pattern, such as %d/%m/%Y.")
    encoding: str = "utf-8"
    timezone: Annotated[str, AfterValidator(zone_name)] | None = Field(None, description="Of times that name no zone.")
    on_error: Literal["refuse", "skip"] = "skip"


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


async def _take_file(request: Request, stream: str, given: FileOptions) -> TakenFile:
    options = ReadOptions(
        text=tuple(given.text),
        time=tuple(given.time),
        id=given.id,
        time_format=given.time_format,
        encoding=given.encoding,
    )
    storage, skip = request.app.state.storage, given.on_error == "skip"
    async with received(request, is_file=True) as content:
        return await asyncio.to_thread(
            take_file, storage, stream, content, given.name, options, given.timezone, skip_errors=skip
        )


@router.post(
    "/documents",
    status_code=202,
    response_model_exclude_none=True,
    openapi_extra=_body({"application/json": _JSON, "application/x-ndjson": _TEXT, "text/csv": _TEXT}),
)
async def add_documents(
    request: Request,
    stream: StreamName,
    on_error: OnError = "refuse",
    idempotency_key: Annotated[str | None, Header(description="Makes a retry safe for documents without ids.")] = None,
) -> Accepted:
    """Add one document, an array, NDJSON or CSV, gzipped or not. The answer comes once they are durable.

    The first documents create the stream. A known id with the same content changes nothing; with other content it
    replaces the document. CSV takes the query parameters of `/files`.
    """
    header = content_type(request)
    media_type = header.get_content_type()
    if media_type in _TABLES:
        query = request.query_params
        lists = {"text": query.getlist("text"), "time": query.getlist("time")}
        charset = {"encoding": declared} if (declared := header.get_content_charset()) else {}
        options = FileOptions.model_validate({**charset, **query, **lists, "name": media_type, "on_error": on_error})
        uploaded = (await _take_file(request, stream, options)).uploaded
        accepted, rejected = uploaded.accepted, uploaded.rejected
    else:
        inlet: Inlet = request.app.state.inlet
        async with received(request) as body:
            taken = await inlet.take(stream, Posted(body, is_by_line(request), on_error == "skip", idempotency_key))
        accepted, rejected = taken.accepted, taken.rejected
    return Accepted(accepted=accepted, rejected=rejected if on_error == "skip" else None)


@router.post("/files", status_code=202, openapi_extra=_body(_FILE))
async def add_file(
    request: Request, key: Caller, stream: StreamName, options: Annotated[FileOptions, Query()]
) -> Uploaded:
    """Add a file of any format that `topictide load` reads. A new stream gets a slice that suits its dates.

    If the file adds documents from before the stream's latest slice, the stream is rebuilt before the answer comes.
    That takes an admin key; `notes` says what happened.
    """
    taken = await _take_file(request, stream, options)
    may_rebuild = key is None or "admin" in key.scopes
    taken.uploaded.notes += await put_in_order(request.app.state.storage, taken, may_rebuild=may_rebuild)
    return taken.uploaded


@router.delete(DOCUMENT_PATH, status_code=204)
async def remove_document(
    storage: OpenStorage,
    stream: ExistingStream,
    id: Annotated[str, Path(max_length=limits.ID_BYTES, pattern=r"^[^\x00]*$")],
) -> None:
    """Remove a document from every count, example and search. The model forgets it by decay."""
    await ask(storage, stream, entries.Delete(id))
