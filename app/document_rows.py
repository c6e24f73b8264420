"""Documents as the rows of a table, and back: the layout that exports write and the file reader knows."""

from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import msgspec

COLUMNS = ("id", "timestamp", "text", "topic", "label", "topics", "typed")
"""A column for each metadata key follows. `typed` lists the keys whose value a text cell would not show for what it is:
a number, a boolean or an empty string."""
METADATA = "metadata."
FIELDS = frozenset({*COLUMNS, "metadata"} - {"typed"})
"""Those of an exported document in JSON."""


def flattened(document: Mapping[str, Any]) -> dict[str, Any]:
    metadata = document["metadata"] or {}
    typed = [key for key, value in metadata.items() if not (value and isinstance(value, str))]
    cells = {**document, "typed": msgspec.json.encode(typed).decode() if typed else None}
    return {name: cells[name] for name in COLUMNS} | {METADATA + key: value for key, value in metadata.items()}


def is_export(columns: Container[object]) -> bool:
    return all(name in columns for name in COLUMNS if name != "topics")  # Parquet's maps are not read


def typed_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the columns that `typed` lists. A cell that has been edited into other text stays text."""
    try:
        keys = msgspec.json.decode(str(row.get("typed") or "[]"), type=list[str])
    except msgspec.DecodeError:
        raise ValueError("Its 'typed' is not a list of keys. Empty that cell, or export it again.") from None
    cells = {METADATA + key: row[METADATA + key] for key in keys if METADATA + key in row}
    for column, cell in cells.items():
        with suppress(msgspec.DecodeError):
            cells[column] = msgspec.json.decode(str(cell).lower(), type=int | float | bool)
    return cells
