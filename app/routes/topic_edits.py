"""The user's hand on topics: renaming, muting, merging and seeding."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.commands import ask
from app.dependencies import STREAM_PATH, ExistingStream, OpenStorage
from app.querying.parameters import TopicId, TopicNumber
from models.settings import Word
from store import entries
from store.storage import Storage
from store.streams import get_stream, note_change
from store.topics import edit_topic, get_topic, read_topics

router = APIRouter(prefix=STREAM_PATH, tags=["Topics"])

Label = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Edit(_Request):
    label: Label | None = None
    """Null or empty brings back the model's own label."""
    muted: bool = False
    """A muted topic keeps its shares, but is left out of `/trending` and its alerts are not sent."""


class Merging(_Request):
    into: TopicNumber


class Seeding(_Request):
    words: list[Word] = Field(min_length=1, max_length=100)
    label: Label | None = None


class Edited(BaseModel):
    id: int
    label: str
    status: str
    muted: bool


def _edit(storage: Storage, name: str, topic: int, changes: dict[str, Any]) -> Edited:
    with storage.database.writing() as connection:
        # This locks the stream's row first, as its worker does: the other order could deadlock with a merge.
        note_change(connection, get_stream(connection, name))
        stream = get_stream(connection, name)  # a rebuild may have ended while the lock was awaited
        topic = get_topic(read_topics(connection, stream), topic).reads_as
        edit_topic(connection, stream, topic, **changes)
        edited = read_topics(connection, stream)[topic]
    return Edited(id=edited.id, label=edited.label, status=edited.status, muted=edited.muted)


@router.patch("/topics/{id}")
def change_topic(storage: OpenStorage, stream: ExistingStream, id: TopicId, edit: Edit) -> Edited:
    """Rename or mute a topic. A merged id stands for the topic that it became part of."""
    return _edit(storage, stream.name, id, edit.model_dump(exclude_unset=True))


@router.post("/topics/{id}/merge")
async def merge_topic(storage: OpenStorage, stream: ExistingStream, id: TopicId, merging: Merging) -> Edited:
    """Make this topic part of another, and answer with that one. Their series add up, and this id redirects."""
    outcome = await ask(storage, stream, entries.Merge(id, merging.into))
    return await asyncio.to_thread(_edit, storage, stream.name, outcome["topic"], {})


@router.post("/topics", status_code=201)
async def seed_topic(storage: OpenStorage, stream: ExistingStream, seeding: Seeding) -> Edited:
    """Start a topic from words. It draws documents from now on; a rebuild lets it draw earlier ones too."""
    outcome = await ask(storage, stream, entries.Seed(seeding.words))
    return await asyncio.to_thread(_edit, storage, stream.name, outcome["topic"], {"label": seeding.label})
