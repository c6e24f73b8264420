"""Storing what the live models found, in the transaction that stores its documents."""

import msgspec
from sqlalchemy import Connection, insert

from models.pipeline import Findings
from store.alerts import record_alerts
from store.database import upsert
from store.ledger import Ledger
from store.streams import Stream
from store.tables.streams import closed_slices, quality_readings
from store.topics import write_spellings, write_topics


def write_findings(connection: Connection, stream: Stream, ledger: Ledger, found: Findings, *, announce: bool) -> None:
    ledger.assign(found.topics.assignments)
    ledger.write(stream.revision, meanwhile=lambda: _write_rows(connection, stream, found, announce))


def _write_rows(connection: Connection, stream: Stream, found: Findings, announce: bool) -> None:
    key = {"generation": stream.generation}
    write_topics(connection, stream.generation, found.topics.topics)
    write_spellings(connection, stream.generation, found.topics.spellings)
    if found.topics.quality:
        connection.execute(insert(quality_readings), [key | vars(reading) for reading in found.topics.quality])
    as_json = msgspec.json.encode
    slices = [
        {**key, "start": each.start, "drift": as_json(each.drift), "bursts": as_json(each.bursts)}
        for each in found.slices
    ]
    upsert(connection, closed_slices, slices)
    record_alerts(connection, stream, found.alerts, announce=announce)
