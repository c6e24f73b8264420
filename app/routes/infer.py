"""Topic weights for texts that are not stored."""

import asyncio
import json
import re
from typing import Any

from fastapi import APIRouter, Request, Response
from typing_extensions import TypedDict

from app import limits
from app.dependencies import STREAM_PATH
from app.ingest.bodies import is_by_line, received, unzipped
from app.ingest.items import Posted, read_documents
from app.querying.answers import as_json
from app.querying.bodies import Placement, placements
from app.querying.parameters import View, Whole
from store.errors import InvalidError
from store.reading.inference import infer

router = APIRouter(prefix=STREAM_PATH, tags=["Topics"])

_BARE_TEXTS = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"texts"|\[\s*")')
_BODY: dict[str, Any] = {
    "schema": {
        "type": "object",
        "properties": {"texts": {"type": "array", "items": {"type": "string"}}},
        "required": ["texts"],
    },
    "example": {"texts": ["Login fails with E4012"]},
}


class Inferred(TypedDict):
    """An item for each text, in order."""

    documents: list[Placement]


@router.post(
    "/infer",
    response_model=Inferred,
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _BODY}}},
)
async def infer_topics(request: Request, view: Whole) -> Response:
    """Place texts among the live topics, or a fit's. Nothing is stored or learned. Whole documents serve too."""
    async with received(request) as body:
        return await asyncio.to_thread(_infer, view, body, is_by_line(request))


def _infer(view: View, body: bytes, by_line: bool) -> Response:
    posted = Posted(_as_documents(unzipped(body)), by_line, skip_errors=False)
    with view.open() as (source, _):
        documents, _rejected = read_documents(posted, source.zone)
        return as_json(Inferred(documents=placements(source, infer(source, documents.texts))))


def _as_documents(body: bytes) -> bytes:
    """Bare texts in the shape of documents, so that one reader checks both."""
    if not _BARE_TEXTS.match(body):
        return body
    try:
        given = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f'The body is not JSON in UTF-8 ({error}). Send {{"texts": ["...", "..."]}}.') from error
    texts = given.get("texts") if isinstance(given, dict) and len(given) == 1 else given
    if not isinstance(texts, list):
        raise InvalidError('The body must have one field, with a list of strings: {"texts": ["...", "..."]}.')
    enough_to_refuse = limits.BATCH_DOCUMENTS + 1
    return json.dumps([{"text": text} for text in texts[:enough_to_refuse]]).encode()
