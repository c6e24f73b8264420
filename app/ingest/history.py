"""When files that were added to a stream call for a rebuild, so that the order of feed and archive does not matter."""

from typing import NamedTuple

from models.settings import Settings

_OLDER = "Some documents reached the stream after later ones"
RELEARNED = f"{_OLDER}, so it has relearned in time order."
TAKES_ADMIN = f"{_OLDER}. They are counted, but relearning in time order takes an admin key: POST /rebuild."


class Standing(NamedTuple):
    """A stream at one moment."""

    settings: Settings
    latest: int
    """Its latest timestamp, or EARLIEST."""
    out_of_order: int

    def has_passed(self, time: int) -> bool:
        """Whether an instant lies before the latest slice."""
        return time < self.latest and time < self.settings.interval.span(self.latest, self.settings.zone)[0]


def calls_for_rebuild(earliest: int, before: Standing, after: Standing) -> bool:
    """`earliest` is the files' first timestamp, and `after` is taken once their documents have been judged.

    Files that reach back answer for all that is out of order, since an earlier try may have been cut short. Others
    answer only for what came meanwhile: they may have queued behind later documents.
    """
    return after.has_passed(earliest) and after.out_of_order > (
        0 if before.has_passed(earliest) else before.out_of_order
    )
