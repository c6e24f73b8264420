"""Tables of alerts, webhooks, and the deliveries of the one to the other."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from store.tables.base import Serial, metadata

alerts = Table(
    "alerts",
    metadata,
    Column("generation", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),  # the detector's, which a rebuild changes
    Column("id", BigInteger, nullable=False),  # the public one, which a rebuild keeps
    Column("type", Text, nullable=False),
    Column("history", Boolean, nullable=False),
    Column("detected_at", BigInteger, nullable=False),
    Column("resolved_at", BigInteger),
    Column("observed", BigInteger, nullable=False),
    Column("expected", Double, nullable=False),
    Column("score", Double, nullable=False),
    Column("story", LargeBinary, nullable=False),  # words, later words and document numbers
    Index("alerts_by_id", "generation", "id", unique=True),
    Index("alerts_by_time", "generation", "detected_at", "id"),
)

last_alert_ids = Table(
    "last_alert_ids",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("id", BigInteger, nullable=False),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("stream", Text, nullable=False, index=True),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("paused", Boolean, nullable=False, default=False),
    Column("gone", Boolean, nullable=False, default=False),
    Column("created_at", BigInteger, nullable=False),
    Column("leased_until", BigInteger, nullable=False, default=0),  # a worker is sending to it
    Column("quiet_until", BigInteger, nullable=False, default=0),  # as its Retry-After asked
)

# The outbox and the log in one: a row is in the outbox for as long as it has a `due_at`.
deliveries = Table(
    "deliveries",
    metadata,
    Column("serial", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("stream", Text, nullable=False),
    Column("webhook", Text, nullable=False),
    Column("alert", BigInteger),
    Column("type", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("queued_at", BigInteger, nullable=False, index=True),  # a resend starts this and `tries` afresh
    Column("tries", Integer, nullable=False),
    Column("due_at", BigInteger, index=True),
    Column("attempts", JSON, nullable=False),
    Index("deliveries_by_alert", "stream", "alert"),
    Index("deliveries_by_webhook", "webhook", "alert"),
    sqlite_autoincrement=True,
)
