"""The one place where documents enter and leave the counts.

A ledger gathers a transaction's changes to blocks. On writing, it subtracts what each changed document had added to
the tallies and adds what it gives now. That serves new documents, revised weights, replacement and deletion alike.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import Connection, delete

from models.arrays import Bools, Int64s
from models.batch import Tokens
from models.settings import Settings
from models.weights import Assignments, Weights, WordTopics
from store.blocks import BLOCK_SIZE, PART_NAMES, BlockInfo, Facts, Labels, Part, Terms, read_parts
from store.database import among, upsert
from store.documents import CURRENT, EARLIER, REMOVED, Rows
from store.entries import Metadata
from store.packing import pack
from store.tables.streams import block_parts, blocks
from store.tallies import Cells, Netted, Tallies, rollup_cells, word_cells

Ragged = TypeVar("Ragged", Weights, WordTopics)

# The models rest while a turn is written, so the tallies are summed beside the database's own work.
_summers = ThreadPoolExecutor(2, "summer")
_BLOCKS_IN_ONE_SUM = 2
"""Few enough for the sums to stay in the processor's cache."""


def _with_rows(table: Ragged, size: int, rows: Int64s, replacements: Ragged) -> Ragged:
    """The table grown to `size` rows, with some of them replaced."""
    if len(rows) == size:
        return replacements
    length = len(table.offsets) - 1
    sources = np.minimum(np.arange(size), length)
    sources[rows] = length + 1 + np.arange(len(rows))
    return table.join([table, table.empty(1), replacements]).take(sources)


class _Draft:
    """A block's parts as stored, and as they are to be."""

    def __init__(self, connection: Connection, generation: int, block: int) -> None:
        self._read: Callable[[Any], Any] = lambda kind: read_parts(connection, generation, kind, [block]).get(block)
        self.facts: Facts = self._read(Facts) or Facts.empty()
        self.stored_size = len(self.facts.times)
        self.changed: dict[type, Any] = {}
        self._stored: dict[type, Any] = {}
        self.revised = np.zeros(BLOCK_SIZE, bool)
        self.expired = np.zeros(BLOCK_SIZE, bool)

    def stored(self, kind: type[Part]) -> Part:
        if kind not in self._stored:
            empty = kind.empty(0) if issubclass(kind, Weights | WordTopics) else kind.empty()
            self._stored[kind] = self._read(kind) if self.stored_size else empty
        part: Part = self._stored[kind]
        return part

    def part(self, kind: type[Part]) -> Part:
        part: Part = self.changed[kind] if kind in self.changed else self.stored(kind)
        return part

    def settle(self, kind: type[Part]) -> Part:
        """A changed part, which the caller stores."""
        part: Part = self.changed.pop(kind)
        self._stored[kind] = part
        return part

    def set_facts(self, facts: Facts) -> None:
        self.facts = self.changed[Facts] = facts

    def set_rows(self, rows: Int64s, weights: Weights, words: WordTopics) -> None:
        size = len(self.facts.times)
        self.changed[Weights] = _with_rows(self.part(Weights), size, rows, weights)
        self.changed[WordTopics] = _with_rows(self.part(WordTopics), size, rows, words)
        self.revised[rows] = True


class Ledger:
    def __init__(self, connection: Connection, generation: int, settings: Settings) -> None:
        self._connection = connection
        self._generation = generation
        self._settings = settings
        self._drafts: dict[int, _Draft] = {}

    def append(self, first: int, rows: Rows, terms: Tokens) -> None:
        """Add the documents numbered from `first`, as yet without topics."""
        columns = np.array(rows.times, np.int64), np.array(rows.states, np.uint8), np.array(rows.arrivals, np.int64)
        for draft, places, among_given in self._split(np.arange(first, first + len(rows))):
            # A block is deleted with its last document, so rows before these may be missing.
            gap = int(places[0]) - len(draft.facts.times)
            times, states, arrivals = (column[among_given] for column in columns)
            draft.set_facts(
                Facts(
                    np.concatenate([draft.facts.times, np.zeros(gap, np.int64), times]),
                    np.concatenate([draft.facts.states, np.full(gap, REMOVED, np.uint8), states]),
                    np.concatenate([draft.facts.arrivals, np.full(gap, -1), arrivals]),
                )
            )
            searchable = terms.rows(among_given.start, among_given.stop)
            draft.changed[Terms] = draft.part(Terms).adding(int(places[0]), searchable)
            draft.changed[Labels] = draft.part(Labels).adding(places.tolist(), rows.metadata[among_given])

    def assign(self, assignments: Assignments) -> None:
        """Give documents their topics, in place of any that they had. Removed documents stay without."""
        for draft, places, among_given in self._split(assignments.numbers):
            states = np.append(draft.facts.states, REMOVED)
            kept = np.flatnonzero(states[np.minimum(places, len(states) - 1)] != REMOVED)
            if len(kept):
                given = kept + among_given.start
                draft.set_rows(places[kept], assignments.weights.take(given), assignments.words.take(given))

    def relabel(self, metadata: dict[int, Metadata | None]) -> None:
        """Give documents, by number, other metadata."""
        numbers = sorted(metadata)
        for draft, places, among_given in self._split(np.array(numbers, np.int64)):
            others = draft.part(Labels).without(_mask(places))
            draft.changed[Labels] = others.adding(
                places.tolist(), [metadata[number] for number in numbers[among_given]]
            )

    def supersede(self, numbers: Sequence[int]) -> None:
        """Make documents earlier versions: still counted, no longer listed."""
        for draft, places, _ in self._split(np.unique(np.array(numbers, np.int64))):
            _set_state(draft, places, EARLIER)

    def remove(self, numbers: Sequence[int], *, expired: bool = False) -> None:
        """Take documents out of the blocks. Expired ones leave their counts behind."""
        for draft, places, _ in self._split(np.unique(np.array(numbers, np.int64))):
            _set_state(draft, places, REMOVED)
            draft.set_rows(places, Weights.empty(len(places)), WordTopics.empty(len(places)))
            draft.changed[Terms] = draft.part(Terms).without(_mask(places))
            draft.changed[Labels] = draft.part(Labels).without(_mask(places))
            draft.expired[places] = expired

    def write_search_index(self) -> None:
        """It needs no topics, so it may go ahead of `write` while the models finish."""
        changed = [(block, draft.settle(Terms)) for block, draft in self._drafts.items() if Terms in draft.changed]
        self._write_parts(changed)

    def write(self, revision: int, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` may use the connection while another thread sums. It finds the blocks written, but no tallies."""
        drafts = {block: draft for block, draft in self._drafts.items() if draft.changed}
        for draft in drafts.values():
            if len(draft.part(Weights)) < len(draft.facts.times):
                draft.set_rows(np.zeros(0, np.int64), Weights.empty(0), WordTopics.empty(0))
        revised = [
            (draft, draft.stored(Weights), draft.stored(WordTopics)) for draft in drafts.values() if draft.revised.any()
        ]
        shares = (revised[first : first + _BLOCKS_IN_ONE_SUM] for first in range(0, len(revised), _BLOCKS_IN_ONE_SUM))
        summing = [_summers.submit(_sum_changes, share, self._settings) for share in shares]
        self._write_blocks(drafts, revision)
        meanwhile()
        sums = [share.result() for share in summing]
        for expired in (False, True):
            parts = [netted[expired] for netted in sums if expired in netted]
            Tallies(self._connection, self._generation).add(*parts, expired=expired)

    def _write_blocks(self, drafts: dict[int, _Draft], revision: int) -> None:
        emptied = [block for block, draft in drafts.items() if (draft.facts.states == REMOVED).all()]
        for table in (blocks, block_parts) if emptied else ():
            chosen = among(self._connection, table.c.block, emptied)
            self._connection.execute(delete(table).where(table.c.generation == self._generation, chosen))
        filled = {block: draft for block, draft in drafts.items() if block not in emptied}
        key = {"generation": self._generation}
        infos = [key | _describe(block, draft, revision)._asdict() for block, draft in filled.items()]
        upsert(self._connection, blocks, infos)
        self._write_parts([(block, part) for block, draft in filled.items() for part in draft.changed.values()])

    def _write_parts(self, parts: list[tuple[int, Any]]) -> None:
        rows = [
            {"generation": self._generation, "block": block, "part": PART_NAMES[type(part)], "data": pack(vars(part))}
            for block, part in parts
        ]
        upsert(self._connection, block_parts, rows)

    def _split(self, numbers: Int64s) -> Iterator[tuple[_Draft, Int64s, slice]]:
        """For rising numbers, block by block: its draft, their rows in it, and which of the numbers they are."""
        found, firsts = np.unique(numbers // BLOCK_SIZE, return_index=True)
        stops = [*firsts[1:].tolist(), len(numbers)]
        for block, first, stop in zip(found.tolist(), firsts.tolist(), stops, strict=False):
            if block not in self._drafts:
                self._drafts[block] = _Draft(self._connection, self._generation, block)
            yield self._drafts[block], numbers[first:stop] % BLOCK_SIZE, slice(first, stop)


def _mask(rows: Int64s) -> Bools:
    mask = np.zeros(BLOCK_SIZE, bool)
    mask[rows] = True
    return mask


def _set_state(draft: _Draft, rows: Int64s, state: int) -> None:
    states = draft.facts.states.copy()
    states[rows] = state
    draft.set_facts(replace(draft.facts, states=states))


def _sum_changes(revised: list[tuple[_Draft, Weights, WordTopics]], settings: Settings) -> dict[bool, Netted]:
    """What drafts change in the tallies, given their stored parts: by whether it is the counts of expired documents."""
    counts: dict[bool, list[tuple[Cells, Cells]]] = defaultdict(list)
    for draft, weights, words in revised:
        rows = np.flatnonzero(draft.revised)
        starts = np.zeros(BLOCK_SIZE, np.int64)
        starts[rows] = settings.interval.floor(draft.facts.times[rows], settings.zone)
        counts[False].append(_counts(starts, rows, draft.changed[Weights], draft.changed[WordTopics], 1))
        if draft.stored_size:
            counts[False].append(_counts(starts, rows[rows < draft.stored_size], weights, words, -1))
        if draft.expired.any():
            counts[True].append(_counts(starts, np.flatnonzero(draft.expired[: draft.stored_size]), weights, words, 1))
    return {expired: Netted.of(*map(Cells.join, zip(*parts, strict=True))) for expired, parts in counts.items()}


def _counts(starts: Int64s, rows: Int64s, weights: Weights, words: WordTopics, sign: int) -> tuple[Cells, Cells]:
    if len(rows) < len(weights):
        weights, words = weights.take(rows), words.take(rows)
    return rollup_cells(starts[rows], weights, sign), word_cells(starts[rows], words, sign)


def _describe(block: int, draft: _Draft, revision: int) -> BlockInfo:
    times = draft.facts.times[draft.facts.states != REMOVED]
    current = draft.facts.states == CURRENT
    modelled = current & (np.diff(draft.part(Weights).offsets) > 0)
    return BlockInfo(block, revision, int(times.min()), int(times.max()), int(current.sum()), int(modelled.sum()))
