"""How good the topics are: the live model's over time, or a fit's."""

from functools import partial

import numpy as np
from fastapi import APIRouter, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.parameters import Format, IntervalName, Ranged
from app.querying.timeline import Pace, timeline
from models.periods import Interval, rfc3339
from store.reading.fitted import FitSource
from store.reading.quality import fit_quality, read_quality

router = APIRouter(prefix=STREAM_PATH, tags=["Topics"])


class QualityPeriod(TypedDict):
    """Perplexities are of documents that the model had not yet learned from; lower is better.

    `dynamic_perplexity` and `static_perplexity` score a slice's words under their topics with and without `drift`.
    """

    start: str
    end: str
    tokens: int | None
    perplexity: float | None
    unigram_perplexity: float | None
    npmi: float | None
    umass: float | None
    diversity: float | None
    drift: float | None
    dynamic_perplexity: float | None
    static_perplexity: float | None


class QualityReport(TypedDict):
    interval: str
    periods: list[QualityPeriod]


@router.get("/quality", response_model=QualityReport, responses=ALSO_CSV)
def get_quality(view: Ranged, interval: IntervalName = None, format: Format = "json") -> Response:
    """Next-batch perplexity, coherence and diversity in each slice, or period of `interval`, that has a reading.

    A fit has one reading, for all of its time.
    """
    with view.open() as (source, selection):
        name = interval or str(source.interval)
        if isinstance(source, FitSource):
            name, quality = "all", fit_quality(source)
            spans = [[rfc3339(source.job.plan.edges[at], source.zone) for at in (0, -1)]]
        elif name == "all":
            quality = read_quality(source, selection, np.zeros_like)
            whole = timeline(source, selection, name, Pace(), source.extent()).stamps
            spans = [whole] if whole and len(quality.starts) else []
        else:
            unit = Interval.parse(name)
            quality = read_quality(source, selection, partial(unit.floor, zone=source.zone))
            spans = [
                [rfc3339(edge, source.zone) for edge in unit.span(at, source.zone)] for at in quality.starts.tolist()
            ]
    periods: list[QualityPeriod] = [
        {
            "start": first,
            "end": stop,
            "tokens": None if source.fit else int(quality.tokens[at]),
            "perplexity": float(quality.perplexity[at]),
            "unigram_perplexity": float(quality.unigram_perplexity[at]),
            "npmi": float(quality.npmi[at]),
            "umass": float(quality.umass[at]),
            "diversity": float(quality.diversity[at]),
            "drift": float(quality.drift[at]),
            "dynamic_perplexity": float(quality.dynamic_perplexity[at]),
            "static_perplexity": float(quality.static_perplexity[at]),
        }
        for at, (first, stop) in enumerate(spans)
    ]
    if format == "csv":
        return as_csv(list(QualityPeriod.__annotations__), periods)
    return as_json(QualityReport(interval=name, periods=periods))
