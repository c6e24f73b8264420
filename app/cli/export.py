"""The `export` command's options. The work is in `exporting`, which is slow to import."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.failure import Failure, one_line_failures
from app.cli.options import DEFAULT_URL, By, End, Fit, Interval, Key, Search, Start, Stream, Topic, Url, Where


class Subject(StrEnum):
    DOCUMENTS = "documents"
    TRENDS = "trends"
    TOPICS = "topics"


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"


What = Annotated[Subject, Argument(help="What to export.")]
Output = Annotated[
    Path | None, Option("--output", "-o", envvar="TOPICTIDE_OUTPUT", help="The file to write. Default: stdout.")
]
Form = Annotated[Format | None, Option(envvar="TOPICTIDE_EXPORT_FORMAT", help="Default: by the file's name, or csv.")]


@one_line_failures
def export(
    what: What = Subject.DOCUMENTS,
    *,
    stream: Stream,
    output: Output = None,
    format: Form = None,
    topic: Topic = None,
    interval: Interval = None,
    by: By = None,
    start: Start = None,
    end: End = None,
    where: Where = None,
    search: Search = None,
    fit: Fit = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Write documents with their weights, trends or topics as CSV, JSON Lines or Parquet."""
    from app.cli.client import Client
    from app.cli.exporting import export_table

    if what != Subject.TRENDS and (interval or by):
        raise Failure("--interval and --by are for `topictide export trends`.")
    if what == Subject.DOCUMENTS and len(topic or ()) > 1:
        raise Failure("Documents are exported for one --topic at a time, or for all.")
    format = format or _format_of(output)
    if format == Format.PARQUET and output is None and sys.stdout.isatty():
        raise Failure("Parquet is not for a terminal. Name a file with --output.")
    selection = {"start": start, "end": end, "where": where, "q": search, "topic": topic, "fit": fit}
    with Client(url, key, stream) as client:
        count = export_table(client, what, {**selection, "interval": interval, "by": by}, format, output)
    if output:
        print(f"Wrote {count:,} rows to {output}.")


def _format_of(output: Path | None) -> Format:
    try:
        return Format(output.suffix.lower().removeprefix(".").replace("ndjson", "jsonl") if output else "csv")
    except ValueError:
        raise Failure(f"End the name {output} in .csv, .jsonl or .parquet, or give --format.") from None
