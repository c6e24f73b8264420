"""The theme evolution graph."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.bodies import Word, label_of, word_list
from app.querying.parameters import Format, IntervalName, Ranged, Words
from app.querying.timeline import Pace, timeline
from models.graph import LINKING_WORDS, Event, link_themes
from store.reading.summing import sum_weights
from store.reading.themes import read_themes, spell_themes, with_spares

router = APIRouter(prefix=STREAM_PATH, tags=["Trends"])

_PACE = Pace(usual=12, most=400, of_words=True)


class GraphPeriod(TypedDict):
    start: str
    end: str
    documents: int


class Node(TypedDict):
    """A topic within one period, with the words that it had there. `period` indexes `periods`."""

    id: str
    period: int
    topic: int
    label: str
    share: float
    documents: int
    words: list[Word]
    events: list[Event]


class Transition(TypedDict):
    """`weight` is the similarity of the two nodes' words, from 0 to 1. `flow` is the share that passes."""

    source: str
    target: str
    weight: float
    flow: float


class Graph(TypedDict):
    interval: str
    periods: list[GraphPeriod]
    nodes: list[Node]
    edges: list[Transition]


@router.get("/graph", response_model=Graph, responses=ALSO_CSV)
def get_graph(
    view: Ranged,
    interval: IntervalName = None,
    top: Annotated[int, Query(ge=1, le=100, description="How many themes a period has.")] = 12,
    threshold: Annotated[float, Query(ge=0, le=1, description="The least similarity that links two topics.")] = 0.3,
    words: Words = 5,
    format: Format = "json",
) -> Response:
    """Each period's leading themes, and how they pass into those of the next: births, splits, merges and ends."""
    with view.open() as (source, selection):
        periods = timeline(source, selection, interval, _PACE, source.extent())
        sums = sum_weights(source, selection, periods.cuts, exact_leads=True)
        themes = read_themes(source, periods.cuts, sums, top, max(with_spares(source, words), LINKING_WORDS))
        spelled = spell_themes(source, themes, words)
    edges, events = link_themes(themes, sums, threshold)
    nodes: list[Node] = [
        {
            "id": f"{period}:{topic}",
            "period": period,
            "topic": topic,
            "label": label_of(source, topic),
            "share": float(themes.shares[theme]),
            "documents": int(themes.leads[theme]),
            "words": word_list(spelled[theme]),
            "events": events[theme],
        }
        for theme, (period, topic) in enumerate(zip(themes.periods.tolist(), themes.topics.tolist(), strict=True))
    ]
    transitions = [
        Transition(
            source=nodes[edge.source]["id"], target=nodes[edge.target]["id"], weight=edge.similarity, flow=edge.flow
        )
        for edge in edges
    ]
    if format == "csv":
        lines = (
            {**transition, "source_label": nodes[edge.source]["label"], "target_label": nodes[edge.target]["label"]}
            for edge, transition in zip(edges, transitions, strict=True)
        )
        return as_csv([*Transition.__annotations__, "source_label", "target_label"], lines)
    listed = [
        GraphPeriod(start=periods.stamps[period], end=periods.stamps[period + 1], documents=int(documents))
        for period, documents in enumerate(sums.documents)
    ]
    return as_json(Graph(interval=periods.interval, periods=listed, nodes=nodes, edges=transitions))
