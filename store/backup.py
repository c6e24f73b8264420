"""A backup: one archive of every table and the log's pending entries, the same for both kinds of storage.

It is a zstd stream of msgpack records, each after its length and checksum: a header, entries, rows and an end mark.
"""

import struct
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import msgspec
import zstandard
from sqlalchemy import JSON, Connection, LargeBinary, Table, Text, cast, func, select, update

from store.database import bulk_insert
from store.entries import Documents, decode_entry
from store.errors import ConflictError, FormatError, InvalidError
from store.log.interface import Log
from store.migrations import FORMAT
from store.storage import Storage
from store.tables import metadata
from store.tables.streams import streams, workers

ARCHIVE_FORMAT = 1
"""Rows are restored by column name. A migration that does more than add tables or nullable columns must raise this."""
_MAGIC = b"Topictide backup\n"
_PREFIX = struct.Struct(">II")
_DAMAGED = "This is not a Topictide backup, or it is damaged or cut short. Nothing was restored."
_RECORD_BYTES = 4 * 2**20
_ENTRIES_IN_ONE_READ = 8


class _Header(msgspec.Struct, tag=True):
    format: int
    database_format: int
    columns: dict[str, list[str]] = {}


class _Entry(msgspec.Struct, tag=True):
    stream: str
    payload: bytes


class _Rows(msgspec.Struct, tag=True):
    table: str
    rows: list[Any]


class _End(msgspec.Struct, tag=True):
    pass


_Record = _Header | _Entry | _Rows | _End


def _tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if table is not workers]


def back_up(storage: Storage, target: IO[bytes]) -> Counter[str]:
    """Everything acknowledged before the call is in the archive. Returns the rows by table, and the entries."""
    counts = Counter[str]()
    with zstandard.ZstdCompressor().stream_writer(target, closefd=False) as archive:
        archive.write(_MAGIC)
        for record in _gather(storage):
            _write(archive, record)
            _count(counts, record)
    return counts


def _gather(storage: Storage) -> Iterator[_Record]:
    """The log comes first. An entry that leaves it meanwhile is in the tables; one in both is dropped as a repeat."""
    yield _Header(ARCHIVE_FORMAT, FORMAT, {str(table.name): list(map(str, table.c.keys())) for table in _tables()})
    with storage.database.reading() as connection:
        known = set(connection.scalars(select(streams.c.id)))
    for stream in known.intersection(storage.log.waiting()):
        yield from _pending(storage.log, stream)
    with storage.database.reading() as connection:
        for table in _tables():
            yield from _rows(connection, table)
    yield _End()


def _pending(log: Log, stream: str) -> Iterator[_Entry]:
    after = None
    while True:
        logged = log.read(stream, _ENTRIES_IN_ONE_READ, after)
        yield from (_Entry(stream, each.payload) for each in logged)
        if len(logged) < _ENTRIES_IN_ONE_READ:
            return
        after = logged[-1].position


def _rows(connection: Connection, table: Table) -> Iterator[_Rows]:
    query = select(*(cast(column, Text) if isinstance(column.type, JSON) else column for column in table.c))
    may_be_huge = any(isinstance(column.type, LargeBinary) for column in table.c)
    rows, size = [], 0
    for row in connection.execute(query.execution_options(yield_per=4 if may_be_huge else 500)):
        rows.append(msgspec.Raw(packed := msgspec.msgpack.encode(tuple(row))))
        size += len(packed)
        if size > _RECORD_BYTES:
            yield _Rows(str(table.name), rows)
            rows, size = [], 0
    if rows:
        yield _Rows(str(table.name), rows)


def restore(storage: Storage, source: IO[bytes]) -> Counter[str]:
    """Fill an empty database, in one transaction. Returns the rows by table, and the entries."""
    records, counts = _read(source), Counter[str]()
    columns = _columns(next(records))
    with tempfile.TemporaryFile() as held_back, storage.database.writing() as connection:
        for table in _tables():
            if connection.execute(select(*table.primary_key).limit(1)).first():
                raise ConflictError(
                    f"The database already holds data ({table.name.replace('_', ' ')}), which a restore never "
                    "overwrites. Give a new --data folder or an empty --database."
                )
        for record in records:
            _count(counts, record)
            if isinstance(record, _Rows):
                values = dict(zip(columns[record.table], zip(*record.rows, strict=True), strict=True))
                bulk_insert(connection, metadata.tables[record.table], dict(values))
            elif isinstance(record, _Entry):
                _write(held_back, record)
        connection.execute(update(streams).values(owner=None))
        _advance_sequences(connection)
        # Last, so that a damaged archive leaves nothing in the log either.
        held_back.seek(0)
        for record in _records(held_back):
            assert isinstance(record, _Entry)
            storage.log.append(record.stream, record.payload, _documents_in(record.payload))
    return counts


def _columns(header: _Record) -> dict[str, list[str]]:
    assert isinstance(header, _Header)
    if header.format > ARCHIVE_FORMAT or header.database_format > FORMAT:
        raise FormatError("This backup was made by a newer release. Upgrade Topictide to restore it.")
    return header.columns


def _documents_in(payload: bytes) -> int:
    try:
        body = decode_entry(payload).body
    except msgspec.DecodeError:
        return 0
    return len(body.ids) if isinstance(body, Documents) else 0


def _advance_sequences(connection: Connection) -> None:
    """SQLite continues after the highest key by itself."""
    for table in _tables() if connection.dialect.name == "postgresql" else ():
        if (column := table.autoincrement_column) is not None:
            connection.execute(
                select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column)))
            )


def _count(counts: Counter[str], record: _Record) -> None:
    if isinstance(record, _Rows):
        counts[record.table] += len(record.rows)
    elif isinstance(record, _Entry):
        counts["entries"] += 1


def _write(target: IO[bytes], record: _Record) -> None:
    packed = msgspec.msgpack.encode(record)
    target.write(_PREFIX.pack(len(packed), zlib.crc32(packed)) + packed)


def _records(source: IO[bytes]) -> Iterator[_Record]:
    while prefix := source.read(_PREFIX.size):
        length, checksum = _PREFIX.unpack(prefix)
        packed = source.read(length)
        if zlib.crc32(packed) != checksum:
            raise InvalidError(_DAMAGED)
        yield msgspec.msgpack.decode(packed, type=_Record)


def _read(source: IO[bytes]) -> Iterator[_Record]:
    """Ends without raising only if the whole archive was sound."""
    archive = zstandard.ZstdDecompressor().stream_reader(source, closefd=False)
    record = None
    try:
        if archive.read(len(_MAGIC)) != _MAGIC:
            raise InvalidError(_DAMAGED)
        for record in _records(archive):
            yield record
    except (zstandard.ZstdError, msgspec.DecodeError, struct.error, MemoryError) as error:
        raise InvalidError(_DAMAGED) from error
    if not isinstance(record, _End):
        raise InvalidError(_DAMAGED)
