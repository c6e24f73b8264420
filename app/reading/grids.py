"""Files of rows and cells under a header: CSV and its relatives, and xlsx."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from itertools import chain, islice
from typing import IO, Any

from app.cells import original_cell
from app.document_rows import METADATA, is_export
from app.reading.columns import check_width, familiarity
from app.reading.records import (
    MOST_COLUMNS,
    ROW_CHARACTERS,
    Budget,
    LongRowError,
    ReadError,
    ReadOptions,
    Record,
    Table,
)

# A row's number with its cells, or with the reason why it has none.
Line = tuple[int, list[Any] | str]

_HEAD_ROWS = 50
_DELIMITERS = ",;\t|"
_FIGURES = re.compile(r"\d[-\d.,:/TZ+ ]*")
_RULE = re.compile(r"[-=_* ]*")

# The default of 128 kB is less than a long article.
csv.field_size_limit(ROW_CHARACTERS)


def read_delimited(lines: Iterator[str], options: ReadOptions) -> Table:
    first = list(islice(lines, 4 * _HEAD_ROWS))

    def fit(delimiter: str) -> tuple[int, ...]:
        head = _head(_split(first, delimiter, None))
        if not head:
            return ()
        header = _header(head, options)[1]
        return familiarity(header, options), len(header), sum(len(cells) == len(header) for _, cells in head)

    delimiter = max(_DELIMITERS, key=fit)
    head = _head(_split(first, delimiter, None))
    if not head:
        raise ReadError("It has no rows.")
    start, header = _header(head, options)
    table = Table(iter(()), "line")
    _note_preamble(table, head, start)
    # The reader starts afresh at the header, so that an odd quotation mark in a title swallows nothing.
    rows = _split(chain(first[start - 1 :], lines), delimiter, len(header), start)
    next(rows)
    # Some programs end every row but the header with a delimiter.
    widths = Counter(len(cells) for number, cells in head if number > start)
    width = max([len(header), *(common for common, count in widths.most_common(1) if count > 1)])
    table.records = _records(rows, header, width, table.notes)
    return table


def read_workbook(file: IO[bytes], options: ReadOptions, limit: int | None) -> Table:
    import openpyxl  # slow to import, and seldom needed

    with zipfile.ZipFile(file) as archive:
        # zipfile reads no more of a member than its declared size.
        Budget(limit).spend(sum(member.file_size for member in archive.infolist()))
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise ReadError("It is a zip archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    budget = Budget(limit)

    def rows(name: str) -> Iterator[Line]:
        book[name].reset_dimensions()  # some programs declare a smaller area than they fill
        for number, cells in enumerate(book[name].iter_rows(values_only=True), 1):
            budget.spend(32 + len(cells))
            yield number, [_sheet_cell(cell) for cell in cells]

    names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible" or options.sheet]
    if options.sheet and options.sheet not in names:
        raise ReadError(f"There is no sheet {options.sheet!r}. Give --sheet one of {', '.join(map(repr, names))}.")
    heads = {name: head for name in names if options.sheet in (None, name) and (head := _head(rows(name)))}
    if not heads:
        raise ReadError("It has no rows.")
    scores = {name: _header_score(_header(head, options)[1], options)[0] for name, head in heads.items()}
    name, *rivals = [name for name, score in scores.items() if score == max(scores.values())]
    if rivals:
        raise ReadError(f"The rows could be on any of {', '.join(map(repr, [name, *rivals]))}. Name one with --sheet.")

    start, header = _header(heads[name], options)
    table = Table(iter(()), "row", [f"Read only the sheet {name!r}. --sheet names another."] if len(heads) > 1 else [])
    _note_preamble(table, heads[name], start)
    # A sheet stores no empty cells at the end of a row, and its cells cannot slip into another column.
    width = max(len(cells) for _, cells in heads[name])
    padded = ((number, [*cells, *[""] * width][:width]) for number, cells in islice(rows(name), start, None))
    table.records = _records(padded, [*header, *[""] * width][:width], width, table.notes)
    return table


def _sheet_cell(cell: object) -> object:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return cell.date()
    return "" if cell is None else cell


def _split(lines: Iterable[str], delimiter: str, width: int | None, number: int = 1) -> Iterator[Line]:
    """Rows, numbered by their first line. While the `width` is unknown, a broken row is taken line by line."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        size = 0
        for line in lines:
            size = len(line) + (size if taken else 0)
            if size > ROW_CHARACTERS:
                raise LongRowError("line", number)
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        # Tab-separated files often have no quoting at all, so that a quotation mark is just text.
        unquoted = delimiter == "\t" and len(taken) > 1 and all(line.count("\t") + 1 == width != 1 for line in taken)
        if cells is not None and not unquoted:
            yield number, cells
        elif delimiter == "\t" or width is None:
            yield from enumerate((line.rstrip("\r\n").split(delimiter) for line in taken), number)
        else:
            extent = f", which takes in every line up to {number + len(taken) - 1}" if len(taken) > 1 else ""
            yield number, f'It has a stray quotation mark{extent}. Quote the cell, and write " inside it as "".'
        number += len(taken)
        taken.clear()


def _is_empty(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in cells)


def _head(rows: Iterable[Line]) -> list[tuple[int, list[Any]]]:
    """The first filled rows. A header cut here still has too many columns to be accepted."""
    cut = ((number, cells[: MOST_COLUMNS + 1]) for number, cells in rows if isinstance(cells, list))
    return list(islice((row for row in cut if not _is_empty(row[1])), _HEAD_ROWS))


def _header_score(cells: Sequence[Any], options: ReadOptions) -> tuple[int, ...]:
    words = [cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()]
    is_data = any(isinstance(cell, int | float | date) for cell in cells) or any(map(_FIGURES.fullmatch, words))
    return familiarity(words, options) - 3 * is_data, len(words)


def _header(head: list[tuple[int, list[Any]]], options: ReadOptions) -> tuple[int, list[Any]]:
    return max(head, key=lambda row: _header_score(row[1], options))


def _note_preamble(table: Table, head: list[tuple[int, list[Any]]], start: int) -> None:
    if start > head[0][0]:
        table.notes.append(f"The header is {table.unit} {start}. What is above it was left out.")


def _column_names(header: Sequence[Any]) -> list[str]:
    names = []
    seen: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = " ".join(str(cell).split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _records(rows: Iterable[Line], header: list[Any], width: int, notes: list[str]) -> Iterator[Record]:
    exported = is_export(header)
    names = _column_names(header)
    if exported:  # a metadata key keeps its spaces
        names = [cell if str(cell).startswith(METADATA) else name for cell, name in zip(header, names, strict=True)]
    needed = max(position for position, cell in enumerate(header, 1) if str(cell).strip())
    check_width(needed)
    short = first_short = 0
    for number, cells in rows:
        if isinstance(cells, str):
            yield number, cells
        elif _is_empty(cells) or cells == header:  # files joined end to end repeat their header
            continue
        elif len(cells) > len(names) and (len(cells) > width or not _is_empty(cells[len(names) :])):
            yield (
                number,
                f"It has {len(cells)} cells, and the header {len(names)}. Quote cells that hold the delimiter.",
            )
        else:
            if len(cells) < needed:
                short, first_short = short + 1, first_short or number
            yield number, dict(zip(names, map(original_cell, cells) if exported else cells, strict=False))
    if short:
        notes.append(f"Rows with fewer cells than the header: {short:,}, the first on line {first_short}.")
