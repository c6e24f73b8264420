"""The live dynamic topic model: a Kalman filter over each topic's word weights, advanced as slices close.

A word's log-weight in a topic is a random walk, seen through Poisson counts. Each correction is matched to the gamma
posterior (West, Harrison and Migon 1985), so that without drift a weight is exactly count over exposure.
The drift follows the gradient of the next slice's log-likelihood, which the filter carries along.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import DAY, Float64s, Int64s, State, UInt64s, offsets_of
from models.dynamics.kalman import correct
from models.kernel import kernel
from models.weights import WordTopics

PATIENCE = 20
"""A topic forgets a word that was absent from this many of its slices in a row."""
MOST_TOPICS = 1024
MOST_TOPIC_WORDS = 16_384
MOST_CELLS = 400_000
MOST_SLICE_TOKENS = 500_000
MOST_OPEN_SLICES = 16

_FIRST_DRIFT, _LEAST_DRIFT, _MOST_DRIFT = 0.01, 1e-6, 10.0
_MOST_ADDED_VARIANCE = 100.0
_MEMORY = 0.9
_ONE = np.float32(1)

# A slope is a derivative in the logarithm of the drift. Words are known by 32 bits of their id, ample within a topic.
_CELL = np.dtype(
    [("word", "u4"), ("absences", "i4")]
    + [(name, "f4") for name in ("weight", "variance", "log_weight_slope", "variance_slope", "count", "exposure")]
)
_TOPIC = np.dtype(
    [(name, "i8") for name in ("id", "first_cell", "cells", "last_start", "last_closing")]
    + [(name, "f8") for name in ("exposure", "exposure_slope", "static_exposure", "added_variance")]
)
_TOKENS, _FILTERED, _STATIC, _GRADIENT, _INFORMATION = range(5)
Records = NDArray[Any]


@dataclass(frozen=True)
class DriftReading:
    """How well a slice was foreseen, before it was learned. Only words that their topic already knew are scored."""

    drift: float
    """The learned variance of a word's log-weight: per day when continuous, otherwise per slice."""
    tokens: int
    log_likelihood: float
    static_log_likelihood: float
    """The same words under the same topics without drift."""


class LiveDynamics:
    """Follows the words of every topic: one step a slice (dDTM), or Brownian motion in real time (cDTM)."""

    def __init__(self, *, continuous: bool) -> None:
        self.continuous = continuous
        self._slice_drift = _FIRST_DRIFT
        self._slice_length = DAY
        self._information = 0.0
        self._closings = 0
        self._open: dict[int, list[UInt64s]] = {}
        self._open_tokens: dict[int, int] = {}
        self._topics = np.zeros(0, _TOPIC)
        self._cells = np.zeros(0, _CELL)
        self._used = 0

    @property
    def drift(self) -> float:
        """The learned variance of a word's log-weight: per day when continuous, otherwise per slice."""
        return self._slice_drift * (DAY / self._slice_length if self.continuous else 1)

    def observe(self, slices: Int64s, words: WordTopics) -> None:
        """Hold the words of some documents until their slices close. `slices` has the start of each one's slice."""
        if not len(words.words):
            return
        keys = (words.topics.astype(np.uint64) << np.uint64(32)) | (words.words & np.uint64(0xFFFFFFFF))
        if slices.min() == slices.max():
            self._hold(int(slices[0]), keys)
            return
        starts = np.repeat(slices, np.diff(words.offsets))
        for start in np.unique(starts)[:MOST_OPEN_SLICES].tolist():
            self._hold(start, keys[starts == start])

    def close_slice(self, start: int, end: int) -> DriftReading | None:
        """Score the slice, then learn it. None if it had no word that could be scored."""
        parts = self._open.get(start)
        for closed in [held for held in self._open if held <= start]:
            del self._open[closed], self._open_tokens[closed]
        if not parts:
            return None
        if not self._closings:
            self._slice_length = end - start
        self._closings += 1
        keys = np.concatenate(parts)
        keys.sort()
        ids = (keys >> np.uint64(32)).astype(np.int64)
        bounds = np.concatenate([[0], np.flatnonzero(ids[1:] != ids[:-1]) + 1, [len(ids)]])
        rows = self._rows_of(ids[bounds[:-1]])
        self._let_time_pass(rows, start)
        self._make_room(int(self._topics["cells"][rows].sum()) + len(keys))
        totals = np.zeros(5)
        self._used = _advance(self._topics, rows, bounds, keys.astype(np.uint32), self._cells, self._used, totals)
        self._forget_idle_topics()
        if not totals[_TOKENS]:
            return None
        self._learn_drift(float(totals[_GRADIENT]), float(totals[_INFORMATION]))
        return DriftReading(self.drift, int(totals[_TOKENS]), float(totals[_FILTERED]), float(totals[_STATIC]))

    def state(self) -> State:
        topics = self._topics.copy()
        cells = np.empty(topics["cells"].sum(), _CELL)
        _pack(topics, self._cells, cells)
        starts = sorted(self._open)
        return {
            "slice_drift": self._slice_drift,
            "slice_length": self._slice_length,
            "information": self._information,
            "closings": self._closings,
            "open_starts": np.array(starts, np.int64),
            "open_offsets": offsets_of(np.array([self._open_tokens[start] for start in starts], np.int64)),
            "open_keys": np.concatenate([np.zeros(0, np.uint64), *(part for s in starts for part in self._open[s])]),
            "topics": {name: topics[name].copy() for name in _TOPIC.names or ()},
            "cells": {name: cells[name].copy() for name in _CELL.names or ()},
        }

    def restore(self, state: State) -> None:
        self._slice_drift, self._slice_length = state["slice_drift"], state["slice_length"]
        self._information, self._closings = state["information"], state["closings"]
        offsets = state["open_offsets"]
        for row, start in enumerate(state["open_starts"].tolist()):
            self._hold(start, state["open_keys"][offsets[row] : offsets[row + 1]])
        self._topics, self._cells = _records(state["topics"], _TOPIC), _records(state["cells"], _CELL)
        self._used = len(self._cells)

    def _hold(self, start: int, keys: UInt64s) -> None:
        held = self._open_tokens.get(start, 0)
        if held < MOST_SLICE_TOKENS:
            keys = keys[: MOST_SLICE_TOKENS - held]
            self._open.setdefault(start, []).append(keys)
            self._open_tokens[start] = held + len(keys)
        if len(self._open) > MOST_OPEN_SLICES:
            furthest = max(self._open)
            del self._open[furthest], self._open_tokens[furthest]

    def _rows_of(self, ids: Int64s) -> Int64s:
        """Where these topics stand in the table, which takes in the new ones."""
        known = self._topics["id"]
        rows = np.searchsorted(known, ids)
        new = known.take(rows, mode="clip") != ids if len(known) else np.ones(len(ids), bool)
        if not new.any():
            return rows
        newcomers = np.zeros(new.sum(), _TOPIC)
        newcomers["id"] = ids[new]
        # Through a plain void view, since numpy copies records field by field.
        whole = f"V{_TOPIC.itemsize}"
        self._topics = np.insert(self._topics.view(whole), rows[new], newcomers.view(whole)).view(_TOPIC)
        return np.searchsorted(self._topics["id"], ids)

    def _let_time_pass(self, rows: Int64s, start: int) -> None:
        topics = self._topics
        if self.continuous:
            gaps = np.abs(start - topics["last_start"][rows]) / self._slice_length
        else:
            gaps = self._closings - topics["last_closing"][rows]
        topics["added_variance"][rows] = np.minimum(self._slice_drift * gaps, _MOST_ADDED_VARIANCE)
        topics["last_start"][rows] = start
        topics["last_closing"][rows] = self._closings

    def _make_room(self, needed: int) -> None:
        """Topics are rewritten at the end of the pool of cells, which is packed when it is full."""
        if self._used + needed > len(self._cells):
            cells = np.empty(int(self._topics["cells"].sum()) * 3 // 2 + 3 * needed, _CELL)
            self._used = _pack(self._topics, self._cells, cells)
            self._cells = cells

    def _forget_idle_topics(self) -> None:
        topics = self._topics
        if len(topics) > MOST_TOPICS or topics["cells"].sum() > MOST_CELLS:
            latest = np.argsort(-topics["last_closing"], kind="stable")[: MOST_TOPICS * 7 // 8]
            self._topics = topics[np.sort(latest[np.cumsum(topics["cells"][latest]) <= MOST_CELLS * 7 // 8])]

    def _learn_drift(self, gradient: float, information: float) -> None:
        """One step of Fisher scoring in the logarithm of the drift, against the information of recent slices."""
        self._information = _MEMORY * self._information + information
        step = min(max(gradient / (self._information + 1), -0.5), 0.5)
        self._slice_drift = min(max(self._slice_drift * math.exp(step), _LEAST_DRIFT), _MOST_DRIFT)


def _records(columns: State, dtype: np.dtype[Any]) -> Records:
    return np.asarray(np.rec.fromarrays([columns[name] for name in dtype.names or ()], dtype=dtype)).view(dtype)


@kernel
def _pack(topics: Records, cells: Records, packed: Records) -> int:
    """Copy every topic's cells to the front of `packed`, and count them."""
    used = 0
    for row in range(topics.size):
        topic = topics[row]
        for cell in range(topic["cells"]):
            packed[used + cell] = cells[topic["first_cell"] + cell]
        topic["first_cell"] = used
        used += topic["cells"]
    return used


@kernel
def _advance(
    topics: Records,
    rows: Int64s,
    bounds: Int64s,
    words: NDArray[np.uint32],
    cells: Records,
    used: int,
    totals: Float64s,
) -> int:
    """Give the topic in `rows[i]` the sorted `words[bounds[i]:bounds[i + 1]]`. Returns the cells now in use."""
    for index in range(rows.size):
        topic = topics[rows[index]]
        known = cells[topic["first_cell"] : topic["first_cell"] + topic["cells"]]
        topic["cells"] = _advance_topic(topic, words[bounds[index] : bounds[index + 1]], known, cells[used:], totals)
        topic["first_cell"] = used
        used += topic["cells"]
    return used


@kernel
def _advance_topic(topic: Any, words: NDArray[np.uint32], known: Records, revised: Records, totals: Float64s) -> int:
    """Merge a slice's words with the known ones, both sorted, into `revised`, adding their score to `totals`."""
    added, size = np.float32(topic["added_variance"]), np.float32(words.size)
    _expose(topic, words.size)
    room = MOST_TOPIC_WORDS - known.size
    weights = static_weights = slopes = squared_slopes = gradient = 0.0
    scored = token = old = written = 0
    while old < known.size or token < words.size:
        is_known = old < known.size and (token == words.size or known[old]["word"] <= words[token])
        word = known[old]["word"] if is_known else words[token]
        seen = 0
        while token < words.size and words[token] == word:
            seen += 1
            token += 1
        cell = revised[written]
        if is_known:
            revised[written] = known[old]
            old += 1
            weight, slope = cell["weight"], cell["log_weight_slope"]
            static_weight = cell["count"] / cell["exposure"]
            weights += weight
            static_weights += static_weight
            slopes += weight * slope
            squared_slopes += weight * slope * slope
            if seen:
                scored += seen
                totals[_FILTERED] += seen * np.log(weight)
                totals[_STATIC] += seen * np.log(static_weight)
                gradient += seen * slope
            _revise(cell, np.float32(seen), size, added)
            written += cell["absences"] < PATIENCE
        elif room:
            cell["word"], cell["absences"] = word, 0
            cell["count"], cell["exposure"] = seen, topic["static_exposure"]
            cell["weight"] = seen / topic["exposure"]
            cell["log_weight_slope"] = -topic["exposure_slope"] / topic["exposure"]
            cell["variance"], cell["variance_slope"] = 1 / seen, 0
            written += 1
            room -= 1
    if scored:
        totals[_TOKENS] += scored
        totals[_FILTERED] -= scored * np.log(weights)
        totals[_STATIC] -= scored * np.log(static_weights)
        totals[_GRADIENT] += gradient - scored * slopes / weights
        totals[_INFORMATION] += scored * (squared_slopes / weights - (slopes / weights) ** 2)
    return written


@kernel
def _expose(topic: Any, size: int) -> None:
    """Count the tokens that a new word is known to have been absent from: as far back as words are remembered.

    They count for less the more the topic has drifted since.
    """
    remembered, fading = 1 - 1 / PATIENCE, 1 / (1 + topic["added_variance"])
    topic["exposure_slope"] = remembered * fading * (topic["exposure_slope"] - (1 - fading) * topic["exposure"])
    topic["exposure"] = remembered * fading * topic["exposure"] + size
    topic["static_exposure"] = remembered * topic["static_exposure"] + size


@kernel
def _revise(cell: Any, seen: np.float32, size: np.float32, added: np.float32) -> None:
    """Let a word drift by the variance `added`, then correct it by its count among `size` tokens, 0 included."""
    expected = size * cell["weight"]
    variance, variance_slope = cell["variance"] + added, cell["variance_slope"] + added
    _, corrected = correct(variance, expected, seen - expected)
    # The weight grows by 1 + step, written as a product that cannot round to zero.
    kept, surprise = corrected / variance, _ONE + variance * seen
    shrink = _ONE / surprise if seen else _ONE
    cell["weight"] *= kept * surprise
    cell["log_weight_slope"] = kept * (cell["log_weight_slope"] + variance_slope * (seen - expected) * shrink)
    cell["variance"], cell["variance_slope"] = variance * shrink, variance_slope * shrink * shrink
    cell["count"] += seen
    cell["exposure"] += size
    cell["absences"] = 0 if seen else cell["absences"] + 1
