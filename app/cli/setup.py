"""What every process of a deployment must agree on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from app.cli.failure import Failure
from store.errors import TopictideError

if TYPE_CHECKING:
    from store.database import Database
    from store.storage import Location, Storage


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except TopictideError as error:
        raise Failure(str(error)) from error


@dataclass(frozen=True)
class Setup:
    data: Path
    redis: str | None
    database: str | None
    webhook_hosts: list[str]

    @property
    def place(self) -> str:
        return "the PostgreSQL database" if self.database else f"the data folder {self.data}"

    def existing(self) -> Self:
        """For a command that would otherwise take a mistyped folder for an empty one."""
        if not self.database and not self.location.database_file.exists():
            raise Failure(f"There is no Topictide data in {self.data}. Give the service's --data or --database.")
        return self

    def open(self, client: str = "topictide") -> "Storage":
        from store.storage import Storage

        with reporting_errors():
            storage = Storage.open(self.location, client)
            storage.log.waiting()
        return storage

    def open_database(self) -> "Database":
        from store.storage import open_database

        with reporting_errors():
            return open_database(self.location)

    def environment(self) -> dict[str, str]:
        """For a child process. Passwords in its arguments would show in the process list."""
        return {
            "TOPICTIDE_DATA": str(self.data),
            "TOPICTIDE_REDIS": self.redis or "",
            "TOPICTIDE_DATABASE": self.database or "",
            "TOPICTIDE_ALLOW_WEBHOOK_HOST": " ".join(self.webhook_hosts),
        }

    @property
    def location(self) -> "Location":
        from store.storage import Location

        return Location(self.data, self.redis, self.database)
