"""What every process of a deployment must agree on."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.failure import Failure
from store.errors import TopictideError

if TYPE_CHECKING:
    from store.storage import Storage


@dataclass(frozen=True)
class Setup:
    data: Path
    redis: str | None
    database: str | None
    webhook_hosts: list[str]

    def open(self, client: str = "topictide") -> "Storage":
        from store.storage import Location, Storage

        try:
            storage = Storage.open(Location(self.data, self.redis, self.database), client)
            storage.log.waiting()
        except TopictideError as error:
            raise Failure(str(error)) from error
        return storage

    def environment(self) -> dict[str, str]:
        """For a child process. Passwords in its arguments would show in the process list."""
        return {
            "TOPICTIDE_DATA": str(self.data),
            "TOPICTIDE_REDIS": self.redis or "",
            "TOPICTIDE_DATABASE": self.database or "",
            "TOPICTIDE_ALLOW_WEBHOOK_HOST": " ".join(self.webhook_hosts),
        }
