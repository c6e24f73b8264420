"""Bringing a stream's models back to where its journal ends."""

import logging

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from models.pipeline import Pipeline
from store.checkpoints import Checkpoint, list_checkpoints, read_checkpoint, read_events
from store.documents import DocumentTable, Rows
from store.errors import FormatError
from store.streams import Stream
from workers.feeding import CHUNK_DOCUMENTS, Feeder, chunks

# These pass by themselves or with an upgrade, and a rebuild may change the topics for good.
_NOT_THE_CHECKPOINTS_FAULT = (SQLAlchemyError, OSError, MemoryError, FormatError)
_logger = logging.getLogger("topictide.worker")


def recover(connection: Connection, stream: Stream) -> Pipeline | None:
    """None if no checkpoint is sound, which leaves only a rebuild."""
    for checkpoint in list_checkpoints(connection, stream.generation):
        try:
            pipeline = Pipeline.from_state(read_checkpoint(connection, checkpoint))
            _replay(connection, stream, checkpoint, Feeder(pipeline))
        except _NOT_THE_CHECKPOINTS_FAULT:
            raise
        except Exception:  # a sound checksum does not show that the state was sound when it was saved
            about = {"stream": stream.name, "checkpoint": checkpoint.serial}
            _logger.exception("A checkpoint is damaged.", extra=about)
        else:
            return pipeline
    return None


def _replay(connection: Connection, stream: Stream, checkpoint: Checkpoint, feeder: Feeder) -> None:
    """What the models find on the way was stored with these documents, so it is dropped."""
    table, number = DocumentTable(connection, stream.generation), checkpoint.next_document
    events = read_events(connection, stream.generation, checkpoint.next_event)
    for until, event in [*events, (stream.next_document, None)]:
        for start in range(number, until, CHUNK_DOCUMENTS):
            documents = table.between(start, min(start + CHUNK_DOCUMENTS, until))
            for first, stop in chunks([document.text for document in documents]):
                feeder.feed(start + first, Rows.of(documents[first:stop]))
        number = until
        if event is not None:
            feeder.apply(event)
    if stream.next_document or stream.next_event:  # before its first commit, not even topic 0 has been stored
        feeder.at_rest().take_findings()
