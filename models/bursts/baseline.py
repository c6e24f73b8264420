"""What is usual for a term: its share of documents, and its habits at certain hours.

A term is a word, a pair of words or a topic. Rates are per document, so a change of volume alone is no burst.
"""

import numpy as np
from numpy.typing import NDArray

from models.arrays import Int64s, UInt64s
from models.bursts.volume import WEEK_HOURS, WEEKS, documents_in
from models.kernel import pair_id, table_kernel

Records = NDArray[np.void]

TERM = np.dtype(
    [
        ("key", np.uint64),  # 0 in a free slot
        ("slow", np.float32),  # occurrences, each weighted by its document's unit: later units are larger
        ("fast", np.float32),
        ("cell", np.int64),  # its latest occurrence
        ("document", np.int64),
        ("time", np.int64),
        ("count", np.uint32),
        ("routine", np.float32),  # how much more than other documents those with this word repeat earlier ones
        ("charge", np.float32),  # a CUSUM: the log odds that it now runs well above its rate
        ("run", np.int16),  # occurrences since the charge was last empty
        ("pause", np.int16),  # occurrences to let pass before the next test
        ("peak", np.float32),  # the run's best evidence
        ("usual", np.float32),  # a moving mean of earlier runs' peaks: how bursty it is
        ("sure", np.uint32),  # a bit for each story that any document with this term belongs to
        ("hint", np.uint32),  # a bit for each story that it points to: two hints make a member
        ("known", np.uint32),  # a bit for each story in which it is no news
        ("count_then", np.uint32),  # its count when it last became known, and the document at that point
        ("since", np.int64),
    ]
)
FEWEST_SLOTS = 1 << 11
MOST_SLOTS = 1 << 17
FULLEST = 0.7
SHARPEST = 6.0
"""A habit may pack its hour's documents into this small a part of the hour."""


@table_kernel
def find(terms: Records, key: np.uint64) -> int:
    """The slot that holds this key, or else the free slot where it belongs."""
    mask = terms.size - 1
    slot = np.int64(key >> np.uint64(20)) & mask
    while terms[slot]["key"] != key and terms[slot]["key"] != 0:
        slot = (slot + 1) & mask
    return int(slot)


@table_kernel
def find_all(terms: Records, keys: UInt64s, slots: Int64s) -> None:
    for index in range(keys.size):
        slots[index] = find(terms, keys[index])


@table_kernel
def _insert_all(terms: Records, entries: Records) -> None:
    for index in range(entries.size):
        terms[find(terms, entries[index]["key"])] = entries[index]


def table_of(entries: Records, slots: int) -> Records:
    terms = np.zeros(slots, TERM)
    _insert_all(terms, entries)
    return terms


def worth_keeping(terms: Records, document: int, unit: float) -> Records:
    """The half of a full table that matters most: terms in stories, frequent terms and recent ones."""
    worth = terms["slow"] / unit + 4000 / (document - terms["document"] + 1)
    worth[terms["known"] != 0] = np.inf
    worth[terms["key"] == 0] = 0
    place = len(terms) - int(len(terms) * FULLEST / 2)
    return terms.compress(worth > np.partition(worth, place)[place])


@table_kernel
def habit_key(key: np.uint64, hour: int) -> np.uint64:
    """The key under which a term's occurrences in one local hour are counted, while it runs high."""
    return pair_id(key, np.uint64(hour))


@table_kernel
def note_habit(terms: Records, slot: int, hour: int, unit: float) -> bool:
    """Count an occurrence of a term that runs high. Returns whether that took a new slot."""
    term = terms[slot]
    key = habit_key(term["key"], hour)
    habit = terms[find(terms, key)]
    new = habit["key"] == 0
    if new:  # a run is noticed only after its first few occurrences
        habit["key"], habit["count"] = key, min(term["run"] - 1, 4)
    habit["count"] += 1
    habit["slow"], habit["document"] = habit["count"] * unit / 2, term["document"]
    return bool(new)


@table_kernel
def habitual_rate(terms: Records, hours: Int64s, key: np.uint64, hour: int, span: int) -> float:
    """The rate that a term reaches over `span` documents around this hour on most days, or in most weeks."""
    highest = 0.0
    for period, repeats in ((24, 7), (WEEK_HOURS, WEEKS)):
        known, top = 0, (0.0, 0.0, 0.0, 0.0)  # the highest four of seven hold the median
        for back in range(1, repeats + 1):
            rate, documents = 0.0, 0
            for then in range(hour - back * period - 1, hour - back * period + 2):
                volume = documents_in(hours, then)
                if volume:
                    documents += volume
                    share = terms[find(terms, habit_key(key, then))]["count"] / volume
                    rate = max(rate, share * min(max(volume / span, 1.0), SHARPEST))
            known += documents > 0
            first, second, third, fourth = top
            top = (
                max(first, rate),
                max(second, min(first, rate)),
                max(third, min(second, rate)),
                max(fourth, min(third, rate)),
            )
        highest = max(highest, top[max(known - 1, 0) // 2])
    return highest
