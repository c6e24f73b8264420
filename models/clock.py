"""A stream's sense of time, taken from its documents."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import DAY, MINUTE, Int64s, State

HISTORY_AFTER = DAY
"""A document that is received this long after its timestamp is history."""
_RECENT = 15
_GRACE = MINUTE


class Clock:
    """The median of the latest timestamps, which a wild date or a trial document does not hold."""

    def __init__(self) -> None:
        self.recent = np.zeros(0, np.int64)
        self._delays = np.zeros(0, np.int64)

    def advance(self, times: Int64s, received: Int64s) -> Int64s:
        """The clock at each of these documents."""
        known, seen = len(self.recent), np.concatenate([self.recent, times])
        medians = np.empty(len(seen), np.int64)
        for place in range(known, min(len(seen), _RECENT - 1)):
            medians[place] = _median(seen[: place + 1])
        if len(seen) >= _RECENT:
            medians[_RECENT - 1 :] = np.sort(sliding_window_view(seen, _RECENT))[:, _RECENT // 2]
        self.recent = seen[-_RECENT:].copy()
        self._delays = np.concatenate([self._delays, received - times])[-_RECENT:].copy()
        return medians[known:]

    def raise_to(self, time: int) -> None:
        self.recent = np.maximum(self.recent, time)

    @property
    def time(self) -> int | None:
        return _median(self.recent) if len(self.recent) else None

    @property
    def lag(self) -> int | None:
        """How far behind the wall clock documents may still be expected; None unless the latest ones are live."""
        if not len(self._delays) or _median(self._delays) > HISTORY_AFTER:
            return None
        return max(_median(self._delays), 0) + _GRACE

    def state(self) -> State:
        return {"recent": self.recent, "delays": self._delays}

    def restore(self, state: State) -> None:
        self.recent, self._delays = state["recent"], state["delays"]


def _median(values: Int64s) -> int:
    return int(np.sort(values)[(len(values) - 1) // 2])
