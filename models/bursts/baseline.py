"""What is usual for a term: its share of documents, and its habits at certain hours.

A term is a word, a pair of words or a topic. Rates are per document, so a change of volume alone is no burst.
"""

import numpy as np
from numpy.typing import NDArray

from models.arrays import Int64s, UInt64s
from models.bursts.volume import WEEK_HOURS, documents_in
from models.kernel import kernel, pair_id

Records = NDArray[np.void]

TERM = np.dtype(
    [
        ("key", np.uint64),  # 0 in a free slot
        ("slow", np.float32),  # occurrences, each weighted by its document's unit: later units are larger
        ("fast", np.float32),
        ("cell", np.int64),  # its latest occurrence
        ("document", np.int64),
        ("count", np.int32),
        ("routine", np.float32),  # how much more than other documents those with this word repeat earlier ones
        ("charge", np.float32),  # a CUSUM: the log odds that it now runs well above its rate
        ("run", np.int32),  # occurrences since the charge was last empty
        ("peak", np.float32),  # the run's best evidence
        ("usual", np.float32),  # a moving mean of earlier runs' peaks: how bursty it is
        ("sure", np.uint32),  # a bit for each story that any document with this term belongs to
        ("hint", np.uint32),  # a bit for each story that it points to: two hints make a member
        ("known", np.uint32),  # a bit for each story in which it is no news
        ("spelled", np.int32),  # its spelling is taken again when its count reaches this
    ]
)
FEWEST_SLOTS = 1 << 11
MOST_SLOTS = 1 << 17
FULLEST = 0.7
SHARPEST = 6.0
"""A habit may pack its hour's documents into this small a part of the hour."""


@kernel
def find(terms: Records, key: np.uint64) -> int:
    """The slot that holds this key, or else the free slot where it belongs."""
    mask = terms.size - 1
    slot = np.int64(key >> np.uint64(20)) & mask
    while terms[slot]["key"] != key and terms[slot]["key"] != 0:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def find_all(terms: Records, keys: UInt64s, slots: Int64s) -> None:
    for index in range(keys.size):
        slots[index] = find(terms, keys[index])


@kernel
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


@kernel
def habit_key(key: np.uint64, hour: int) -> np.uint64:
    """The key under which a term's occurrences in one local hour are counted, while it runs high."""
    return pair_id(key, np.uint64(hour))


@kernel
def habitual_rate(terms: Records, hours: Int64s, key: np.uint64, hour: int, span: int) -> float:
    """The rate that a term reaches over `span` documents around this hour on most days, or in most weeks."""
    highest = 0.0
    rates = np.empty(7)
    for period, repeats in ((24, 7), (WEEK_HOURS, 4)):
        known = 0
        for back in range(1, repeats + 1):
            rate, documents = 0.0, 0
            for then in range(hour - back * period - 1, hour - back * period + 2):
                volume = documents_in(hours, then)
                if volume:
                    documents += volume
                    share = terms[find(terms, habit_key(key, then))]["count"] / volume
                    rate = max(rate, share * min(max(volume / span, 1.0), SHARPEST))
            if documents:
                place = known
                while place and rates[place - 1] > rate:
                    rates[place] = rates[place - 1]
                    place -= 1
                rates[place] = rate
                known += 1
        if known:
            highest = max(highest, rates[known // 2])
    return highest
