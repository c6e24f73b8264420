"""Which documents belong to a story, and how long the story lasts.

Each story has a bit. Its words carry that bit, and pass it on to the documents that have them.
"""

import numpy as np

from models.arrays import DAY, HOUR, Int64s, UInt8s, UInt64s
from models.bursts.baseline import find
from models.bursts.evidence import HORIZON
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_STORIES, MOST_TERMS, NEVER, Tables
from models.kernel import table_kernel

HINT, SURE = 1, 2
"""A term's roles in a story, besides being known there. See `TERM`."""
FULL_HEAT = 5.0
SHORTEST_LULL, LONGEST_LULL = 6 * HOUR, DAY
"""An alert resolves after a lull as long as the story has run, within these limits."""
LONGEST_STORY = 14 * DAY
"""What lasts longer than this is the new normal."""
REMEMBERED = 3 * DAY


@table_kernel
def claim(tables: Tables, bit: int, keys: UInt64s, roles: UInt8s) -> None:
    """Make these terms known in a story, in these roles."""
    gauges = tables.gauges[0]
    for place in range(keys.size):
        term = tables.terms[find(tables.terms, keys[place])]
        if term["key"]:
            if not term["known"] & gauges["open"]:
                term["since"], term["count_then"] = gauges["documents"] - 1, term["count"]
            term["known"] |= 1 << bit
            term["hint"] |= (roles[place] & HINT != 0) << bit
            term["sure"] |= (roles[place] & SURE != 0) << bit


@table_kernel
def follow(tables: Tables, slots: Int64s) -> bool:
    """Add the newest document to the stories that it belongs to. Returns whether one of them is due for review."""
    gauges = tables.gauges[0]
    document = gauges["documents"] - 1
    record = tables.documents[document % KEPT_DOCUMENTS]
    member = hinted = 0
    for place in range(record["terms"]):
        term = tables.terms[slots[place]]
        member |= term["sure"] | (hinted & term["hint"])
        hinted |= term["hint"]
    record["stories"] = member
    review = False
    for bit in range(MOST_STORIES if member else 0):
        if member >> bit & 1:
            story = tables.stories[bit]
            story["observed"] += 1
            # Heat builds up only while the story runs at over twice its baseline.
            cooling = 2 * story["rate"] * (document - story["document"])
            story["heat"] = min(max(story["heat"] - cooling, 0.0) + 1, FULL_HEAT)
            story["document"] = document
            if story["observed"] - story["crest_observed"] > 1.5 * story["rate"] * (document - story["crest_document"]):
                story["crest_observed"], story["crest_document"] = story["observed"], document
            if story["heat"] >= FULL_HEAT - 0.8:
                story["hot"] = max(story["hot"], min(record["time"], gauges["clock"] + HORIZON))
            review |= story["observed"] >= story["review"]
    return review


@table_kernel
def next_deadline(tables: Tables, among: int) -> tuple[int, int]:
    """When the first of these stories resolves or, if resolved, is forgotten, unless more of it comes; and its bit."""
    gauges = tables.gauges[0]
    earliest, first = NEVER, -1
    for bit in range(MOST_STORIES):
        if among >> bit & 1:
            story = tables.stories[bit]
            lull = min(max(story["hot"] - story["opened"], SHORTEST_LULL), LONGEST_LULL)
            deadline = min(story["hot"], story["opened"] + LONGEST_STORY) + int(2 * gauges["step"])
            deadline += lull if gauges["open"] >> bit & 1 else REMEMBERED
            if deadline < earliest:
                earliest, first = deadline, bit
    return earliest, first


@table_kernel
def release(tables: Tables, bit: int, keys: UInt64s, forget: bool) -> None:
    """End a story's terms' runs, so that only new documents can make them burst; or else free its bit."""
    others = ~(1 << bit)
    tables.gauges[0]["open"] &= others
    tables.stories[bit]["review"] = NEVER
    for key in keys:
        term = tables.terms[find(tables.terms, key)]
        if forget:
            term["known"] &= others
            term["hint"] &= others
            term["sure"] &= others
        else:
            term["charge"], term["pause"] = 0.0, 0
    if forget:
        tables.gauges[0]["kept"] &= others
        for place in range(tables.documents.size):
            tables.documents[place]["stories"] &= others


@table_kernel
def _latest_members(tables: Tables, bit: int, first: int, stop: int, found: Int64s) -> int:
    """Fill the end of `found` with a story's last documents in this range that are in memory. Returns their start."""
    gauges, place = tables.gauges[0], found.size
    for document in range(stop - 1, max(first, gauges["documents"] - KEPT_DOCUMENTS) - 1, -1):
        record = tables.documents[document % KEPT_DOCUMENTS]
        if place == 0 or record["cell"] < gauges["cells"] - KEPT_CELLS + MOST_TERMS:
            break
        found[place - 1] = document
        place -= record["stories"] >> bit & 1
    return place


def members_of(tables: Tables, bit: int, first: int, stop: int, most: int) -> Int64s:
    """Up to `most` of a story's documents in this range: the last ones, in order."""
    found = np.empty(most, np.int64)
    return found[_latest_members(tables, bit, first, stop, found) :]


@table_kernel
def trace_run(tables: Tables, cell: int, documents: Int64s) -> None:
    """Fill `documents` with those of the run that ends at this cell, in order."""
    for place in range(documents.size - 1, -1, -1):
        documents[place] = tables.cells[cell % KEPT_CELLS]["document"]
        cell -= tables.cells[cell % KEPT_CELLS]["back"]
