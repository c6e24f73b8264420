"""Streams whose topics are written straight into the store, so that each query has a known answer."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from sqlalchemy import update

from models.arrays import offsets_of, owners
from models.findings import TopicSummary
from models.settings import Settings
from models.text.tokenizer import Tokenizer
from models.weights import TOTAL, Assignments, Weights, WordTopics
from store.documents import CURRENT, EARLIER, REMOVED, DocumentTable, Rows
from store.ledger import Ledger
from store.streams import create_stream, get_stream
from store.tables.streams import streams
from store.topics import edit_topic, write_spellings, write_topics
from tests.servers import Stream


def instant(text):
    return round(datetime.fromisoformat(text).timestamp() * 1e6)


@dataclass
class Planted:
    id: str
    time: int
    amounts: dict
    """By topic, summing to TOTAL; empty for a skipped document. All its words go to the heaviest."""
    text: str = "harbour"
    metadata: dict = field(default_factory=dict)
    state: str = "current"

    def weights(self, merges=None):
        total = Counter()
        for topic, amount in self.amounts.items():
            total[(merges or {}).get(topic, topic)] += amount
        return {str(topic): amount / TOTAL for topic, amount in total.most_common()}


class PlantedStream(Stream):
    def __init__(self, client, **settings):
        super().__init__(client)
        self.database, self.documents = client.app.state.storage.database, []
        create_stream(self.database, self.name, Settings(**settings))

    def change(self, work, **values):
        """One commit, as the worker would make it."""
        with self.database.writing() as connection:
            stream = get_stream(connection, self.name)
            ledger = Ledger(connection, stream.generation, stream.settings)
            work(connection, stream, ledger)
            ledger.write(stream.revision + 1)
            row = update(streams).where(streams.c.id == stream.id)
            connection.execute(row.values(revision=stream.revision + 1, **values))
        return self

    def plant(self, documents, *, clock=None, split_from=None):
        first, count = len(self.documents), len(documents)
        self.documents += documents
        ids, times, texts, metadata = (
            [getattr(d, name) for d in documents] for name in ("id", "time", "text", "metadata")
        )
        numbers = np.arange(first, first + count)
        rows = Rows(
            ids, times, times, texts, metadata, [0] * count, numbers.tolist(), [CURRENT] * count, [None] * count
        )
        tokens = Tokenizer().split(texts)
        cells = [sorted(document.amounts.items(), key=lambda cell: -cell[1]) for document in documents]
        topics, amounts = np.array([cell for row in cells for cell in row], np.int32).reshape(-1, 2).T
        weights = Weights(offsets_of(np.array([len(row) for row in cells])), topics.copy(), amounts.copy())
        leading = weights.leading()[owners(tokens.offsets)]
        taught = leading >= 0
        words = WordTopics(offsets_of(taught)[tokens.offsets], tokens.words[taught], leading[taught])
        spelled = {word: tokens.spelling(token) for token, word in enumerate(tokens.words.tolist())}

        def summary(topic):
            counts = Counter(spelled[word] for word in words.words[words.topics == topic].tolist())
            ranked = [(word, count / counts.total()) for word, count in counts.most_common(25)]
            return TopicSummary(topic, "live", f"topic {topic}", ranked, (split_from or {}).get(topic))

        def write(connection, stream, ledger):
            DocumentTable(connection, stream.generation).insert(first, rows)
            ledger.append(first, rows, tokens)
            ledger.assign(Assignments(numbers, weights, words))
            write_topics(connection, stream.generation, [summary(topic) for topic in set(topics.tolist()) - {0}])
            write_spellings(connection, stream.generation, spelled)

        return self.change(write, clock=clock)

    def retire(self, numbers, state):
        """Make documents "deleted", "expired" or "earlier"."""
        for number in numbers:
            self.documents[number].state = state

        def write(connection, stream, ledger):
            DocumentTable(connection, stream.generation).set_state(numbers, EARLIER if state == "earlier" else REMOVED)
            if state == "earlier":
                ledger.supersede(numbers)
            else:
                ledger.remove(numbers, expired=state == "expired")

        return self.change(write, expired=sum(document.state == "expired" for document in self.documents))

    def edit(self, topic, **changes):
        return self.change(lambda connection, stream, _: edit_topic(connection, stream, topic, **changes))

    def refusal(self, route, status=422, **params):
        reply = self.request("GET", route, params=params)
        assert reply.status_code == status, reply.text
        return reply.json()["detail"]

    def pages(self, name, **params):
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(f"/{name}", cursor=cursor, **params)
            items, cursor = items + page[name], page["next"]
        return items
