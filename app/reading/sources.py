"""From a path, standard input or bytes to a table, whatever the format."""

import codecs
import gzip
import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from app.document_rows import COLUMNS
from app.reading.grids import read_delimited, read_workbook
from app.reading.objects import read_json, read_objects, read_parquet
from app.reading.records import FORMATS, Budget, ReadError, ReadOptions, Record, Rows, Table

STANDARD_INPUT = Path("-")

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".html", ".htm")
_FORMAT_OF = {"csv": "csv", "tsv": "csv", "json": "json", "jsonl": "json", "ndjson": "json"}
_EXPORTED_CSV = ",".join(f'"{name}"' for name in COLUMNS).encode()
_DATE_IN_PATH = re.compile(r"(?<!\d)(?:\d{4}[-_/]\d\d[-_/]\d\d|(?:19|20)\d\d[01]\d[0-3]\d)(?!\d)")
_YEAR_IN_PATH = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?:-(?:0[1-9]|1[0-2]))?(?!\d)")


class Upload(NamedTuple):
    """A file's content, with its name or media type."""

    name: str
    content: bytes


Source = Path | Rows | Upload


def name_of(source: Source) -> str:
    if isinstance(source, Path):
        return "standard input" if source == STANDARD_INPUT else str(source)
    return source.name


def check_options(options: ReadOptions) -> None:
    if options.format not in (None, *FORMATS):
        raise ReadError(f"{options.format!r} is not a format. Give --format one of {', '.join(FORMATS)}.")
    try:
        io.TextIOWrapper(io.BytesIO(), options.encoding)
    except (LookupError, ValueError):
        raise ReadError(f"{options.encoding!r} is not an encoding. Try --encoding cp1252 or utf-16.") from None


@contextmanager
def open_table(source: Source, options: ReadOptions, limit: int | None) -> Iterator[Table]:
    """The source's rows. Whatever goes wrong in reading them, now or later, is a ReadError."""
    with ExitStack() as stack:
        with _explained(options):
            table = _table(source, options, limit, stack)
        table.records = _explaining(table.records, options)
        yield table


@contextmanager
def _explained(options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except ReadError:
        raise
    except UnicodeError:
        raise ReadError(_not_in(options.encoding)) from None
    except Exception as error:  # each library has its own many errors for a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise ReadError(f"{error.strerror}.") from None
        detail = str(error).partition("\n")[0][:200]
        raise ReadError(f"It is damaged or incomplete ({detail}). Export or copy it again.") from error


def _explaining(records: Iterator[Record], options: ReadOptions) -> Iterator[Record]:
    with _explained(options):
        yield from records


def _not_in(encoding: str) -> str:
    return f"It is not {encoding} text. Name its encoding with --encoding, such as cp1252 (Windows) or utf-16."


def _table(source: Source, options: ReadOptions, limit: int | None, stack: ExitStack) -> Table:
    if isinstance(source, Rows):
        return Table(read_objects(source.rows), "row")
    if isinstance(source, Path) and source.is_dir():
        return _folder(source, options)
    if isinstance(source, Path) and options.format == "text" and source.is_file():
        return Table(_text_files([source], source.parent, options), "file")

    file = _unpacked(source.content if isinstance(source, Upload) else source, limit, stack)
    start = file.read(len(_EXPORTED_CSV))
    file.seek(0)
    if not start:
        raise ReadError("It is empty.")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(file, options, limit)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(file, limit)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError("It is an old Office file, or has a password. Save it as xlsx or CSV.")

    newline = "" if start == _EXPORTED_CSV else None  # an export's texts keep their own line ends
    text = stack.enter_context(io.TextIOWrapper(file, _encoding(options), newline=newline))
    match options.format or _format(name_of(source), text):
        case "json":
            return read_json(text, options)
        case "lines":
            return Table(((number, {"text": line}) for number, line in enumerate(text, 1) if line.strip()), "line")
        case "text":
            return Table(read_objects([{"text": text.read()}]), "file")
        case _:
            return read_delimited(text, options)


def _encoding(options: ReadOptions) -> str:
    return "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding


def _format(name: str, text: IO[str]) -> str:
    """From the end of a file name or media type, or else from the first character."""
    ending = re.split(r"[-./]", name.lower().partition("; ")[0].removesuffix(".gz"))[-1]
    if f".{ending}" in _TEXT_SUFFIXES:
        raise ReadError(
            "A text file can be read in three ways. Give --format lines (a document on each line), "
            "--format text (one document) or --format csv (a table with a header)."
        )
    is_json = text.read(1024).lstrip().startswith(("{", "["))
    text.seek(0)
    return _FORMAT_OF.get(ending, "json" if is_json else "csv")


def _unpacked(content: bytes | Path, limit: int | None, stack: ExitStack) -> IO[bytes]:
    """A plain file that can be rewound, as every reader looks ahead. A pipe or a gzip file is copied to disk."""

    def copied(read: Callable[[int], bytes]) -> IO[bytes]:
        copy, budget = stack.enter_context(TemporaryFile()), Budget(limit)  # noqa: SIM115
        while block := read(1 << 20):
            budget.spend(len(block))
            copy.write(block)
        copy.seek(0)
        return copy

    file: IO[bytes]
    if isinstance(content, bytes):
        file = io.BytesIO(content)
    elif content == STANDARD_INPUT:
        file = copied(sys.stdin.buffer.read)
    else:
        file = stack.enter_context(content.open("rb"))
        file = file if file.seekable() else copied(file.read)
    is_gzip = file.read(2) == b"\x1f\x8b"
    Budget(limit).spend(file.seek(0, io.SEEK_END))
    file.seek(0)
    return copied(gzip.GzipFile(fileobj=file, mode="rb").read) if is_gzip else file


def _folder(folder: Path, options: ReadOptions) -> Table:
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    paths = [path for path in found if options.format == "text" or path.suffix.lower() in ("", *_TEXT_SUFFIXES)]
    if not paths:
        raise ReadError(f"It holds no text files. Name tables directly, as in {folder / '*.csv'}.")
    others = len(found) - len(paths)
    notes = [f"Left out files that are not named as text: {others:,}. --format text takes all."] if others else []
    return Table(_text_files(paths, folder, options), "file", notes)


def _text_files(paths: list[Path], folder: Path, options: ReadOptions) -> Iterator[Record]:
    """A document for each file, dated by its path if every path has a date, or else by its last change."""
    names = [path.relative_to(folder).as_posix() for path in paths]
    dates = [_DATE_IN_PATH.search(name) or _YEAR_IN_PATH.search(name) for name in names]
    by_name = all(dates)
    for number, (path, name, date) in enumerate(zip(paths, names, dates, strict=True), 1):
        try:
            row = {
                "text": path.read_text(_encoding(options)),
                "id": name,
                "folder": "/".join(PurePath(name).parts[:-1]),
            }
            modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        except (UnicodeError, OSError) as error:
            yield number, f"{name}: {error.strerror if isinstance(error, OSError) else _not_in(options.encoding)}"
        else:
            time = {"date in name": date[0].replace("_", "-")} if date and by_name else {"date modified": modified}
            yield number, {**row, **time}
