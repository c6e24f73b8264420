"""Topics as stored: the model's summaries, the user's edits over them, and how words are spelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection, select

from models.arrays import Int32s, UInt64s
from models.findings import RankedWords, TopicSummary
from store.database import among, bulk_replace, upsert
from store.errors import NotFoundError
from store.streams import Stream
from store.tables.streams import spellings, topic_edits, topics

_decode_words = msgspec.msgpack.Decoder(RankedWords).decode


@dataclass(frozen=True)
class Topic:
    id: int
    status: str
    label: str
    """The user's, if there is one."""
    split_from: int | None
    merged_into: int | None
    muted: bool
    seed_words: list[str] | None

    @property
    def reads_as(self) -> int:
        """Its own id, or that of the topic that it was merged into."""
        return self.merged_into or self.id


def write_topics(connection: Connection, generation: int, summaries: Sequence[TopicSummary]) -> None:
    """A topic that is merged after the model has forgotten it comes without words, and keeps those that it had."""
    latest = {summary.id: summary for summary in summaries}
    forgotten = [summary.id for summary in latest.values() if summary.merged_into and not summary.words]
    for stored in read_summaries(connection, generation, forgotten) if forgotten else []:
        latest[stored.id] = replace(stored, status="merged", merged_into=latest[stored.id].merged_into)
    columns: dict[str, Sequence[Any]] = {
        name: [getattr(summary, name) for summary in latest.values()]
        for name in ("id", "status", "split_from", "merged_into", "label")
    }
    columns["words"] = [msgspec.msgpack.encode(summary.words) for summary in latest.values()]
    bulk_replace(connection, topics, generation, columns)


def read_summaries(connection: Connection, generation: int, ids: Sequence[int] | None = None) -> list[TopicSummary]:
    """The model's own account of some topics, or of all, with their words."""
    query = select(topics).where(topics.c.generation == generation).order_by(topics.c.id)
    if ids is not None:
        query = query.where(among(connection, topics.c.id, ids))
    return [
        TopicSummary(topic, status, label, _decode_words(words), split_from, merged_into)
        for _, topic, status, split_from, merged_into, label, words in connection.execute(query).all()
    ]


def edit_topic(connection: Connection, stream: Stream, topic: int, **changes: Any) -> None:
    """Set a topic's `label`, `muted`, `merged_into` or `seed_words`. Edits outlive a rebuild."""
    if changes:
        upsert(connection, topic_edits, [{"stream": stream.id, "topic": topic, **changes}])


def users_heirs(connection: Connection, stream: Stream) -> set[int]:
    """The topics that the user merged others into."""
    chosen = topic_edits.c.stream == stream.id, topic_edits.c.merged_into.is_not(None)
    return set(connection.scalars(select(topic_edits.c.merged_into).where(*chosen)))


def read_topics(connection: Connection, stream: Stream) -> dict[int, Topic]:
    """Every topic by id, edits applied, without words. `merged_into` is the end of a chain of merges."""
    edits = {row.topic: row for row in connection.execute(select(topic_edits).where(topic_edits.c.stream == stream.id))}
    columns = (topics.c.id, topics.c.status, topics.c.label, topics.c.split_from, topics.c.merged_into)
    rows = connection.execute(
        select(*columns).where(topics.c.generation == stream.generation).order_by(topics.c.id)
    ).all()
    ends = merge_ends(
        {row[0] for row in rows},
        [(edit.topic, edit.merged_into) for edit in edits.values()] + [(row[0], row[4]) for row in rows],
    )
    found = {}
    for topic, status, label, split_from, _ in rows:
        edit = edits.get(topic)
        found[topic] = Topic(
            topic,
            "merged" if topic in ends else "live" if status == "merged" else status,
            edit.label if edit and edit.label else label,
            split_from,
            ends.get(topic),
            bool(edit and edit.muted),
            edit.seed_words if edit else None,
        )
    return found


def merge_ends(known: set[int], merges: list[tuple[int, int | None]]) -> dict[int, int]:
    """Where each merged topic's chain of merges ends. Of two merges that would make a circle, the first stands."""
    into: dict[int, int] = {}

    def end(topic: int) -> int:
        while topic in into:
            topic = into[topic]
        return topic

    for source, target in merges:
        if target is not None and source in known and target in known and end(source) != end(target):
            into[end(source)] = end(target)
    return {topic: end(topic) for topic in into}


def get_topic(known: dict[int, Topic], topic: int) -> Topic:
    if topic not in known:
        raise NotFoundError(f"This stream has no topic {topic}. GET its /topics for the ids that it has.")
    return known[topic]


def redirects(known: dict[int, Topic]) -> Int32s:
    """For each stored topic id, the id that it reads as."""
    targets = np.arange(max(known, default=0) + 1, dtype=np.int32)
    for topic in known.values():
        if topic.merged_into is not None:
            targets[topic.id] = topic.merged_into
    return targets


def write_spellings(connection: Connection, generation: int, spelled: dict[int, str]) -> None:
    words, texts = np.fromiter(spelled, np.uint64, len(spelled)).view(np.int64), list(spelled.values())
    order = np.argsort(words)  # a B-tree takes keys fastest in order
    columns = {"word": words[order].tolist(), "spelling": [texts[place] for place in order.tolist()]}
    bulk_replace(connection, spellings, generation, columns)


def read_spellings(connection: Connection, generation: int, words: UInt64s) -> dict[int, str]:
    chosen = among(connection, spellings.c.word, words.view(np.int64).tolist())
    query = select(spellings.c.word, spellings.c.spelling).where(spellings.c.generation == generation, chosen)
    return {word % 2**64: spelling for word, spelling in connection.execute(query).all()}
