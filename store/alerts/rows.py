"""Alert rows. They hold no text of any document, so deleting a document never has to look here."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, select

from models.findings import AlertEvent, RankedWords
from store.database import upsert
from store.tables.alerts import alerts

AlertType = Literal["burst", "feed.silent"]
AlertState = Literal["open", "resolved"]

SCORE_DECIMALS = 3
"""Scores are rounded, so that a cursor can name one exactly."""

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
            score=round(event.score, SCORE_DECIMALS),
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
    connection: Connection, generation: int, *conditions: Any, by: str = "detected_at", limit: int | None = None
) -> list[StoredAlert]:
    """In falling order of one column, and then of id."""
    query = select(alerts).where(alerts.c.generation == generation, *conditions)
    rows = connection.execute(query.order_by(alerts.c[by].desc(), alerts.c.id.desc()).limit(limit))
    return [StoredAlert._make((*row[1:-1], *_decode_story(row[-1]))) for row in rows.all()]


def find_alert(connection: Connection, generation: int, identifier: int) -> StoredAlert | None:
    return next(iter(read_alerts(connection, generation, alerts.c.id == identifier)), None)
