"""Tables of fits: the queue of jobs, and what the finished ones found."""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from store.tables.base import Serial, metadata

fits = Table(
    "fits",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("stream", Text, nullable=False, index=True),
    Column("plan", LargeBinary, nullable=False),  # JSON
    Column("state", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False, default=0),
    Column("worker", Text),
    Column("fence", Integer, nullable=False, default=0),  # rises with every claim
    Column("crashes", Integer, nullable=False, default=0),
    Column("error", Text),
    Column("summary", LargeBinary),  # JSON
    Column("created_at", BigInteger, nullable=False),
    Column("finished_at", BigInteger),
    sqlite_autoincrement=True,
)

fit_parts = Table(
    "fit_parts",
    metadata,
    Column("fit", BigInteger, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("stream", Text, nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)
