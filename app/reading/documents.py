"""Files in, documents out: the one reader behind `topictide load` and uploads."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

from app.reading.records import NO_COLUMN, Budget, FileSummary, ReadError, ReadOptions, Refusal
from app.reading.rows import Document, RowReader
from app.reading.slices import suggest_slice
from app.reading.sorting import ConflictError, Sorter
from app.reading.sources import Source, Upload, check_options, name_of, open_table
from app.reading.times import TimeError, check_time_format
from models.arrays import HOUR
from models.periods import LATEST

_REFUSALS_KEPT = 1000
_PROGRESS_ROWS = 2000
_REFUSAL_COST = 200


class Reading:
    """The documents of some files, sorted by time and id, and an account of how they were read."""

    def __init__(self, sorter: Sorter, options: ReadOptions, max_bytes: int | None) -> None:
        self.files: list[FileSummary] = []
        self.count = 0
        self.earliest = LATEST
        """The first timestamp, or LATEST if no document has one."""
        self.repeats = 0
        self.refused: list[Refusal] = []
        self.refused_count = 0
        self.batches = sorter.batches
        self._sorter = sorter
        self._options = options
        self._budget = Budget(max_bytes)
        self._hours: Counter[int] = Counter()

    @property
    def slice(self) -> str:
        """The suggested setting for a new stream."""
        return suggest_slice(self._hours)

    @property
    def author_key(self) -> str | None:
        """The suggested setting for a new stream."""
        return next((file.columns.author for file in self.files if file.columns.author), None)

    def _add(self, source: Source, on_progress: Callable[[int], object]) -> None:
        try:
            with open_table(source, self._options, self._budget.limit) as table:
                reader = RowReader(table, self._options)
                self.files.append(FileSummary(name_of(source), table.unit, reader.columns, table.notes))
                self._sorter.add(len(self.files) - 1, self._accepted(reader, on_progress))
        except RecursionError:
            raise ReadError(f"{name_of(source)}: Its values are nested too deeply. Flatten them.") from None
        except ReadError as error:
            error.args = (f"{name_of(source)}: {error}",)
            raise

    def _accepted(self, reader: RowReader, on_progress: Callable[[int], object]) -> Iterator[tuple[int, Document]]:
        file, earlier = self.files[-1], len(self.refused)
        for line, outcome in reader.documents():
            if isinstance(outcome, str):
                self._budget.spend(_REFUSAL_COST)
                self.refused_count += 1
                if len(self.refused) < _REFUSALS_KEPT:
                    self.refused.append(Refusal(file.name, file.unit, line, outcome))
                continue
            self._budget.spend(len(outcome.body))
            if outcome.time is not None:
                self._hours[outcome.time // HOUR] += 1
                self.earliest = min(self.earliest, outcome.time)
            self.count += 1
            if self.count % _PROGRESS_ROWS == 0:
                on_progress(self.count)
            yield line, outcome
        self.refused[earlier:] = sorted(self.refused[earlier:], key=lambda refusal: refusal.line)

    def _finish(self) -> None:
        if not self.count:
            raise ReadError(f"No row could be read. {self.refused[0]} --text and --time name other columns.")
        try:
            self.repeats = self._sorter.settle_repeats()
        except ConflictError as conflict:
            first, second = (
                f"{self.files[file].name}, {self.files[file].unit} {line}"
                for file, line in (conflict.first, conflict.second)
            )
            apart = conflict.first.file != conflict.second.file
            raise ReadError(
                f"The id {conflict.name!r} stands for different documents ({first} and {second}). Name a unique column "
                f"with --id, or derive ids from content with --id {NO_COLUMN}."
                + (" If the second file updates the first, load them one after the other." if apart else "")
            ) from None
        self.count -= self.repeats


@contextmanager
def read(
    sources: Iterable[Source],
    options: ReadOptions,
    *,
    max_bytes: int | None = None,
    on_progress: Callable[[int], object] = lambda count: None,
) -> Iterator[Reading]:
    """Read every source to its end, so that a ReadError comes before anything has been sent."""
    check_options(options)
    with closing(Sorter()) as sorter:
        reading = Reading(sorter, options, max_bytes)
        try:
            if options.time_format:
                check_time_format(options.time_format)
            for source in sources:
                reading._add(source, on_progress)
            reading._finish()
        except TimeError as error:
            raise ReadError(str(error)) from None
        except sqlite3.OperationalError as error:
            raise ReadError(f"Sorting failed: {error}. Set TMPDIR to a folder with more room.") from None
        yield reading


@contextmanager
def read_upload(content: bytes, name: str, options: ReadOptions, *, max_bytes: int) -> Iterator[Reading]:
    """Read one file from a stranger. `name` is its name or media type, and `max_bytes` bounds its unpacked size."""
    with read([Upload(name, content)], options, max_bytes=max_bytes) as reading:
        yield reading
