"""Deliveries: queueing them, and reading their log."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from models.periods import now
from store.database import among
from store.errors import ConflictError, NotFoundError
from store.streams import Stream
from store.tables.alerts import deliveries
from store.webhooks.registry import Webhook, get_webhook

TEST = "webhook.test"

DeliveryState = Literal["pending", "delivered", "failed", "cancelled"]


class Attempt(NamedTuple):
    at: int
    status: int | None
    error: str | None
    """In our own words: neither a receiver's answer nor a library's message, which could repeat the URL."""


class Delivery(NamedTuple):
    serial: int
    id: str
    """Sent as `webhook-id`, the same in every attempt."""
    stream: str
    webhook: str
    alert: int | None
    type: str
    time: int
    state: DeliveryState
    created_at: int
    queued_at: int
    tries: int
    due_at: int | None
    attempts: list[Attempt]


def _queued() -> dict[str, Any]:
    moment = now()
    return {"state": "pending", "queued_at": moment, "due_at": moment, "tries": 0}


def enqueue(connection: Connection, webhook: Webhook, kind: str, time: int, alert: int | None = None) -> str:
    identifier = f"msg_{secrets.token_hex(12)}"
    row = {"id": identifier, "stream": webhook.stream, "webhook": webhook.id, "alert": alert, "type": kind}
    connection.execute(insert(deliveries), {**row, "time": time, "created_at": now(), "attempts": [], **_queued()})
    return identifier


def read_deliveries(connection: Connection, *conditions: Any, limit: int | None = None) -> list[Delivery]:
    """Newest first."""
    rows = connection.execute(select(deliveries).where(*conditions).order_by(deliveries.c.serial.desc()).limit(limit))
    return [Delivery._make((*row[:-1], [Attempt(*attempt) for attempt in row[-1]])) for row in rows.all()]


def list_deliveries(
    connection: Connection, stream: Stream, *, before: int | None, limit: int, **wanted: str | int | None
) -> list[Delivery]:
    """Those with the `wanted` value in each column for which one is given."""
    conditions = [deliveries.c[name] == value for name, value in wanted.items() if value is not None]
    if before is not None:
        conditions.append(deliveries.c.serial < before)
    return read_deliveries(connection, deliveries.c.stream == stream.id, *conditions, limit=limit)


def get_delivery(connection: Connection, stream: Stream, identifier: str) -> Delivery:
    found = list_deliveries(connection, stream, before=None, limit=1, id=identifier)
    if not found:
        raise NotFoundError(f"This stream has no delivery {identifier!r}. GET its /deliveries for the ids that it has.")
    return found[0]


def resend(connection: Connection, stream: Stream, delivery: Delivery) -> None:
    if delivery.type != TEST and get_webhook(connection, stream, delivery.webhook).paused:
        raise ConflictError(f'Webhook {delivery.webhook} is paused. PATCH it with {{"paused": false}}, then resend.')
    connection.execute(update(deliveries).where(deliveries.c.id == delivery.id).values(_queued()))


def count_deliveries(connection: Connection, stream: Stream, alerts: Sequence[int]) -> dict[int, Counter[str]]:
    """For each alert, how many of its deliveries are in each state."""
    columns = deliveries.c.alert, deliveries.c.state
    chosen = deliveries.c.stream == stream.id, among(connection, deliveries.c.alert, alerts)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for alert, state, count in connection.execute(select(*columns, func.count()).where(*chosen).group_by(*columns)):
        counts[alert][state] = count
    return counts
