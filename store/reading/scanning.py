"""Finding documents in the blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from models.arrays import Bools, Int64s, UInt64s, offsets_of
from models.merging import merged, redirected
from models.periods import EARLIEST, LATEST
from models.weights import Weights
from store.blocks import BLOCK_SIZE, BlockInfo, Facts, Labels, Terms
from store.documents import CURRENT, REMOVED
from store.reading.source import Source
from store.where import Conditions

RUN = 64
"""Blocks that are scanned together: enough to spread the cost of a numpy call, few enough to bound memory."""


@dataclass(frozen=True)
class Selection:
    """Which documents a query is about."""

    start: int = EARLIEST
    end: int = LATEST
    where: Conditions = field(default_factory=dict)
    words: UInt64s | None = None
    """Ids that a document must all contain."""
    topic: int | None = None
    """The heaviest topic, after merges."""
    listed: bool = False
    """Leave out earlier versions."""

    @property
    def by_time_alone(self) -> bool:
        return not self.where and self.words is None and self.topic is None and not self.listed


class Found:
    """The selected documents of some blocks. Its arrays have an item for each, in the blocks' order."""

    def __init__(self, source: Source, blocks: Sequence[BlockInfo], selection: Selection, rows: list[Int64s]) -> None:
        self._source = source
        self.blocks = blocks
        facts = source.parts(Facts, blocks)
        self._offsets = offsets_of(np.array([len(part.times) for part in facts]))
        self._arrivals = np.concatenate([part.arrivals for part in facts])
        times, states = np.concatenate([part.times for part in facts]), np.concatenate([part.states for part in facts])
        kept = states == CURRENT if selection.listed else states != REMOVED
        kept &= (times >= selection.start) & (times < selection.end)
        self.rows = np.flatnonzero(kept)
        """Places among all rows of the blocks."""
        if rows:
            matching = np.concatenate([some + offset for some, offset in zip(rows, self._offsets, strict=False)])
            self.rows = matching[kept[matching]]
        if selection.topic is not None:
            self.rows = self._led_by(selection.topic)
        self.times: Int64s = times[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def arrivals(self) -> Int64s:
        return self._arrivals[self.rows]

    @property
    def numbers(self) -> Int64s:
        places = self._offsets.searchsorted(self.rows, "right") - 1
        firsts = np.array([info.block * BLOCK_SIZE for info in self.blocks], np.int64)
        return firsts[places] + self.rows - self._offsets[places]

    @cached_property
    def weights(self) -> Weights:
        """After merges."""
        return merged(self.unmerged, self._source.catalogue.targets)

    @property
    def unmerged(self) -> Weights:
        return self._stored if len(self.rows) == len(self._stored) else self._stored.take(self.rows)

    def labels(self, key: str, parts: list[Labels]) -> tuple[list[str], Int64s]:
        """Values of a metadata key, which may repeat, and each document's index into them: -1 if it has none.

        `parts` are the blocks' labels.
        """
        values: list[str] = []
        codes = np.full(self._offsets[-1], -1)
        for offset, labels in zip(self._offsets, parts, strict=False):
            if key in labels.keys:
                own_values, rows, own_codes = labels.keys[key]
                codes[offset + rows] = own_codes + len(values)
                values += own_values
        return values, codes[self.rows]

    @cached_property
    def _stored(self) -> Weights:
        return self._source.weights(self.blocks, self._arrivals)

    def _led_by(self, topic: int) -> Int64s:
        targets = self._source.catalogue.targets
        cells = np.flatnonzero(redirected(self._stored.topics, targets) == topic)
        touching = np.zeros(len(self._stored), bool)
        touching[self._stored.offsets.searchsorted(cells, "right") - 1] = True
        rows = self.rows[touching[self.rows]]
        led: Int64s = rows[merged(self._stored.take(rows), targets).leading() == topic]
        return led


def overlapping(blocks: Sequence[BlockInfo], selection: Selection) -> list[BlockInfo]:
    return [info for info in blocks if info.last_time >= selection.start and info.first_time < selection.end]


def find(source: Source, blocks: Sequence[BlockInfo], selection: Selection) -> Found | None:
    """The selected documents of these blocks, or None if there are none."""
    matches: dict[BlockInfo, Int64s] = {}
    if selection.words is not None:
        with_words = (terms.rows_with_all(selection.words) for terms in source.parts(Terms, blocks))
        matches = {info: rows for info, rows in zip(blocks, with_words, strict=True) if len(rows)}
        blocks = list(matches)
    if selection.where:
        masks = (_with_labels(labels, selection.where) for labels in source.labels(blocks, selection.where))
        labelled = (
            (info, matches[info][mask[matches[info]]] if matches else np.flatnonzero(mask))
            for info, mask in zip(blocks, masks, strict=True)
        )
        matches = {info: rows for info, rows in labelled if len(rows)}
        blocks = list(matches)
    return Found(source, blocks, selection, list(matches.values())) or None if blocks else None


def scan(source: Source, selection: Selection, blocks: Sequence[BlockInfo] | None = None) -> Iterator[Found]:
    """The selected documents of some blocks or of all, a run of blocks at a time."""
    blocks = overlapping(source.blocks if blocks is None else blocks, selection)
    for first in range(0, len(blocks), RUN):
        if found := find(source, blocks[first : first + RUN], selection):
            yield found


def _with_labels(labels: Labels, where: Conditions) -> Bools:
    met = np.zeros(BLOCK_SIZE, np.int32)
    for key, wanted in where.items():
        if key in labels.keys and not wanted.isdisjoint(labels.keys[key][0]):
            values, rows, codes = labels.keys[key]
            met[rows] += np.fromiter(map(wanted.__contains__, values), bool, len(values))[codes]
    return np.equal(met, len(where))
