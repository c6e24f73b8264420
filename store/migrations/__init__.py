"""Bringing a database to this release's format."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from store.database import Database, take_turns
from store.errors import FormatError

FORMAT = 1
"""The revision of the newest file in `versions`."""
_MIGRATING = 1
_version = table("alembic_version", column("version_num"))


def migrate(database: Database) -> None:
    """All in one transaction, so that a crash leaves the old format whole."""
    with database.reading() as connection:
        if _stored_format(connection) == FORMAT:
            return
    from alembic import command, config  # slow to import, and seldom needed

    with database.writing() as connection:
        take_turns(connection, _MIGRATING)
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(settings, "head")


def _stored_format(connection: Connection) -> int:
    stored = int(connection.scalar(select(_version)) or 0) if inspect(connection).has_table(_version.name) else 0
    if stored > FORMAT:
        raise FormatError(
            f"The database has format {stored}, and this release reads up to {FORMAT}. Upgrade Topictide."
        )
    return stored
