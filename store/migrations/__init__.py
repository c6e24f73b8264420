"""Bringing a database to this release's format."""

from store.database import Database, take_turns
from store.tables import metadata

_MIGRATING = 1


def migrate(database: Database) -> None:
    with database.writing() as connection:
        take_turns(connection, _MIGRATING)
        metadata.create_all(connection)
