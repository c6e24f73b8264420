"""Which streams are this worker's."""

from store.database import Database
from store.leases import renew
from store.vitals import Vitals, own_metrics


class Membership:
    """Streams are dealt round the living workers by number, so all workers agree without talking to each other."""

    def __init__(self, database: Database, name: str) -> None:
        self.name = name
        self._database = database
        self._alive = [name]

    def renew(self, vitals: Vitals) -> None:
        vitals.metrics = own_metrics()
        self._alive = renew(self._database, self.name, vitals)

    def is_mine(self, stream_number: int) -> bool:
        alive = self._alive
        return alive[stream_number % len(alive)] == self.name
