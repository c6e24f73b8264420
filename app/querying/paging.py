"""Cursors. One names the place of a page's last item in its list's order, so it holds while items come and go."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec
from fastapi import Query

from app.problems import shown
from store.errors import InvalidError

Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Place = TypeVar("Place", bound=tuple[int | str, ...])
Item = TypeVar("Item")

_CURSOR = re.compile(r"[\w.~-]{1,100}", re.ASCII)


def parse_cursor(cursor: str | None, kind: type[Place]) -> Place | None:
    """None asks for the first page."""
    if not cursor:
        return None
    with suppress(msgspec.ValidationError):
        place = msgspec.convert(cursor.split("~"), kind, strict=False)
        if _CURSOR.fullmatch(cursor) and all(isinstance(part, str) or abs(part) < 2**63 for part in place):
            return place
    raise InvalidError(f"{shown(cursor)} is not a cursor. Pass the `next` of the page before, unchanged.")


def cursor_at(place: tuple[int | str, ...]) -> str:
    return "~".join(map(str, place))


def next_cursor(found: Sequence[Item], limit: int, place_of: Callable[[Item], tuple[int | str, ...]]) -> str | None:
    """`found` has a page's items, and at least one more if there is another page."""
    return cursor_at(place_of(found[limit - 1])) if len(found) > limit else None
