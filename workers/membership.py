"""Which streams are this worker's."""

from store.database import Database
from store.leases import renew


class Membership:
    """Streams are dealt round the living workers by number, so all workers agree without talking to each other."""

    def __init__(self, database: Database, name: str) -> None:
        self.name = name
        self._database = database
        self._alive = [name]

    def renew(self) -> None:
        self._alive = renew(self._database, self.name, {}) or [self.name]

    def is_mine(self, stream_number: int) -> bool:
        alive = self._alive
        return alive[stream_number % len(alive)] == self.name
