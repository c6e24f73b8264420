"""From the rows of one table to documents."""

import json
import math
import pickle
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from hashlib import blake2b
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import NamedTuple
from unicodedata import normalize

import msgspec

from app import limits
from app.document_rows import COLUMNS, METADATA, is_export, typed_cells
from app.reading.columns import choose_columns, metadata_key
from app.reading.records import NO_COLUMN, ReadError, ReadOptions, Row, Table
from app.reading.time_column import TimeColumn
from app.reading.times import AmbiguousDateError, format_time
from store.entries import Scalar

_SAMPLE_ROWS = 200
_BOOLEANS = {spelling(word): word == "true" for word in ("true", "false") for spelling in (str, str.title, str.upper)}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Document(NamedTuple):
    time: int | None
    id: str
    id_is_derived: bool
    body: bytes


class RowReader:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table = table
        self._head = list(islice(table.records, _SAMPLE_ROWS))
        sample = [row for _, row in self._head if not isinstance(row, str)]
        if not sample:
            faults = [f"{table.unit.title()} {number}: {reason}" for number, reason in self._head]
            raise ReadError(faults[0] if faults else "It has no rows.")
        self.columns = columns = choose_columns(sample, options)
        self._is_export = is_export(sample[0])
        if self._is_export:
            table.notes.append("It is an export. Its documents are taken as they are, and their topics learned anew.")
        self._text = _exact_text if self._is_export else _text
        self._taken = {*columns.text, *columns.time, columns.id, *(COLUMNS if self._is_export else ())}
        self._chosen = columns.metadata if options.metadata else None
        # A column of whole numbers with gaps comes out of pandas as 1.0, 2.0, ...
        self._ids_have_points = all(re.fullmatch(r"(\d+\.0+)?", str(row.get(columns.id or "", ""))) for row in sample)
        self._times = TimeColumn(options, table.unit)
        self._cut: dict[str, None] = {}
        self._texts: Counter[bool] = Counter()

    def documents(self) -> Iterator[tuple[int, Document | str]]:
        """Each row's number, with its document or the reason to refuse it. Not always in the file's order."""
        waiting = 0
        with TemporaryFile() as waiting_room:
            for number, row in chain(self._head, self._table.records):
                if isinstance(row, str):
                    yield number, row
                elif self._times.must_wait(when := self._when(row), number):
                    pickle.dump((number, row, when), waiting_room)
                    waiting += 1
                else:
                    yield number, self._judged(number, row, when)
            waiting_room.seek(0)
            for _ in range(waiting):
                number, row, when = pickle.load(waiting_room)
                yield number, self._judged(number, row, when)
        if self._texts[False] and not self._texts[True]:
            raise ReadError(f"The column {self.columns.text[0]!r} is empty. Name the text's column with --text.")
        if self._times.order:
            self._table.notes.append(f"The dates are written {_ORDER_NAMES[self._times.order]}.")
        if self._cut:
            self._table.notes.append(
                f"Metadata is limited to {limits.METADATA_KEYS} keys and {limits.METADATA_VALUE_CHARACTERS:,} "
                f"characters a value. Cut or left out: {', '.join(self._cut)}. --metadata names the columns to keep."
            )

    def _when(self, row: Row) -> object:
        if len(self.columns.time) == 1:
            return row.get(self.columns.time[0])
        return " ".join(_text(row.get(column)) for column in self.columns.time).strip()

    def _judged(self, number: int, row: Row, when: object) -> Document | str:
        try:
            try:
                return self._document(row, when)
            except UnicodeEncodeError:  # half an emoji, from a program that cut a text short
                mended = {
                    _mended(key): _mended(cell) if isinstance(cell, str | list) else cell for key, cell in row.items()
                }
                return self._document(mended, when)
        except AmbiguousDateError as error:
            raise ReadError(f"{self._table.unit.title()} {number}: {error}") from None
        except UnicodeDecodeError:
            return "It holds binary data. Name the columns to keep with --metadata."
        except ValueError as error:
            return str(error)

    def _document(self, row: Row, when: object) -> Document:
        columns = self.columns
        parts = [self._text(row[column]) for column in columns.text if column in row]
        if not parts:
            raise ValueError(f"It has no {columns.text[0]!r}. Add the text, or name its column with --text.")
        text = "\n".join(filter(None, parts))
        self._texts[bool(text)] += 1
        if len(text) > limits.TEXT_CHARACTERS:
            raise ValueError(f"Its text is longer than {limits.TEXT_CHARACTERS:,} characters. Split it.")
        if columns.time and when in (None, ""):
            raise ValueError(
                f"It has no {columns.time[0]!r}. Fill it in, or date every row now with --time {NO_COLUMN}."
            )
        try:
            instant = self._times.instant(when) if columns.time else None
        except AmbiguousDateError:
            raise
        except ValueError as error:
            raise ValueError(f"In {' + '.join(columns.time)}, {error}") from None
        metadata = self._metadata(row)

        given = self._text(row.get(columns.id)) if columns.id else ""
        if len(given.encode()) > limits.ID_BYTES:
            raise ValueError(f"Its id is longer than {limits.ID_BYTES:,} bytes. Name another with --id.")
        if self._ids_have_points and "." in given and not self._is_export:
            given = re.sub(r"\.0+$", "", given)
        # Metadata has only the last digits, so that another column does not change the order of the documents.
        name = given or _digest([instant, text], 8) + _digest(sorted(map(_as_text, metadata.items())), 4)

        body: dict[str, object] = {"id": name, "text": text}
        if instant is not None:
            body["timestamp"] = format_time(instant)
        if metadata:
            body["metadata"] = metadata
        return Document(instant, name, not given, msgspec.json.encode(body, order="sorted"))

    def _metadata(self, row: Row) -> dict[str, Scalar]:
        metadata: dict[str, Scalar] = {}
        kept = [column for column in row if column not in self._taken] if self._chosen is None else self._chosen
        typed = typed_cells(row) if self._is_export else {}
        for column in kept:
            cell = typed.get(column, row.get(column))
            value = _exact(cell) if self._is_export else _scalar(cell)
            if value == "" and column not in typed:
                continue
            key = metadata_key(column, kept) if column.startswith(METADATA) else column
            if len(metadata) == limits.METADATA_KEYS or not column or len(key) > limits.METADATA_KEY_CHARACTERS:
                self._note_cut(key)
                continue
            if isinstance(value, str) and len(value) > limits.METADATA_VALUE_CHARACTERS:
                self._note_cut(key)
                value = value[: limits.METADATA_VALUE_CHARACTERS]
            metadata[key] = value
        return metadata

    def _note_cut(self, key: str) -> None:
        if len(self._cut) < 20:
            self._cut[repr(key[:40])] = None


def _digest(content: Sequence[object], size: int) -> str:
    return blake2b(msgspec.json.encode(content), digest_size=size).hexdigest()


def _as_text(item: tuple[str, Scalar]) -> tuple[str, str]:
    """So that a table saved as CSV, where 5 is "5", gives the ids that it gives in any other format."""
    return item[0], str(item[1])


def _mended(value: object) -> str:
    return _SURROGATE.sub("\ufffd", _text(value))


def _text(value: object) -> str:
    if isinstance(value, str):
        return normalize("NFC", value.strip())
    return str(_scalar(value))


def _exact_text(value: object) -> str:
    return str(_exact(value))


def _exact(value: object) -> Scalar:
    """An export's cell, which needs no tidying."""
    return value if isinstance(value, str) or (isinstance(value, float) and math.isfinite(value)) else _scalar(value)


def _scalar(value: object) -> Scalar:
    """A cell as a metadata value, the same from every format. "" is no value."""
    match value:
        case str():
            text = normalize("NFC", value.strip())
            return _BOOLEANS.get(text, text)
        case None:
            return ""
        case bool():
            return value
        case int():
            return value if abs(value) < 1 << 63 else str(value)
        case Decimal() if value.as_tuple().exponent == 0:  # a database's long id, which a float would round
            return _scalar(int(value))
        case float() | Decimal():
            number = float(value)
            if not math.isfinite(number):
                return ""
            return int(number) if number.is_integer() and abs(number) < 1 << 53 else number
        case date() | time():
            return value.isoformat()
        case bytes():
            return _text(value.decode())
        case list():
            return ", ".join(map(_text, value))
        case dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
