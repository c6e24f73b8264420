"""The table of bearer keys."""

from sqlalchemy import BigInteger, Column, Table, Text

from store.tables.base import metadata

keys = Table(
    "access_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("scopes", Text, nullable=False),
    Column("stream_name", Text),  # by name, so that the key can create its stream
    Column("created_at", BigInteger, nullable=False),
    Column("revoked_at", BigInteger),  # the row stays, so that revoking the last key does not open the service
)
