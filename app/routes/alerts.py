"""Alerts, and what another sensitivity would have raised."""

from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict

from app.dependencies import STREAM_PATH, Limit, OpenStorage, StreamName
from app.querying.answers import ALSO_CSV, as_csv
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.querying.parameters import End, Format, Start, TopicNumber, View
from models.arrays import DAY
from models.periods import rfc3339
from store.alerts import describing
from store.alerts.describing import AlertWord, Example, describe_alerts, read_examples, weighted
from store.alerts.evidence import Evidence
from store.alerts.listing import AlertSelection, list_alerts
from store.alerts.preview import preview_alerts
from store.alerts.rows import AlertState, AlertType, StoredAlert, find_alert
from store.errors import BusyError, NotFoundError
from store.reading.source import Source
from store.webhooks.deliveries import count_deliveries

router = APIRouter(prefix=STREAM_PATH, tags=["Alerts"])
Examples = Annotated[int, Query(ge=0, le=10, description="How many documents to quote for each item.")]

_COLUMNS = ["id", "state", "detected_at", "resolved_at", "words", "observed", "expected", "score", "topic", "history"]
_previewing = Lock()


class DeliveryCounts(BaseModel):
    pending: int = 0
    delivered: int = 0
    failed: int = 0
    cancelled: int = 0


class Alert(describing.Alert):
    deliveries: DeliveryCounts


class AlertPage(BaseModel):
    alerts: list[Alert]
    next: str | None


class PreviewedAlert(BaseModel):
    detected_at: str
    words: list[AlertWord]
    observed: int
    expected: float
    score: float
    examples: list[Example]


class AlertPreview(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    sensitivity: float
    documents: int
    """Those read from `start` on."""
    start: str | None
    end: str | None
    """The timestamps of the first and last of them."""
    complete: bool
    """False if only the latest 100,000 documents, or 30 million characters, were read."""
    alerts_per_day: float | None
    """Null for less than a day of documents."""
    alerts: list[PreviewedAlert]


def _shown(source: Source, stored: list[StoredAlert], examples: int) -> list[Alert]:
    counts = count_deliveries(source.connection, source.stream, [alert.id for alert in stored])
    described = describe_alerts(source.connection, source.stream, stored, examples)
    return [Alert(**vars(alert), deliveries=DeliveryCounts(**counts[alert.id])) for alert in described]


@router.get("/alerts", response_model=AlertPage, responses=ALSO_CSV)
def get_alerts(
    storage: OpenStorage,
    stream: StreamName,
    start: Start = None,
    end: End = None,
    type: AlertType = "burst",
    state: AlertState | None = None,
    topic: TopicNumber | None = None,
    min_score: Annotated[float, Query(ge=0, allow_inf_nan=False)] = 0,
    order: Literal["newest", "score"] = "newest",
    examples: Examples = 3,
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = "json",
) -> AlertPage | Response:
    """The alerts detected in a range."""
    with View(storage, stream, start=start, end=end).open() as (source, span):
        selection = AlertSelection(type, state, span.start, span.end, min_score, topic, by_score=order == "score")
        after = parse_cursor(cursor, tuple[int, int])
        stored = list_alerts(source.connection, source.stream, selection, after, limit + 1)
        alerts = _shown(source, stored[:limit], examples)
    following = next_cursor(stored, limit, selection.place)
    if format == "json":
        return AlertPage(alerts=alerts, next=following)
    rows = (vars(alert) | {"words": ", ".join(word.word for word in alert.words)} for alert in alerts)
    return as_csv(_COLUMNS, rows, following)


@router.get("/alerts/preview")
def preview(
    storage: OpenStorage,
    stream: StreamName,
    sensitivity: Annotated[float | None, Query(ge=0.1, le=10, description="By default, the stream's own.")] = None,
    start: Start = None,
    end: End = None,
    examples: Examples = 3,
) -> AlertPreview:
    """What a sensitivity would have raised over the stored documents, newest first. Changes nothing."""
    if not _previewing.acquire(blocking=False):
        raise BusyError("Another preview is running. Try again in a few seconds.")
    try:
        with View(storage, stream, start=start, end=end).open() as (source, span):
            return _preview(source, sensitivity or source.stream.settings.sensitivity, span.start, span.end, examples)
    finally:
        _previewing.release()


def _preview(source: Source, sensitivity: float, start: int, end: int, examples: int) -> AlertPreview:
    connection, stream = source.connection, source.stream
    found = preview_alerts(connection, stream, sensitivity, end)
    times = [time for time in found.times if time >= start]
    events = [event for event in found.alerts if event.detected_at >= start]
    stories = [event.documents for event in events]
    quoted = read_examples(connection, stream, Evidence(connection, stream, stories), stories, examples)
    days = (max(times) - min(times)) / DAY if times else 0
    return AlertPreview(
        sensitivity=sensitivity,
        documents=len(times),
        start=rfc3339(min(times), source.zone) if times else None,
        end=rfc3339(max(times), source.zone) if times else None,
        complete=found.complete,
        alerts_per_day=len(events) / days if days >= 1 else None,
        alerts=[
            PreviewedAlert(
                detected_at=rfc3339(event.detected_at, source.zone),
                words=weighted(event.words),
                observed=event.observed,
                expected=event.expected,
                score=event.score,
                examples=documents,
            )
            for event, documents in zip(events, quoted, strict=True)
        ],
    )


@router.get("/alerts/{id}")
def get_alert(storage: OpenStorage, stream: StreamName, id: Annotated[int, Path(ge=0, lt=2**53)]) -> Alert:
    """One alert, with up to 100 of its documents."""
    with View(storage, stream).open() as (source, _):
        stored = find_alert(source.connection, source.stream.generation, id)
        if stored is None:
            raise NotFoundError(f"This stream has no alert {id}, or a rebuild dropped it. GET its /alerts for the ids.")
        return _shown(source, [stored], len(stored.documents))[0]
