"""Tables of streams, their journals, and what the workers derive from those."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    text,
)

from models.periods import EARLIEST
from store.tables.base import Serial, metadata

streams = Table(
    "streams",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", Text, nullable=False),
    Column("current", BigInteger, nullable=False),  # the generation that queries read
    Column("building", BigInteger),  # the generation that a rebuild is filling
    Column("owner", Text),
    Column("fence", BigInteger, nullable=False, default=0),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("next_document", BigInteger, nullable=False, default=0),
    Column("next_event", BigInteger, nullable=False, default=0),
    Column("next_arrival", BigInteger, nullable=False, default=0),
    Column("last_topic", Integer, nullable=False, default=0),
    Column("replaced", BigInteger, nullable=False, default=0),
    Column("expired", BigInteger, nullable=False, default=0),
    Column("out_of_order", BigInteger, nullable=False, default=0),
    Column("latest", BigInteger, nullable=False, default=EARLIEST),
    Column("clock", BigInteger),
    Column("tick_at", BigInteger),
    Column("scrub_at", BigInteger),
    sqlite_autoincrement=True,
)

deleted_streams = Table("deleted_streams", metadata, Column("id", Text, primary_key=True))

generations = Table(
    "generations",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("of_stream", Text, nullable=False),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seen_at", BigInteger, nullable=False),
    Column("counters", JSON, nullable=False),
)

receipts = Table(
    "receipts",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("batch", Text, primary_key=True),
    Column("at", BigInteger, nullable=False, index=True),
    Column("outcome", JSON(none_as_null=True)),
)

unreadable_entries = Table(
    "unreadable_entries",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("stream", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("key", Serial, primary_key=True, autoincrement=False),  # generation and number in one, so rows append
    Column("generation", BigInteger, nullable=False),
    Column("id", Text().with_variant(Text(collation="C"), "postgresql"), nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("received", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("metadata", Text, nullable=False),
    Column("author", BigInteger, nullable=False),
    Column("arrival", BigInteger, nullable=False),
    Column("state", SmallInteger, nullable=False),
    Column("taught", Text),  # what the models read, where that is not the text
    Index("documents_by_id", "generation", "id"),
    Index("removed_documents", "key", sqlite_where=text("state = 2"), postgresql_where=text("state = 2")),
)

events = Table(
    "events",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("serial", BigInteger, primary_key=True),
    Column("before_document", BigInteger, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("generation", BigInteger, nullable=False, index=True),
    Column("next_document", BigInteger, nullable=False),
    Column("next_event", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

scorers = Table(
    "scorers",
    metadata,
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

blocks = Table(
    "blocks",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("block", BigInteger, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("stored", Integer, nullable=False),
    Column("modelled", Integer, nullable=False),
)

block_parts = Table(
    "block_parts",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("block", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

tallies = Table(
    "tallies",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("sheet", SmallInteger, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("expired", Boolean, primary_key=True),
    Column("cells", LargeBinary, nullable=False),
)

spellings = Table(
    "spellings",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("word", BigInteger, primary_key=True),
    Column("spelling", Text, nullable=False),
    sqlite_with_rowid=False,
)

topics = Table(
    "topics",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("split_from", Integer),
    Column("merged_into", Integer),
    Column("label", Text, nullable=False),
    Column("words", LargeBinary, nullable=False),
)

topic_edits = Table(
    "topic_edits",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("topic", Integer, primary_key=True),
    Column("label", Text),
    Column("muted", Boolean, nullable=False, default=False),
    Column("merged_into", Integer),
    Column("seed_words", JSON(none_as_null=True)),
)

quality_readings = Table(
    "quality_readings",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("generation", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("log_likelihood", Double, nullable=False),
    Column("unigram_log_likelihood", Double, nullable=False),
    Column("npmi", Double),
    Column("umass", Double),
    Column("diversity", Double),
    Index("quality_by_time", "generation", "time"),
)

closed_slices = Table(
    "closed_slices",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("drift", LargeBinary, nullable=False),  # JSON: the live filter's reading, or null
    Column("bursts", LargeBinary, nullable=False),  # JSON: BBTM's topics
)
