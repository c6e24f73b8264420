"""Reading and checking posted documents."""

import codecs
import hashlib
import re
import secrets
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from app import limits
from app.problems import RejectedItemsError, Rejection, shown
from app.reading.times import parse_times, refuse_future
from models.periods import now
from store.entries import Documents, Metadata
from store.errors import InvalidError, TooLargeError

_Key = Annotated[str, Meta(max_length=limits.METADATA_KEY_CHARACTERS)]
_Value = Annotated[str, Meta(max_length=limits.METADATA_VALUE_CHARACTERS)] | int | float | bool | None


class Item(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A document."""

    text: Annotated[str, Meta(max_length=limits.TEXT_CHARACTERS)]
    id: str | int | float | None = None
    timestamp: str | int | float | None = None
    metadata: Annotated[dict[_Key, _Value], Meta(max_length=limits.METADATA_KEYS)] | None = None


_REMEDIES = {
    "text": "The text must be a string.",
    "id": f"An id must be a number, or a string of 1 to {limits.ID_BYTES:,} bytes.",
    "timestamp": "A timestamp must be a string such as 2024-03-01T12:00:00Z, or epoch seconds.",
    "metadata": f"Metadata must be an object of at most {limits.METADATA_KEYS} keys of up to "
    f"{limits.METADATA_KEY_CHARACTERS} characters, each with a number, a boolean or a string of up to "
    f"{limits.METADATA_VALUE_CHARACTERS:,} characters.",
}
_SHAPE = (
    'A document is an object with "text" and perhaps "id", "timestamp" and "metadata"; other data goes in metadata.'
)
_TOO_LONG = "The text is too long"
_one, _many = msgspec.json.Decoder(Item), msgspec.json.Decoder(list[Item])
# Escapes that no database stores: NUL, and half a surrogate pair. Whole pairs and backslashes match first, and stay.
_UNSTORABLE = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w|\\u0000", re.IGNORECASE)
_FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


@dataclass(frozen=True)
class Posted:
    body: bytes
    by_line: bool
    skip_errors: bool
    idempotency_key: str | None = None


def read_documents(posted: Posted, zone: ZoneInfo) -> tuple[Documents, list[Rejection]]:
    """The valid documents, each with an id, and the reasons for refusing the others."""
    items, reasons = _decode(posted.body.removeprefix(codecs.BOM_UTF8), posted.by_line)
    stamps = [item.timestamp for item in items]
    times, unreadable = parse_times(stamps, zone)
    ids = [item.id if type(item.id) is str else "" if item.id is None else str(item.id) for item in items]
    reasons |= unreadable | refuse_future(stamps, times, now())
    if not all(ids) or max(map(len, ids), default=0) * 4 > limits.ID_BYTES:
        prefix = _id_prefix(posted)
        for index, item in enumerate(items):
            if item.id is None:
                ids[index] = f"{prefix}-{index:04}"
            elif not 0 < len(ids[index].encode()) <= limits.ID_BYTES:
                reasons[index] = f"The id is {shown(item.id)}. {_REMEDIES['id']}"
    rejected = [Rejection(index=index, reason=reason) for index, reason in sorted(reasons.items())]
    if rejected and not posted.skip_errors:
        refusal = RejectedItemsError(
            f"Item {rejected[0].index}: {rejected[0].reason} {len(rejected)} of {len(items)} items are invalid, so "
            "nothing was stored. Mend them, or add ?on_error=skip to store the others.",
            rejected,
        )
        if all(rejection.reason.startswith(_TOO_LONG) for rejection in rejected):
            refusal.status = TooLargeError.status
        raise refusal
    metadata = [_storable(item.metadata) if item.metadata else None for item in items]
    columns: list[list[Any]] = [ids, [item.text for item in items], times, metadata]
    if rejected:
        columns = [[value for index, value in enumerate(column) if index not in reasons] for column in columns]
    return Documents(*columns), rejected


def _id_prefix(posted: Posted) -> str:
    if posted.idempotency_key is None:
        return f"{now():x}{secrets.token_hex(4)}"  # rising, which keeps the id index compact
    return hashlib.sha256(f"{posted.idempotency_key}\n".encode() + posted.body).hexdigest()[:24]


def _storable(metadata: dict[str, Any]) -> Metadata:
    """Null means no value. A whole number past 64 bits is kept as its digits."""
    return {
        key: str(value) if type(value) is int and value.bit_length() > 63 else value
        for key, value in metadata.items()
        if value is not None
    }


def _decode(body: bytes, by_line: bool) -> tuple[list[Item], dict[int, str]]:
    """An invalid item is given a reason and an empty stand-in."""
    is_array = not by_line and re.match(rb"\s*\[", body) is not None
    # Only a body with this many braces can hold too many documents, and then it is counted before it is built.
    if b"\\u0000" not in body and body.count(b"{") <= 4 * limits.BATCH_DOCUMENTS:
        try:
            items = _one.decode_lines(body) if by_line else _many.decode(body) if is_array else [_one.decode(body)]
        except _FAULTS:
            pass
        else:
            _check_count(len(items))
            return items, {}
    body = _UNSTORABLE.sub(lambda escape: escape[1] or rb"\ufffd", body)
    items, reasons = [], {}
    for index, piece in enumerate(_pieces(body, by_line, is_array)):
        try:
            items.append(_one.decode(piece))
        except _FAULTS as error:
            items.append(Item(""))
            reasons[index] = _explain(piece, error)
    return items, reasons


def _pieces(body: bytes, by_line: bool, is_array: bool) -> list[bytes]:
    if by_line:
        lines = re.split(rb"\n\s*", body.strip(), maxsplit=limits.BATCH_DOCUMENTS)
        _check_count(len(lines))
        return lines
    try:
        pieces = _first_items(body) if is_array else [msgspec.json.decode(body, type=msgspec.Raw)]
    except _FAULTS as error:
        raise InvalidError(
            f"The body cannot be read: {_fault(error)}. Send an object or an array of objects, or one object a line "
            "with Content-Type: application/x-ndjson."
        ) from error
    _check_count(len(pieces))
    return [bytes(piece) for piece in pieces]


def _first_items(array: bytes) -> list[msgspec.Raw]:
    """Up to one more than a batch may have. As a list, millions of tiny items would take a gigabyte."""
    return [item for item in msgspec.structs.astuple(msgspec.json.decode(array, type=_array_head())) if len(item)]


@cache
def _array_head() -> type[msgspec.Struct]:
    fields = [(f"item{place}", msgspec.Raw, msgspec.Raw()) for place in range(limits.BATCH_DOCUMENTS + 1)]
    return msgspec.defstruct("ArrayHead", fields, array_like=True)


def _check_count(count: int) -> None:
    if count > limits.BATCH_DOCUMENTS:
        raise TooLargeError(f"The batch has more than {limits.BATCH_DOCUMENTS:,} documents. Send smaller batches.")


def _fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error)


def _explain(piece: bytes, error: Exception) -> str:
    if not isinstance(error, msgspec.ValidationError):
        return f"This cannot be read: {_fault(error)}. Send each document as JSON in UTF-8."
    field = re.search(r"`\$\.(text|id|timestamp|metadata)\b[^`]*`$", str(error))
    if field is None:
        return f"{str(error)[:200]} in {shown(piece[:200].decode(errors='replace'))}. {_SHAPE}"
    if field[1] == "text" and "length" in str(error):
        return f"{_TOO_LONG}. Split it into parts of at most {limits.TEXT_CHARACTERS:,} characters."
    try:
        piece = bytes(msgspec.json.decode(piece, type=dict[str, msgspec.Raw])[field[1]])
    except _FAULTS as fault:
        return f"This cannot be read: {_fault(fault)}. {_REMEDIES[field[1]]}"
    return f"The {field[1]} is {piece[:80].decode(errors='replace')}{'...' * (len(piece) > 80)}. {_REMEDIES[field[1]]}"
