"""Reading a corpus file: JSON Lines, perhaps gzipped, with `text`, `timestamp` and any other keys, in time order."""

import gzip
import json
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Int64s

Row = dict[str, Any]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read(path: Path, limit: int | None = None) -> list[Row]:
    """The first `limit` rows, or all of them."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in islice(filter(str.strip, lines), limit)]


def times(rows: list[Row]) -> Int64s:
    """The rows' ISO 8601 timestamps as microseconds since 1970. One without a zone is in UTC."""
    instants = (datetime.fromisoformat(row["timestamp"]) for row in rows)
    zoned = (instant if instant.tzinfo else instant.replace(tzinfo=UTC) for instant in instants)
    return np.array([(instant - _EPOCH) // timedelta(microseconds=1) for instant in zoned], np.int64)
