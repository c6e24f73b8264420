"""The delivery log, tests and resending."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict

from app.dependencies import STREAM_PATH, ExistingStream, Limit, OpenStorage, StreamName, reading
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.routes.webhooks import WEBHOOK_ID, WebhookId
from models.periods import now, rfc3339
from store.streams import Stream
from store.webhooks import deliveries
from store.webhooks.deliveries import TEST, DeliveryState
from store.webhooks.outbox import ATTEMPT_SECONDS
from store.webhooks.registry import get_webhook

_TEST_SECONDS = 2 * ATTEMPT_SECONDS + 2
"""A test may have to wait for an attempt that is under way."""

router = APIRouter(prefix=STREAM_PATH, tags=["Webhooks"])
DeliveryId = Annotated[str, Path(pattern=WEBHOOK_ID)]


class Attempt(BaseModel):
    at: str
    status: int | None
    error: str | None


class Delivery(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    """Sent as `webhook-id`, the same in every attempt."""
    webhook: str
    alert: int | None
    type: str
    state: DeliveryState
    created_at: str
    next_attempt_at: str | None
    """At the earliest."""
    attempts: list[Attempt]


class Deliveries(BaseModel):
    deliveries: list[Delivery]
    next: str | None


def _shown(delivery: deliveries.Delivery, stream: Stream) -> Delivery:
    zone = stream.settings.zone
    return Delivery(
        id=delivery.id,
        webhook=delivery.webhook,
        alert=delivery.alert,
        type=delivery.type,
        state=delivery.state,
        created_at=rfc3339(delivery.created_at, zone),
        next_attempt_at=None if delivery.due_at is None else rfc3339(delivery.due_at, zone),
        attempts=[Attempt(at=rfc3339(at, zone), status=status, error=error) for at, status, error in delivery.attempts],
    )


@router.get("/deliveries")
def list_deliveries(
    storage: OpenStorage,
    stream: StreamName,
    webhook: Annotated[str | None, Query(pattern=WEBHOOK_ID)] = None,
    alert: Annotated[int | None, Query(ge=1, lt=2**53)] = None,
    state: DeliveryState | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Deliveries:
    """What was sent in the last 30 days and what is waiting, newest first."""
    (before,) = parse_cursor(cursor, tuple[int]) or (None,)
    with reading(storage, stream) as (connection, found):
        rows = deliveries.list_deliveries(
            connection, found, before=before, limit=limit + 1, webhook=webhook, alert=alert, state=state
        )
    following = next_cursor(rows, limit, lambda row: (row.serial,))
    return Deliveries(deliveries=[_shown(row, found) for row in rows[:limit]], next=following)


@router.post("/deliveries/{delivery}/resend", status_code=202)
def resend(storage: OpenStorage, stream: ExistingStream, delivery: DeliveryId) -> Delivery:
    """Queue a delivery again, under the same `webhook-id` and with a new day of retries."""
    with storage.database.writing() as connection:
        deliveries.resend(connection, stream, deliveries.get_delivery(connection, stream, delivery))
        return _shown(deliveries.get_delivery(connection, stream, delivery), stream)


@router.post("/webhooks/{webhook}/test")
async def test_webhook(storage: OpenStorage, stream: ExistingStream, webhook: WebhookId) -> Delivery:
    """Send one `webhook.test` message by the road that alerts take, and answer with what came of it."""

    def queue() -> str:
        with storage.database.writing() as connection:
            return deliveries.enqueue(connection, get_webhook(connection, stream, webhook), TEST, now())

    def look(identifier: str) -> Delivery:
        with storage.database.reading() as connection:
            return _shown(deliveries.get_delivery(connection, stream, identifier), stream)

    identifier, deadline = await run_in_threadpool(queue), time.monotonic() + _TEST_SECONDS
    while (delivery := await run_in_threadpool(look, identifier)).state == "pending" and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    return delivery
