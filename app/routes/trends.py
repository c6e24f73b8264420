"""Topics' shares and entropy over time."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Annotated, NotRequired

import numpy as np
from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app import limits
from app.cells import Each
from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import label_of, share_maps
from app.querying.grouping import Splitting, sum_by_period
from app.querying.parameters import Filtered, Format, IntervalName, TopicNumber
from app.querying.timeline import Pace, Timeline, timeline
from models.arrays import Int64s
from models.measures.entropy import adjusted_entropy, entropy
from models.measures.shares import prominent_topics, share_estimates, smoothed_shares
from models.measures.sums import Sums
from models.weights import NO_TOPIC
from store.errors import InvalidError
from store.reading.source import Source

router = APIRouter(prefix=STREAM_PATH, tags=["Trends"])

MOST_SHARES = 2_000_000


class TrendPeriod(TypedDict):
    """`entropy_adjusted` leaves out topic 0 and is corrected for size; the low and high values bound it at 95%.

    With `topic` or `top`, `other` is all that `shares` lacks, and `unclear` is topic 0's share.
    """

    start: str
    end: str
    group: str | None
    documents: int
    complete: bool
    entropy: float | None
    entropy_adjusted: float | None
    entropy_low: float | None
    entropy_high: float | None
    shares: dict[int, float] | None
    other: NotRequired[float]
    unclear: NotRequired[float]
    bands: NotRequired[dict[int, tuple[float, float]]]
    smoothed: NotRequired[dict[int, float]]


class Legend(TypedDict):
    id: int
    label: str
    muted: bool


class Trends(TypedDict):
    """`topics` names those that `topic` or `top` chose."""

    interval: str
    topics: list[Legend] | None
    periods: list[TrendPeriod]


@router.get("/trends", response_model=Trends, responses=ALSO_CSV)
def get_trends(
    view: Filtered,
    split: Splitting,
    interval: IntervalName = None,
    topic: Annotated[list[TopicNumber] | None, Query(max_length=limits.PAGE_ITEMS, description="Only these.")] = None,
    top: Annotated[int | None, Query(ge=1, le=limits.PAGE_ITEMS, description="Only the most prominent.")] = None,
    bands: Annotated[bool, Query(description="Add a 95% interval for each share.")] = False,
    smooth: Annotated[float, Query(ge=0, le=100, description="Add shares smoothed over so many periods.")] = 0,
    format: Format = "json",
) -> Response:
    """Each topic's mean weight in each period, p(z|y), or p(z|y,c) with `by`, and the entropy of those shares."""
    with view.open() as (source, selection):
        periods = timeline(source, selection, interval, Pace(), source.extent())
        sums, groups = sum_by_period(source, selection, periods, split)
        chosen = _chosen_topics(source, sums, topic or [], top or 0) if topic or top else None
    shown = np.unique(sums.topics) if chosen is None else chosen
    count = len(sums.topics) if chosen is None and not bands and not smooth else len(sums) * len(shown)
    if count > MOST_SHARES:
        raise InvalidError(
            f"This answer would hold {count:,} shares, and the most is {MOST_SHARES:,}. "
            "Choose fewer topics with top=N or topic=ID, a longer interval, or a narrower range."
        )
    rows = _periods(source, periods, groups, sums)
    _add_shares(rows, sums, chosen)
    if bands:
        _, low, high = share_estimates(sums, shown)
        for row, lows, highs in zip(rows, low.tolist(), high.tolist(), strict=True):
            if row["documents"]:
                row["bands"] = dict(zip(shown.tolist(), zip(lows, highs, strict=True), strict=True))
    if smooth:
        for row, shares in zip(rows, smoothed_shares(sums, shown, len(groups), smooth).tolist(), strict=True):
            if row["documents"]:
                row["smoothed"] = dict(zip(shown.tolist(), shares, strict=True))
    if format == "csv":
        columns = [*list(TrendPeriod.__annotations__)[:9], "topic", "label", "share"]
        return as_csv(columns + ["low", "high"] * bands + ["smoothed"] * bool(smooth), _by_topic(source, rows))
    legend = [
        Legend(id=known.id, label=known.label, muted=known.muted)
        for known in (source.catalogue.topics[topic] for topic in ([] if chosen is None else chosen.tolist()))
    ]
    return as_json(Trends(interval=periods.interval, topics=None if chosen is None else legend, periods=rows))


def _chosen_topics(source: Source, sums: Sums, named: list[int], top: int) -> Int64s:
    chosen = [source.catalogue.resolve(topic).id for topic in named]
    if top:
        ranked = prominent_topics(sums)
        chosen += ranked[~np.isin(ranked, source.catalogue.unranked)][:top].tolist()
    return np.array(list(dict.fromkeys(chosen)), np.int64)


def _periods(source: Source, periods: Timeline, groups: list[str | None], sums: Sums) -> list[TrendPeriod]:
    complete = periods.complete(source.stream.clock).tolist()
    measures = np.column_stack([sums.documents, entropy(sums), *adjusted_entropy(sums, len(groups))]).tolist()
    return [
        {
            "start": periods.stamps[row // len(groups)],
            "end": periods.stamps[row // len(groups) + 1],
            "group": groups[row % len(groups)],
            "documents": int(documents),
            "complete": complete[row // len(groups)],
            "entropy": plain,
            "entropy_adjusted": adjusted,
            "entropy_low": low,
            "entropy_high": high,
            "shares": None,
        }
        for row, (documents, plain, adjusted, low, high) in enumerate(measures)
    ]


def _add_shares(rows: list[TrendPeriod], sums: Sums, chosen: Int64s | None) -> None:
    if chosen is None:
        for row, shares in zip(rows, share_maps(sums), strict=True):
            row["shares"] = shares or None
        return
    unclear = sums.per_row(sums.shares * (sums.topics == NO_TOPIC)).tolist()
    other = sums.per_row(sums.shares * ~np.isin(sums.topics, chosen)).tolist()
    for place, (row, values) in enumerate(zip(rows, sums.table(sums.shares, chosen).tolist(), strict=True)):
        if row["documents"]:
            row["shares"] = dict(zip(chosen.tolist(), values, strict=True))
            row["other"], row["unclear"] = other[place], unclear[place]


def _by_topic(source: Source, rows: list[TrendPeriod]) -> Iterator[dict[str, object]]:
    """A line for each period and topic. An empty period has one line, without a topic."""
    label = cache(partial(label_of, source))
    for row in rows:
        lines: dict[str, object] = {**row}
        if shares := row["shares"]:
            lines |= {"topic": Each(shares), "label": Each(map(label, shares)), "share": Each(shares.values())}
            if "bands" in row:
                lines["low"], lines["high"] = map(Each, zip(*(row["bands"][topic] for topic in shares), strict=True))
        lines["smoothed"] = Each(row["smoothed"][topic] for topic in shares) if shares and "smoothed" in row else None
        yield lines
