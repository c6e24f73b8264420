"""Counts for each slice: the rollup of topics, and each topic's words.

Both are cells of (topic, item, count), packed into a row for each slice and sheet. The rollup is one sheet. Words are
dealt over several by topic, so that one topic's history is read without most of the others'. Counts of documents that
retention removed stand in rows of their own, which a rebuild carries over.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, select

from models.arrays import Int32s, Int64s, UInt64s, offsets_of, owners
from models.tally import net_counts
from models.weights import Weights, WordTopics
from store.database import among, bulk_insert
from store.tables.streams import tallies

WEIGHT, LEADS, SQUARES = 0, 1, 2
"""The rollup's items: the sum of a topic's weights, the documents in which it is heaviest, and the sum of squares."""

_ROLLUP_SHEET = 0
_WORD_SHEETS = 8
_OF_WORDS = list(range(1, _WORD_SHEETS + 1))
_ROLLUP_CELL = np.dtype([("topic", "<i4"), ("item", "u1"), ("count", "<i8")])
_WORD_CELL = np.dtype([("topic", "<i4"), ("item", "<u8"), ("count", "<i4")])
_SELECT = select(tallies.c.start, tallies.c.cells)
_Rows = dict[tuple[int, int], bytes]
"""Packed cells, by sheet and start."""


class Cells(NamedTuple):
    """Parallel arrays, in no promised order. A key may stand more than once: its counts add up."""

    starts: Int64s
    topics: Int32s
    items: UInt64s
    counts: Int64s

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))

    def take(self, chosen: NDArray[Any]) -> "Cells":
        return Cells(self.starts[chosen], self.topics[chosen], self.items[chosen], self.counts[chosen])


def rollup_cells(starts: Int64s, weights: Weights, sign: int = 1) -> Cells:
    """What documents add to the rollup. `starts` has each document's period."""
    rows, modelled = owners(weights.offsets), np.flatnonzero(np.diff(weights.offsets))
    amounts = weights.amounts.astype(np.int64)
    return Cells(
        starts[np.concatenate([rows, rows, modelled])],
        np.concatenate([weights.topics, weights.topics, weights.topics[weights.offsets[modelled]]]),
        np.repeat(np.array([WEIGHT, SQUARES, LEADS], np.uint64), [len(rows), len(rows), len(modelled)]),
        sign * np.concatenate([amounts, amounts * amounts, np.ones(len(modelled), np.int64)]),
    )


def word_cells(starts: Int64s, words: WordTopics, sign: int = 1) -> Cells:
    """What documents add to their topics' word counts."""
    return Cells(np.repeat(starts, np.diff(words.offsets)), words.topics, words.words, np.full(len(words.words), sign))


class Netted(NamedTuple):
    """Counts that are summed and packed for `Tallies.add`. That is most of its work, and needs no database."""

    rollup: _Rows
    words: _Rows

    @classmethod
    def of(cls, rollup: Cells, words: Cells) -> "Netted":
        return cls(_packed(rollup, [_ROLLUP_SHEET]), _packed(words, _OF_WORDS))


class Tallies:
    """One generation's counts, within a transaction. Topic ids are as stored: merges are not resolved."""

    def __init__(self, connection: Connection, generation: int) -> None:
        self._connection = connection
        self._generation = generation

    def rollup(self, start: int | None = None, end: int | None = None, *, only_expired: bool = False) -> Cells:
        """The rollup of the slices that start in a range."""
        return self._read([_ROLLUP_SHEET], *_in_range(start, end, only_expired))

    def words(
        self,
        topics: Sequence[int] | None = None,
        start: int | None = None,
        end: int | None = None,
        *,
        only_expired: bool = False,
    ) -> Cells:
        """The word counts of some topics, or of all, in the slices that start in a range. Items are word ids."""
        sheets = _OF_WORDS if topics is None else {1 + topic % _WORD_SHEETS for topic in topics}
        return self._read(list(sheets), *_in_range(start, end, only_expired), topics=topics)

    def add(self, *parts: Netted, expired: bool = False) -> None:
        """Add counts, which may be negative."""
        self._add([_ROLLUP_SHEET], [row for part in parts for row in part.rollup.items()], expired)
        self._add(_OF_WORDS, [row for part in parts for row in part.words.items()], expired)

    def _add(self, sheets: list[int], given: list[tuple[tuple[int, int], bytes]], expired: bool) -> None:
        if not given:
            return
        keys = Counter(key for key, _ in given)
        touched, starts = (list(set(column)) for column in zip(*keys, strict=True))
        chosen = self._on(touched), among(self._connection, tallies.c.start, starts), tallies.c.expired == expired
        if stored := self._connection.execute(_SELECT.where(*chosen)).all():
            self._connection.execute(delete(tallies).where(*chosen))
        shared = {start for start, _ in stored} | {start for (_, start), times in keys.items() if times > 1}
        rows = {key: cells for key, cells in given if key[1] not in shared}
        if shared:
            summands = [*stored, *((start, cells) for (_, start), cells in given if start in shared)]
            rows |= _packed(_unpacked(summands, sheets), sheets)
        columns: dict[str, Sequence[Any]] = {
            "generation": [self._generation] * len(rows),
            "sheet": [sheet for sheet, _ in rows],
            "start": [start for _, start in rows],
            "expired": [expired] * len(rows),
            "cells": list(rows.values()),
        }
        bulk_insert(self._connection, tallies, columns)

    def _on(self, sheets: list[int]) -> Any:
        return (tallies.c.generation == self._generation) & tallies.c.sheet.in_(sheets)

    def _read(self, sheets: list[int], *conditions: Any, topics: Sequence[int] | None = None) -> Cells:
        return _unpacked(self._connection.execute(_SELECT.where(self._on(sheets), *conditions)).all(), sheets, topics)


def _packed(cells: Cells, sheets: list[int]) -> _Rows:
    if not len(cells.counts):
        return {}
    starts = np.unique(cells.starts[np.flatnonzero(np.diff(cells.starts, prepend=cells.starts[0] - 1))])
    places = starts.searchsorted(cells.starts)
    firsts, sums = net_counts(places << 32 | cells.topics, cells.items, cells.counts)
    rows = places[firsts] * len(sheets) + cells.topics[firsts] % len(sheets)
    order = np.argsort(rows.astype(np.min_scalar_type(len(starts) * len(sheets))), kind="stable")
    packed = np.empty(len(order), _layout(sheets))
    firsts = firsts[order]
    packed["topic"], packed["item"], packed["count"] = cells.topics[firsts], cells.items[firsts], sums[order]
    sizes = np.bincount(rows)
    filled = np.flatnonzero(sizes)
    keys = zip((sheets[0] + filled % len(sheets)).tolist(), starts[filled // len(sheets)].tolist(), strict=True)
    ranges = pairwise(offsets_of(sizes[filled]).tolist())
    return {key: packed[first:stop].tobytes() for key, (first, stop) in zip(keys, ranges, strict=True)}


def _unpacked(rows: Sequence[Any], sheets: list[int], topics: Sequence[int] | None = None) -> Cells:
    """From pairs of a start and its packed cells."""
    layout = _layout(sheets)
    packed = np.frombuffer(b"".join(cells for _, cells in rows), layout)
    sizes = np.array([len(cells) // layout.itemsize for _, cells in rows], np.int64)
    starts = np.repeat(np.array([start for start, _ in rows], np.int64), sizes)
    if topics is not None:
        wanted = np.flatnonzero(np.isin(packed["topic"], topics))
        starts, packed = starts[wanted], packed[wanted]
    return Cells(starts, packed["topic"].copy(), packed["item"].astype(np.uint64), packed["count"].astype(np.int64))


def _layout(sheets: list[int]) -> np.dtype[np.void]:
    return _ROLLUP_CELL if sheets == [_ROLLUP_SHEET] else _WORD_CELL


def _in_range(start: int | None, end: int | None, only_expired: bool) -> list[Any]:
    return [
        *([] if start is None else [tallies.c.start >= start]),
        *([] if end is None else [tallies.c.start < end]),
        *([tallies.c.expired] if only_expired else []),
    ]
