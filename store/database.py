"""Transactions on SQLite or PostgreSQL, and the few statements that differ between them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Select,
    Table,
    any_,
    bindparam,
    cast,
    create_engine,
    delete,
    exc,
    func,
    literal,
    make_url,
    select,
    text,
    true,
)
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects import sqlite as sqlite_dialect
from sqlalchemy.pool import QueuePool
from sqlalchemy.types import NullType

from store import sqlite
from store.errors import InvalidError, UnavailableError

_ROWS_IN_ONE_INSERT = 256
_POSTGRES_OPTIONS = {
    # A plan made while a table was small would go on scanning it once it is large.
    "prepare_threshold": None,
    # A host that vanishes without a reset would otherwise hold its callers for hours.
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}


class Database:
    """`location` is a PostgreSQL URL or an SQLite file. `client` names this process's PostgreSQL sessions."""

    def __init__(self, location: str | Path, client: str = "topictide") -> None:
        self.path = path = location if isinstance(location, Path) else None
        self._outages: tuple[type[Exception], ...] = (
            exc.OperationalError,
            exc.InterfaceError,
            exc.TimeoutError,
            OSError,
        )
        if path is not None:
            self._outages += (sqlite3.OperationalError,)
            self.engine = create_engine(
                "sqlite://",
                creator=lambda: sqlite.connect(path),
                poolclass=QueuePool,
                max_overflow=60,
                pool_use_lifo=True,
                hide_parameters=True,
            )
            return
        if not str(location).startswith(("postgresql://", "postgres://")):
            raise InvalidError("The database URL must look like postgresql://user:password@host/name.")
        import psycopg  # a tenth of a second that the embedded default need not pay

        self._outages += (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction)
        self.engine = create_engine(
            make_url(str(location)).set(drivername="postgresql+psycopg"),
            connect_args={"application_name": client, **_POSTGRES_OPTIONS},
            max_overflow=15,
            pool_pre_ping=True,
            hide_parameters=True,
        )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees the database as it was at one moment."""
        with self._reporting_outages(), self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that commits durably unless its block raises. Never open one inside another."""
        lock: AbstractContextManager[None] = sqlite.write_lock(self.path) if self.path else nullcontext()
        with self._reporting_outages(), self.engine.connect() as connection, lock, connection.begin():
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = getattr(error, "orig", error)  # the driver's own error, where SQLAlchemy wrapped it
            if not isinstance(error, self._outages) and not isinstance(cause, self._outages):
                raise
            reason = str(cause).partition("\n")[0]
            raise UnavailableError(f"The database cannot be used ({reason}). Try again shortly.") from error


def _is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def among(connection: Connection, column: ColumnElement[Any], values: Sequence[int] | Sequence[str]) -> Any:
    """`column IN values` as one parameter, whatever their number."""
    if _is_sqlite(connection):
        listed = func.json_each(msgspec.json.encode(values).decode()).table_valued("value")
        return column.in_(select(listed.c.value))
    if values and isinstance(values[0], int):  # as an array's text, since the driver spells out each number in Python
        return column == any_(bindparam(None, f"{{{msgspec.json.encode(values).decode()[1:-1]}}}", NullType()))
    return column == any_(literal(list(values), postgresql.ARRAY(column.type)))


def probing(connection: Connection, query: Select[Any], column: ColumnElement[str], values: Sequence[str]) -> Any:
    """The query's rows in which an indexed column has one of these distinct values, found by a probe for each.

    PostgreSQL's statistics lag behind a fast load, and given a plain list it then scans a stream's every row.
    """
    if _is_sqlite(connection):
        return query.where(among(connection, column, values))
    listed = cast(literal(msgspec.json.encode(values).decode()), JSON)
    wanted = func.json_array_elements_text(listed).table_valued("value")
    found = query.where(column == wanted.c.value).offset(0).lateral()  # the offset keeps it from being flattened
    return select(found).select_from(wanted.join(found, true()))


def bulk_insert(connection: Connection, table: Table, columns: dict[str, Sequence[Any]]) -> None:
    """Insert rows, given column by column, by the driver's fastest road."""
    cursor: Any = connection.connection.cursor()
    names = ", ".join(f'"{name}"' for name in columns)
    rows = zip(*columns.values(), strict=True)
    if not _is_sqlite(connection):
        with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
            kinds = (table.c[name].type.compile(connection.dialect).lower() for name in columns)
            copy.set_types(["text" if kind.startswith(("text", "json")) else kind for kind in kinds])
            for row in rows:
                copy.write_row(row)
        return
    # Many rows to a statement, because the driver takes the interpreter lock back after each statement.
    values, marks = list(chain.from_iterable(rows)), f"({', '.join('?' * len(columns))})"
    step = _ROWS_IN_ONE_INSERT * len(columns)
    for first in range(0, len(values), step):
        some = values[first : first + step]
        cursor.execute(
            f"INSERT INTO {table.name} ({names}) VALUES {', '.join([marks] * (len(some) // len(columns)))}", some
        )


def bulk_replace(connection: Connection, table: Table, generation: int, columns: dict[str, Sequence[Any]]) -> None:
    """Write a generation's rows in place of any with the same key, which is the first of the columns."""
    key, values = next(iter(columns.items()))
    if values:
        connection.execute(
            delete(table).where(table.c.generation == generation, among(connection, table.c[key], values))
        )
        bulk_insert(connection, table, {"generation": [generation] * len(values), **columns})


def upsert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows, or update the given columns where the primary key is taken."""
    if not rows:
        return
    statement = (sqlite_dialect.insert if _is_sqlite(connection) else postgresql.insert)(table)
    keys = [column.name for column in table.primary_key]
    changes = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=changes), rows)


def disconnect_client(connection: Connection, client: str) -> None:
    """End a dead worker's sessions, so that a transaction that it left open holds no locks."""
    if not _is_sqlite(connection):
        connection.execute(
            text(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = :client "
                "AND datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()"
            ),
            {"client": client},
        )


def take_turns(connection: Connection, purpose: int) -> None:
    """Until this transaction ends, others that name the same purpose wait. SQLite's writers always take turns."""
    if not _is_sqlite(connection):
        connection.execute(select(func.pg_advisory_xact_lock(purpose)))
