"""What a sensitivity would have raised: a fresh detector, run over stored documents. Nothing is written."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from models.bursts.detector import BurstDetector
from models.findings import AlertEvent
from models.pipeline import Intake
from store.alerts.evidence import Evidence
from store.blocks import BLOCK_SIZE, list_blocks
from store.documents import REMOVED, Document, DocumentTable, Rows
from store.streams import Stream

MOST_DOCUMENTS = 100_000
MOST_CHARACTERS = 30_000_000
_DOCUMENTS_IN_ONE_STEP = 2048
_DOCUMENTS_IN_ONE_READ = 256


@dataclass(frozen=True)
class Preview:
    alerts: list[AlertEvent]
    """Each alert's last event, newest alert first."""
    times: list[int]
    """Of the documents that were read."""
    complete: bool
    """No limit cut off the start of the history."""


def preview_alerts(connection: Connection, stream: Stream, sensitivity: float, end: int) -> Preview:
    documents, complete = _latest_documents(connection, stream, end)
    evidence, intake = Evidence(connection, stream, [[each.number for each in documents]]), Intake(stream.settings)
    detector = BurstDetector(seed=stream.settings.seed, timezone=stream.settings.timezone, sensitivity=sensitivity)
    last: dict[int, AlertEvent] = {}
    for first in range(0, len(documents), _DOCUMENTS_IN_ONE_STEP):
        some = documents[first : first + _DOCUMENTS_IN_ONE_STEP]
        numbers, rows = np.array([each.number for each in some]), Rows.of(some)
        times, received = np.array(rows.times), np.array(rows.received)
        batch = intake.take(numbers, rows.lessons(), times, received, np.array(rows.authors, np.uint64))
        if len(batch):
            topics = np.array(evidence.leading(batch.numbers.tolist()), np.int32)
            last |= {event.alert: event for event in detector.observe(batch, topics)}
    return Preview(list(last.values())[::-1], [each.time for each in documents], complete)


def _latest_documents(connection: Connection, stream: Stream, end: int) -> tuple[list[Document], bool]:
    """In journal order, and whether they are all that there are before `end`."""
    documents: list[Document] = []
    characters = 0
    for document in _backwards(connection, stream, end):
        characters += len(document.text)
        if len(documents) == MOST_DOCUMENTS or characters > MOST_CHARACTERS:
            return documents[::-1], False
        documents.append(document._replace(metadata=None))
    return documents[::-1], True


def _backwards(connection: Connection, stream: Stream, end: int) -> Iterator[Document]:
    table = DocumentTable(connection, stream.generation)
    for info in reversed(list_blocks(connection, stream.generation)):
        if info.first_time < end:
            for stop in range((info.block + 1) * BLOCK_SIZE, info.block * BLOCK_SIZE, -_DOCUMENTS_IN_ONE_READ):
                for document in reversed(table.between(stop - _DOCUMENTS_IN_ONE_READ, stop)):
                    if document.state != REMOVED and document.time < end:
                        yield document
