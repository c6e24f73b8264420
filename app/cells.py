"""CSV whose cells a spreadsheet shows, and does not run."""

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


class Each(tuple[object, ...]):
    """Makes its row a line for each of these values. The row's other cells are repeated, and encoded only once."""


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
    file.write(",".join(map(_written, names)) + "\r\n")
    for row in rows:
        values = [row.get(name) for name in names]
        count = next((len(value) for value in values if isinstance(value, Each)), 1)
        cells = [map(_written, value) if isinstance(value, Each) else [_written(value)] * count for value in values]
        file.write("".join([",".join(line) + "\r\n" for line in zip(*cells, strict=True)]))


def _written(value: object) -> str:
    """Numbers stand bare, and all else in quotation marks."""
    if isinstance(value, float):
        return '""' if math.isnan(value) else str(value)
    if isinstance(value, dict | list | bool):
        value = msgspec.json.encode(value).decode()
    elif isinstance(value, int):
        return str(value)
    return '""' if value is None else '"' + safe_cell(str(value)).replace('"', '""') + '"'
