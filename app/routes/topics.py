"""Reading topics."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app import limits
from app.dependencies import STREAM_PATH, Limit
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import Document, Word, document_list, joined_words, word_list
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.querying.parameters import MOST_WORDS, Filtered, Format, TopicId, TopicNumber, Words
from models.measures.sums import Sums
from models.periods import rfc3339
from models.weights import NO_TOPIC
from store import topics as stored
from store.reading.examples import sight_topic
from store.reading.scanning import Selection
from store.reading.source import Catalogue, Source
from store.reading.summing import topic_totals
from store.reading.themes import words_in_range

router = APIRouter(prefix=STREAM_PATH, tags=["Topics"])


class Topic(TypedDict):
    """`documents` counts those in which the topic is the heaviest; `share` is its mean weight in the selection."""

    id: int
    label: str
    status: str
    documents: int
    share: float
    muted: bool
    merged_into: int | None
    words: list[Word]


class TopicPage(TypedDict):
    topics: list[Topic]
    next: str | None


class Link(TypedDict):
    id: int
    label: str
    relation: Literal["split", "merged"]


class TopicDetail(Topic):
    """A topic with its examples and its lineage."""

    examples: list[Document]
    first_seen: str | None
    last_seen: str | None
    seed_words: list[str] | None
    predecessors: list[Link]
    successors: list[Link]


@router.get("/topics", response_model=TopicPage, responses=ALSO_CSV)
def get_topics(
    view: Filtered,
    status: Annotated[
        Literal["live", "dormant", "merged"] | None, Query(description="Left out: live and dormant.")
    ] = None,
    id: Annotated[list[TopicNumber] | None, Query(max_length=limits.PAGE_ITEMS, description="Only these.")] = None,
    search: Annotated[str | None, Query(max_length=1000, description="Text in the label or the words.")] = None,
    words: Words = 10,
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = "json",
) -> Response:
    """Topics, ranked by their documents. With `start`, `end`, `where` or `q`, those that have weight there.

    A topic that went on after `end` shows the words that it had in the range.
    """
    after = parse_cursor(cursor, tuple[int, int])
    with view.open() as (source, selection):
        totals, known = topic_totals(source, selection), source.catalogue.topics
        counts = dict(zip(totals.topics.tolist(), totals.leads.tolist(), strict=True))
        if id:
            listed = [stored.get_topic(known, topic) for topic in set(id)]
        elif status == "merged":
            listed = list(known.values())
        else:
            whole = selection.words is None and selection == Selection()
            listed = [
                topic
                for topic in known.values()
                if topic.id in counts or (whole and topic.id != NO_TOPIC and topic.merged_into is None)
            ]
        listed = _containing(source, selection, [topic for topic in listed if status in (None, topic.status)], search)
        places = sorted((-counts.get(topic.id, 0), topic.id) for topic in listed)
        places = [place for place in places if after is None or place > after]
        page = TopicPage(
            topics=_described(source, selection, [known[topic] for _, topic in places[:limit]], totals, words),
            next=next_cursor(places, limit, tuple),
        )
    if format == "json":
        return as_json(page)
    rows = ({**topic, "words": joined_words(topic["words"])} for topic in page["topics"])
    return as_csv(list(Topic.__annotations__), rows, page["next"])


@router.get("/topics/{id}", response_model=TopicDetail)
def get_topic(
    view: Filtered,
    id: TopicId,
    words: Words = 10,
    examples: Annotated[int, Query(ge=0, le=50, description="How many example documents to show.")] = 5,
) -> Response:
    """One topic. Its counts, examples and dates are those of the selection.

    If it went on after `end`, it shows the words that it had in the range.
    """
    with view.open() as (source, selection):
        topic = source.catalogue.resolve(id)
        first, last, chosen = sight_topic(source, selection, topic.id, examples)
        predecessors, successors = _lineage(source.catalogue, topic)
        detail: TopicDetail = {
            **_described(source, selection, [topic], topic_totals(source, selection), words)[0],
            "examples": document_list(source, chosen),
            "first_seen": None if first is None else rfc3339(first, source.zone),
            "last_seen": None if last is None else rfc3339(last, source.zone),
            "seed_words": topic.seed_words,
            "predecessors": predecessors,
            "successors": successors,
        }
        return as_json(detail)


def _containing(
    source: Source, selection: Selection, topics: list[stored.Topic], search: str | None
) -> list[stored.Topic]:
    parts = (search or "").casefold().split()
    if not parts:
        return topics
    ranked = words_in_range(source, selection, [topic.id for topic in topics], MOST_WORDS)
    texts = (" ".join([topic.label, *(word for word, _ in ranked[topic.id])]).casefold() for topic in topics)
    return [topic for topic, text in zip(topics, texts, strict=True) if all(part in text for part in parts)]


def _described(
    source: Source, selection: Selection, topics: Sequence[stored.Topic], totals: Sums, words: int
) -> list[Topic]:
    ranked = words_in_range(source, selection, [topic.id for topic in topics], words)
    cells = {topic: cell for cell, topic in enumerate(totals.topics.tolist())}
    return [
        {
            "id": topic.id,
            "label": topic.label,
            "status": topic.status,
            "documents": int(totals.leads[cells[topic.id]]) if topic.id in cells else 0,
            "share": float(totals.shares[cells[topic.id]]) if topic.id in cells else 0.0,
            "muted": topic.muted,
            "merged_into": topic.merged_into,
            "words": word_list(ranked[topic.id]),
        }
        for topic in topics
    ]


def _lineage(catalogue: Catalogue, topic: stored.Topic) -> tuple[list[Link], list[Link]]:
    """What the topic split from and what was merged into it; and what split from any of it."""
    known, members = catalogue.topics, catalogue.members([topic.id])
    before: list[Link] = [
        {"id": member, "label": known[member].label, "relation": "merged"} for member in members if member != topic.id
    ]
    if topic.split_from in known and topic.split_from not in members:
        before.insert(0, {"id": topic.split_from, "label": known[topic.split_from].label, "relation": "split"})
    after: list[Link] = [
        {"id": other.id, "label": other.label, "relation": "split"}
        for other in known.values()
        if other.split_from in members and other.id not in members
    ]
    return before, after
