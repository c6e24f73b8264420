"""How much a document counts, and how strongly a term's latest occurrences speak for a burst."""

import numpy as np

from models.arrays import HOUR, Int64s, UInt8s
from models.bursts.baseline import Records
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_TERMS, Tables
from models.kernel import table_kernel

HORIZON = 26 * HOUR
"""How far back a burst may start. Over a day, so that timestamps by the day reach yesterday."""
FEW = 50
"""In a slow stream a burst may reach back this many documents, though they cover some days."""
LONGEST_RUN = 96
HEADLINE = 12
"""Documents are compared by this many words from their start."""
MOST_DISCOUNT = 4.0
"""Rewordings may explain away this many of a burst's documents, but never a crowd."""
CLUMP = 25.0
"""Documents on one matter tend to arrive together, so coming closer than about this many is no further evidence."""
FILLER = 0.2
"""A word in more than this share of documents keeps any other word company."""
PRESENCE_SLOTS = 1 << 12

SIGNAL = np.dtype(
    [
        ("evidence", np.float64),  # in nats; if it is 0, the other fields mean nothing
        ("strength", np.float64),  # of a hit: all its evidence, as a multiple of the bar
        ("rate", np.float64),  # the baseline
        ("span", np.int64),  # documents since the run began
        ("length", np.int64),  # those among them that have the term
        ("told", np.int64),  # those among the latter that are in a story already
    ]
)


@table_kernel
def within_reach(age: int, span: int) -> bool:
    """Whether an occurrence this long and this many documents ago can be part of a burst."""
    return span < KEPT_DOCUMENTS and abs(age) <= (HORIZON if span > FEW else 4 * HORIZON)


@table_kernel
def earlier(cells: Records, cell: int, newest: int) -> int:
    """The occurrence of the same term before this one, or -1 if it is out of memory."""
    back = cells[cell % KEPT_CELLS]["back"]
    return int(cell - back) if back and newest - (cell - back) < KEPT_CELLS - 2 * MOST_TERMS else -1


@table_kernel
def _overlap(documents: Records, cells: Records, document: int, present: UInt8s) -> float:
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


@table_kernel
def weigh(tables: Tables, slots: Int64s, present: UInt8s, other_author: bool) -> None:
    """Decide how much the newest document counts, given its terms' slots.

    What comes in runs is mostly routine: a report and its rewrites, or a form filled in many times. So a document
    counts less if it repeats another's wording or has terms that tend to, and more if its words are rare.
    """
    gauges, terms, cells = tables.gauges[0], tables.terms, tables.cells
    document = gauges["documents"] - 1
    record = tables.documents[document % KEPT_DOCUMENTS]
    overlap = 0.0 if other_author else _overlap(tables.documents, cells, document, present)
    routine, product, length = 0.0, 1.0, min(record["words"], HEADLINE)
    for place in range(record["terms"]):
        term = terms[slots[place]]
        routine += term["routine"]
        term["routine"] += (overlap - gauges["overlap"] - term["routine"]) / min(term["count"] + 3, 200)
    for cell in range(record["cell"], record["cell"] + length):
        product *= max(cells[cell % KEPT_CELLS]["rate"], 3e-4)
    rarity, memory = -np.log(product) / max(length, 1), min(gauges["documents"], 2000)
    gauges["overlap"] += (overlap - gauges["overlap"]) / memory
    gauges["rarity"] += (rarity - gauges["rarity"]) / memory
    unusual = (rarity - gauges["rarity"]) / 10 - 3 * routine / max(record["terms"], 1)
    record["weight"] = max(1 - overlap * overlap, 0.3) * np.exp(min(unusual, 0.3))


@table_kernel
def log_ratio(count: float, span: float, rate: float, history: float) -> float:
    """The log likelihood ratio for `count` in `span` documents having a higher rate than `history` documents had.

    Both rates are estimates, so a short history gives little evidence.
    """
    padded = span + min(CLUMP, history / 200, 0.3 / rate)
    if count * count <= (2 * count + 6) * rate * padded:  # not doubled, or too few to matter
        return 0.0
    pooled = (count + rate * history) / (padded + history)
    ratio = count * np.log(count / (padded * pooled)) + rate * history * np.log(rate / pooled)
    if rate > 0.02 and count < padded:  # for a frequent term, the lack of documents without it tells too
        ratio += (padded - count) * np.log((1 - count / padded) / (1 - rate)) + count - rate * padded
    return float(ratio)


@table_kernel
def best_run(documents: Records, cells: Records, cell: int, most: int, least_rate: float, signal: np.void) -> int:
    """Describe in `signal` the likeliest burst that ends at this occurrence and has at most `most` occurrences.

    Each possible start is judged against the baseline as it stood then, so a burst is never its own baseline.
    Returns how many occurrences were looked at.
    """
    newest, last = cell, cells[cell % KEPT_CELLS]["document"]
    record = documents[last % KEPT_DOCUMENTS]
    now, weight, told = record["time"], float(record["weight"]), int(record["stories"] != 0)
    signal["evidence"] = 0.0
    for length in range(2, most + 1):
        cell = earlier(cells, cell, newest)
        if cell < 0:
            return length
        occurrence = cells[cell % KEPT_CELLS]
        span, record = last - occurrence["document"], documents[occurrence["document"] % KEPT_DOCUMENTS]
        if not within_reach(now - record["time"], span):
            return length
        told += record["stories"] != 0
        if length >= 3 and (length <= 16 or length % 4 == 0):
            # The first occurrence only marks the start, so it is not counted.
            count = min(max(weight, length - 1 - MOST_DISCOUNT), length)
            rate = max(float(occurrence["rate"]), least_rate)
            evidence = log_ratio(count, float(span), rate, float(record["history"]))
            if evidence > signal["evidence"]:
                signal["evidence"], signal["rate"], signal["span"] = evidence, rate, span
                signal["length"], signal["told"] = length, told
        weight += record["weight"]
    return most


@table_kernel
def raise_baseline(cells: Records, cell: int, most: int, rate: float) -> None:
    """Give this occurrence and those before it, `most` in all, a baseline of at least `rate`."""
    newest = cell
    for _ in range(most):
        if cell >= 0:
            cells[cell % KEPT_CELLS]["rate"] = max(cells[cell % KEPT_CELLS]["rate"], rate)
            cell = earlier(cells, cell, newest)


@table_kernel
def company(cells: Records, first: int, words: int, lead: int, length: int) -> float:
    """The largest share of the earlier documents in a word's run that have one more word of the newest document."""
    most = 0
    for place in range(words):
        shared, ours, theirs = 0, first + lead, first + place
        if place == lead or cells[theirs % KEPT_CELLS]["rate"] > FILLER:
            continue
        for _ in range(length - 1):
            ours -= cells[ours % KEPT_CELLS]["back"]
            document = cells[ours % KEPT_CELLS]["document"]
            while theirs >= 0 and cells[theirs % KEPT_CELLS]["document"] > document:
                theirs = earlier(cells, theirs, first)
            shared += theirs >= 0 and cells[theirs % KEPT_CELLS]["document"] == document
        most = max(most, shared)
    return most / (length - 1)
