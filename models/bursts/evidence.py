"""How much a document counts, and how strongly a term's latest occurrences speak for a burst."""

import numpy as np

from models.arrays import HOUR, UInt8s
from models.bursts.baseline import Records
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_TERMS
from models.kernel import kernel

HORIZON = 26 * HOUR
"""How far back a burst may start. Over a day, so that timestamps by the day reach yesterday."""
LONGEST_RUN = 96
HEADLINE = 12
"""Documents are compared by this many words from their start."""
MOST_DISCOUNT = 3.0
"""Rewordings may explain away this many of a burst's documents, but never a crowd."""
CLUMP = 25.0
"""Documents on one matter tend to arrive together, so coming closer than about this many is no further evidence."""
PRESENCE_SLOTS = 1 << 12


@kernel
def earlier(cells: Records, cell: int, newest: int) -> int:
    """The occurrence of the same term before this one, or -1 if it is out of memory."""
    back = cells[cell % KEPT_CELLS]["back"]
    return int(cell - back) if back and newest - (cell - back) < KEPT_CELLS - 2 * MOST_TERMS else -1


@kernel
def overlap_of(documents: Records, cells: Records, document: int, present: UInt8s) -> float:
    """How far a document repeats the wording of a recent one, from 0 to 1. `present` is all zeros before and after."""
    this = documents[document % KEPT_DOCUMENTS]
    first, length = this["cell"], min(this["words"], HEADLINE)
    for cell in range(first, first + length):
        present[np.int64(cells[cell % KEPT_CELLS]["key"]) % PRESENCE_SLOTS] = 1
    overlap, compared = 0.0, -1
    for cell in range(first, first + length):
        before = earlier(cells, cell, first)
        if before < 0 or cells[before % KEPT_CELLS]["document"] == compared:
            continue
        compared = cells[before % KEPT_CELLS]["document"]
        other = documents[compared % KEPT_DOCUMENTS]
        if abs(this["time"] - other["time"]) <= HORIZON:
            shared, other_length = 0, min(other["words"], HEADLINE)
            for other_cell in range(other["cell"], other["cell"] + other_length):
                shared += present[np.int64(cells[other_cell % KEPT_CELLS]["key"]) % PRESENCE_SLOTS]
            overlap = max(overlap, (shared - 1) / max(min(length, other_length) - 1, 1))
    for cell in range(first, first + length):
        present[np.int64(cells[cell % KEPT_CELLS]["key"]) % PRESENCE_SLOTS] = 0
    return min(overlap, 1.0)


@kernel
def log_ratio(count: float, span: float, rate: float, history: float) -> float:
    """The log likelihood ratio for `count` in `span` documents having a higher rate than `history` documents had.

    Both rates are estimates, so a short history gives little evidence.
    """
    padded = span + min(CLUMP, history / 200, 0.3 / rate)
    if count <= 2 * rate * padded:
        return 0.0
    pooled = (count + rate * history) / (padded + history)
    ratio = count * np.log(count / (padded * pooled)) + rate * history * np.log(rate / pooled)
    if rate > 0.02 and count < padded:  # for a frequent term, the lack of documents without it tells too
        ratio += (padded - count) * np.log((1 - count / padded) / (1 - rate)) + count - rate * padded
    return float(ratio)


@kernel
def best_run(documents: Records, cells: Records, cell: int, most: int, least_rate: float) -> tuple[float, int, int]:
    """The strongest evidence of a burst that ends at this occurrence, over every start up to `most` occurrences back.

    Each start is judged against the baseline as it stood then. Also returns how many occurrences that burst has, and
    how many of their documents are in a story already.
    """
    newest, last = cell, cells[cell % KEPT_CELLS]["document"]
    record = documents[last % KEPT_DOCUMENTS]
    now, weight, told = record["time"], float(record["weight"]), int(record["stories"] != 0)
    best, best_length, best_told = 0.0, 0, 0
    for length in range(2, most + 1):
        cell = earlier(cells, cell, newest)
        if cell < 0:
            break
        occurrence = cells[cell % KEPT_CELLS]
        record = documents[occurrence["document"] % KEPT_DOCUMENTS]
        if last - occurrence["document"] >= KEPT_DOCUMENTS or abs(now - record["time"]) > HORIZON:
            break
        told += record["stories"] != 0
        # The first occurrence only marks the start, so it is not counted.
        if length >= 3 and (length <= 12 or length % 4 == 0):
            count = min(max(weight, length - 1 - MOST_DISCOUNT), length)
            rate = max(float(occurrence["rate"]), least_rate)
            ratio = log_ratio(count, float(last - occurrence["document"]), rate, float(record["history"]))
            if ratio > best:
                best, best_length, best_told = ratio, length, told
        weight += record["weight"]
    return best, best_length, best_told
