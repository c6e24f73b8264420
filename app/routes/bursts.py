"""Each closed slice's bursty topics."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from app.dependencies import STREAM_PATH, Limit, OpenStorage, StreamName
from app.querying.answers import ALSO_CSV, as_csv
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.querying.parameters import End, Format, Start, View
from app.routes.alerts import Examples
from models.periods import rfc3339
from store.alerts.describing import AlertWord, Example, read_examples, weighted
from store.alerts.evidence import Evidence
from store.alerts.listing import list_bursts

router = APIRouter(prefix=STREAM_PATH, tags=["Alerts"])


class BurstyTopic(BaseModel):
    share: float
    words: list[AlertWord]
    examples: list[Example]


class BurstySlice(BaseModel):
    start: str
    end: str
    topics: list[BurstyTopic]


class BurstPage(BaseModel):
    slices: list[BurstySlice]
    next: str | None


@router.get("/bursts", response_model=BurstPage, responses=ALSO_CSV)
def get_bursts(
    storage: OpenStorage,
    stream: StreamName,
    start: Start = None,
    end: End = None,
    examples: Examples = 3,
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = "json",
) -> BurstPage | Response:
    """The bursty biterm topic model's topics for the closed slices that start in a range, newest first."""
    with View(storage, stream, start=start, end=end).open() as (source, span):
        connection, found, zone = source.connection, source.stream, source.zone
        (before,) = parse_cursor(cursor, tuple[int]) or (span.end,)
        closed = list_bursts(connection, found, span.start, min(before, span.end), limit + 1)
        stories = [topic.documents for _, topics in closed[:limit] for topic in topics]
        quoted = iter(read_examples(connection, found, Evidence(connection, found, stories), stories, examples))
    following = next_cursor(closed, limit, lambda each: each[:1])
    slices = [
        BurstySlice(
            start=rfc3339(first, zone),
            end=rfc3339(found.settings.interval.span(first, zone)[1], zone),
            topics=[BurstyTopic(share=one.share, words=weighted(one.words), examples=next(quoted)) for one in topics],
        )
        for first, topics in closed[:limit]
    ]
    if format == "json":
        return BurstPage(slices=slices, next=following)
    rows = (
        {**vars(each), "share": topic.share, "words": ", ".join(word.word for word in topic.words)}
        for each in slices
        for topic in each.topics
    )
    return as_csv(["start", "end", "share", "words"], rows, following)
