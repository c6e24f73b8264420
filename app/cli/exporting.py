"""Documents, trends and topics as files."""

import codecs
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from app.cells import write_csv
from app.cli.client import Client, Json
from app.document_rows import COLUMNS, FIELDS, METADATA, flattened

# Each table's columns, with the kinds that Parquet needs. A document's metadata keys follow as text columns.
_COLUMNS = {
    "documents": dict.fromkeys(COLUMNS, "text") | {"timestamp": "time", "topic": "whole", "topics": "weights"},
    "trends": {
        "start": "time", "end": "time", "group": "text", "documents": "whole", "complete": "flag", "entropy": "number",
        "topic": "whole", "label": "text", "share": "number",
    },
    "topics": {"id": "whole", "label": "text", "status": "text", "documents": "whole", "words": "weights"},
}  # fmt: skip
_PARQUET_ROWS = 10_000


def export_table(client: Client, what: str, selection: Json, format: str, output: Path | None) -> int:
    """Returns the number of rows. All are fetched first, so that a failing service leaves `output` as it was."""
    keys: set[str] = set()
    count = 0
    with TemporaryFile() as fetched:
        for row in {"documents": _documents, "trends": _trends, "topics": _topics}[what](client, selection):
            keys.update(row.get("metadata", ()))
            fetched.write(msgspec.json.encode(row) + b"\n")
            count += 1
        fetched.seek(0)

        columns = _COLUMNS[what] | {METADATA + key: "text" for key in sorted(keys)}
        rows = map(msgspec.json.decode, fetched)
        if what == "documents":
            rows = map(flattened, rows)
        with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
            if format == "jsonl":
                copyfileobj(fetched, file)
            elif format == "csv":
                write_csv(codecs.getwriter("utf-8")(file), columns, rows)
            else:
                _write_parquet(rows, columns, file)
    return count


def _labels(client: Client, selection: Json) -> dict[int, str]:
    return {topic["id"]: topic["label"] for topic in client.pages("/topics", words=1, fit=selection["fit"])}


def _documents(client: Client, selection: Json) -> Iterator[Json]:
    labels = _labels(client, selection)
    for document in client.pages("/documents", order="oldest", **selection):
        row = {name: document[name] for name in COLUMNS if name in FIELDS}
        yield row | {"label": labels.get(document["topic"]), "metadata": document.get("metadata") or {}}


def _trends(client: Client, selection: Json) -> Iterator[Json]:
    """A row for each period and topic that has a share in it. An empty period has one row, without a topic."""
    labels = _labels(client, selection)
    for period in client.get("/trends", **selection)["periods"]:
        row = {name: period.get(name) for name in _COLUMNS["trends"]}
        if not period["shares"]:
            yield row
        for topic, share in sorted((int(name), share) for name, share in (period["shares"] or {}).items()):
            yield row | {"topic": topic, "label": labels.get(topic), "share": share}


def _topics(client: Client, selection: Json) -> Iterator[Json]:
    for topic in client.pages("/topics", **selection | {"topic": None, "id": selection["topic"]}):
        row = {name: topic[name] for name in _COLUMNS["topics"]}
        yield row | {"words": {word["word"]: word["weight"] for word in topic["words"]}}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _write_parquet(rows: Iterator[Json], columns: dict[str, str], file: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    kinds: dict[str, tuple[Any, Any]] = {
        "text": (pyarrow.string(), _as_text),
        "time": (pyarrow.timestamp("us", "UTC"), datetime.fromisoformat),
        "whole": (pyarrow.int64(), int),
        "number": (pyarrow.float64(), float),
        "flag": (pyarrow.bool_(), bool),
        "weights": (pyarrow.map_(pyarrow.string(), pyarrow.float64()), dict),
    }
    schema = pyarrow.schema([(name, kinds[kind][0]) for name, kind in columns.items()])
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while chunk := list(islice(rows, _PARQUET_ROWS)):
            values = {
                name: [None if row.get(name) is None else kinds[kind][1](row[name]) for row in chunk]
                for name, kind in columns.items()
            }
            writer.write_table(pyarrow.table(values, schema))
