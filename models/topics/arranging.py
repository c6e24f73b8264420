"""The order in which a topic's words are shown.

The most relevant words of a topic can come from different corners of it, and then read like a jumble. So after the
first few, each next word is the one that best combines relevance with keeping company with those before it.
"""

from typing import Any

import numpy as np

from models.kernel import inlined_kernel, inner_kernel, integer
from models.topics.tables import LONGEST_PHRASE, PROFILE, RECENT, Tables
from models.topics.vocabulary import frequency

BY_RELEVANCE = 3
ARRANGED = 13
"""How many words lead by relevance alone, and how many are chosen with care. A phrase counts for its words."""
COMPLETING = 0.3
"""A phrase with this share of a shown word's uses replaces it, rather than leave its other words to stand alone."""
COMPANY = 10.0
"""The weight of a word's mean NPMI with those before it, against the logarithm of its relevance."""
APART = 2.0
LATELY_APART = 1.4
"""Penalties for two words that the topic's recent documents never show together, or did so only long ago."""
LATELY = 10_000.0
LEAST_SPAN = 3000.0
"""A topic with few documents is taken to have had them within no less than this many."""


@inlined_kernel
def bits_in(mask: np.uint64) -> int:
    count = 0
    while mask:
        mask &= mask - np.uint64(1)
        count += 1
    return count


@inlined_kernel
def _move_up(model: Tables, place: int, to: int) -> None:
    items = model.items
    if place > to:
        items[PROFILE] = items[place]
        for other in range(place, to, -1):
            items[other] = items[other - 1]
        items[to] = items[PROFILE]


@inlined_kernel
def _mark(model: Tables, word: Any, shown: bool) -> None:
    word["place"] = shown
    for part in range(LONGEST_PHRASE):
        model.words[word["parts"][part]]["place"] = shown and word["parts"][part] > 0


@inner_kernel
def _complete(model: Tables, place: int, shown: int) -> None:
    """Put this phrase in the stead of the one shown word that it holds, if it is a fair part of that word's uses."""
    items, phrase = model.items, model.words[model.items[place]["word"]]
    for host in range(shown):
        word = items[host]["word"]
        held = word == phrase["parts"][0] or word == phrase["parts"][1] or word == phrase["parts"][2]
        if held and items[place]["amount"] >= COMPLETING * items[host]["amount"]:
            items[PROFILE] = items[host]
            items[host] = items[place]
            items[place] = items[PROFILE]
            items[host]["relevance"] = items[place]["relevance"]
            _mark(model, phrase, True)


@inlined_kernel
def _put_repeats_last(model: Tables, kept: int) -> int:
    """Each word is shown once, alone or in a phrase, whichever is more relevant. Returns how many items are shown."""
    shown = 0
    for place in range(kept):
        word = model.words[model.items[place]["word"]]
        repeats = 0
        for part in range(LONGEST_PHRASE):
            repeats += model.words[word["parts"][part]]["place"] > 0
        if repeats == 1:
            _complete(model, integer(place), integer(shown))
        elif not repeats and not word["place"]:
            _mark(model, word, True)
            _move_up(model, place, shown)
            shown += 1
    for place in range(shown):
        _mark(model, model.words[model.items[place]["word"]], False)
    return shown


@inlined_kernel
def _company(first: Any, second: Any, span: float, lately: np.uint64) -> float:
    """An estimate of two words' NPMI in the stream, which assumes that they are independent outside the topic."""
    both, chance = first["masks"][0] & second["masks"][0], first["spread"] * second["spread"]
    company = 0.0
    if both:
        joint = min((bits_in(both) - 0.5) / span + chance, 0.9)
        company = np.log(np.float32(joint / chance)) / -np.log(np.float32(joint))
    if not both & lately:
        company -= (LATELY_APART if both else APART) / (1 + chance * LATELY)
    return company


@inner_kernel
def arrange(model: Tables, slot: int, kept: int) -> int:
    """Reorder the first `kept` items, which come sorted by relevance. Returns how many are to be shown."""
    now, joined, items = model.now[0], model.topics[slot]["joined"], model.items
    shown = _put_repeats_last(model, kept)
    lately, span = np.uint64(0), min(LEAST_SPAN * (1 - joined / RECENT), now["seen"])
    for turn in range(min(joined, RECENT)):
        age = now["seen"] - model.recent[slot, turn]
        span = max(span, age)
        lately |= np.uint64(age < LATELY) << np.uint64(turn)
    span, length = max(span, 1.0), now["tokens"] / max(now["documents"], 1.0)
    for place in range(shown):
        item = items[place]
        item["relevance"], item["company"] = np.log(item["relevance"]), 0
        spread = max(frequency(model, integer(item["word"])) * length, bits_in(item["masks"][0]) / span)
        item["spread"] = min(spread, 0.5)
    words = place = 0
    while place < shown and words < ARRANGED:
        if words >= BY_RELEVANCE:
            best, best_merit = place, -np.inf
            for other in range(place, shown):
                merit = items[other]["relevance"] + COMPANY / words * items[other]["company"]
                if merit > best_merit:
                    best, best_merit = other, merit
            _move_up(model, best, place)
        parts = model.words[items[place]["word"]]["parts"]
        weight = 1 + (parts[1] > 0) + (parts[2] > 0)
        for other in range(place + 1, shown):
            items[other]["company"] += weight * _company(items[place], items[other], span, lately)
        words += weight
        place += 1
    return shown
