"""Which metadata keys and values the documents have."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from store.blocks import Labels
from store.reading.scanning import RUN, Found, Selection, scan
from store.reading.source import Source

MOST_VALUES = 10_000
MOST_KEYS = 1000


@dataclass
class Values:
    """The documents that have each value of a key."""

    counts: Counter[str] = field(default_factory=Counter)
    exact: bool = True
    """False once rare values have been dropped to bound memory. The counts are then lower bounds."""
    present: int = 0
    absent: int = 0

    def add(self, found: Found, key: str, parts: list[Labels]) -> None:
        values, codes = found.labels(key, parts)
        absent, *counts = np.bincount(codes + 1, minlength=len(values) + 1).tolist()
        self.absent, self.present = self.absent + absent, self.present + len(found) - absent
        for value, count in zip(values, counts, strict=True):
            if count:
                self.counts[value] = self.counts.get(value, 0) + count
        if len(self.counts) > MOST_VALUES:
            self.counts, self.exact = Counter(dict(self.counts.most_common(MOST_VALUES // 2))), False

    def commonest(self, limit: int) -> list[tuple[str, int]]:
        return sorted(self.counts.items(), key=lambda pair: (-pair[1], pair[0]))[:limit]


def count_values(source: Source, selection: Selection, key: str) -> Values:
    values = Values()
    for found in scan(source, selection):
        values.add(found, key, source.labels(found.blocks, [key]))
    return values


def count_all_values(source: Source, selection: Selection) -> dict[str, Values]:
    """For each of the first `MOST_KEYS` keys. `absent` is not counted."""
    keys: dict[str, Values] = {}
    for found in scan(source, selection):
        parts = source.parts(Labels, found.blocks)
        for key in sorted({key for labels in parts for key in labels.keys}):
            if key in keys or len(keys) < MOST_KEYS:
                keys.setdefault(key, Values()).add(found, key, parts)
    return {key: values for key, values in keys.items() if values.present}


def missing_keys(source: Source, keys: list[str]) -> list[str]:
    """Those that no document has. The latest blocks usually settle it."""
    missing = set(keys)
    for stop in range(len(source.blocks), 0, -RUN):
        if missing:
            parts = source.labels(source.blocks[max(stop - RUN, 0) : stop], keys)
            missing -= {key for labels in parts for key in labels.keys}
    return sorted(missing)


def known_keys(source: Source) -> set[str]:
    def read() -> set[str]:
        runs = (source.blocks[first : first + RUN] for first in range(0, len(source.blocks), RUN))
        return {key for run in runs for labels in source.parts(Labels, run) for key in labels.keys}

    return source.remember("keys", source.stream.revision, read, lambda keys: 200 * len(keys))
