"""What each closed slice looked like."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH, Limit
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import Word, joined_words, label_of, share_maps, word_list
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.querying.parameters import Format, Ranged, Words
from models.arrays import Int64s
from models.measures.divergence import divergence
from models.measures.entropy import entropy
from models.periods import EARLIEST, rfc3339
from store.errors import InvalidError
from store.reading.scanning import Selection
from store.reading.source import Source
from store.reading.summing import sum_weights
from store.reading.themes import read_themes, spell_themes, with_spares

router = APIRouter(prefix=STREAM_PATH, tags=["Trends"])

_MOST_WORDS_SHOWN = 1_000_000


class SnapshotTopic(TypedDict):
    """A word's weight is its part of the topic's words in this slice."""

    id: int
    label: str
    share: float
    words: list[Word]


class Snapshot(TypedDict):
    """`js` is the divergence from the last slice before this one that had documents."""

    start: str
    end: str
    documents: int
    entropy: float
    js: float | None
    shares: dict[int, float]
    topics: list[SnapshotTopic]


class SnapshotPage(TypedDict):
    interval: str
    snapshots: list[Snapshot]
    next: str | None


@router.get("/snapshots", response_model=SnapshotPage, responses=ALSO_CSV)
def get_snapshots(
    view: Ranged,
    order: Literal["oldest", "newest"] = "oldest",
    top: Annotated[int, Query(ge=0, le=1000, description="How many topics of a slice get their words.")] = 10,
    words: Words = 10,
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = "json",
) -> Response:
    """Each closed slice that starts in the range and has documents. Late and deleted documents are accounted for."""
    after, sign = parse_cursor(cursor, tuple[int]), 1 if order == "oldest" else -1
    if limit * top * words > _MOST_WORDS_SHOWN:
        raise InvalidError(f"limit × top × words is over {_MOST_WORDS_SHOWN:,}. Lower one of them.")
    with view.open() as (source, selection):
        clock = source.stream.clock
        closed = EARLIEST if clock is None else source.interval.span(clock, source.zone)[0]
        filled = source.filled_periods(EARLIEST, min(selection.end, closed))
        places = np.flatnonzero(filled >= selection.start)[::sign]
        if after:
            places = places[sign * filled[places] > sign * after[0]]
        shown = np.sort(places[:limit])
        snapshots = _snapshots(source, filled[max(shown[0] - 1, 0) : shown[-1] + 1], top, words) if len(shown) else []
        page = SnapshotPage(
            interval=str(source.interval),
            snapshots=snapshots[-len(shown) :][::sign],
            next=next_cursor(filled[places].tolist(), limit, lambda start: (start,)),
        )
    if format == "json":
        return as_json(page)
    lines = (
        {**snapshot, **topic, "topic": topic["id"], "words": joined_words(topic["words"])}
        for snapshot in page["snapshots"]
        for topic in snapshot["topics"]
    )
    columns = ["start", "end", "documents", "entropy", "js", "topic", "label", "share", "words"]
    return as_csv(columns, lines, page["next"])


def _snapshots(source: Source, starts: Int64s, top: int, words: int) -> list[Snapshot]:
    ends = np.array([source.interval.span(start, source.zone)[1] for start in starts.tolist()])
    cuts = np.append(starts, ends[-1])  # the gaps between the slices are empty
    sums = sum_weights(source, Selection(), cuts)
    themes = read_themes(source, cuts, sums, top, with_spares(source, words))
    spelled = spell_themes(source, themes, words)
    rows = np.arange(len(starts))
    steps = [None, *divergence(sums, rows[:-1], rows[1:]).tolist()]
    return [
        {
            "start": rfc3339(int(starts[row]), source.zone),
            "end": rfc3339(int(ends[row]), source.zone),
            "documents": int(sums.documents[row]),
            "entropy": breadth,
            "js": steps[row],
            "shares": shares,
            "topics": [
                {
                    "id": int(themes.topics[theme]),
                    "label": label_of(source, int(themes.topics[theme])),
                    "share": float(themes.shares[theme]),
                    "words": word_list(spelled[theme]),
                }
                for theme in themes.of_period(row)
            ],
        }
        for row, (breadth, shares) in enumerate(zip(entropy(sums).tolist(), share_maps(sums), strict=True))
    ]
