"""Pages of alerts, and of the slices' bursty topics."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, select, tuple_

from models.findings import BurstyTopic
from models.weights import NO_TOPIC
from store.alerts.evidence import Evidence
from store.alerts.rows import AlertState, AlertType, StoredAlert, read_alerts
from store.streams import Stream
from store.tables.alerts import alerts
from store.tables.streams import closed_slices
from store.topics import get_topic, read_topics

_SIFTED_AT_ONCE = 2000
_decode_bursts = msgspec.json.Decoder(list[BurstyTopic]).decode


@dataclass(frozen=True)
class AlertSelection:
    type: AlertType = "burst"
    state: AlertState | None = None
    start: int | None = None
    end: int | None = None
    min_score: float = 0
    topic: int | None = None
    by: Literal["detected_at", "score"] = "detected_at"

    def place(self, alert: StoredAlert) -> tuple[int | float, int]:
        """Where an alert stands in the order."""
        return getattr(alert, self.by), alert.id


def list_alerts(
    connection: Connection, stream: Stream, selection: AlertSelection, after: tuple[int | float, int] | None, limit: int
) -> list[StoredAlert]:
    conditions = [alerts.c.type == selection.type, alerts.c.score >= selection.min_score]
    conditions += _within(alerts.c.detected_at, selection.start, selection.end)
    if selection.state is not None:
        conditions.append(
            alerts.c.resolved_at.is_(None) if selection.state == "open" else alerts.c.resolved_at.is_not(None)
        )

    def read(after: tuple[int | float, int] | None, limit: int) -> list[StoredAlert]:
        later = [tuple_(alerts.c[selection.by], alerts.c.id) < after] if after else []
        return read_alerts(connection, stream.generation, *conditions, *later, by=selection.by, limit=limit)

    if selection.topic is None:
        return read(after, limit)
    # An alert's topic is not stored, since it follows merges and deletions.
    wanted = selection.topic
    if wanted != NO_TOPIC:
        wanted = get_topic(read_topics(connection, stream), wanted).merged_into or wanted
    found: list[StoredAlert] = []
    while len(found) < limit and (some := read(after, _SIFTED_AT_ONCE)):
        evidence = Evidence(connection, stream, [alert.documents for alert in some])
        found += [alert for alert in some if evidence.topic_id(alert.documents) == wanted]
        after = selection.place(some[-1])
    return found[:limit]


def list_bursts(
    connection: Connection, stream: Stream, start: int | None, end: int | None, limit: int
) -> list[tuple[int, list[BurstyTopic]]]:
    """The closed slices that start in a range, newest first, with their bursty topics."""
    query = select(closed_slices.c.start, closed_slices.c.bursts).where(
        closed_slices.c.generation == stream.generation, *_within(closed_slices.c.start, start, end)
    )
    rows = connection.execute(query.order_by(closed_slices.c.start.desc()).limit(limit))
    return [(start, _decode_bursts(bursts)) for start, bursts in rows.all()]


def _within(column: Any, start: int | None, end: int | None) -> list[Any]:
    return [*([] if start is None else [column >= start]), *([] if end is None else [column < end])]
