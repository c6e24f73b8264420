"""The arrays that the trigger works on, and their upkeep."""

from typing import NamedTuple

import numpy as np

from models.arrays import Int64s, State, UInt64s
from models.bursts.baseline import FEWEST_SLOTS, FULLEST, MOST_SLOTS, TERM, Records, find_all, table_of, worth_keeping
from models.bursts.volume import new_hours
from models.kernel import table_kernel

KEPT_DOCUMENTS = 1 << 13
KEPT_CELLS = 1 << 17
MOST_WORDS = 256
"""Of a longer document only this many distinct words count."""
MOST_PAIRS = 32
MOST_TERMS = MOST_WORDS + MOST_PAIRS + 1
MOST_STORIES = 32
NEVER = np.iinfo(np.int64).max

DOCUMENT = np.dtype(
    [
        ("number", np.int64),
        ("time", np.int64),
        ("cell", np.int64),  # its first: words come first, then pairs and the topic
        ("stories", np.uint32),  # a bit for each story that it belongs to
        ("words", np.int16),
        ("terms", np.int16),
        ("history", np.float32),  # how many documents the baseline rested on when it came
        ("weight", np.float32),  # how much it counts: less for a rewording, or for routine wording
    ]
)
CELL = np.dtype(
    [
        ("key", np.uint64),
        ("document", np.int64),
        ("back", np.int32),  # how many cells back the term's occurrence before this one is
        ("rate", np.float32),  # the term's baseline just before this occurrence
    ]
)
STORY = np.dtype(
    [
        ("observed", np.int64),
        ("review", np.int64),  # the trigger stops when `observed` reaches this
        ("document", np.int64),  # its latest
        ("crest_observed", np.int64),  # both, when it was furthest above its baseline: the rest is a usual trickle
        ("crest_document", np.int64),
        ("opened", np.int64),
        ("hot", np.int64),  # when it last ran above its baseline
        ("rate", np.float64),  # its baseline, fixed when it opened
        ("heat", np.float64),
    ]
)
GAUGES = np.dtype(
    [
        ("documents", np.int64),
        ("cells", np.int64),
        ("terms", np.int64),
        ("clock", np.int64),
        ("latest", np.int64),  # the time of the last document that was not late
        ("step", np.float64),  # the usual gap between distinct timestamps
        ("days", np.float64),  # time that has passed, and by which the baselines have yet to age
        ("slow_unit", np.float64),  # what an occurrence adds to a term: it grows, so that older ones fade
        ("fast_unit", np.float64),
        ("slow_total", np.float64),
        ("fast_total", np.float64),
        ("overlap", np.float64),  # moving means over documents
        ("rarity", np.float64),
        ("sensitivity", np.float64),
        ("alerts", np.float64),
        ("recent", np.float64),  # alerts, fading with time
        ("lift", np.float64),  # the logarithm of how far the bar stands above its floor
        ("bar", np.float64),
        ("due", np.int64),  # no story resolves or is forgotten before this
        ("kept", np.int64),  # a bit for each story that is open or remembered
        ("open", np.int64),
    ]
)


class Tables(NamedTuple):
    """Documents and cells (a cell is a term in a document) are rings, numbered from the stream's start."""

    gauges: Records
    terms: Records
    documents: Records
    cells: Records
    stories: Records
    hours: Int64s


def new_tables() -> Tables:
    gauges = np.zeros(1, GAUGES)
    gauges["slow_unit"] = gauges["fast_unit"] = 1
    gauges["due"] = NEVER
    rings = np.zeros(64, DOCUMENT), np.zeros(512, CELL)
    return Tables(gauges, np.zeros(FEWEST_SLOTS, TERM), *rings, np.zeros(MOST_STORIES, STORY), new_hours())


@table_kernel
def is_full(tables: Tables) -> bool:
    """Whether the next document may not fit. Each of its terms may bring a second one, for its habit."""
    gauges = tables.gauges[0]
    return bool(
        gauges["terms"] + 2 * MOST_TERMS > FULLEST * tables.terms.size
        or KEPT_DOCUMENTS > tables.documents.size <= gauges["documents"]
        or KEPT_CELLS > tables.cells.size < gauges["cells"] + MOST_TERMS
    )


def with_room(tables: Tables) -> Tables:
    """Tables that can take another document: larger ones or, at the limit, without their least useful terms."""
    gauges, terms, documents, cells = tables.gauges[0], tables.terms, tables.documents, tables.cells
    if gauges["documents"] >= len(documents) and len(documents) < KEPT_DOCUMENTS:
        documents = np.concatenate([documents, np.zeros_like(documents)])
    if gauges["cells"] + MOST_TERMS > len(cells) and len(cells) < KEPT_CELLS:
        cells = np.concatenate([cells, np.zeros_like(cells)])
    if gauges["terms"] + 2 * MOST_TERMS > FULLEST * len(terms):
        if len(terms) < MOST_SLOTS:
            terms = table_of(terms.compress(terms["key"] != 0), 2 * len(terms))
        else:
            kept = worth_keeping(terms, gauges["documents"], gauges["slow_unit"])
            terms, gauges["terms"] = table_of(kept, len(terms)), len(kept)
    return tables._replace(terms=terms, documents=documents, cells=cells)


def slots_of(tables: Tables, keys: UInt64s) -> Int64s:
    """Where these terms are in the table. An unknown one gets a free slot, which is all zeros and must stay so."""
    slots = np.empty(len(keys), np.int64)
    find_all(tables.terms, keys, slots)
    return slots


def tables_state(tables: Tables) -> State:
    arrays = tables._replace(terms=tables.terms.compress(tables.terms["key"] != 0))._asdict()
    return {name: array.view(np.int64).copy() for name, array in arrays.items()} | {"slots": len(tables.terms)}


def restored_tables(state: State) -> Tables:
    empty = new_tables()._asdict()
    tables = Tables(**{name: state[name].view(array.dtype) for name, array in empty.items()})
    return tables._replace(terms=table_of(tables.terms, state["slots"]))
