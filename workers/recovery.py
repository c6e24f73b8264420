"""Bringing a stream's models back to where its journal ends."""

import logging

from sqlalchemy import Connection

from models.pipeline import Pipeline
from store.checkpoints import Checkpoint, list_checkpoints, read_checkpoint, read_events
from store.documents import DocumentTable, Rows
from store.packing import DamagedError
from store.streams import Stream
from workers.feeding import CHUNK_DOCUMENTS, Feeder, chunks

_logger = logging.getLogger("topictide.worker")


def recover(connection: Connection, stream: Stream) -> Pipeline | None:
    """None if no checkpoint is sound, which leaves only a rebuild."""
    for checkpoint in list_checkpoints(connection, stream.generation):
        try:
            pipeline = Pipeline.from_state(read_checkpoint(connection, checkpoint))
        except DamagedError:
            _logger.error("A checkpoint is damaged.", extra={"stream": stream.name, "checkpoint": checkpoint.serial})
            continue
        _replay(connection, stream, checkpoint, Feeder(pipeline))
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
