"""The trigger: counts each document's terms, and stops at the first document that needs a decision."""

from typing import NamedTuple

import numpy as np

from models.arrays import DAY, Bools, Int32s, Int64s, UInt64s
from models.bursts.baseline import FULLEST, Records, find, habit_key, habitual_rate
from models.bursts.evidence import HEADLINE, HORIZON, LONGEST_RUN, PRESENCE_SLOTS, best_run, earlier, overlap_of
from models.bursts.tables import (
    KEPT_CELLS,
    KEPT_DOCUMENTS,
    MOST_PAIRS,
    MOST_STORIES,
    MOST_TERMS,
    MOST_WORDS,
    Tables,
)
from models.bursts.volume import count_document
from models.kernel import kernel, pair_id

DONE, FULL, DUE, REVIEW, HIT = range(5)
"""Why `advance` stopped. FULL and DUE come before a document, REVIEW and HIT after one."""

WARM_UP = 100
SLOW_DAYS, FAST_DAYS = 60.0, 4.0
"""Half-lives of a term's two rates. Its baseline is the higher one."""
RISE = 3.0
"""The CUSUM that spares most terms the full test looks for a rise by this factor."""
WARM = 2.9
COMMON = 1 / 1000
"""Only words at least this frequent are paired: a rarer word bursts by itself whenever its pair does."""
PAIR_REACH = 2
LEAST_PAIR_RATE = 1 / 5000
"""Pairs rarer than this may have been forgotten."""
SECOND_WORD = 0.6
"""The second strongest word counts for this much, since its evidence is partly the same."""
LONELY = 5.0
"""The evidence that a word forfeits when its documents share no other word."""
TEMPER = 0.3
"""A term forfeits this share of the evidence that its runs usually reach."""
TURN = 1.6
"""A turn in a known story needs this many times the evidence of a new story."""
_TOPIC = np.uint64(0x70F1C)

SIGNAL = np.dtype([("slot", np.int64), ("evidence", np.float64), ("length", np.int64), ("told", np.int64)])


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


class Findings(NamedTuple):
    """What `advance` leaves for its caller."""

    signals: Records
    """One for each cell of the last counted document."""
    unspelled: Int64s
    """The first is a count, and the rest are tokens whose spelling is wanted."""


@kernel
def advance(tables: Tables, arrivals: Arrivals, row: int, findings: Findings) -> tuple[int, int, int]:
    """Take in documents from `row` on. Returns the next row, the reason for stopping and, for a hit, its signal."""
    gauges = tables.gauges[0]
    present, common = np.zeros(PRESENCE_SLOTS, np.uint8), np.zeros(MOST_WORDS, np.uint64)
    while row < arrivals.times.size:
        if (
            gauges["terms"] + 2 * MOST_TERMS > FULLEST * tables.terms.size
            or KEPT_DOCUMENTS > tables.documents.size <= gauges["documents"]
            or KEPT_CELLS > tables.cells.size < gauges["cells"] + MOST_TERMS
        ):
            return row, FULL, 0
        time = arrivals.times[row]
        if not arrivals.late[row]:
            # The clock lags after a gap, and two timestamps in a row are proof enough that time has passed.
            now = max(arrivals.clock[row], min(time, gauges["latest"]))
            if now >= gauges["due"]:
                return row, DUE, now
            _keep_time(tables.gauges, time, now)
            count_document(tables.hours, arrivals.hours[row])
        row += 1
        if arrivals.uncounted[row - 1]:
            continue
        _age(tables.gauges, tables.terms)
        size = _count(tables, arrivals, row - 1, findings, common)
        _weigh(tables, findings.signals, present, arrivals.copy[row - 1])
        review = _follow(tables, findings.signals, size)
        lead = _test(tables, findings.signals, size, arrivals.hours[row - 1])
        if lead >= 0:
            return row, HIT, lead
        if review:
            return row, REVIEW, 0
    return row, DONE, 0


@kernel
def _keep_time(all_gauges: Records, time: int, now: int) -> None:
    gauges = all_gauges[0]
    if now > gauges["clock"] and gauges["documents"]:
        gap = min(now - gauges["clock"], DAY)
        gauges["step"] += (gap - gauges["step"]) * (0.02 if gauges["step"] else 1.0)
        gauges["days"] = min(gauges["days"] + gap / DAY, FAST_DAYS)
        gauges["lift"] = max(gauges["lift"] - gauges["easing"] * gap / DAY, 0.0)
    if now > gauges["clock"] or now < gauges["clock"] - DAY:
        gauges["clock"] = now
    gauges["latest"] = time


@kernel
def _age(all_gauges: Records, terms: Records) -> None:
    """Make the next document weigh more than those before it. A day is 100 to 50,000 documents."""
    gauges = all_gauges[0]
    days = min(max(gauges["days"], 1 / 50_000), 1 / 100)
    gauges["days"] = max(gauges["days"] - days, 0.0)
    gauges["slow_unit"] *= 1 + days * np.log(2) / SLOW_DAYS
    gauges["fast_unit"] *= 1 + days * np.log(2) / FAST_DAYS
    if gauges["fast_unit"] > 1e20:
        for slot in range(terms.size):
            terms[slot]["slow"] /= gauges["slow_unit"]
            terms[slot]["fast"] /= gauges["fast_unit"]
        gauges["slow_total"] /= gauges["slow_unit"]
        gauges["fast_total"] /= gauges["fast_unit"]
        gauges["slow_unit"] = gauges["fast_unit"] = 1.0
    gauges["slow_total"] += gauges["slow_unit"]
    gauges["fast_total"] += gauges["fast_unit"]


@kernel
def _occur(all_gauges: Records, terms: Records, cells: Records, key: np.uint64, least_rate: float) -> int:
    """Count a term in the newest document. Returns its slot, or -1 if the document had it already."""
    gauges = all_gauges[0]
    document, place = gauges["documents"] - 1, gauges["cells"]
    slot = find(terms, key)
    term, cell = terms[slot], cells[place % KEPT_CELLS]
    if term["key"] == 0:
        term["key"], term["document"], term["spelled"] = key, -KEPT_DOCUMENTS, 2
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
    if charge <= 0 or gap >= KEPT_DOCUMENTS:
        if term["peak"] > 0:
            term["usual"] += (min(term["peak"], 25.0) - term["usual"]) / 4
        charge, term["run"], term["peak"] = 0.0, 0, 0.0
    term["charge"] = min(charge + np.log(RISE), 20.0)
    term["run"] = min(term["run"] + 1, LONGEST_RUN)
    term["slow"] += gauges["slow_unit"]
    term["fast"] += gauges["fast_unit"]
    term["count"] = min(term["count"] + 1, 1 << 28)
    term["cell"], term["document"] = place, document
    return slot


@kernel
def _count(tables: Tables, arrivals: Arrivals, row: int, findings: Findings, common: UInt64s) -> int:
    """Add a document with its words, pairs and topic. Returns how many terms it has."""
    all_gauges, terms, cells, signals = tables.gauges, tables.terms, tables.cells, findings.signals
    gauges = all_gauges[0]
    record = tables.documents[gauges["documents"] % KEPT_DOCUMENTS]
    record["number"], record["time"], record["cell"] = arrivals.numbers[row], arrivals.times[row], gauges["cells"]
    record["history"] = gauges["slow_total"] / gauges["slow_unit"]
    gauges["documents"] += 1

    size = n_common = 0
    for token in range(arrivals.offsets[row], arrivals.offsets[row + 1]):
        word = arrivals.words[token]
        slot = _occur(all_gauges, terms, cells, word, 0.0) if word and size < MOST_WORDS else -1
        if slot >= 0:
            signals[size]["slot"] = slot
            size += 1
            term = terms[slot]
            if term["count"] >= term["spelled"]:
                term["spelled"] = 4 * term["count"]
                findings.unspelled[0] += 1
                findings.unspelled[findings.unspelled[0]] = token
            if term["slow"] > COMMON * gauges["slow_total"] + 5 * gauges["slow_unit"]:
                common[n_common] = word
                n_common += 1
    record["words"] = size

    for second in range(1, min(n_common, MOST_PAIRS // PAIR_REACH)):
        for first in range(max(second - PAIR_REACH, 0), second):
            key = pair_id(min(common[first], common[second]), max(common[first], common[second]))
            signals[size]["slot"] = _occur(all_gauges, terms, cells, key, LEAST_PAIR_RATE)
            size += 1
    if arrivals.topics[row] > 0:
        key = pair_id(_TOPIC, np.uint64(arrivals.topics[row]))
        signals[size]["slot"] = _occur(all_gauges, terms, cells, key, LEAST_PAIR_RATE)
        size += 1
    record["terms"] = size
    return size


@kernel
def _weigh(tables: Tables, signals: Records, present: np.ndarray, other_author: bool) -> None:
    """Decide how much the newest document counts. Routine reports and their rewrites are what mostly comes in runs."""
    gauges, terms, cells = tables.gauges[0], tables.terms, tables.cells
    document = gauges["documents"] - 1
    record = tables.documents[document % KEPT_DOCUMENTS]
    overlap = 0.0 if other_author else overlap_of(tables.documents, cells, document, present)
    length, routine, product = min(record["words"], HEADLINE), 0.0, 1.0
    for place in range(length):
        term = terms[signals[place]["slot"]]
        routine += term["routine"]
        term["routine"] += (overlap - gauges["overlap"] - term["routine"]) / min(term["count"] + 3, 200)
        product *= max(cells[(record["cell"] + place) % KEPT_CELLS]["rate"], 3e-4)
    rarity, memory = -np.log(product) / max(length, 1), min(gauges["documents"], 2000)
    gauges["overlap"] += (overlap - gauges["overlap"]) / memory
    gauges["rarity"] += (rarity - gauges["rarity"]) / memory
    unusual = 0.1 * (rarity - gauges["rarity"]) - 2 * routine / max(length, 1)
    record["weight"] = max(1 - overlap * overlap, 0.4) * np.exp(min(unusual, 0.3))


@kernel
def _follow(tables: Tables, signals: Records, size: int) -> bool:
    """Add the newest document to the stories that it belongs to. Returns whether one of them is due for review."""
    document = tables.gauges[0]["documents"] - 1
    record = tables.documents[document % KEPT_DOCUMENTS]
    member = hinted = 0
    for place in range(size):
        term = tables.terms[signals[place]["slot"]]
        member |= term["sure"] | (hinted & term["hint"])
        hinted |= term["hint"]
    record["stories"] = member
    review = False
    for bit in range(MOST_STORIES if member else 0):
        if member >> bit & 1:
            story = tables.stories[bit]
            story["observed"] += 1
            cooling = RISE * story["rate"] * (document - story["document"])
            story["heat"] = min(max(story["heat"] - cooling, 0.0) + 1, 5.0)
            story["document"] = document
            if story["heat"] >= 4:
                story["hot"] = max(story["hot"], min(record["time"], tables.gauges[0]["clock"] + HORIZON))
            review |= story["observed"] >= story["review"]
    return review


@kernel
def _test(tables: Tables, signals: Records, size: int, hour: int) -> int:
    """Weigh the evidence for each term of the newest document. Returns the signal that clears the bar, or -1."""
    gauges, terms, documents, cells = tables.gauges[0], tables.terms, tables.documents, tables.cells
    record = documents[(gauges["documents"] - 1) % KEPT_DOCUMENTS]
    bar, total = gauges["floor"] * np.exp(gauges["lift"]), 0.0
    for place in range(size):
        signal = signals[place]
        term = terms[signal["slot"]]
        signal["evidence"] = 0.0
        if term["charge"] < WARM:
            continue
        cell = record["cell"] + place
        evidence = 0.0
        if not term["sure"] & gauges["open"]:
            evidence, signal["length"], signal["told"] = best_run(documents, cells, cell, term["run"], 0.0)
            term["peak"] = max(term["peak"], evidence)
        if term["peak"] > gauges["floor"] / 3:
            key = habit_key(term["key"], hour)
            habit = terms[find(terms, key)]
            if habit["key"] == 0:
                habit["key"], habit["count"] = key, min(term["run"] - 1, 4)
                gauges["terms"] += 1
            habit["count"] += 1
            habit["slow"], habit["document"] = habit["count"] * gauges["slow_unit"] / 2, term["document"]
        if evidence > bar / 3 and gauges["documents"] > WARM_UP:
            span = gauges["documents"] - 1 - run_start(cells, cell, signal["length"])
            rate = habitual_rate(terms, tables.hours, term["key"], hour, span)
            if rate > 0:
                evidence, signal["length"], signal["told"] = best_run(documents, cells, cell, term["run"], rate)
        if evidence > 0 and not (2 * signal["told"] > signal["length"] and term["known"] & record["stories"]):
            signal["evidence"] = max(evidence - TEMPER * term["usual"], 0.0)
            total += signal["evidence"]
    if total * (1 + SECOND_WORD) < bar or gauges["documents"] <= WARM_UP:
        return -1

    lead, best = -1, 0.0
    for place in range(size):
        signal = signals[place]
        evidence = signal["evidence"]
        if evidence * (1 + SECOND_WORD) < bar:
            continue
        if place < record["words"]:
            second = 0.0
            for other in range(record["words"]):
                if other != place:
                    second = max(second, min(signals[other]["evidence"], evidence))
            evidence += SECOND_WORD * second
            if evidence >= bar:
                company = _company(cells, record["cell"], record["words"], place, signal["length"])
                evidence -= LONELY * max(1 - 2 * company, 0.0)
        if 2 * signal["told"] > signal["length"]:
            evidence /= TURN
        if evidence >= bar and evidence > best:
            lead, best = place, evidence
    return lead


@kernel
def run_start(cells: Records, cell: int, length: int) -> int:
    """The first document of the run of `length` occurrences that ends at this cell."""
    for _ in range(length - 1):
        cell -= cells[cell % KEPT_CELLS]["back"]
    return int(cells[cell % KEPT_CELLS]["document"])


@kernel
def _company(cells: Records, first: int, words: int, lead: int, length: int) -> float:
    """The largest share of a word's earlier documents in its run that have another word of the newest document."""
    most = 0
    for place in range(words):
        shared, ours, theirs = 0, first + lead, first + place
        for _ in range(length - 1 if place != lead else 0):
            ours -= cells[ours % KEPT_CELLS]["back"]
            document = cells[ours % KEPT_CELLS]["document"]
            while theirs >= 0 and cells[theirs % KEPT_CELLS]["document"] > document:
                theirs = earlier(cells, theirs, first)
            shared += theirs >= 0 and cells[theirs % KEPT_CELLS]["document"] == document
        most = max(most, shared)
    return most / (length - 1)


@kernel
def run_documents(cells: Records, cell: int, documents: Int64s) -> None:
    """Fill `documents` with those of the run that ends at this cell, oldest first."""
    for place in range(documents.size - 1, -1, -1):
        documents[place] = cells[cell % KEPT_CELLS]["document"]
        cell -= cells[cell % KEPT_CELLS]["back"]
