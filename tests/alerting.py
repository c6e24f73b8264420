"""A stream whose documents, topics and alert events are written by the test, with no model in between."""

import uuid
from dataclasses import replace

import numpy as np

from models.arrays import DAY
from models.findings import AlertEvent, TopicSummary
from models.periods import now
from models.settings import Settings
from models.text.tokenizer import Tokenizer
from models.weights import TOTAL, Assignments, Weights, WordTopics
from store.alerts import record_alerts
from store.alerts.describing import describe_alerts
from store.alerts.rows import read_alerts
from store.documents import CURRENT, REMOVED, Document, DocumentTable, Rows
from store.ledger import Ledger
from store.streams import create_stream
from store.topics import write_topics
from store.webhooks.deliveries import list_deliveries
from store.webhooks.registry import Options, create_webhook


class Staged:
    def __init__(self, database):
        self.database = database
        self.stream = create_stream(database, uuid.uuid4().hex, Settings())
        self._count = 0
        with database.writing() as connection:
            topics = [TopicSummary(topic, "live", f"topic {topic}", []) for topic in (1, 2, 3)]
            write_topics(connection, self.stream.generation, topics)

    def documents(self, count, *, topic=1, metadata=None, backfill=False):
        """Store documents, and return their numbers."""
        first, self._count, moment = self._count, self._count + count, now()
        numbers, time = np.arange(first, self._count), moment - 2 * DAY * backfill
        rows = Rows.of(
            [Document(n, f"d{n}", time, moment, f"text {n}", metadata, 0, n, CURRENT, None) for n in numbers.tolist()]
        )
        weights = Weights(np.arange(count + 1), np.full(count, topic, np.int32), np.full(count, TOTAL, np.int32))
        with self.database.writing() as connection:
            DocumentTable(connection, self.stream.generation).insert(first, rows)
            ledger = Ledger(connection, self.stream.generation, self.stream.settings)
            ledger.append(first, rows, Tokenizer().split(rows.texts))
            ledger.assign(Assignments(numbers, weights, WordTopics.empty(count)))
            ledger.write(self._count)
        return numbers.tolist()

    def remove(self, numbers):
        with self.database.writing() as connection:
            DocumentTable(connection, self.stream.generation).set_state(numbers, REMOVED)
            ledger = Ledger(connection, self.stream.generation, self.stream.settings)
            ledger.remove(numbers)
            ledger.write(self._count)

    def record(self, *events, announce=True):
        with self.database.writing() as connection:
            record_alerts(connection, self.stream, list(events), announce=announce)

    def webhook(self, url="https://hooks.example/", **options):
        with self.database.writing() as connection:
            return create_webhook(connection, self.stream, url, Options(**options))

    def alerts(self):
        with self.database.reading() as connection:
            found = describe_alerts(connection, self.stream, read_alerts(connection, self.stream.generation), 100)
        return sorted(found, key=lambda alert: alert.id)

    def deliveries(self, webhook):
        """Oldest first."""
        with self.database.reading() as connection:
            return list_deliveries(connection, self.stream, before=None, limit=1000, webhook=webhook.id)[::-1]

    def queued(self, webhook):
        return [(delivery.alert, delivery.type.removeprefix("burst.")) for delivery in self.deliveries(webhook)]


def opening(alert, documents, words="login e4012", score=10.0, time=0):
    ranked = [(word.replace("_", " "), 1.0) for word in words.split()]
    return AlertEvent(
        "burst.opened", alert, time, documents[-1], time, ranked, [], len(documents), 0.5, score, documents
    )


def update(event, **changes):
    return replace(event, kind="burst.updated", **{"observed": 45} | changes)


def resolution(event):
    return replace(event, kind="burst.resolved", cause=None, time=event.time + DAY)


def silence(alert):
    return AlertEvent("feed.silent", alert, 0, None, 0, [], [], 0, 40.0, 80.0, [])
