"""Bodies as JSON or CSV.

A route declares its body's type for OpenAPI and mypy, and encodes it here: validating each item of a large answer
would take longer than the query.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from fastapi import Response

from app.cells import write_csv

ALSO_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


def as_json(body: Mapping[str, object]) -> Response:
    """NaN goes out as null."""
    return Response(msgspec.json.encode(body), media_type="application/json")


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]], cursor: str | None = None) -> Response:
    text = io.StringIO()
    write_csv(text, columns, rows)
    return Response(text.getvalue(), media_type="text/csv", headers={"Next-Cursor": cursor} if cursor else None)
