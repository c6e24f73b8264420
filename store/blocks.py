"""Packed blocks: runs of consecutive documents as arrays, which queries scan in place of rows.

Document `number` is row `number % BLOCK_SIZE` of block `number // BLOCK_SIZE`. A block is stored in parts, so that a
query reads only what it needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from sqlalchemy import Connection, func, select

from models.arrays import Bools, Int32s, Int64s, UInt8s, UInt64s, owners
from models.batch import Tokens
from models.weights import Weights, WordTopics
from store.database import among
from store.entries import Metadata, Scalar
from store.packing import unpack
from store.tables.streams import block_parts, blocks
from store.where import value_text

_ROW_BITS = 10
BLOCK_SIZE = 1 << _ROW_BITS
_ROW_MASK = np.uint64(BLOCK_SIZE - 1)


class BlockInfo(NamedTuple):
    block: int
    revision: int
    first_time: int
    last_time: int
    stored: int
    modelled: int


@dataclass(frozen=True)
class Facts:
    times: Int64s
    states: UInt8s
    arrivals: Int64s

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Terms:
    """The search index: sorted values, each a word id whose lowest bits are replaced by a row that has the word."""

    postings: UInt64s

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.uint64))

    def adding(self, first_row: int, tokens: Tokens) -> "Terms":
        added = tokens.words & ~_ROW_MASK | (owners(tokens.offsets) + first_row).astype(np.uint64)
        postings = np.concatenate([self.postings, added])
        postings.sort()
        return Terms(np.concatenate([postings[:1], postings[1:][postings[1:] != postings[:-1]]]))

    def without(self, gone: Bools) -> "Terms":
        return Terms(self.postings[~gone[self.postings & _ROW_MASK]])

    def rows_with_all(self, words: UInt64s) -> Int64s:
        """The rows that have every one of these words, rising. No words match no row."""
        firsts = self.postings.searchsorted(words & ~_ROW_MASK)
        stops = self.postings.searchsorted(words | _ROW_MASK, "right")
        if not len(words) or (firsts == stops).any():
            return np.zeros(0, np.int64)
        rows = np.concatenate([self.postings[first:stop] for first, stop in zip(firsts, stops, strict=True)])
        return np.flatnonzero(np.bincount((rows & _ROW_MASK).astype(np.int64)) == len(words))


@dataclass(frozen=True)
class Labels:
    """Metadata. For each key: its distinct values, the rows that have the key, and each such row's value as a code."""

    keys: dict[str, tuple[list[str], Int32s, Int32s]]

    @classmethod
    def empty(cls) -> Self:
        return cls({})

    def adding(self, rows: Sequence[int], metadata: Sequence[Metadata | None]) -> "Labels":
        added: dict[str, dict[int, Scalar]] = {}
        for row, pairs in zip(rows, metadata, strict=True):
            if pairs:
                for key, value in pairs.items():
                    added.setdefault(key, {})[row] = value
        keys = dict(self.keys)
        for key, by_row in added.items():
            values, old_rows, old_codes = keys.get(key, ([], np.zeros(0, np.int32), np.zeros(0, np.int32)))
            code_of = {value: code for code, value in enumerate(values)}
            codes = [code_of.setdefault(value_text(value), len(code_of)) for value in by_row.values()]
            new_rows, new_codes = np.array(list(by_row), np.int32), np.array(codes, np.int32)
            keys[key] = list(code_of), np.concatenate([old_rows, new_rows]), np.concatenate([old_codes, new_codes])
        return Labels(keys)

    def without(self, gone: Bools) -> "Labels":
        """A value that only those rows had goes with them."""
        keys = {}
        for key, (values, rows, codes) in self.keys.items():
            kept = ~gone[rows]
            used, renumbered = np.unique(codes[kept], return_inverse=True)
            if len(used):
                keys[key] = [values[code] for code in used.tolist()], rows[kept], renumbered.astype(np.int32)
        return Labels(keys)


Part = TypeVar("Part", Facts, Terms, Labels, Weights, WordTopics)
"""A block's `Weights` and `WordTopics` have an empty row for each skipped or removed document."""
PART_NAMES: dict[type, str] = {
    Facts: "facts",
    Terms: "terms",
    Labels: "labels",
    Weights: "weights",
    WordTopics: "words",
}


def list_blocks(connection: Connection, generation: int) -> list[BlockInfo]:
    """Every block that has a document left, in journal order."""
    query = select(*(blocks.c[name] for name in BlockInfo._fields)).where(blocks.c.generation == generation)
    return [BlockInfo(*row) for row in connection.execute(query.order_by(blocks.c.block)).all()]


class Holdings(NamedTuple):
    stored: int
    modelled: int
    first: int | None
    last: int | None


def summarise_blocks(connection: Connection, generation: int) -> Holdings:
    totals = func.sum(blocks.c.stored), func.sum(blocks.c.modelled)
    query = select(*totals, func.min(blocks.c.first_time), func.max(blocks.c.last_time))
    stored, modelled, first, last = connection.execute(query.where(blocks.c.generation == generation)).one()
    return Holdings(stored or 0, modelled or 0, first, last)


def read_parts(connection: Connection, generation: int, kind: type[Part], numbers: Sequence[int]) -> dict[int, Part]:
    """One part of each of these blocks, by block number."""
    query = select(block_parts.c.block, block_parts.c.data).where(
        block_parts.c.generation == generation,
        block_parts.c.part == PART_NAMES[kind],
        among(connection, block_parts.c.block, numbers),
    )
    return {block: kind(**unpack(data)) for block, data in connection.execute(query)}
