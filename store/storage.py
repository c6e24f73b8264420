"""Opening the log and the database of a deployment."""

from dataclasses import dataclass
from pathlib import Path

from store.database import Database
from store.log.embedded import EmbeddedLog
from store.log.interface import Log
from store.migrations import migrate


@dataclass(frozen=True)
class Location:
    """Where things are stored. Whatever has no URL is a file in the data folder."""

    data: Path
    redis: str | None = None
    database: str | None = None

    @property
    def log_file(self) -> Path:
        return self.data / "log.sqlite"

    @property
    def database_file(self) -> Path:
        return self.data / "database.sqlite"


def open_database(location: Location, client: str = "topictide") -> Database:
    if not location.database:
        location.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = Database(location.database or location.database_file, client)
    migrate(database)
    return database


@dataclass(frozen=True)
class Storage:
    log: Log
    database: Database

    @classmethod
    def open(cls, location: Location, client: str = "topictide") -> "Storage":
        """Connect, and bring the database to this release's format."""
        database = open_database(location, client)
        if location.redis:
            from store.log.redis_streams import RedisLog  # the embedded default need not import its client

            return cls(RedisLog(location.redis), database)
        location.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(EmbeddedLog(location.log_file), database)

    def close(self) -> None:
        self.log.close()
        self.database.close()
