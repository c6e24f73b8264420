"""Which webhooks hear of which turn in an alert's life."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from models.text.tokenizer import Tokenizer
from store.alerts.evidence import Evidence
from store.alerts.rows import StoredAlert
from store.database import among
from store.streams import Stream
from store.tables.alerts import deliveries
from store.webhooks.deliveries import enqueue
from store.webhooks.registry import EventType, Options, list_webhooks

FEWEST_FOR_UPDATE = 20
"""A story opens on its first few documents, so tripling from there is no escalation worth a second message."""


class Turn(NamedTuple):
    kind: EventType
    time: int
    history: bool
    alert: StoredAlert
    """As it stood after this turn."""


def announce_turns(connection: Connection, stream: Stream, turns: list[Turn]) -> None:
    listening = [webhook for webhook in list_webhooks(connection, stream) if not webhook.gone]
    if not any(webhook.options.history for webhook in listening):
        turns = [turn for turn in turns if not turn.history]
    if not listening or not turns:
        return
    evidence = Evidence(connection, stream, [turn.alert.documents for turn in turns])
    about = deliveries.c.stream == stream.id, among(connection, deliveries.c.alert, [turn.alert.id for turn in turns])
    standing = deliveries.c.state.in_(["pending", "delivered"])
    told: dict[tuple[str, int], set[str]] = defaultdict(set)
    earlier = select(*deliveries.c["webhook", "alert", "type"]).where(*about, standing)
    for receiver, alert, sent in connection.execute(earlier):
        told[receiver, alert].add(sent)

    for turn in turns:
        topic = evidence.topic(turn.alert.documents)
        for webhook in listening:
            # Whoever heard of an opening hears of its end, or their incident would stay open for ever.
            if (webhook.paused or (topic and topic.muted)) and turn.kind != "burst.resolved":
                continue
            kind = _news(webhook.options, turn, told[webhook.id, turn.alert.id])
            if kind in webhook.options.events and (
                kind != "burst.opened" or _passes(webhook.options, stream, turn.alert, evidence)
            ):
                enqueue(connection, webhook, kind, turn.time, turn.alert.id)
                told[webhook.id, turn.alert.id].add(kind)


def _news(options: Options, turn: Turn, told: set[str]) -> EventType | None:
    """What a turn is to a webhook that has been told this much of its alert."""
    if (turn.history or turn.alert.history) and not options.history:
        return None
    if "burst.resolved" in told:  # a rebuild can reopen an alert
        return None
    if turn.kind == "feed.silent" or "burst.opened" in told:
        return None if turn.kind == "burst.updated" and turn.alert.observed < FEWEST_FOR_UPDATE else turn.kind
    # An alert may pass a filter only once it has grown. For that webhook, this is when it opens.
    return None if turn.kind == "burst.resolved" else "burst.opened"


def _passes(options: Options, stream: Stream, alert: StoredAlert, evidence: Evidence) -> bool:
    return (
        alert.score >= options.min_score
        and (not options.words or _has_any(options.words, stream, alert))
        and (not options.where or evidence.meets(alert.documents, options.where))
    )


def _has_any(phrases: list[str], stream: Stream, alert: StoredAlert) -> bool:
    """Words match as they do in a search."""
    tokenizer = Tokenizer(mode=stream.settings.tokenizer)
    said = tokenizer.split([word for word, _ in alert.words + alert.later_words]).words
    return any(len(asked) and np.isin(asked, said).all() for asked in map(tokenizer.query, phrases))
