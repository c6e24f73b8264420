"""Which topics rise and fall."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH, Limit
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import label_of
from app.querying.parameters import Filtered, Format, parse_range
from models.measures.shares import share_changes
from models.measures.sums import Sums
from models.periods import EARLIEST, LATEST, rfc3339
from store.errors import InvalidError
from store.reading.scanning import Selection
from store.reading.source import Source
from store.reading.summing import sum_weights

router = APIRouter(prefix=STREAM_PATH, tags=["Trends"])

Range = tuple[int, int]


class Move(TypedDict):
    """`low` and `high` bound the change of share at 95%. `score` is in standard errors."""

    id: int
    label: str
    share: float
    baseline_share: float
    change: float
    low: float
    high: float
    score: float
    documents: int
    baseline_documents: int


class Trending(TypedDict):
    """The ranges are null while there is nothing to compare."""

    start: str | None
    end: str | None
    baseline_start: str | None
    baseline_end: str | None
    documents: int
    baseline_documents: int
    rising: list[Move]
    falling: list[Move]


@router.get("/trending", response_model=Trending, responses=ALSO_CSV)
def get_trending(
    view: Filtered,
    baseline_start: Annotated[str | None, Query(description="Left out: the baseline is as long as the range.")] = None,
    baseline_end: Annotated[str | None, Query(description="Left out: the start of the range.")] = None,
    limit: Limit = 10,
    format: Format = "json",
) -> Response:
    """Topics whose share in a range differs from that in a baseline by more than noise, the surest first.

    If nothing lies before the range, or it has no start, its last tenth is compared with the tenth before.
    """
    with view.open() as (source, selection):
        ranges = _ranges(source, selection, parse_range(source, baseline_start, baseline_end))
        cuts = np.unique(np.array(ranges or (), np.int64))
        sums = sum_weights(source, selection, cuts, exact_leads=True)
        sums = sums.take(cuts.searchsorted([start for start, _ in ranges or ()]))
        moves = _moves(source, sums) if sums.documents.all() and len(sums) else []
    stamps: list[str | None] = [rfc3339(time, source.zone) for one in ranges or () for time in one] or [None] * 4
    before, recent = sums.documents.astype(int).tolist() or (0, 0)
    rising = [move for move in moves if move["change"] > 0][:limit]
    falling = [move for move in moves if move["change"] < 0][:limit]
    if format == "csv":
        return as_csv(list(Move.__annotations__), rising + falling)
    trending = Trending(
        start=stamps[2],
        end=stamps[3],
        baseline_start=stamps[0],
        baseline_end=stamps[1],
        documents=recent,
        baseline_documents=before,
        rising=rising,
        falling=falling,
    )
    return as_json(trending)


def _ranges(source: Source, selection: Selection, baseline: Range) -> tuple[Range, Range] | None:
    """The baseline and the range, with what was left open filled in."""
    extent = source.extent()
    if extent is None:
        return None
    start, end = selection.start, selection.end
    if end == LATEST:
        end = source.interval.span(max(extent[1], start), source.zone)[1]
    if baseline == (EARLIEST, LATEST) and start <= extent[0]:
        filled = source.filled_periods(start, end).tolist()
        if len(filled) < 2:
            middle = (extent[0] + min(extent[1], end) + 1) // 2
            return ((extent[0], middle), (middle, end)) if extent[0] < middle < end else None
        tenth = max(len(filled) // 10, 1)
        return (filled[-2 * tenth], filled[-tenth]), (filled[-tenth], end)
    if start == EARLIEST:
        start = baseline[1]
    stop = start if baseline[1] == LATEST else baseline[1]
    first = max(stop - (end - start), min(extent[0], stop - 1)) if baseline[0] == EARLIEST else baseline[0]
    if first >= stop or start >= end or (first < end and start < stop):
        raise InvalidError(
            "The baseline and the range must not overlap. Give start and end, and baseline_start and baseline_end."
        )
    return (first, stop), (start, end)


def _moves(source: Source, sums: Sums) -> list[Move]:
    topics = np.setdiff1d(sums.topics, source.catalogue.unranked)
    changes, leads = share_changes(sums, topics), sums.table(sums.leads, topics)
    return [
        {
            "id": int(topics[place]),
            "label": label_of(source, int(topics[place])),
            "share": float(changes.shares[1, place]),
            "baseline_share": float(changes.shares[0, place]),
            "change": float(changes.change.value[place]),
            "low": float(changes.change.low[place]),
            "high": float(changes.change.high[place]),
            "score": float(changes.score[place]),
            "documents": int(leads[1, place]),
            "baseline_documents": int(leads[0, place]),
        }
        for place in np.argsort(-np.abs(changes.score), kind="stable")
        if changes.real[place]
    ]
