"""When a metadata value is the one asked for. Queries, groups and webhooks all go by this."""

import re
from collections.abc import Callable, Iterable

from store.entries import Scalar

Conditions = dict[str, set[str]]
"""For each metadata key, the values of which a document must have one."""


def value_text(value: Scalar) -> str:
    """A metadata value as `where` and `by` spell it. JSON's 20.0 is the number 20."""
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def spellings_of(asked: str) -> list[str]:
    """The values that count as this one. A CSV file's numbers are text, and files differ in writing 20 or 20.0."""
    whole = re.fullmatch(r"(-?[0-9]+)(?:\.0)?", asked)
    return [whole[1], f"{whole[1]}.0"] if whole else [asked]


def parse_where(items: Iterable[str], known_keys: Callable[[], Iterable[str]]) -> Conditions:
    """From `KEY:VALUE` items. Either side may hold colons, as dc:creator and links do: the known keys then decide."""
    conditions: Conditions = {}
    for item in items:
        key, _, value = item.partition(":")
        if ":" in value:
            key = min((known for known in known_keys() if item.startswith(f"{known}:")), key=len, default=key)
        conditions.setdefault(key, set()).update(spellings_of(item[len(key) + 1 :]))
    return conditions
