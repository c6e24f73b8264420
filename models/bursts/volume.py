"""How many documents came in each local hour of the last weeks, and when a lack of them is a silence."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from models.arrays import HOUR, Int64s
from models.kernel import table_kernel

WEEK_HOURS = 168
WEEKS = 4
KEPT_HOURS = 1024
MISSING = 20
"""A feed is silent once it would usually have brought this many documents."""
_LAST_SAFE_HOUR = 2_900_000 * 24  # `datetime` covers the years 1 to 9999
_FIRST_SAFE_HOUR = -700_000 * 24


def new_hours() -> Int64s:
    """(KEPT_HOURS, 2) a ring of local hours, each with its number of documents."""
    return np.zeros((KEPT_HOURS, 2), np.int64)


@table_kernel
def count_document(hours: Int64s, hour: int) -> None:
    slot = hour % KEPT_HOURS
    if hours[slot, 0] != hour:
        hours[slot, 0], hours[slot, 1] = hour, 0
    hours[slot, 1] += 1


@table_kernel
def documents_in(hours: Int64s, hour: int) -> int:
    slot = hour % KEPT_HOURS
    return int(hours[slot, 1] if hours[slot, 0] == hour else 0)


@lru_cache(1 << 12)
def _offset(zone: ZoneInfo, hour: int) -> int:
    safe = min(max(hour, _FIRST_SAFE_HOUR), _LAST_SAFE_HOUR)
    utc = datetime(1970, 1, 1, tzinfo=zone) + timedelta(hours=safe)
    return (zone.fromutc(utc) - utc) // timedelta(microseconds=1)


def local_hours(times: Int64s, zone: ZoneInfo) -> Int64s:
    """Hours since 1970 on the zone's wall clock, so that 9:00 is 24 hours after 9:00 even across a clock change."""
    first, last = int(times.min()) // HOUR, int(times.max()) // HOUR
    if last - first < WEEK_HOURS and _offset(zone, first) == _offset(zone, last):
        return (times + _offset(zone, first)) // HOUR
    distinct, places = np.unique(times // HOUR, return_inverse=True)
    return (times + np.array([_offset(zone, hour) for hour in distinct.tolist()], np.int64)[places]) // HOUR


def silence_after(hours: Int64s, zone: ZoneInfo, latest: int) -> tuple[int, float] | None:
    """When a feed whose latest document is this old has gone dead, and how many documents it then owes.

    The same stretch of the week is looked up in earlier weeks, and most of them must have had `MISSING` documents in
    it. Only whole hours count, so a feed that delivers once an hour is not silent in between.
    """
    offset = _offset(zone, latest // HOUR)
    ahead = (latest + offset) // HOUR + 1 + np.arange(WEEK_HOURS - 1)
    then = ahead - WEEK_HOURS * np.arange(1, WEEKS + 1)[:, None]
    found = hours[then % KEPT_HOURS]
    owed = np.cumsum(np.where(found[..., 0] == then, found[..., 1], 0), axis=1)
    owed = np.sort(owed[owed[:, -1] > 0], axis=0)
    if not len(owed):
        return None
    usual = owed[(len(owed) - 1) // 2]
    place = int(np.searchsorted(usual, MISSING))
    if place == len(usual):
        return None
    return (int(ahead[place]) + 1) * HOUR - offset, float(usual[place])
