"""Webhooks: where alerts are sent."""

import socket
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from pydantic import BaseModel, field_validator, model_validator

from app.dependencies import STREAM_PATH, ExistingStream, Limit, OpenStorage, StreamName, reading
from app.querying.paging import Cursor, next_cursor, parse_cursor
from models.periods import rfc3339
from store.streams import Stream, get_stream
from store.webhooks import registry
from store.webhooks.registry import Options
from store.webhooks.targets import origin, parse_url, safe_addresses

WEBHOOK_ID = r"^[\w-]{1,64}$"

router = APIRouter(prefix=STREAM_PATH, tags=["Webhooks"])
WebhookId = Annotated[str, Path(pattern=WEBHOOK_ID)]


class NewWebhook(Options):
    url: str

    # The usual messages for a wrong type repeat the input, which here may hold a token.
    @model_validator(mode="before")
    @classmethod
    def _is_object(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            raise ValueError('Send a JSON object, such as {"url": "https://example.com/path"}, as application/json.')
        return body

    @field_validator("url", mode="before")
    @classmethod
    def _is_url(cls, url: Any) -> str:
        return str(parse_url(url if isinstance(url, str) else ""))


class WebhookChanges(Options):
    """Fields that are left out stay as they are."""

    paused: bool = False


class Webhook(Options):
    id: str
    url: str
    """Only the scheme and host, as the rest may be a token."""
    paused: bool
    gone: bool
    """Paused because its receiver answered 410."""
    created_at: str


class CreatedWebhook(Webhook):
    secret: str
    """Verifies the signatures. It is shown this once."""


class Webhooks(BaseModel):
    webhooks: list[Webhook]
    next: str | None


def _shown(webhook: registry.Webhook, stream: Stream) -> Webhook:
    return Webhook(
        **webhook.options.model_dump(),
        id=webhook.id,
        url=origin(parse_url(webhook.url)),
        paused=webhook.paused,
        gone=webhook.gone,
        created_at=rfc3339(webhook.created_at, stream.settings.zone),
    )


@router.post("/webhooks", status_code=201)
def create_webhook(request: Request, storage: OpenStorage, stream: ExistingStream, body: NewWebhook) -> CreatedWebhook:
    """Send the stream's alerts to a URL, signed as Standard Webhooks describes."""
    with suppress(socket.gaierror):  # a name may not exist yet, and every attempt checks it again
        safe_addresses(parse_url(body.url), request.app.state.allowed_webhook_hosts)
    with storage.database.writing() as connection:
        webhook = registry.create_webhook(connection, stream, body.url, Options(**body.model_dump(exclude={"url"})))
    return CreatedWebhook(**_shown(webhook, stream).model_dump(), secret=webhook.secret)


@router.get("/webhooks")
def list_webhooks(storage: OpenStorage, stream: StreamName, limit: Limit = 100, cursor: Cursor = None) -> Webhooks:
    """The stream's webhooks, oldest first."""
    (after,) = parse_cursor(cursor, tuple[str]) or ("",)
    with reading(storage, stream) as (connection, found):
        rest = [webhook for webhook in registry.list_webhooks(connection, found) if webhook.id > after]
    following = next_cursor(rest, limit, lambda webhook: (webhook.id,))
    return Webhooks(webhooks=[_shown(webhook, found) for webhook in rest[:limit]], next=following)


@router.get("/webhooks/{webhook}")
def get_webhook(storage: OpenStorage, stream: StreamName, webhook: WebhookId) -> Webhook:
    """One webhook."""
    with reading(storage, stream) as (connection, found):
        return _shown(registry.get_webhook(connection, found, webhook), found)


@router.patch("/webhooks/{webhook}")
def change_webhook(storage: OpenStorage, stream: StreamName, webhook: WebhookId, body: WebhookChanges) -> Webhook:
    """Pause or resume a webhook, or change what it is sent. Alerts raised during a pause are not sent."""
    changes = body.model_dump(exclude_unset=True)
    with storage.database.writing() as connection:
        found = get_stream(connection, stream)
        before = registry.get_webhook(connection, found, webhook)
        paused = changes.pop("paused", before.paused)
        registry.change_webhook(connection, before, before.options.model_copy(update=changes), paused=paused)
        return _shown(registry.get_webhook(connection, found, webhook), found)


@router.delete("/webhooks/{webhook}", status_code=204)
def delete_webhook(storage: OpenStorage, stream: ExistingStream, webhook: WebhookId) -> None:
    """Delete a webhook, with its pending deliveries and its log."""
    with storage.database.writing() as connection:
        registry.delete_webhook(connection, registry.get_webhook(connection, stream, webhook))
