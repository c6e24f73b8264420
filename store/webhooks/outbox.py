"""Handing due deliveries to workers, and settling what came of them.

A worker leases a webhook for one attempt. So a receiver gets one request at a time, however many workers there are,
and the attempt of a worker that died is repeated when its lease ends.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, or_, select, update

from models.arrays import DAY, HOUR, SECOND
from models.periods import now
from store.tables.alerts import deliveries, webhooks
from store.webhooks.deliveries import TEST, Attempt, Delivery, DeliveryState, read_deliveries
from store.webhooks.registry import Webhook, read_webhooks

ATTEMPT_SECONDS = 10
LEASE = (ATTEMPT_SECONDS + 3) * SECOND
FIRST_RETRY = SECOND
LONGEST_WAIT = HOUR
RETRY_FOR = DAY
LOG_KEPT = 30 * DAY
_ATTEMPTS_KEPT = 50

_NOW = bindparam("now", type_=deliveries.c.due_at.type)
_earlier = deliveries.alias()
_PENDING_BEFORE = select(_earlier.c.serial).where(
    _earlier.c.webhook == deliveries.c.webhook,
    _earlier.c.alert == deliveries.c.alert,
    _earlier.c.serial < deliveries.c.serial,
    _earlier.c.state == "pending",
)
_DUE = (
    deliveries.c.due_at <= _NOW,
    webhooks.c.id == deliveries.c.webhook,
    or_(deliveries.c.type == TEST, ~webhooks.c.paused & (webhooks.c.quiet_until <= _NOW)),
    ~_PENDING_BEFORE.exists(),
)
_WAITING = select(deliveries.c.webhook).where(*_DUE, webhooks.c.leased_until <= _NOW)


class Claim(NamedTuple):
    webhook: Webhook
    delivery: Delivery
    leased_until: int


@dataclass(frozen=True)
class Outcome:
    status: int | None = None
    error: str | None = None
    retry_after: int = 0
    """How long the receiver asked to be left alone."""
    cancelled: bool = False
    """Nothing was sent, and nothing will be."""


def waiting_webhooks(connection: Connection) -> set[str]:
    return set(connection.scalars(_WAITING, {"now": now()}))


def claim(connection: Connection, webhook: str) -> Claim | None:
    """Lease a webhook for its next delivery, unless it is leased or has none due. A person waits for a test."""
    moment = now()
    free = select(webhooks.c.id).where(webhooks.c.id == webhook, webhooks.c.leased_until <= moment)
    if connection.scalar(free.with_for_update()) is None:
        return None
    due = select(deliveries.c.serial).where(deliveries.c.webhook == webhook, *_DUE)
    serial = connection.scalar(due.order_by(deliveries.c.type != TEST, deliveries.c.serial).limit(1), {"now": moment})
    if serial is None:
        return None
    connection.execute(update(webhooks).where(webhooks.c.id == webhook).values(leased_until=moment + LEASE))
    (found,) = read_webhooks(connection, webhooks.c.id == webhook)
    return Claim(found, read_deliveries(connection, deliveries.c.serial == serial)[0], moment + LEASE)


def settle(connection: Connection, claimed: Claim, outcome: Outcome) -> DeliveryState | None:
    """Log an attempt, end the lease, and give the delivery's new state: None if the lease was lost."""
    moment, delivery = now(), claimed.delivery
    gone, quiet_until = outcome.status == 410, moment + min(outcome.retry_after, RETRY_FOR)
    ours = webhooks.c.id == delivery.webhook, webhooks.c.leased_until == claimed.leased_until
    changes = {"leased_until": 0, "quiet_until": quiet_until} | ({"paused": True, "gone": True} if gone else {})
    if not connection.execute(update(webhooks).where(*ours).values(changes)).rowcount:
        return None

    deadline = delivery.queued_at + RETRY_FOR
    state: DeliveryState = "pending"
    if outcome.cancelled:
        state = "cancelled"
    elif outcome.error is None:
        state = "delivered"
    elif gone or delivery.type == TEST or quiet_until >= deadline:
        state = "failed"
    retry_at = max(min(moment + min(FIRST_RETRY << delivery.tries, LONGEST_WAIT), deadline), quiet_until)
    connection.execute(
        update(deliveries)
        .where(deliveries.c.serial == delivery.serial)
        .values(
            state=state,
            tries=delivery.tries + 1,
            due_at=retry_at if state == "pending" else None,
            attempts=[*delivery.attempts, Attempt(moment, outcome.status, outcome.error)][-_ATTEMPTS_KEPT:],
        )
    )

    if gone or (state in ("failed", "cancelled") and delivery.type == "burst.opened"):
        others = update(deliveries).where(deliveries.c.webhook == delivery.webhook, deliveries.c.state == "pending")
        pointless = others if gone else others.where(deliveries.c.alert == delivery.alert)
        connection.execute(pointless.values(state="cancelled", due_at=None))
    return state


def prune(connection: Connection) -> None:
    """Drop the old log, and what a paused webhook has held for too long to be news, with what follows from it."""
    moment = now()
    stale = deliveries.c.due_at < moment - RETRY_FOR
    unopened = _PENDING_BEFORE.where(_earlier.c.type == "burst.opened", _earlier.c.due_at < moment - RETRY_FOR).exists()
    for dropped in (deliveries.c.due_at.is_not(None) & unopened, stale):  # in this order, as the first reads the second
        connection.execute(update(deliveries).where(dropped).values(state="cancelled", due_at=None))
    connection.execute(delete(deliveries).where(deliveries.c.queued_at < moment - LOG_KEPT))
