"""Files of named values: JSON, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import IO, Any

import ijson

from app.document_rows import FIELDS, flattened
from app.limits import NESTING
from app.reading.columns import names_text
from app.reading.records import ROW_CHARACTERS, Budget, LongRowError, ReadError, ReadOptions, Record, Row, Table

_HEAD_CHARACTERS = 1 << 22
_PARQUET_ROWS = 1000
_DEEPEST = 3
_LONGEST_KEY = 1000
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_json(text: IO[str], options: ReadOptions) -> Table:
    """JSON Lines, an array, an object that wraps an array, or objects one after another."""
    head = text.read(_HEAD_CHARACTERS).lstrip()
    text.seek(0)
    path = "item" if head.startswith("[") else _wrapped_array(head, options)
    lines = [line for line in head.split("\n", 20)[:20] if line.strip()]
    if (len(lines) > 1 and _is_object(lines[0])) or (not path and any(map(_is_object, lines))):
        return Table(_json_lines(text), "line")
    notes = [f"Read the list under {path.removesuffix('.item')!r}."] if "." in path else []
    return Table(_json_items(text, path), "item", notes)


def read_objects(objects: Iterable[object]) -> Iterator[Record]:
    return zip(count(1), map(_row, objects), strict=False)


def read_parquet(file: IO[bytes], limit: int | None) -> Table:
    import pyarrow.parquet  # slow to import, and seldom needed

    parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    leaves = [parquet.schema.column(index) for index in range(len(parquet.schema))]
    # Lists are mostly embeddings, which would cost far more to read than all the rest.
    lists = sorted({leaf.path.partition(".")[0] for leaf in leaves if leaf.max_repetition_level})
    columns = [name for name in parquet.schema_arrow.names if name not in lists]
    sizes = [parquet.metadata.row_group(index).total_byte_size for index in range(parquet.num_row_groups)]
    Budget(limit).spend(sum(sizes))
    # One dictionary entry may fill a row group and stand in every row, so a limit means few rows at a time.
    rows = _PARQUET_ROWS if limit is None else min(_PARQUET_ROWS, limit // max([1, *sizes]))

    def objects() -> Iterator[object]:
        budget = Budget(limit)
        for batch in parquet.iter_batches(rows, columns=columns, use_threads=False):
            budget.spend(batch.nbytes)
            yield from batch.cast(pyarrow.schema(map(_in_microseconds, batch.schema)), safe=False).to_pylist()

    notes = [f"Left out the columns that hold lists: {', '.join(lists)}."] if lists else []
    return Table(read_objects(objects()), "row", notes)


def _in_microseconds(field: Any) -> Any:
    """pandas writes nanoseconds, which a datetime cannot hold."""
    import pyarrow

    return field.with_type(pyarrow.timestamp("us", field.type.tz)) if pyarrow.types.is_timestamp(field.type) else field


def _is_object(line: str) -> bool:
    with suppress(ValueError):
        return line.startswith("{") and bool(json.loads(line, strict=False))
    return False


def _events(source: Any) -> Any:
    """ijson's events. It spells out the path to each one, so deep nesting or a huge key would cost quadratic memory."""

    def checked() -> Iterator[tuple[str, Any]]:
        depth = 0
        for event in ijson.basic_parse(source, multiple_values=True):
            depth += _DEPTH_CHANGES.get(event[0], 0)
            if depth > NESTING:
                raise ReadError(f"Its values are nested too deeply, past {NESTING} levels. Flatten them.")
            if event[0] == "map_key" and len(event[1]) > _LONGEST_KEY:
                raise ReadError(f"It has a key of over {_LONGEST_KEY:,} characters. Put text in values.")
            yield event

    return ijson.parse(checked())


def _wrapped_array(head: str, options: ReadOptions) -> str:
    """The path of the documents in an answer like {"tickets": [...]}, or "" if the object is itself a document."""
    keys: dict[str, set[str]] = {}
    with suppress(ijson.JSONError):  # the head may stop anywhere
        for path, event, value in _events(io.BytesIO(head.encode())):
            if event == "string" and "." not in path and names_text(path, options):
                return ""
            if event == "end_map" and not path:
                break
            if event == "map_key" and path.endswith(".item") and ".item." not in path:
                keys.setdefault(path, set()).add(value)
    return max(keys, key=lambda path: any(names_text(key, options) for key in keys[path]), default="")


def _json_lines(lines: Iterable[str]) -> Iterator[Record]:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        if len(line) > ROW_CHARACTERS:
            raise LongRowError("line", number)
        if not line.isspace():
            try:
                yield number, _row(decode(line))
            except json.JSONDecodeError as error:
                yield number, f"It is not JSON ({error.msg}: character {error.pos + 1}). Write one object a line."


def _json_items(text: IO[str], path: str) -> Iterator[Record]:
    number = pending = 0

    def blocks() -> Iterator[bytes]:
        nonlocal pending
        while block := text.read(1 << 16):
            pending += len(block)
            if pending > ROW_CHARACTERS:
                raise LongRowError("item", number + 1)
            yield block.encode()

    try:
        for number, row in read_objects(ijson.items(_events(ijson.from_iter(blocks())), path)):
            pending = 0
            yield number, row
    except ijson.JSONError as error:
        fault = str(error).partition("\n")[0].rstrip(".")
        raise ReadError(
            f"It is not valid JSON at item {number + 1} ({fault}). Correct it, or export it again."
        ) from None


def _row(item: object, depth: int = 0) -> Row | str:
    """Nested objects become columns such as "user.name". The keys under "metadata" keep their own names."""
    if not isinstance(item, Mapping):
        return 'It is not an object. Write each document like {"text": "..."}.'
    if not depth and item.keys() == FIELDS and isinstance(item["metadata"], dict | None):
        return flattened(item)
    row: Row = {}
    for key, value in item.items():
        if isinstance(value, dict) and depth < _DEEPEST and isinstance(nested := _row(value, depth + 1), dict):
            for inner, cell in nested.items():
                row[inner if key == "metadata" and inner not in item else f"{key[:100]}.{inner}"] = cell
        else:
            row[key] = value
    return row
