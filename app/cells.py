"""CSV cells that a spreadsheet shows, and does not run."""

import re
from typing import TypeVar

Cell = TypeVar("Cell")

_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[-=+@－＝＋＠]")
_NUMBER = re.compile(r"[-+]\d+(?:\.\d+)?")


def safe_cell(value: Cell) -> Cell | str:
    """Text that would start a formula gets an apostrophe before it. Numbers and other values are left alone."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
