"""An alert as the API and webhooks show it."""

from collections.abc import Sequence
from itertools import chain

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from models.findings import RankedWords
from models.periods import rfc3339
from store.alerts.evidence import Evidence
from store.alerts.rows import AlertState, AlertType, StoredAlert
from store.documents import DocumentTable
from store.entries import Metadata
from store.streams import Stream

EXAMPLE_CHARACTERS = 500
_TEXTS_IN_ONE_READ = 250


class AlertWord(BaseModel):
    word: str
    weight: float


class Example(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    text: str
    """Cut after 500 characters."""
    timestamp: str
    metadata: Metadata | None


class StandoutValue(BaseModel):
    key: str
    value: str
    share: float
    usual_share: float


class Alert(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    stream: str
    type: AlertType
    state: AlertState
    detected_at: str
    """The timestamp of the document that set the alert off."""
    resolved_at: str | None
    history: bool
    """That document was received over 24 hours late."""
    words: list[AlertWord]
    """As known at `detected_at`. They never change."""
    later_words: list[AlertWord]
    observed: int
    expected: float
    score: float
    """The highest that `observed / (expected + 0.5)` has been."""
    topic: int | None
    """The commonest leading topic of the alert's documents: 0 if none has a clear one, null if none is left."""
    topic_label: str | None
    muted: bool
    examples: list[Example]
    metadata: list[StandoutValue]
    """Values that are far commoner among the alert's documents than before them."""


def weighted(words: RankedWords) -> list[AlertWord]:
    return [AlertWord(word=word, weight=weight) for word, weight in words]


def read_examples(
    connection: Connection, stream: Stream, evidence: Evidence, stories: Sequence[Sequence[int]], most: int
) -> list[list[Example]]:
    """The first documents of each story, of those that are left."""
    chosen = [evidence.listed(story)[:most] if most else [] for story in stories]
    numbers, table, found = sorted(set(chain.from_iterable(chosen))), DocumentTable(connection, stream.generation), {}
    for first in range(0, len(numbers), _TEXTS_IN_ONE_READ):  # a text may be long, and only its start is kept
        for document in table.at(numbers[first : first + _TEXTS_IN_ONE_READ]):
            found[document.number] = Example(
                id=document.id,
                text=document.text[:EXAMPLE_CHARACTERS] + "…" * (len(document.text) > EXAMPLE_CHARACTERS),
                timestamp=rfc3339(document.time, stream.settings.zone),
                metadata=document.metadata,
            )
    return [[found[number] for number in story if number in found] for story in chosen]


def describe_alerts(
    connection: Connection, stream: Stream, stored: Sequence[StoredAlert], examples: int
) -> list[Alert]:
    stories, zone = [alert.documents for alert in stored], stream.settings.zone
    evidence = Evidence(connection, stream, stories)
    described = []
    for alert, shown in zip(stored, read_examples(connection, stream, evidence, stories, examples), strict=True):
        topic = evidence.topic(alert.documents)
        described.append(
            Alert(
                id=alert.id,
                stream=stream.name,
                type=alert.type,
                state="open" if alert.resolved_at is None else "resolved",
                detected_at=rfc3339(alert.detected_at, zone),
                resolved_at=None if alert.resolved_at is None else rfc3339(alert.resolved_at, zone),
                history=alert.history,
                words=weighted(alert.words),
                later_words=weighted(alert.later_words),
                observed=alert.observed,
                expected=alert.expected,
                score=alert.score,
                topic=topic.id if topic else evidence.topic_id(alert.documents),
                topic_label=topic.label if topic else None,
                muted=bool(topic and topic.muted),
                examples=shown,
                metadata=[StandoutValue(**value._asdict()) for value in evidence.standouts(alert.documents)],
            )
        )
    return described
