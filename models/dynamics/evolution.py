"""One topic's words through time, smoothed on read from its counts in each period.

A word's log-probability is a random walk seen through Poisson counts, so words are smoothed independently: the
leading ones together, and any other when it is asked for. Each word's drift is learned, drawn toward the topic's.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import DAY, Bools, Float32s, Float64s, Int64s, UInt64s
from models.dynamics.kalman import Drift, Walks, smooth

_BAND = 1.96
_CELLS, _LEAST_WORDS = 120_000, 256
_ROUNDS = 12
_START_VARIANCE = 10.0
_CLEAR_CHANGE = 2.5
"""Standard deviations by which a word must move to count as rising or falling."""


@dataclass(frozen=True)
class Path:
    """A word's probability in the topic in each period, with a 95% credible band and the counts behind it."""

    probability: Float64s
    low: Float64s
    high: Float64s
    counts: Float64s


@dataclass(frozen=True)
class Change:
    """A word's mean probability in the first and in the last fifth of the topic's tokens."""

    word: int
    before: float
    after: float


class Evolution:
    """The smoothed words of one topic.

    `periods`, `words` and `counts` are parallel: an index into the rising `starts`, a word id, and a count.
    A pair may repeat. Periods may be empty, and are then bridged.
    """

    def __init__(
        self, periods: NDArray[Any], words: UInt64s, counts: NDArray[Any], starts: Int64s, *, continuous: bool
    ) -> None:
        self._periods, self._words, self._counts = periods.astype(np.int64), words, counts.astype(np.float64)
        self.tokens = np.bincount(self._periods, self._counts, len(starts))
        """The topic's tokens in each period."""
        gaps = np.diff(starts) / DAY if continuous else np.ones(max(len(starts) - 1, 0))
        self._gaps = gaps.astype(np.float32)
        self.drift = 0.0
        """The learned variance of a word's log-probability: per day when continuous, otherwise per period."""
        self.words, self._table = self._leading_words()
        """The words that `top_words` and `changes` choose from."""
        self._mean, self._variance = self._smooth(self._table, learn=True)

    def top_words(self, limit: int, without: Collection[int] = ()) -> tuple[UInt64s, Float64s]:
        """Each period's likeliest words and their probabilities, (n_periods, up to `limit`), likeliest first."""
        wanted = self._wanted(without)
        logs, limit = (self._mean + self._variance / 2)[:, wanted], min(limit, int(wanted.sum()))
        if not limit:
            return np.zeros((len(logs), 0), np.uint64), np.zeros((len(logs), 0))
        best = np.argpartition(-logs, limit - 1, axis=1)[:, :limit]
        best = np.take_along_axis(best, np.lexsort((best, -np.take_along_axis(logs, best, 1))), 1)
        return self.words[wanted][best], _probability(np.take_along_axis(logs, best, 1))

    def changes(self, limit: int, without: Collection[int] = ()) -> tuple[list[Change], list[Change]]:
        """The rising and the falling words whose change is more than noise, largest change first."""
        if np.count_nonzero(self.tokens) < 2:
            return [], []
        # By tokens and not by periods, so that a thin start or end cannot hide a change or fake one.
        reached = np.append(0, np.cumsum(self.tokens)) / self.tokens.sum()
        ends = 5 * np.diff([reached.clip(0, 0.2), reached.clip(0.8, 1)])
        probability = _probability(self._mean + self._variance / 2)
        before, after = means = ends @ probability
        # A mean over the periods is led by those where the word is likely, and so is its error.
        noise = (ends @ (probability * self._variance) / means).sum(0)
        growth = np.log(after / before)
        order = np.argsort(-(after - before) * growth, kind="stable")
        order = order[self._wanted(without)[order]]
        clear = growth[order] / np.sqrt(noise)[order]
        rising, falling = (
            [Change(int(self.words[i]), float(before[i]), float(after[i])) for i in order[chosen][:limit]]
            for chosen in (clear > _CLEAR_CHANGE, clear < -_CLEAR_CHANGE)
        )
        return rising, falling

    def _wanted(self, without: Collection[int]) -> Bools:
        return ~np.isin(self.words, np.fromiter(without, np.uint64))

    def path(self, word: int) -> Path | None:
        """Any word's path, or None if the topic never had the word."""
        column = np.flatnonzero(self.words == np.uint64(word))
        if len(column):
            counts, mean, variance = self._table[:, column], self._mean[:, column], self._variance[:, column]
        else:
            mine = self._words == np.uint64(word)
            counts = np.bincount(self._periods[mine], self._counts[mine], len(self.tokens)).astype(np.float32)[:, None]
            if not counts.any():
                return None
            mean, variance = self._smooth(counts, learn=False)
        mean, variance = mean[:, 0], variance[:, 0]
        low, high = _probability(mean - _BAND * np.sqrt(variance)), _probability(mean + _BAND * np.sqrt(variance))
        return Path(np.minimum(_probability(mean + variance / 2), high), low, high, counts[:, 0].astype(np.float64))

    def _leading_words(self) -> tuple[UInt64s, Float32s]:
        """The words that stand out in some period or in many, and their counts, (n_periods, n_words)."""
        n_periods = len(self.tokens)
        if not self.tokens.any():
            return np.zeros(0, np.uint64), np.zeros((n_periods, 0), np.float32)
        vocabulary, columns = np.unique(self._words, return_inverse=True)
        shares = self._counts / (self.tokens + self.tokens.mean())[self._periods]
        prominence = np.bincount(columns, shares * shares)
        most = min(max(_CELLS // n_periods, _LEAST_WORDS), int(np.count_nonzero(prominence)))
        chosen = np.sort(np.argpartition(-prominence, most - 1)[:most])
        places = np.full(len(vocabulary), most)
        places[chosen] = np.arange(most)
        table = np.bincount(self._periods * (most + 1) + places[columns], self._counts, n_periods * (most + 1))
        return vocabulary[chosen], table.reshape(n_periods, most + 1)[:, :most].astype(np.float32)

    def _smooth(self, counts: Float32s, *, learn: bool) -> tuple[Float32s, Float32s]:
        """Posterior means and variances of log-probabilities, by Newton steps on the variational bound."""
        walks = Walks.zeros(*counts.shape)
        if not counts.size:
            return walks.mean, walks.variance
        level = np.log(counts.sum(0) / self.tokens.sum()).astype(np.float32)
        usual = self.tokens.astype(np.float32)[:, None] * np.exp(level)
        span = float(self._gaps.sum()) or 1.0
        least, most = 1e-4 / span, 4 * max(len(self._gaps), 1) / span
        if learn:
            self.drift = 2 / span
        drift = Drift.constant(self.drift, len(level))
        for turn in range(_ROUNDS):
            expected = np.minimum(walks.mean + walks.variance / 2, -level, out=walks.precision)
            np.exp(expected, out=expected)
            expected *= usual
            np.add(counts, expected * (walks.mean - 1), out=walks.shift)
            ceiling = walks.mean + 1.5  # a Newton step overshoots where a count is far above what was expected
            smooth(walks, self._gaps, _START_VARIANCE, drift)
            np.minimum(walks.mean, ceiling, out=walks.mean)
            if turn:  # the first step is cut short, and says little of drift
                self.drift = drift.learn(least, most, None if learn else self.drift)
        return walks.mean + level, walks.variance


def _probability(logs: NDArray[Any]) -> Float64s:
    return np.exp(np.clip(logs.astype(np.float64), -50, 0))
