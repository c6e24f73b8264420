"""What all tables share."""

from sqlalchemy import BigInteger, Integer, MetaData

metadata = MetaData()

Serial = BigInteger().with_variant(Integer(), "sqlite")
"""A 64-bit primary key. SQLite makes it the row id only under the name INTEGER."""
