"""The periods of an answer."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Int64s
from models.periods import EARLIEST, LADDER, LATEST, Interval, finest_edges, rfc3339, upwards_of
from store.errors import InvalidError
from store.reading.scanning import Selection
from store.reading.source import Source

MOST_PERIODS = 20_000
USUAL_PERIODS = 400
_MULTIPLES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Timeline:
    interval: str
    edges: Int64s
    """Each period's start, and the last one's end. Empty if there is no period."""
    cuts: Int64s
    """The edges, held within the range that was asked for."""
    stamps: list[str]
    """The edges as they go out."""

    def __len__(self) -> int:
        return max(len(self.edges) - 1, 0)

    def complete(self, clock: int | None) -> Bools:
        """Which periods are over, and not cut short by the range."""
        whole = self.edges == self.cuts
        complete: Bools = (self.edges[1:] <= (EARLIEST if clock is None else clock)) & whole[1:] & whole[:-1]
        return complete


@dataclass(frozen=True)
class Pace:
    """How a route chooses an interval when none is given, and how many periods it takes at most."""

    usual: int = USUAL_PERIODS
    most: int = MOST_PERIODS
    of_words: bool = False
    """The route reads the model's word counts, which are kept for whole periods of its own."""


def timeline(
    source: Source, selection: Selection, interval: str | None, pace: Pace, extent: tuple[int, int] | None
) -> Timeline:
    """The periods of the selection's range, whose open ends are those of `extent`."""
    intervals = _candidates(source, interval, pace)
    first = selection.start if selection.start > EARLIEST else extent[0] if extent else LATEST
    last = selection.end - 1 if selection.end < LATEST else extent[1] if extent else EARLIEST
    edges, name = np.zeros(0, np.int64), interval or str(source.interval)
    if first <= last and interval == "all":
        outer = source.interval.span(first, source.zone)[0], source.interval.span(last, source.zone)[1]
        edges = np.array(outer).clip(selection.start, selection.end)
    elif first <= last:
        chosen, edges = finest_edges(intervals, first, last, source.zone, usual=pace.usual, most=pace.most)
        name = str(chosen)
    stamps = [rfc3339(edge, source.zone) for edge in edges.tolist()]
    return Timeline(name, edges, edges.clip(selection.start, selection.end), stamps)


def _candidates(source: Source, interval: str | None, pace: Pace) -> list[Interval]:
    """The intervals to try, finest first."""
    if interval == "all":
        return []
    if interval:
        given = Interval.parse(interval)
        if pace.of_words and source.fit and given.length < source.interval.length:
            raise InvalidError(f"This fit keeps its words by {source.interval}. Ask for that interval or a longer one.")
        return [given]
    own, ladder = source.interval, LADDER
    if pace.of_words:  # a fit's periods cannot be divided, and a graph of three centuries shows nothing
        years = own.count if own.unit == "y" else 1
        ladder = [short for short in LADDER if short.unit != "y"]
        ladder += [Interval(years * times, "y") for times in _MULTIPLES if years * times < 10_000]
    if pace.of_words or source.stream.expired:  # expired documents are known only by their slice
        return upwards_of(own, ladder)
    return ladder
