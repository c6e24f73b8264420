"""Emptying the outbox. Every worker process runs this in a thread."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Concatenate, ParamSpec, TypeVar

from prometheus_client import Counter
from sqlalchemy import Connection

from models.periods import now, rfc3339
from store.alerts.describing import describe_alerts
from store.alerts.rows import find_alert
from store.database import Database
from store.errors import UnavailableError
from store.streams import stream_by_id
from store.webhooks import outbox
from store.webhooks.outbox import Claim, Outcome
from workers.messages import json_message, slack_message
from workers.sending import MOST_AT_ONCE, Sender

POLL_SECONDS = 0.1
EXAMPLES = 5
_PRUNE_SECONDS = 600
_PAUSE_AFTER_FAULT = 1.0
_GRACE_SECONDS = 2

ATTEMPTS = Counter("topictide_webhook_attempts", "Attempts to deliver to a webhook, by outcome.", ["outcome"])

logger = logging.getLogger("topictide.delivery")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def deliver(database: Database, allowed_hosts: Sequence[str], stop: threading.Event) -> None:
    """Send due deliveries until `stop` is set."""
    asyncio.run(Courier(database, Sender(allowed_hosts)).run(stop))


class Courier:
    """Serves each waiting webhook in a task of its own, so that a slow receiver delays only itself."""

    def __init__(self, database: Database, sender: Sender) -> None:
        self._database = database
        self._sender = sender
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._prune_at = 0.0

    async def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            pause = _PAUSE_AFTER_FAULT
            with _surviving():
                waiting = await asyncio.to_thread(self._poll)
                self._serving = {webhook: task for webhook, task in self._serving.items() if not task.done()}
                for webhook in list(waiting - self._serving.keys())[: MOST_AT_ONCE - len(self._serving)]:
                    self._serving[webhook] = asyncio.create_task(self._serve(webhook, stop))
                pause = POLL_SECONDS
            await asyncio.sleep(pause)
        if self._serving:
            await asyncio.wait(self._serving.values(), timeout=_GRACE_SECONDS)
        self._sender.close()

    def _poll(self) -> set[str]:
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + _PRUNE_SECONDS
            with self._database.writing() as connection:
                outbox.prune(connection)
        with self._database.reading() as connection:
            return outbox.waiting_webhooks(connection)

    async def _serve(self, webhook: str, stop: threading.Event) -> None:
        with _surviving():
            while not stop.is_set() and (claim := await self._write(outbox.claim, webhook)):
                outcome = Outcome(error="The service failed to make this request. Its log says where.")
                with _surviving():
                    outcome = await self._attempt(claim)
                await self._settle(claim, outcome)

    async def _attempt(self, claim: Claim) -> Outcome:
        body = await asyncio.to_thread(self._compose, claim)
        if body is None:
            return Outcome(error="The alert no longer exists.", cancelled=True)
        return await self._sender.send(claim.webhook, claim.delivery.id, body)

    def _compose(self, claim: Claim) -> bytes | None:
        """Each attempt reads the alert afresh, so that it quotes no document that has been deleted since."""
        delivery, alert = claim.delivery, None
        with self._database.reading() as connection:
            stream = stream_by_id(connection, delivery.stream)
            if stream is None:
                return None
            if delivery.alert is not None:
                stored = find_alert(connection, stream.generation, delivery.alert)
                if stored is None:
                    return None
                (alert,) = describe_alerts(connection, stream, [stored], EXAMPLES)
        if claim.webhook.options.format == "slack":
            return slack_message(delivery.type, stream.name, alert)
        return json_message(delivery.type, rfc3339(delivery.time, stream.settings.zone), stream.name, alert)

    async def _settle(self, claim: Claim, outcome: Outcome) -> None:
        """An outcome that is not recorded means a second request, so a short outage is waited out."""
        while True:
            try:
                return _report(claim, outcome, await self._write(outbox.settle, claim, outcome))
            except UnavailableError:
                if now() >= claim.leased_until:
                    raise
                await asyncio.sleep(_PAUSE_AFTER_FAULT)

    async def _write(
        self,
        step: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        def transact() -> Result:
            with self._database.writing() as connection:
                return step(connection, *arguments, **named)

        return await asyncio.to_thread(transact)


def _report(claim: Claim, outcome: Outcome, state: str | None) -> None:
    if state is not None:
        ATTEMPTS.labels("retried" if state == "pending" else state).inc()
    if outcome.error:
        logger.warning("Delivery %s to webhook %s: %s", claim.delivery.id, claim.webhook.id, outcome.error)


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        logger.debug("Deliveries are waiting. %s", error)  # the stream loop reports the outage itself
    except Exception:
        logger.exception("Delivering webhooks failed, and will be tried again.")
