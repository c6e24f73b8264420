"""Reading stored documents."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH, Limit
from app.document_rows import COLUMNS, METADATA, flattened
from app.ingest.ids import DOCUMENT_PATH
from app.problems import shown
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import Document, document_list
from app.querying.paging import Cursor, cursor_at, parse_cursor
from app.querying.parameters import Filtered, Format, TopicNumber, Whole
from store.documents import CURRENT
from store.errors import NotFoundError
from store.reading.listing import Order, list_documents

router = APIRouter(prefix=STREAM_PATH, tags=["Documents"])

_PAGE_CHARACTERS = 16_000_000
_DOCUMENTS_IN_ONE_READ = 100


class DocumentPage(TypedDict):
    documents: list[Document]
    next: str | None


@router.get("/documents", response_model=DocumentPage, responses=ALSO_CSV)
def get_documents(
    view: Filtered,
    topic: Annotated[TopicNumber | None, Query(description="The document's heaviest topic.")] = None,
    order: Annotated[Order, Query(description="By time, or by the weight of the heaviest topic.")] = "newest",
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = "json",
) -> Response:
    """Stored documents with their topics. A page of very long texts may be shorter than `limit`."""
    with view.open() as (source, selection):
        chosen = None if topic is None else source.catalogue.resolve(topic).id
        selection = replace(selection, topic=chosen, listed=True)
        numbers, places, more = list_documents(source, selection, order, parse_cursor(cursor, tuple[int, int]), limit)
        stored, characters = [], 0
        for first in range(0, len(numbers), _DOCUMENTS_IN_ONE_READ):
            stored += source.documents.at(numbers[first : first + _DOCUMENTS_IN_ONE_READ])
            characters += sum(len(document.text) for document in stored[first:])
            if characters > _PAGE_CHARACTERS:
                break
        following = cursor_at(places[len(stored) - 1]) if more or len(stored) < len(numbers) else None
        page = DocumentPage(documents=document_list(source, stored), next=following)
    if format == "json":
        return as_json(page)
    rows = [flattened(document) for document in page["documents"]]
    keys = sorted({name for row in rows for name in row if name.startswith(METADATA)})
    return as_csv([*COLUMNS, *keys], rows, page["next"])


@router.get(DOCUMENT_PATH, response_model=Document)
def get_document(view: Whole, id: str) -> Response:
    """One document with its topics."""
    with view.open() as (source, _):
        versions = [] if "\0" in id else source.documents.with_ids([id])  # PostgreSQL's text cannot hold a NUL
        current = [document for document in versions if document.state == CURRENT]
        if not current:
            raise NotFoundError(f"This stream has no document {shown(id)}. If it was just sent, POST /flush first.")
        return as_json(document_list(source, current)[0])
