"""Dividing a query's periods between the tallies and the blocks."""

from collections.abc import Callable, Iterator

import numpy as np

from models.arrays import Bools, Int64s
from store.reading.scanning import Found, Selection, scan
from store.reading.source import Source
from store.tallies import Cells


class Slicing:
    """Periods run from each of some rising cuts to the next.

    A slice that lies within one period is read from the tallies. One that a cut runs through is read from the blocks,
    but for its expired documents: they have no time of their own any more, and count where the slice starts.
    """

    def __init__(self, source: Source, cuts: Int64s) -> None:
        self._source, self._cuts = source, cuts
        interval = source.stream.settings.interval
        floors = interval.floor(cuts, source.zone)
        self._starts = np.unique(floors[floors != cuts])
        self._ends = np.array([interval.span(start, source.zone)[1] for start in self._starts.tolist()], np.int64)

    def tallied(self, read: Callable[..., Cells]) -> Cells:
        """What `read`, a method of `Tallies`, has for the periods. `starts` then holds each cell's period."""
        limits = {"start": int(self._cuts[0]), "end": int(self._cuts[-1])}
        cells = read(**limits)
        if len(self._starts):
            cells = cells.take(np.flatnonzero(~self.is_cut(cells.starts)))
            if self._source.stream.expired:
                expired = read(**limits, only_expired=True)
                cells = Cells.join([cells, expired.take(np.flatnonzero(self.is_cut(expired.starts)))])
        return cells._replace(starts=periods_of(self._cuts, cells.starts))

    def untallied(self) -> Iterator[tuple[Found, Int64s]]:
        """Documents, and which of them are in the periods but not in `tallied`."""
        if not len(self._starts):
            return
        blocks = self._source.blocks
        firsts, lasts = np.array([(info.first_time, info.last_time) for info in blocks], np.int64).reshape(-1, 2).T
        touched = np.flatnonzero(self._starts.searchsorted(lasts, "right") > self._ends.searchsorted(firsts, "right"))
        selection = Selection(int(self._cuts[0]), int(self._cuts[-1]))
        for found in scan(self._source, selection, [blocks[place] for place in touched]):
            yield found, np.flatnonzero(self.is_cut(found.times))

    def is_cut(self, times: Int64s) -> Bools:
        return self._starts.searchsorted(times, "right") > self._ends.searchsorted(times, "right")


def periods_of(cuts: Int64s, times: Int64s) -> Int64s:
    return cuts.searchsorted(times, "right") - 1
