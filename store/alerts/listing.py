"""Pages of alerts, and of the slices' bursty topics."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, select, tuple_

from models.findings import BurstyTopic
from models.periods import EARLIEST, LATEST
from models.weights import NO_TOPIC
from store.alerts.evidence import Evidence
from store.alerts.rows import SCORE_DECIMALS, AlertState, AlertType, StoredAlert, read_alerts
from store.streams import Stream
from store.tables.alerts import alerts
from store.tables.streams import closed_slices
from store.topics import get_topic, read_topics

Place = tuple[int, int]
"""Where an alert stands in an order."""

_SIFTED_AT_ONCE = 2000
_decode_bursts = msgspec.json.Decoder(list[BurstyTopic]).decode


@dataclass(frozen=True)
class AlertSelection:
    type: AlertType = "burst"
    state: AlertState | None = None
    start: int = EARLIEST
    end: int = LATEST
    min_score: float = 0
    topic: int | None = None
    by_score: bool = False

    def place(self, alert: StoredAlert) -> Place:
        return round(alert.score * 10**SCORE_DECIMALS) if self.by_score else alert.detected_at, alert.id


def list_alerts(
    connection: Connection, stream: Stream, selection: AlertSelection, after: Place | None, limit: int
) -> list[StoredAlert]:
    conditions = [alerts.c.type == selection.type, alerts.c.score >= selection.min_score]
    conditions += [alerts.c.detected_at >= selection.start, alerts.c.detected_at < selection.end]
    if selection.state is not None:
        conditions.append(
            alerts.c.resolved_at.is_(None) if selection.state == "open" else alerts.c.resolved_at.is_not(None)
        )

    def read(after: Place | None, limit: int) -> list[StoredAlert]:
        by, later = "score" if selection.by_score else "detected_at", []
        if after:
            key = after[0] / 10**SCORE_DECIMALS if selection.by_score else after[0]
            later.append(tuple_(alerts.c[by], alerts.c.id) < (key, after[1]))
        return read_alerts(connection, stream.generation, *conditions, *later, by=by, limit=limit)

    if selection.topic is None:
        return read(after, limit)
    # An alert's topic is not stored, since it follows merges and deletions.
    wanted = selection.topic
    if wanted != NO_TOPIC:
        wanted = get_topic(read_topics(connection, stream), wanted).reads_as
    found: list[StoredAlert] = []
    while len(found) < limit and (some := read(after, _SIFTED_AT_ONCE)):
        evidence = Evidence(connection, stream, [alert.documents for alert in some])
        found += [alert for alert in some if evidence.topic_id(alert.documents) == wanted]
        after = selection.place(some[-1])
    return found[:limit]


def list_bursts(
    connection: Connection, stream: Stream, start: int, end: int, limit: int
) -> list[tuple[int, list[BurstyTopic]]]:
    """The closed slices that start in a range, newest first, with their bursty topics."""
    query = select(closed_slices.c.start, closed_slices.c.bursts).where(
        closed_slices.c.generation == stream.generation, closed_slices.c.start >= start, closed_slices.c.start < end
    )
    rows = connection.execute(query.order_by(closed_slices.c.start.desc()).limit(limit))
    return [(start, _decode_bursts(bursts)) for start, bursts in rows.all()]
