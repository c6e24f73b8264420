"""Sums of topic weights by period and group."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.arrays import Int64s, offsets_of
from models.measures.sums import Sums
from models.merging import merged, redirected
from models.tally import net_counts
from models.weights import TOTAL
from store.reading.cache import array_bytes
from store.reading.scanning import Selection, scan
from store.reading.slicing import Slicing, periods_of
from store.reading.source import NO_CELLS, Source
from store.tallies import LEADS, SQUARES, WEIGHT, Cells, rollup_cells
from store.where import spellings_of


class Grouping(NamedTuple):
    key: str
    values: list[str | None]
    """None stands for the documents that lack the key. Documents with other values are left out."""

    def places(self) -> dict[str | None, int]:
        """Each value's group: its own, or else that of another spelling."""
        own = {value: place for place, value in enumerate(self.values)}
        return {**{other: place for value, place in own.items() if value for other in spellings_of(value)}, **own}


def sum_weights(
    source: Source, selection: Selection, cuts: Int64s, grouping: Grouping | None = None, *, exact_leads: bool = False
) -> Sums:
    """A row for each period and, within it, each group. The cuts take the place of the selection's range.

    The rollup knows which topic led a document before merges. `exact_leads` corrects that if there are any.
    """
    rows = max(len(cuts) - 1, 0) * (len(grouping.values) if grouping else 1)
    if not rows:
        return _sums([], 0)
    selection = replace(selection, start=int(cuts[0]), end=int(cuts[-1]))
    if source.tallies is None or grouping or not selection.by_time_alone:
        return _sums(_scanned(source, selection, cuts, grouping), rows)
    slicing = Slicing(source, cuts)
    tallied = slicing.tallied(source.tallies.rollup)
    parts = [
        _netted(rollup_cells(periods_of(cuts, found.times[chosen]), found.weights.take(chosen)))
        for found, chosen in slicing.untallied()
    ]
    if exact_leads and source.catalogue.has_merges:
        parts += _merge_corrections(source, selection, cuts, slicing)
    return _sums([*parts, tallied._replace(topics=redirected(tallied.topics, source.catalogue.targets))], rows)


def topic_totals(source: Source, selection: Selection) -> Sums:
    """One row for the whole selection, with exact leads."""

    def count() -> Sums:
        return sum_weights(source, selection, one_period(source, selection), exact_leads=True)

    if not selection.by_time_alone:
        return count()
    return source.remember(("totals", selection.start, selection.end), source.stream.revision, count, array_bytes)


def one_period(source: Source, selection: Selection) -> Int64s:
    """The two cuts of the selection's range, drawn in to the slices that the model's documents span."""
    first, last = source.extent() or (0, 0)
    first, last = source.interval.span(first, source.zone)[0], source.interval.span(last, source.zone)[1]
    start = max(first, selection.start)
    return np.array([start, max(min(last, selection.end), start)])


def _scanned(source: Source, selection: Selection, cuts: Int64s, grouping: Grouping | None) -> Iterator[Cells]:
    place = grouping.places() if grouping else {}
    for found in scan(source, selection):
        rows, weights = periods_of(cuts, found.times), found.weights
        if grouping:
            values, codes = found.labels(grouping.key, source.labels(found.blocks, [grouping.key]))
            groups = np.array([place.get(value, -1) for value in [*values, None]])[codes]
            chosen = np.flatnonzero(groups >= 0)
            rows, weights = (rows * len(grouping.values) + groups)[chosen], weights.take(chosen)
        yield _netted(rollup_cells(rows, weights))


def _merge_corrections(source: Source, selection: Selection, cuts: Int64s, slicing: Slicing) -> Iterator[Cells]:
    """What the rollup has wrong for documents in which merges join two topics."""
    targets = source.catalogue.targets
    for found in scan(source, selection):
        stored = found.unmerged
        mixed = np.flatnonzero(np.diff(stored.offsets) > 1)
        mixed = mixed[~slicing.is_cut(found.times[mixed])]
        before = stored.take(mixed)
        after = merged(before, targets)
        joined = np.flatnonzero(np.diff(after.offsets) < np.diff(before.offsets))
        periods = periods_of(cuts, found.times[mixed[joined]])
        wrong = rollup_cells(periods, before.take(joined), -1)
        wrong = wrong._replace(topics=redirected(wrong.topics, targets))
        yield _netted(Cells.join([wrong, rollup_cells(periods, after.take(joined))]))


def _netted(cells: Cells) -> Cells:
    firsts, counts = net_counts(cells.starts << 32 | cells.topics, cells.items, cells.counts)
    return Cells(cells.starts[firsts], cells.topics[firsts], cells.items[firsts], counts)


def _sums(parts: Iterable[Cells], rows: int) -> Sums:
    """From rollup cells whose `starts` hold their rows."""
    cells = _netted(Cells.join([NO_CELLS, *parts]))
    keys, places = np.unique(cells.starts << 32 | cells.topics, return_inverse=True)
    table = np.zeros((3, len(keys)), np.int64)
    table[cells.items.astype(np.int64), places] = cells.counts
    return Sums(
        documents=np.bincount(keys >> 32, table[LEADS], rows).astype(np.float64),
        offsets=offsets_of(np.bincount(keys >> 32, minlength=rows)),
        topics=keys & 0xFFFFFFFF,
        weights=table[WEIGHT] / TOTAL,
        squares=table[SQUARES] / TOTAL**2,
        leads=table[LEADS],
    )
