"""The trigger: counts each document's terms, and stops at the first document that needs a decision."""

from typing import NamedTuple

import numpy as np

from models.arrays import DAY, Bools, Int32s, Int64s, UInt8s, UInt64s
from models.bursts.bar import adjust, lead_of, measure, set_bar
from models.bursts.baseline import Records, find
from models.bursts.claims import follow, next_deadline
from models.bursts.evidence import LONGEST_RUN, PRESENCE_SLOTS, SIGNAL, weigh, within_reach
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_PAIRS, MOST_TERMS, MOST_WORDS, Tables, is_full
from models.bursts.volume import count_document
from models.kernel import pair_id, table_kernel

DONE, FULL, DUE, REVIEW, HIT = range(5)
"""Why `advance` stopped. FULL and DUE come before a document, REVIEW and HIT after one."""

SLOW_DAYS, FAST_DAYS = 60.0, 4.0
"""Half-lives of a term's two rates. Its baseline is the higher one."""
RISE = 3.0
"""The CUSUM that spares most terms the full test looks for a rise by this factor."""
COMMON = 1 / 600
"""Only words at least this frequent are paired: a rarer word bursts by itself whenever its pair does."""
PAIR_REACH = 2
LEAST_PAIR_RATE = 1 / 5000
"""A pair or topic rarer than this may have been forgotten."""
_TOPIC = np.uint64(0x70F1C)


class Arrivals(NamedTuple):
    numbers: Int64s
    times: Int64s
    clock: Int64s
    hours: Int64s
    topics: Int32s
    late: Bools
    uncounted: Bools
    copy: Bools
    offsets: Int64s
    words: UInt64s
    """0 for an ignored word."""
    unspelled: Int64s
    """Filled by `advance`: a count, and then that many tokens whose spelling is wanted."""


class Scratch(NamedTuple):
    slots: Int64s
    signals: Records
    """Like `slots`, one for each term of the last counted document."""
    common: UInt64s
    present: UInt8s


def new_scratch() -> Scratch:
    per_term = np.zeros(MOST_TERMS, np.int64), np.zeros(MOST_TERMS, SIGNAL), np.zeros(MOST_TERMS, np.uint64)
    return Scratch(*per_term, np.zeros(PRESENCE_SLOTS, np.uint8))


@table_kernel
def advance(tables: Tables, arrivals: Arrivals, start: int, scratch: Scratch) -> tuple[int, int, int]:
    """Take in documents from `start` on. Returns the next row, the reason for stopping, and the time or the hit."""
    gauges = tables.gauges[0]
    for row in range(start, arrivals.times.size):
        if is_full(tables):
            return row, FULL, 0
        if not arrivals.late[row]:
            # The clock lags after a gap, and two timestamps in a row are proof enough that time has passed.
            now = max(arrivals.clock[row], min(arrivals.times[row], gauges["latest"]))
            if now >= gauges["due"]:
                gauges["due"] = next_deadline(tables, gauges["kept"])[0]
                if now >= gauges["due"]:
                    return row, DUE, now
            _keep_time(tables.gauges, arrivals.times[row], now)
            count_document(tables.hours, arrivals.hours[row])
        if arrivals.uncounted[row]:
            continue
        _age(tables.gauges, tables.terms)
        if gauges["documents"] % 16 == 0:  # it moves slowly
            set_bar(tables.gauges)
        _count(tables, arrivals, row, scratch)
        weigh(tables, scratch.slots, scratch.present, arrivals.copy[row])
        review = follow(tables, scratch.slots)
        if measure(tables, scratch.slots, scratch.signals, arrivals.hours[row]):
            lead = lead_of(tables, scratch.signals, arrivals.topics[row] > 0)
            if lead >= 0:
                return row + 1, HIT, lead
        if review:
            return row + 1, REVIEW, 0
    return arrivals.times.size, DONE, 0


@table_kernel
def _keep_time(all_gauges: Records, time: int, now: int) -> None:
    gauges = all_gauges[0]
    if now > gauges["clock"] and gauges["documents"]:
        gap = min(now - gauges["clock"], DAY)
        gauges["step"] += (gap - gauges["step"]) * (0.02 if gauges["step"] else 1.0)
        gauges["days"] = min(gauges["days"] + gap / DAY, FAST_DAYS)
        adjust(all_gauges, 0.0, gap / DAY)
    if now > gauges["clock"] or now < gauges["clock"] - DAY:
        gauges["clock"] = now
    gauges["latest"] = time


@table_kernel
def _age(all_gauges: Records, terms: Records) -> None:
    """Make the next document weigh more than those before it. A day is 100 to 50,000 documents."""
    gauges = all_gauges[0]
    days = min(max(gauges["days"], 1 / 50_000), 1 / 100)
    gauges["days"] = max(gauges["days"] - days, 0.0)
    gauges["slow_unit"] *= 1 + days * (np.log(2) / SLOW_DAYS)
    gauges["fast_unit"] *= 1 + days * (np.log(2) / FAST_DAYS)
    if gauges["fast_unit"] > 1e20:  # long before the terms' sums overflow
        for slot in range(terms.size):
            terms[slot]["slow"] /= gauges["slow_unit"]
            terms[slot]["fast"] /= gauges["fast_unit"]
        gauges["slow_total"] /= gauges["slow_unit"]
        gauges["fast_total"] /= gauges["fast_unit"]
        gauges["slow_unit"] = gauges["fast_unit"] = 1.0
    gauges["slow_total"] += gauges["slow_unit"]
    gauges["fast_total"] += gauges["fast_unit"]


@table_kernel
def _count(tables: Tables, arrivals: Arrivals, row: int, scratch: Scratch) -> None:
    """Add a document with its words, pairs and topic, and leave their slots in `scratch`."""
    all_gauges, terms, cells, slots, common = tables.gauges, tables.terms, tables.cells, scratch.slots, scratch.common
    gauges, unspelled = all_gauges[0], arrivals.unspelled
    record = tables.documents[gauges["documents"] % KEPT_DOCUMENTS]
    record["number"], record["time"], record["cell"] = arrivals.numbers[row], arrivals.times[row], gauges["cells"]
    record["history"] = gauges["slow_total"] / gauges["slow_unit"]
    gauges["documents"] += 1

    size = n_common = 0
    for token in range(arrivals.offsets[row], arrivals.offsets[row + 1]):
        word = arrivals.words[token]
        slot = _occur(all_gauges, terms, cells, word, 0.0) if word and size < MOST_WORDS else -1
        if slot >= 0:
            slots[size] = slot
            size += 1
            term = terms[slot]
            if term["count"] == 2 or term["count"] % 256 == 16:  # now and then, so that spellings stay current
                unspelled[0] += 1
                unspelled[unspelled[0]] = token
            if term["slow"] > COMMON * gauges["slow_total"] + 5 * gauges["slow_unit"]:
                common[n_common] = word
                n_common += 1
    record["words"] = size

    for second in range(1, min(n_common, MOST_PAIRS // PAIR_REACH)):
        for first in range(max(second - PAIR_REACH, 0), second):
            key = pair_id(min(common[first], common[second]), max(common[first], common[second]))
            slots[size] = _occur(all_gauges, terms, cells, key, LEAST_PAIR_RATE)
            size += 1
    if arrivals.topics[row] > 0:
        key = pair_id(_TOPIC, np.uint64(arrivals.topics[row]))
        slots[size] = _occur(all_gauges, terms, cells, key, LEAST_PAIR_RATE)
        size += 1
    record["terms"] = size


@table_kernel
def _occur(all_gauges: Records, terms: Records, cells: Records, key: np.uint64, least_rate: float) -> int:
    """Count a term in the newest document. Returns its slot, or -1 if the document had it already."""
    gauges = all_gauges[0]
    document, place = gauges["documents"] - 1, gauges["cells"]
    slot = find(terms, key)
    term, cell = terms[slot], cells[place % KEPT_CELLS]
    if term["key"] == 0:
        term["key"], term["document"] = key, -KEPT_DOCUMENTS
        gauges["terms"] += 1
    gap = document - term["document"]
    if gap == 0:
        return -1
    rate = max((term["slow"] + gauges["slow_unit"]) / gauges["slow_total"], term["fast"] / gauges["fast_total"])
    rate = min(max(rate, least_rate), 1.0)
    cell["key"], cell["document"], cell["rate"] = key, document, rate
    cell["back"] = place - term["cell"] if gap < KEPT_DOCUMENTS else 0
    gauges["cells"] += 1

    charge = term["charge"] - (RISE - 1) * rate * gap
    if charge <= 0 or not within_reach(gauges["latest"] - term["time"], gap):
        if term["peak"] > 0:
            term["usual"] += (min(term["peak"], 25.0) - term["usual"]) / 4
        charge, term["run"], term["peak"] = 0.0, 0, 0.0
    term["charge"] = min(charge + np.log(RISE), 20.0)
    term["run"] = min(term["run"] + 1, LONGEST_RUN)
    term["slow"] += gauges["slow_unit"]
    term["fast"] += gauges["fast_unit"]
    term["count"] += 1
    term["cell"], term["document"], term["time"] = place, document, gauges["latest"]
    return slot
