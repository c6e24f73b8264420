"""Finding what makes a stream's turn fail, so that it can be set aside."""

from collections import Counter

_TRIES = 3

Suspect = tuple[str, int | None]
"""An entry's batch id, and the place of one of its documents, or None for the entry as a whole."""


class Trouble:
    """After a failure, entries are taken one at a time; an entry that then fails, one document at a time."""

    def __init__(self) -> None:
        self.suspect: Suspect | None = None
        self._failures: Counter[Suspect] = Counter()
        self._entries_to_watch = 0

    @property
    def careful(self) -> bool:
        return self._entries_to_watch > 0

    def note_failure(self, entries_taken: int) -> None:
        self._entries_to_watch = max(self._entries_to_watch, entries_taken)
        if self.suspect is not None:
            self._failures[self.suspect] += 1
        self.suspect = None

    def note_success(self) -> None:
        self._entries_to_watch = max(self._entries_to_watch - 1, 0)
        self._failures.clear()
        self.suspect = None

    def has_failed(self, batch: str) -> bool:
        return (batch, None) in self._failures

    def condemns(self, batch: str, place: int | None = None) -> bool:
        return max(self._failures[batch, place], self._failures[batch, None]) >= _TRIES
