"""How a topic's words change."""

from dataclasses import replace
from functools import reduce
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import Word, word_list
from app.querying.parameters import Format, IntervalName, Ranged, TopicId, Words
from app.querying.timeline import Pace, Timeline, timeline
from models.dynamics.evolution import Change, Evolution
from models.kernel import pair_id
from store.reading.scanning import Selection
from store.reading.source import Source
from store.reading.themes import filler_of, read_evolution, spell_rows, with_spares

router = APIRouter(prefix=STREAM_PATH, tags=["Topics"])

_PACE = Pace(most=10_000, of_words=True)
_USUAL_PATHS = 4


class WordPeriod(TypedDict):
    """A word's weight is its smoothed probability in the topic. `tokens` tells how much text stands behind it."""

    start: str
    end: str
    tokens: float
    words: list[Word]


class WordChange(TypedDict):
    """A word's probability in the first and in the last fifth of the topic's tokens."""

    word: str
    before: float
    after: float


class WordPath(TypedDict):
    """For each period: the probability, its 95% credible band, and the count."""

    word: str
    probability: list[float]
    low: list[float]
    high: list[float]
    counts: list[float]


class TopicEvolution(TypedDict):
    """`drift` is the learned variance of a word's log-probability: per day if time is continuous, else per period."""

    topic: int
    interval: str
    drift: float
    periods: list[WordPeriod]
    rising: list[WordChange]
    falling: list[WordChange]
    paths: list[WordPath]


@router.get("/topics/{id}/evolution", response_model=TopicEvolution, responses=ALSO_CSV)
def get_evolution(
    view: Ranged,
    id: TopicId,
    interval: IntervalName = None,
    words: Words = 10,
    word: Annotated[
        list[Annotated[str, Field(max_length=200)]] | None,
        Query(max_length=20, description="Words or phrases whose paths to show. Left out: a few telling ones."),
    ] = None,
    format: Format = "json",
) -> Response:
    """The topic's words in each period of its life, smoothed by the dynamic model, and those that rise and fall."""
    with view.open() as (source, selection):
        topic = source.catalogue.resolve(id).id
        periods = _life(source, selection, topic, interval)
        model = read_evolution(source, periods.edges[:-1], periods.cuts, topic)
        filler = filler_of(source, [topic])[topic]
        taken = words and with_spares(source, words)
        (best, probabilities), (rising, falling) = model.top_words(taken, filler), model.changes(taken, filler)
        changed = np.array([change.word for change in rising + falling], np.uint64)
        spelled = source.spellings(np.append(best, changed))
        if word:
            followed = {text: _word_id(source, text) for text in word}
        else:
            telling = [change.word for change in rising[:2] + falling[:2]]
            telling += best[model.tokens.argmax()].tolist() if len(best) else []
            followed = dict(list({spelled[one]: one for one in telling if one in spelled}.items())[:_USUAL_PATHS])
    leading = spell_rows(spelled, np.arange(len(best) + 1) * best.shape[1], best.ravel(), probabilities.ravel(), words)
    body = TopicEvolution(
        topic=topic,
        interval=periods.interval,
        drift=model.drift,
        periods=[
            {"start": periods.stamps[at], "end": periods.stamps[at + 1], "tokens": tokens, "words": word_list(top)}
            for at, (tokens, top) in enumerate(zip(model.tokens.tolist(), leading, strict=True))
        ],
        rising=_changes(spelled, rising)[:words],
        falling=_changes(spelled, falling)[:words],
        paths=_paths(model, followed),
    )
    if format == "json":
        return as_json(body)
    lines = ({**period, **one} for period in body["periods"] for one in period["words"])
    return as_csv(["start", "end", "tokens", "word", "weight"], lines)


def _life(source: Source, selection: Selection, topic: int, interval: str | None) -> Timeline:
    """The periods from the topic's first to its last within the range."""
    first, last = source.extent() or (0, 0)
    start = source.interval.span(max(selection.start, first), source.zone)[0]
    filled = source.filled_periods(start, selection.end, topic).tolist()
    life = None
    if filled:
        end = min(source.interval.span(filled[-1], source.zone)[1], selection.end)
        life = max(filled[0], selection.start, first), min(end - 1, last)
    periods = timeline(source, Selection(), interval, _PACE, life)
    return replace(periods, cuts=periods.edges.clip(selection.start, selection.end))


def _word_id(source: Source, text: str) -> int:
    """The id of a word or phrase, or 0, which no word has."""
    parts = source.tokenizer.split([text]).usable().words
    if not len(parts):
        parts = source.tokenizer.query(text)  # alone, a word may pass for another language's stop word
    return int(reduce(lambda phrase, part: np.uint64(pair_id(phrase, part)), parts)) if len(parts) else 0


def _changes(spelled: dict[int, str], changes: list[Change]) -> list[WordChange]:
    return [
        {"word": spelled[change.word], "before": change.before, "after": change.after}
        for change in changes
        if change.word in spelled
    ]


def _paths(model: Evolution, words: dict[str, int]) -> list[WordPath]:
    return [
        {
            "word": text,
            "probability": path.probability.tolist(),
            "low": path.low.tolist(),
            "high": path.high.tolist(),
            "counts": path.counts.tolist(),
        }
        for text, word in words.items()
        if (path := model.path(word))
    ]
