"""Noticing that a topic holds two themes: its recent documents fall into two sides with hardly a word in common.

Sets of documents are masks over the topic's `recent` ring.
"""

import numpy as np

from models.kernel import inlined_kernel, inner_kernel
from models.topics.arranging import bits_in
from models.topics.tables import RECENT, Tables

JUDGED_WORDS = 24
LEAST_SIDE = 10
"""Documents that each side must have."""
MOST_SHARED = 0.15
"""How much of their leading words the sides may share."""
USUAL = 0.3
LEAST_USUAL_WORDS = 3
"""Each side must be a theme: it needs this many words that are in a `USUAL` share of its documents."""
_NONE, _ONE = np.uint64(0), np.uint64(1)


@inlined_kernel
def presence(mask: np.uint64, side: np.uint64) -> float:
    """The share of a side's documents that have a word."""
    return bits_in(mask & side) / max(bits_in(side), 1)


@inner_kernel
def _regroup(model: Tables, slot: int, first: np.uint64, second: np.uint64) -> tuple[np.uint64, np.uint64]:
    """A round of two-means: each word leans to a side, and each document goes where its words lean."""
    for place in range(JUDGED_WORDS):
        term = model.profiles[slot, place]
        model.items[place]["amount"] = presence(term["mask"], first) - presence(term["mask"], second)
    first = second = _NONE
    for turn in range(RECENT):
        bit, leaning = _ONE << np.uint64(turn), 0.0
        for place in range(JUDGED_WORDS):
            leaning += model.items[place]["amount"] * (model.profiles[slot, place]["mask"] & bit > 0)
        first |= bit if leaning > 0 else _NONE
        second |= bit if leaning < 0 else _NONE
    return first, second


@inner_kernel
def find_sides(model: Tables, slot: int) -> tuple[np.uint64, np.uint64]:
    """The documents that are to stay, which have more of the anchor words, and those to leave. Both empty if none."""
    terms = model.profiles[slot]
    first, second = terms[0]["mask"], _NONE
    for place in range(JUDGED_WORDS - 1, 0, -1):
        mask = terms[place]["mask"]
        if bits_in(mask) >= LEAST_SIDE // 2 and presence(first, mask) <= MOST_SHARED:
            second = mask
    if not second:
        return _NONE, _NONE
    for _ in range(2):
        first, second = _regroup(model, slot, first, second)
    shared = whole = loyalty = 0.0
    usual_first = usual_second = 0
    for place in range(JUDGED_WORDS):
        in_first, in_second = presence(terms[place]["mask"], first), presence(terms[place]["mask"], second)
        shared, whole = shared + min(in_first, in_second), whole + max(in_first, in_second)
        usual_first += in_first >= USUAL and terms[place]["shown"]
        usual_second += in_second >= USUAL and terms[place]["shown"]
        loyalty += terms[place]["anchored"] * (in_first - in_second)
    large = min(bits_in(first), bits_in(second)) >= LEAST_SIDE
    if not large or shared > MOST_SHARED * whole or min(usual_first, usual_second) < LEAST_USUAL_WORDS:
        return _NONE, _NONE
    return (first, second) if loyalty >= 0 else (second, first)
