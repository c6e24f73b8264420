"""Alert rows. They hold no text of any document, so deleting a document never has to look here."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, select, tuple_

from models.findings import AlertEvent, RankedWords
from store.database import upsert
from store.tables.alerts import alerts

AlertType = Literal["burst", "feed.silent"]
AlertState = Literal["open", "resolved"]

_decode_story = msgspec.msgpack.Decoder(tuple[RankedWords, RankedWords, list[int]]).decode


class StoredAlert(NamedTuple):
    number: int
    id: int
    type: AlertType
    history: bool
    detected_at: int
    resolved_at: int | None
    observed: int
    expected: float
    score: float
    words: RankedWords
    later_words: RankedWords
    documents: list[int]

    @classmethod
    def after(cls, event: AlertEvent, identifier: int, history: bool) -> "StoredAlert":
        return cls(
            number=event.alert,
            id=identifier,
            type="feed.silent" if event.kind == "feed.silent" else "burst",
            history=history,
            detected_at=event.detected_at,
            resolved_at=None if event.kind in ("burst.opened", "burst.updated") else event.time,
            observed=event.observed,
            expected=event.expected,
            score=event.score,
            words=event.words,
            later_words=event.later_words,
            documents=event.documents,
        )


def write_alerts(connection: Connection, generation: int, changed: Sequence[StoredAlert]) -> None:
    rows = []
    for alert in changed:
        row = alert._asdict()
        story = msgspec.msgpack.encode([row.pop(name) for name in ("words", "later_words", "documents")])
        rows.append({**row, "generation": generation, "story": story})
    upsert(connection, alerts, rows)


def read_alerts(
    connection: Connection, generation: int, *conditions: Any, limit: int | None = None
) -> list[StoredAlert]:
    """Newest first."""
    query = select(alerts).where(alerts.c.generation == generation, *conditions)
    rows = connection.execute(query.order_by(alerts.c.detected_at.desc(), alerts.c.id.desc()).limit(limit))
    return [StoredAlert._make((*row[1:-1], *_decode_story(row[-1]))) for row in rows.all()]


def find_alert(connection: Connection, generation: int, identifier: int) -> StoredAlert | None:
    return next(iter(read_alerts(connection, generation, alerts.c.id == identifier)), None)


class AlertSelection(NamedTuple):
    type: AlertType
    state: AlertState | None
    start: int | None
    end: int | None
    min_score: float | None
    after: tuple[int, int] | None
    """The detection time and id of the last alert on the page before."""

    def conditions(self) -> list[Any]:
        conditions: list[Any] = [alerts.c.type == self.type]
        if self.state is not None:
            conditions.append(alerts.c.resolved_at.is_(None) == (self.state == "open"))
        if self.start is not None:
            conditions.append(alerts.c.detected_at >= self.start)
        if self.end is not None:
            conditions.append(alerts.c.detected_at < self.end)
        if self.min_score is not None:
            conditions.append(alerts.c.score >= self.min_score)
        if self.after is not None:
            conditions.append(tuple_(alerts.c.detected_at, alerts.c.id) < self.after)
        return conditions
