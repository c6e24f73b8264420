"""Choosing a document's topics, given the counts. Nothing here changes what the model knows."""

from typing import Any

import numpy as np

from models.kernel import inlined_kernel, inner_kernel, integer
from models.topics.counts import ALWAYS
from models.topics.mixing import mix
from models.topics.tables import ANCHORS, CANDIDATE, DORMANT, MIXED, Tables
from models.topics.vocabulary import LEAST_OWN_WORDS, frequency

LONGEST_SHORT = 20
"""A text with more usable tokens than this is a mixture."""
TYPICAL_WORDS = 8.0
TEMPERING = 0.8
"""The words of one text are not independent, so evidence is divided by this power of its length in typical texts."""


@inlined_kernel
def quick_log(value: np.float32) -> np.float32:
    """The logarithm to within 0.006, and exact at 1, from the bits of the number."""
    bits = np.int32(np.float32(value).view(np.int32) - (127 << 23))
    fraction = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2.0**-23)
    bend = np.float32(0.2402) * fraction * (np.float32(1) - fraction)
    return np.float32(bits) * np.float32(0.69314718 * 2.0**-23) + bend


@inlined_kernel
def _has_own_words(model: Tables, document: Any) -> bool:
    own = 0
    for at in range(document["start"], document["stop"]):
        own += model.cells[at]["span"] == 1 and not model.words[model.cells[at]["word"]]["boilerplate"]
        if own == LEAST_OWN_WORDS:
            return True
    return False


@inlined_kernel
def _list_words(model: Tables, document: Any, stride: int) -> tuple[int, int]:
    """Put the distinct words of every `stride`th token in `items`. Returns their number and that of the tokens.

    Boilerplate is left out of both, unless the text has hardly anything else.
    """
    distinct = tokens = skipped = 0
    choosy = _has_own_words(model, document)
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        cell["column"] = -1
        if cell["span"] == 1:
            word = model.words[cell["word"]]
            if choosy and word["boilerplate"]:
                skipped += 1
            elif tokens & (stride - 1) == 0:
                if not word["place"]:
                    model.items[distinct]["word"], model.items[distinct]["amount"] = cell["word"], 0
                    distinct += 1
                    word["place"] = distinct
                model.items[word["place"] - 1]["amount"] += 1
                cell["column"] = MIXED
            tokens += 1
    return distinct, tokens - skipped


@inlined_kernel
def _score(model: Tables, distinct: int) -> int:
    """Give each topic that knows a listed word its log odds against the background. Returns how many there are."""
    found, evidence = 0, np.float32(0)
    for place in range(distinct):
        item = model.items[place]
        row = model.words[item["word"]]
        rarity, weight = np.float32(1 / frequency(model, integer(item["word"]))), np.sqrt(item["amount"])
        evidence += weight
        for at in range(np.uint32(row["start"]), np.uint32(row["start"] + row["length"])):
            entry = model.entries[at]
            odds = model.odds[np.uint32(entry["topic"])]
            model.touched[np.uint32(found)] = entry["topic"]
            found += odds["score"] == 0
            count = entry["count"] - odds["discount"] * min(entry["count"], np.float32(1))
            odds["score"] += weight * quick_log(np.float32(1.0001) + count * odds["gain"] * rarity)
    temper = np.float32((TYPICAL_WORDS / evidence) ** TEMPERING if evidence > TYPICAL_WORDS else 1.0)
    for place in range(found):
        odds = model.odds[np.uint32(model.touched[place])]
        odds["score"] = temper * (odds["score"] + evidence * odds["miss"]) + odds["prior"]
    return found


@inlined_kernel
def _admits(model: Tables, slot: int) -> bool:
    """A topic takes only documents that have one of its anchor words, so it cannot wander off to another theme.

    Only its first anchor wakes a dormant one. Without that, a theme returns as a candidate, which then joins it.
    """
    topic = model.topics[slot]
    if topic["status"] == CANDIDATE:
        return True
    if topic["status"] == DORMANT and not (topic["seeds"] or topic["united"]):
        return bool(model.words[topic["anchors"][0]]["place"] > 0)
    wanted = 1
    if model.odds[slot]["prior"] == ALWAYS:  # among long texts, many have any one seed word by chance
        long = model.now[0]["tokens"] > LONGEST_SHORT * model.now[0]["documents"]
        wanted += topic["seeds"] > (1 if long else 2)
    for place in range(ANCHORS):
        if wanted:
            wanted -= model.words[topic["anchors"][place]]["place"] > 0
    return not wanted


@inlined_kernel
def _best(model: Tables, found: int, bar: float) -> int:
    best = 0
    for place in range(found):
        slot = np.uint32(model.touched[place])
        if model.odds[slot]["score"] > bar and _admits(model, integer(slot)):
            best, bar = integer(slot), model.odds[slot]["score"]
    return best


@inner_kernel
def _shortlist(model: Tables, found: int, home: int) -> None:
    """Fill `columns` with the home, then the best of the live topics, then zeros."""
    columns, odds = model.columns, model.odds
    for column in range(MIXED):
        columns[column] = 0
    columns[0], width, bar = home, 1, -np.inf
    for place in range(found):
        slot = np.uint32(model.touched[place])
        score = odds[slot]["score"]
        if score > bar and odds[slot]["live"] and slot != home and _admits(model, integer(slot)):
            width = min(width + 1, MIXED)
            column = width - 1
            while column > 1 and score > odds[columns[column - 1]]["score"]:
                columns[column] = columns[column - 1]
                column -= 1
            columns[column] = slot
            if width == MIXED:
                bar = odds[columns[MIXED - 1]]["score"]


@inner_kernel
def place_document(model: Tables, index: int, bar: float, spare: int, stride: int) -> None:
    """Set a document's home and its cells' topics, judging by all its tokens (stride 1) or every other one (2).

    The home is the topic whose log odds are highest, or `spare` if none passes the bar. A short text is all its
    home's; a long one shares its tokens with other topics.
    """
    document = model.documents[index]
    distinct, tokens = _list_words(model, document, stride)
    found = _score(model, distinct)
    home = document["home"] = _best(model, found, bar) or spare
    document["mixed"] = (model.now[0]["mixture"] or tokens > LONGEST_SHORT) and model.odds[home]["prior"] != ALWAYS
    if document["mixed"]:
        _shortlist(model, found, home)
        document["mixed"] = model.columns[1] > 0
    if document["mixed"]:
        mix(model, document, distinct)
    else:
        for at in range(document["start"], document["stop"]):
            model.cells[at]["topic"] = home
    for place in range(found):
        model.odds[np.uint32(model.touched[place])]["score"] = 0
    for place in range(distinct):
        model.words[model.items[place]["word"]]["place"] = 0
