"""A stream's webhooks and what each asks for."""

import base64
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import Connection, delete, func, insert, select, update

from models.periods import now
from models.settings import Word
from store.errors import InvalidError, NotFoundError
from store.streams import Stream
from store.tables.alerts import deliveries, webhooks

MOST_WEBHOOKS = 100

EventType = Literal["burst.opened", "burst.updated", "burst.resolved", "feed.silent"]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, strict=True)

    name: Word | None = None
    """Tells webhooks apart, as listings show no more of a URL than its host."""
    format: Literal["json", "slack"] = "json"
    history: bool = False
    """Also send alerts set off by documents that were received over 24 hours late."""
    events: list[EventType] = Field(default=["burst.opened", "burst.updated", "burst.resolved"], max_length=4)
    min_score: float = Field(default=0, ge=0, allow_inf_nan=False)
    words: list[Word] = Field(default=[], max_length=100)
    """Send only bursts that have one of these words or phrases."""
    where: list[Annotated[str, Field(max_length=5000)]] = Field(default=[], max_length=100)
    """`KEY:VALUE` items. Send only bursts in which a quarter of the documents have a listed value, for each key."""

    @field_validator("events")
    @classmethod
    def _can_be_sent(cls, events: list[EventType]) -> list[EventType]:
        if "burst.opened" not in events and set(events) != {"feed.silent"}:
            raise ValueError(f"{events} lacks burst.opened. Add it: updates and resolutions only follow an opening.")
        return events

    @field_validator("where")
    @classmethod
    def _are_pairs(cls, items: list[str]) -> list[str]:
        for item in items:
            if ":" not in item[1:]:
                raise ValueError(f"{item[:80]!r} has no key. Write KEY:VALUE, such as product:login.")
        return items


@dataclass(frozen=True)
class Webhook:
    id: str
    stream: str
    url: str = field(repr=False)
    secret: str = field(repr=False)
    options: Options
    paused: bool
    gone: bool
    """Paused because its receiver answered 410."""
    created_at: int


def read_webhooks(connection: Connection, *conditions: Any) -> list[Webhook]:
    rows = connection.execute(select(webhooks).where(*conditions).order_by(webhooks.c.id)).all()
    return [
        Webhook(identifier, stream, url, secret, Options.model_validate_json(options), paused, gone, created_at)
        for identifier, stream, url, secret, options, paused, gone, created_at, _, _ in rows
    ]


def list_webhooks(connection: Connection, stream: Stream) -> list[Webhook]:
    return read_webhooks(connection, webhooks.c.stream == stream.id)


def get_webhook(connection: Connection, stream: Stream, identifier: str) -> Webhook:
    found = read_webhooks(connection, webhooks.c.stream == stream.id, webhooks.c.id == identifier)
    if not found:
        raise NotFoundError(f"This stream has no webhook {identifier!r}. GET its /webhooks for the ids that it has.")
    return found[0]


def create_webhook(connection: Connection, stream: Stream, url: str, options: Options) -> Webhook:
    count = select(func.count()).select_from(webhooks).where(webhooks.c.stream == stream.id)
    if connection.execute(count).scalar_one() >= MOST_WEBHOOKS:
        raise InvalidError(f"This stream already has {MOST_WEBHOOKS} webhooks. Delete one before adding another.")
    identifier = f"wh_{now():014x}{secrets.token_hex(2)}"  # ids sort by age
    connection.execute(
        insert(webhooks).values(
            id=identifier,
            stream=stream.id,
            url=url,
            secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
            options=options.model_dump_json(),
            created_at=now(),
        )
    )
    return get_webhook(connection, stream, identifier)


def change_webhook(connection: Connection, webhook: Webhook, options: Options, *, paused: bool) -> None:
    changes = {"options": options.model_dump_json(), "paused": paused, "gone": webhook.gone and paused}
    connection.execute(update(webhooks).where(webhooks.c.id == webhook.id).values(changes))


def delete_webhook(connection: Connection, webhook: Webhook) -> None:
    connection.execute(delete(webhooks).where(webhooks.c.id == webhook.id))
    connection.execute(delete(deliveries).where(deliveries.c.webhook == webhook.id))
