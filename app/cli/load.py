"""The `load` command's options. The work is in `loading`, which is slow to import."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from app.cli.failure import Failure, one_line_failures
from app.cli.options import DEFAULT_URL, Key, Stream, Url, repeatable

SOME_ROWS_REFUSED = 3

Files = Annotated[
    list[Path],
    Argument(help="CSV, TSV, JSON, JSON Lines, xlsx or Parquet, perhaps gzipped; a folder of text files; - for stdin."),
]
Text = Annotated[list[str] | None, repeatable("TOPICTIDE_TEXT", "The text column. Repeat it to join several.")]
Time = Annotated[
    list[str] | None,
    repeatable("TOPICTIDE_TIME", "The time column. Repeat it for a date and a time; 'none' means now."),
]
Id = Annotated[str | None, Option(envvar="TOPICTIDE_ID", help="The id column; 'none' derives ids from content.")]
Metadata = Annotated[
    list[str] | None,
    repeatable("TOPICTIDE_METADATA", "A column to keep as metadata, or 'none'. Repeatable. Default: all others."),
]
TimeFormat = Annotated[
    str | None,
    Option(envvar="TOPICTIDE_TIME_FORMAT", help="dmy, mdy, ymd, epoch, epoch_ms, or a pattern like '%d.%m.%Y %H:%M'."),
]
Encoding = Annotated[str, Option(envvar="TOPICTIDE_ENCODING", help="The files' encoding, such as cp1252 or utf-16.")]
Format = Annotated[
    str | None,
    Option(envvar="TOPICTIDE_LOAD_FORMAT", help="csv, json, lines (a document a line) or text (a document a file)."),
]
Sheet = Annotated[str | None, Option(envvar="TOPICTIDE_SHEET", help="The workbook's sheet.")]
Slice = Annotated[
    str | None, Option(envvar="TOPICTIDE_SLICE", help="The stream's slice, such as 1d. Default: chosen from the dates.")
]
Timezone = Annotated[
    str | None, Option(envvar="TOPICTIDE_TIMEZONE", help="The stream's zone, such as Europe/Berlin. Default: UTC.")
]


@one_line_failures
def load(
    files: Files,
    *,
    stream: Stream,
    text: Text = None,
    time: Time = None,
    id: Id = None,
    metadata: Metadata = None,
    time_format: TimeFormat = None,
    encoding: Encoding = "utf-8",
    format: Format = None,
    sheet: Sheet = None,
    slice: Slice = None,
    timezone: Timezone = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Load files into a stream, and show its leading topics."""
    from app.cli.client import Client
    from app.cli.loading import load_sources
    from app.reading.records import ReadOptions

    options = ReadOptions(
        text=tuple(text or ()),
        time=tuple(time or ()),
        id=id,
        metadata=tuple(metadata or ()),
        time_format=time_format,
        encoding=encoding,
        format=format,
        sheet=sheet,
    )
    settings = {name: value for name, value in {"slice": slice, "timezone": timezone}.items() if value}
    try:
        with Client(url, key, stream) as client:
            refused = load_sources(client, files, options, settings=settings)
    except KeyboardInterrupt:
        raise Failure("Interrupted. Run the same command to carry on: nothing is loaded twice.") from None
    if refused:
        raise Exit(SOME_ROWS_REFUSED)
