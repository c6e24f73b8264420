"""CSV whose cells a spreadsheet shows, and does not run."""

import csv
import math
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

import msgspec

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

Cell = TypeVar("Cell")

_FORMULA = re.compile(r"'*(?:[\t\r]|[\s\x00-\x1f\ufeff]*[-=+@－＝＋＠])")  # apostrophes too, so that one can be undone
_NUMBER = re.compile(r"[-+]\d+(?:\.\d+)?")


def safe_cell(value: Cell) -> Cell | str:
    """Text that would start a formula gets an apostrophe before it. Numbers and other values are left alone."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def original_cell(value: Cell) -> Cell | str:
    """Undoes `safe_cell`."""
    return value[1:] if isinstance(value, str) and value[:1] == "'" and safe_cell(value[1:]) == value else value


def write_csv(file: "SupportsWrite[str]", columns: Iterable[str], rows: Iterable[Mapping[str, object]]) -> None:
    """A column that a row lacks is left empty, as is NaN. Objects, lists and booleans are written as JSON."""
    names = list(columns)
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(safe_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    return safe_cell(msgspec.json.encode(value).decode() if isinstance(value, dict | list | bool) else value)
