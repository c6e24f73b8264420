"""Finding what makes a stream's turn fail, so that it can be set aside."""

from collections import Counter
from collections.abc import Callable

import msgspec

_TRIES = 3
# A dead worker cannot say how many entries its turn had taken. If these pass, the next deaths start the search again.
_ENTRIES_WATCHED_AFTER_DEATHS = 256

Suspect = tuple[str, int | None]
"""An entry's batch id, and the place of one of its documents, or None for the entry as a whole."""


class _Note(msgspec.Struct, omit_defaults=True):
    suspect: Suspect | None = None
    failures: list[Suspect] = []
    entries_to_watch: int = 0
    deaths: int = 0
    """Of the stream's workers, since its last commit."""


class Trouble:
    """After a failure, entries are taken one at a time; an entry that then fails, one document at a time.

    An entry may end the process instead of raising, so each suspect is passed to `keep` before it is tried, and the
    stream's next worker starts from that `note`. A stream without trouble keeps nothing.
    """

    def __init__(self, note: bytes = b"", keep: Callable[[bytes], None] = lambda _: None) -> None:
        self._note = msgspec.msgpack.decode(note, type=_Note) if note else _Note()
        self._kept, self._keep = note, keep

    @property
    def careful(self) -> bool:
        return self._note.entries_to_watch > 0

    @property
    def suspect(self) -> Suspect | None:
        return self._note.suspect

    @suspect.setter
    def suspect(self, suspect: Suspect | None) -> None:
        self._note.suspect = suspect
        self._save()

    def note_failure(self, entries_taken: int) -> None:
        note = self._note
        note.entries_to_watch = max(note.entries_to_watch, entries_taken)
        if note.suspect is not None:
            note.failures.append(note.suspect)
        note.suspect = None

    def note_death(self) -> None:
        """The last worker ended without handing the stream back. Once is seldom the stream's doing."""
        self._note.deaths += 1
        self.note_failure(_ENTRIES_WATCHED_AFTER_DEATHS if self._note.deaths > 1 else 0)
        self._save()

    def note_outage(self) -> None:
        """The turn was cut short through no fault of its entry."""
        self._note.suspect = None

    def note_success(self) -> None:
        self._note = _Note(entries_to_watch=max(self._note.entries_to_watch - 1, 0))
        self._save()

    def has_failed(self, batch: str) -> bool:
        return (batch, None) in self._note.failures

    def condemns(self, batch: str, place: int | None = None) -> bool:
        failures = Counter(self._note.failures)
        return max(failures[batch, place], failures[batch, None]) >= _TRIES

    def _save(self) -> None:
        note = b"" if self._note == _Note() else msgspec.msgpack.encode(self._note)
        if note != self._kept:
            self._keep(note)
            self._kept = note
