"""Bodies as JSON or CSV.

A route declares its body's type for OpenAPI and mypy, and encodes it here: validating each item of a large answer
would take longer than the query.
"""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from fastapi import Response

from app.cells import safe_cell

ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


def as_json(body: Mapping[str, object]) -> Response:
    """NaN goes out as null."""
    return Response(msgspec.json.encode(body), media_type="application/json")


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]], cursor: str | None = None) -> Response:
    """A column that a row lacks is left empty."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(safe_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return Response(text.getvalue(), media_type="text/csv", headers={"Next-Cursor": cursor} if cursor else None)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    return safe_cell(msgspec.json.encode(value).decode() if isinstance(value, dict | list | bool) else value)
