"""Calendar periods in a time zone."""

import re
import time as system_time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from models.arrays import DAY, HOUR, MINUTE, SECOND, Int64s

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
CALENDAR = range(-719_162 * DAY, 2_932_897 * DAY)
"""The instants of the years 1 to 9999, which are those that a timestamp may name."""
EARLIEST, LATEST = -(2**62), 2**62
"""The open ends of a range: beyond every timestamp, and every edge of its period."""
_FIRST_MONDAY = 4 * DAY
_FIXED_LENGTHS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_MONTHS = {"mo": 1, "y": 12}
_MEAN_MONTH = 2_629_746_000_000


def now() -> int:
    return system_time.time_ns() // 1000


def _moment(time: int) -> datetime:
    """Held a little inside the calendar, so that no zone's offset takes it out."""
    return EPOCH + timedelta(microseconds=min(max(time, CALENDAR.start + 2 * DAY), CALENDAR.stop - 3 * DAY))


def _offset_at(time: int, zone: ZoneInfo) -> int:
    return (_moment(time).astimezone(zone).utcoffset() or timedelta()) // MICROSECOND


def _instant(wall: int, zone: ZoneInfo, fold: int = 0) -> int:
    return wall - (_moment(wall).replace(tzinfo=zone, fold=fold).utcoffset() or timedelta()) // MICROSECOND


def rfc3339(time: int, zone: ZoneInfo) -> str:
    """An instant with the zone's offset. RFC 3339 lacks local mean time's offsets in seconds: those go as UTC."""
    offset = _offset_at(time, zone)
    if offset == 0 or offset % MINUTE:
        return str(np.datetime_as_string(np.datetime64(time, "us"), "us" if time % SECOND else "s")) + "Z"
    return _moment(time).astimezone(timezone(offset * MICROSECOND)).isoformat()


class IntervalError(ValueError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"{text!r} is not an interval. Write a number from 1 to 9999 and a unit (m, h, d, w, mo or y), "
            "such as 15m, 1d or 3mo."
        )


class TooManyPeriodsError(ValueError):
    def __init__(self, interval: "Interval", limit: int) -> None:
        super().__init__(
            f"The interval {interval} cuts this range into more than {limit:,} periods. "
            "Choose a longer interval, or narrow the range with start and end."
        )


@dataclass(frozen=True)
class Interval:
    """A length of calendar time. Weeks start on Monday, and several months or years are counted from year 0."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Interval":
        match = re.fullmatch(r"([1-9][0-9]{0,3})(m|h|d|w|mo|y)", text)
        if match is None:
            raise IntervalError(text)
        return cls(int(match[1]), match[2])

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @property
    def length(self) -> int:
        """The mean length of a period."""
        return self.count * (_FIXED_LENGTHS.get(self.unit) or _MONTHS[self.unit] * _MEAN_MONTH)

    def span(self, time: int, zone: ZoneInfo) -> tuple[int, int]:
        """The start and end of the period that holds an instant."""
        return _span(self, time, zone)

    def floor(self, times: Int64s, zone: ZoneInfo) -> Int64s:
        """The start of each instant's period. The cost follows the periods that are filled, not the range."""
        ordered, starts, place = np.sort(times), [], 0
        while place < len(ordered):
            start, end = self.span(int(ordered[place]), zone)
            starts.append(start)
            place = int(ordered.searchsorted(end))
        found = np.array(starts, np.int64)
        return found[found.searchsorted(times, "right") - 1]

    def edges(self, first: int, last: int, zone: ZoneInfo, limit: int) -> Int64s:
        """The start of every period from the one holding `first` to the one holding `last`, and the final end."""
        if (last - first) // self.length > limit + 1:
            raise TooManyPeriodsError(self, limit)
        edges = list(self.span(first, zone))
        while edges[-1] <= last:
            edges.append(self.span(edges[-1], zone)[1])
        if len(edges) - 1 > limit:
            raise TooManyPeriodsError(self, limit)
        return np.array(edges, np.int64)


LADDER = [Interval.parse(name) for name in ("15m", "1h", "1d", "1w", "1mo", "3mo", "1y", "10y", "100y", "1000y")]
"""The intervals to choose among where none is given."""


def upwards_of(interval: Interval, ladder: Sequence[Interval] = LADDER) -> list[Interval]:
    """An interval, and the ladder's longer ones."""
    return [interval, *(longer for longer in ladder if longer.length > interval.length)]


def finest_edges(
    intervals: Sequence[Interval], first: int, last: int, zone: ZoneInfo, *, usual: int, most: int
) -> tuple[Interval, Int64s]:
    """The first interval that gives no more than the `usual` periods, with its edges. The last may give the `most`."""
    for interval in intervals[:-1]:
        with suppress(TooManyPeriodsError):
            return interval, interval.edges(first, last, zone, usual)
    return intervals[-1], intervals[-1].edges(first, last, zone, most)


def _wall_edges(interval: Interval, lowest: int, highest: int) -> list[int]:
    """Period boundaries on the wall clock, from before `lowest` to after `highest`."""
    if interval.unit in _FIXED_LENGTHS:
        step, origin = interval.length, _FIRST_MONDAY if interval.unit == "w" else 0
        return list(range(lowest - (lowest - origin) % step, highest + step + 1, step))
    step, year_zero = interval.count * _MONTHS[interval.unit], -1970 * 12
    first, last = np.array([lowest, highest], "M8[us]").astype("M8[M]").astype(np.int64).tolist()
    months = np.arange(first - (first - year_zero) % step, last + step + 1, step)
    return list(months.astype("M8[M]").astype("M8[us]").astype(np.int64).tolist())


@lru_cache(maxsize=32_768)
def _span(interval: Interval, time: int, zone: ZoneInfo) -> tuple[int, int]:
    offsets = [_offset_at(time + shift, zone) for shift in (-DAY, 0, DAY)]
    change = max(offsets) - min(offsets)
    margin = change + interval.length if change else 0
    walls = _wall_edges(interval, time + min(offsets) - margin, time + max(offsets) + margin)
    edges = [_instant(wall, zone) for wall in walls]
    if change and interval.length <= HOUR:  # when clocks go back, the repeated hour has periods of its own
        edges += [max(edge, _instant(wall, zone, fold=1)) for wall, edge in zip(walls, edges, strict=True)]
    return max(edge for edge in edges if edge <= time), min(edge for edge in edges if edge > time)
