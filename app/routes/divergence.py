"""How far topic shares differ between periods and between groups."""

import numpy as np
from fastapi import APIRouter, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.grouping import MOST_ROWS, Splitting, sum_by_period
from app.querying.parameters import Filtered, Format, IntervalName
from app.querying.timeline import Pace, timeline
from models.arrays import Int64s
from models.measures.divergence import adjusted_divergence, divergence
from models.measures.sums import Sums
from store.errors import InvalidError

router = APIRouter(prefix=STREAM_PATH, tags=["Trends"])

_MOST_CELLS = 20_000_000
_CELLS_AT_ONCE = 200_000


class Divergence(TypedDict):
    """`a` and `b` are two groups, or two periods' starts.

    `js_adjusted` leaves out topic 0 and what chance gives at these sizes, so it scatters around 0 where nothing
    differs. The low and high values bound it at 95%.
    """

    start: str
    end: str
    a: str
    b: str
    js: float
    js_adjusted: float | None
    js_low: float | None
    js_high: float | None
    documents_a: int
    documents_b: int


class Divergences(TypedDict):
    interval: str
    divergences: list[Divergence]


@router.get("/divergence", response_model=Divergences, responses=ALSO_CSV)
def get_divergence(
    view: Filtered, split: Splitting, interval: IntervalName = None, format: Format = "json"
) -> Response:
    """Jensen-Shannon divergence of each period from the non-empty one before it, or with `by`, of each two groups."""
    with view.open() as (source, selection):
        periods = timeline(source, selection, interval, Pace(), source.extent())
        sums, groups = sum_by_period(source, selection, periods, split)
    if split.key:
        names = [group or "" for group in groups] * len(periods)
        firsts, seconds = _pairs_of_groups(sums, groups)
    else:
        names, filled = periods.stamps, np.flatnonzero(sums.documents)
        firsts, seconds = filled[:-1], filled[1:]
    rows: list[Divergence] = [
        {
            "start": periods.stamps[second // len(groups)],
            "end": periods.stamps[second // len(groups) + 1],
            "a": names[first],
            "b": names[second],
            "js": plain,
            "js_adjusted": adjusted,
            "js_low": low,
            "js_high": high,
            "documents_a": int(sums.documents[first]),
            "documents_b": int(sums.documents[second]),
        }
        for first, second, (plain, adjusted, low, high) in zip(
            firsts.tolist(), seconds.tolist(), _measure(sums, firsts, seconds), strict=True
        )
    ]
    if format == "csv":
        return as_csv(list(Divergence.__annotations__), rows)
    return as_json(Divergences(interval=periods.interval, divergences=rows))


def _pairs_of_groups(sums: Sums, groups: list[str | None]) -> tuple[Int64s, Int64s]:
    """In each period, the rows of each two named groups that have documents."""
    filled = (sums.documents > 0).reshape(-1, len(groups)) & np.array([group is not None for group in groups])
    sizes = filled.sum(1)
    count = int(sizes @ (sizes - 1)) // 2
    cells = int(np.diff(sums.offsets) @ (filled * (sizes[:, None] - 1)).ravel())
    if count > MOST_ROWS or cells > _MOST_CELLS:
        raise InvalidError(
            f"These {len(groups):,} groups make {count:,} pairs over all periods, which is too many to compare. "
            "Keep the largest with groups=N, name some with group=VALUE, or choose a longer interval."
        )
    pairs = [np.zeros((2, 0), np.int64)]
    for period in np.flatnonzero(sizes > 1):
        rows = period * len(groups) + np.flatnonzero(filled[period])
        pairs.append(rows[np.stack(np.triu_indices(len(rows), 1))])
    firsts, seconds = np.concatenate(pairs, axis=1)
    return firsts, seconds


def _measure(sums: Sums, firsts: Int64s, seconds: Int64s) -> list[list[float]]:
    """A few pairs at a time, to bound memory."""
    lengths, measured = np.diff(sums.offsets), []
    batches = np.cumsum(lengths[firsts] + lengths[seconds]) // _CELLS_AT_ONCE
    for some in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(batches)) + 1):
        rows, places = np.unique([firsts[some], seconds[some]], return_inverse=True)
        pairs = sums.take(rows), places[0], places[1]
        measured += np.column_stack([divergence(*pairs), *adjusted_divergence(*pairs)]).tolist()
    return measured
