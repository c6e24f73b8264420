"""Reads files, sends their documents in time order, and reports what became of them."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from app.cli.client import Client, ForbiddenError, Json
from app.cli.display import say, show_topics
from app.cli.failure import Failure, printable
from app.ingest.history import RELEARNED, TAKES_ADMIN, Standing, calls_for_rebuild
from app.reading.documents import Reading, read
from app.reading.records import Batch, FileSummary, ReadError, ReadOptions
from app.reading.sources import Source
from app.reading.times import parse_time
from models.periods import EARLIEST, Interval, IntervalError
from models.settings import Settings, zone_name

_REFUSALS_EXPLAINED = 20
_LEADING_TOPICS = 10


def load_sources(
    client: Client, sources: Sequence[Source], options: ReadOptions, *, settings: Mapping[str, Any]
) -> int:
    """Load into the client's stream, which gets these `settings`. Returns the number of rows refused."""
    before = client.describe()
    zone = _zone(settings.get("timezone") or (before["settings"]["timezone"] if before else "UTC"))
    with ExitStack() as stack:
        try:
            Interval.parse(settings.get("slice", "1d"))  # now, and not after reading a large file
            with _Meter("Reading") as meter:
                reading = stack.enter_context(read(sources, replace(options, zone=zone), on_progress=meter.show))
        except (ReadError, IntervalError) as error:
            raise Failure(str(error)) from None
        _report_reading(reading)

        suggested = {} if before else {"slice": reading.slice, "author_key": reading.author_key}
        if suggested or settings:
            client.put("", {**suggested, **settings})
        client.post("/flush")  # so that the counts below are of this load alone
        stream = client.get()
        _report_stream(stream, is_new=before is None)

        with _Meter("Sending", reading.count) as meter:
            rejected = _send(client, reading.batches(), meter)
            if calls_for_rebuild(reading.earliest, _standing(stream), _standing(client.get())):
                _rebuild(client, meter)

    _report_counts(reading.count - rejected, stream["documents"], client.get()["documents"])
    with suppress(ForbiddenError):  # an ingest key may load, but not read
        show_topics(client, _LEADING_TOPICS)
    if refused := reading.refused_count + rejected:
        _warn(f"Rows refused, as listed above: {refused:,}. Correct them and load again: nothing is loaded twice.")
    return refused


class _Meter(Progress):
    """A progress bar, drawn only on a terminal."""

    def __init__(self, label: str, total: int | None = None) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.completed:,}"), TimeElapsedColumn()
        super().__init__(
            *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
        )
        self.task = self.add_task(label, total=total)

    def show(self, count: int) -> None:
        self.update(self.task, completed=count)

    def label(self, description: str) -> None:
        self.update(self.task, description=description)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(zone_name(name))
    except ValueError as error:
        raise Failure(str(error)) from None


def _standing(stream: Json) -> Standing:
    settings = Settings(**stream["settings"])
    latest = parse_time(stream["last"], settings.zone) if stream["last"] else EARLIEST
    return Standing(settings, latest, stream["out_of_order"])


def _rebuild(client: Client, meter: _Meter) -> None:
    meter.label("Relearning")
    try:
        client.post("/rebuild")
    except ForbiddenError:
        _warn(TAKES_ADMIN)
    else:
        say(RELEARNED)


def _send(client: Client, batches: Iterator[Batch], meter: _Meter) -> int:
    """One request at a time, to keep the order, while a thread prepares the next. Returns the number rejected."""
    rejected = 0
    meter.label("Sending")
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(lambda: next(batches, None))
        while batch := upcoming.result():
            upcoming = pool.submit(lambda: next(batches, None))
            for item in client.post_documents(batch.body).get("rejected") or []:
                rejected += 1
                if rejected <= _REFUSALS_EXPLAINED:
                    name = json.loads(batch.body.split(b"\n")[item["index"]])["id"]
                    _warn(f"The service refused the document {name!r}: {item['reason']}")
            meter.advance(meter.task, batch.size)
    meter.label("Learning")
    client.post("/flush")
    return rejected


def _warn(message: object) -> None:
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def _report_reading(reading: Reading) -> None:
    for _, group in groupby(reading.files, lambda file: (file.columns, file.notes)):
        first, *others = group
        say(f"{first.name} and {len(others):,} more" if others else first.name)
        for line in [*_choices(first), *first.notes]:
            say(f"  {line}")
    if reading.repeats:
        say(f"Rows that repeat another, loaded once: {reading.repeats:,}.")
    for refusal in reading.refused[:_REFUSALS_EXPLAINED]:
        _warn(f"Refused {refusal}")
    for (file, unit), rest in groupby(reading.refused[_REFUSALS_EXPLAINED:], lambda one: (one.file, one.unit)):
        _warn(f"Also refused in {file}, {unit}s {', '.join(str(refusal.line) for refusal in rest)}.")
    if unlisted := reading.refused_count - len(reading.refused):
        _warn(f"Refused {unlisted:,} more.")


def _choices(file: FileSummary) -> list[str]:
    columns = file.columns
    return [
        f"text      {' + '.join(columns.text)}",
        f"time      {' + '.join(columns.time) or '(none, so the documents are dated now; --time names a column)'}",
        f"id        {columns.id or '(derived from content)'}",
        f"metadata  {', '.join(columns.metadata) or '(none)'}",
    ]


def _report_stream(stream: Json, *, is_new: bool) -> None:
    settings = stream["settings"]
    authors = f", authors in {settings['author_key']}" if settings["author_key"] else ""
    kind = "New stream" if is_new else "Stream"
    say(f"{kind} {stream['name']}: slice {settings['slice']}, time zone {settings['timezone']}{authors}")


def _report_counts(sent: int, before: Json, after: Json) -> None:
    stored, expired, replaced = (after[name] - before[name] for name in ("stored", "expired", "replaced"))
    new = max(stored + expired, 0)
    say(f"Loaded {sent:,} documents: {new:,} new, {replaced:,} replaced, {max(sent - new - replaced, 0):,} unchanged.")
    say(
        f"The stream holds {after['stored']:,}: {after['modelled']:,} modelled, "
        f"{after['skipped']:,} skipped as having no usable word."
    )
