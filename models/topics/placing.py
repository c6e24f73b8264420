"""Choosing a document's topics, given the counts. Nothing here changes what the model knows."""

from typing import Any

import numpy as np

from models.kernel import uniform
from models.topics.compiled import table_kernel
from models.topics.counts import NEVER, SMOOTHING
from models.topics.tables import ANCHORS, CANDIDATE, MIXED, Tables
from models.topics.vocabulary import frequency

LONGEST_SHORT = 20
"""A text with more usable tokens than this is a mixture."""
TYPICAL_WORDS = 8.0
TEMPERING = 0.6
"""Words of one text are not independent, so evidence grows with only a power of its length."""
HOME_WEIGHT = 0.3
BACKGROUND_WEIGHT = 0.2
"""Prior tokens for each of a document's own, on its home and on the background."""
OTHER_WEIGHT = 0.05
"""Prior tokens on any other topic."""
ROUNDS = 6
_SHARES, _WEIGHTS, _NEXT = -1, -2, -3  # rows at the end of `chances`


@table_kernel
def quick_log(value: float) -> float:
    """The logarithm to within 0.004, and exact at 1, from the bits of the number."""
    bits = np.float32(value).view(np.int32) - np.int32(127 << 23)
    fraction = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    bend = np.float32(0.2402) * fraction * (np.float32(1) - fraction)
    return np.float32(bits) * np.float32(0.69314718 * 2.0**-23) + bend  # type: ignore[return-value]


@table_kernel
def _list_words(model: Tables, document: Any, stride: int) -> tuple[int, int]:
    """Put the distinct words among every `stride`th token in `items`. Returns the numbers of words and tokens."""
    distinct = tokens = 0
    for at in range(document["start"], document["stop"], stride):
        cell = model.cells[at]
        word = model.words[cell["word"]]
        if cell["span"] == 1:
            if not word["place"]:
                model.items[distinct]["word"], model.items[distinct]["amount"] = cell["word"], 0
                distinct += 1
                word["place"] = distinct
            model.items[word["place"] - 1]["amount"] += 1
            tokens += 1
    return distinct, tokens


@table_kernel
def _score(model: Tables, distinct: int) -> int:
    """Give each topic that knows a listed word its log odds against the background. Returns how many there are."""
    found, evidence = 0, 0.0
    for place in range(distinct):
        item = model.items[place]
        row = model.words[item["word"]]
        rarity, weight = np.float32(1 / frequency(model, np.int64(item["word"]))), np.sqrt(item["amount"])
        evidence += weight
        for at in range(np.uint32(row["start"]), np.uint32(row["start"] + row["length"])):
            entry = model.entries[at]
            odds = model.odds[np.uint32(entry["topic"])]
            model.touched[np.uint32(found)] = entry["topic"]
            found += odds["score"] == 0
            count = entry["count"] - odds["discount"] * min(entry["count"], np.float32(1))
            odds["score"] += weight * quick_log(np.float32(1.0001) + count * odds["gain"] * rarity)
    temper = min(1.0, (TYPICAL_WORDS / evidence) ** TEMPERING)
    for place in range(found):
        odds = model.odds[np.uint32(model.touched[place])]
        odds["score"] = temper * (odds["score"] + evidence * odds["miss"]) + odds["prior"]
    return found


@table_kernel
def _admits(model: Tables, slot: int) -> bool:
    """A topic takes only documents that have one of its anchor words, so it cannot wander off to another theme."""
    topic = model.topics[slot]
    admits = topic["status"] == CANDIDATE
    for place in range(ANCHORS):
        admits |= model.words[topic["anchors"][place]]["place"] > 0
    return bool(admits)


@table_kernel
def _best(model: Tables, found: int, bar: float) -> int:
    best = 0
    for place in range(found):
        slot = np.int64(model.touched[place])
        if model.odds[slot]["score"] > bar and _admits(model, slot):
            best, bar = int(slot), model.odds[slot]["score"]
    return best


@table_kernel
def _shortlist(model: Tables, found: int, home: int) -> None:
    """Fill `columns` with the background, the home, and the best of the other topics that have ids."""
    columns, odds = model.columns, model.odds
    for column in range(MIXED):
        columns[column] = 0
    columns[1], odds[0]["score"] = home, NEVER / 2
    for place in range(found):
        slot = model.touched[place]
        score, column = odds[slot]["score"], MIXED - 1
        if score > odds[columns[column]]["score"] and slot != home and model.topics[slot]["id"]:
            while column > 2 and score > odds[columns[column - 1]]["score"]:
                columns[column] = columns[column - 1]
                column -= 1
            columns[column] = slot
    odds[0]["score"] = 0


@table_kernel
def _fill_chances(model: Tables, distinct: int) -> None:
    """Each listed word's chance under each shortlisted topic."""
    chances, columns = model.chances, model.columns
    for column in range(MIXED):
        slot = columns[column]
        model.odds[slot]["column"] = column if slot else 0
        chances[_WEIGHTS, column] = (slot > 0) / (model.topics[slot]["tokens"] + SMOOTHING)
    for place in range(distinct):
        word = np.int64(model.items[place]["word"])
        row, common = model.words[word], frequency(model, word)
        for column in range(MIXED):
            chances[place, column] = 0
        for at in range(np.uint32(row["start"]), np.uint32(row["start"] + row["length"])):
            entry = model.entries[at]
            chances[np.uint32(place), np.uint32(model.odds[np.uint32(entry["topic"])]["column"])] = entry["count"]
        for column in range(MIXED):
            chances[place, column] = (chances[place, column] + SMOOTHING * common) * chances[_WEIGHTS, column]
        chances[place, 0] = common
    for column in range(MIXED):
        model.odds[columns[column]]["column"] = 0


@table_kernel
def _fit_shares(model: Tables, distinct: int, tokens: int) -> None:
    """Fit the document's shares of the shortlisted topics by expectation maximisation."""
    chances = model.chances
    shares, sums = chances[_SHARES], chances[_NEXT]
    for column in range(MIXED):
        shares[column] = 4 if column < 2 else 1
    for _ in range(ROUNDS):
        for column in range(MIXED):
            sums[column] = 0
        for place in range(distinct):
            total, row = np.float32(0), chances[place]
            for column in range(MIXED):
                total += shares[column] * row[column]
            scale = model.items[place]["amount"] / total
            for column in range(MIXED):
                sums[column] += scale * row[column]
        for column in range(MIXED):
            # Half a token off, as in variational Bayes, empties the topics that explain little.
            shares[column] = max(shares[column] * sums[column] - 0.5, 0.0) + OTHER_WEIGHT
        shares[0] += BACKGROUND_WEIGHT * tokens
        shares[1] += HOME_WEIGHT * tokens


@table_kernel
def _draw(model: Tables, document: Any) -> None:
    """Draw each token's topic. A phrase goes with its last word."""
    chances, token = model.chances, np.int64(document["start"])
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        if cell["span"] > 1:
            while not model.cells[token]["covered"]:
                token += 1
            token += cell["span"]
            cell["topic"] = model.cells[token - 1]["topic"]
        elif model.words[cell["word"]]["place"]:
            place, total = model.words[cell["word"]]["place"] - 1, np.float32(0)
            for column in range(MIXED):
                total += chances[_SHARES, column] * chances[place, column]
                chances[_NEXT, column] = total
            mark, chosen = np.float32(uniform(model.generator) * 0.999999 * total), 0
            for column in range(MIXED):
                chosen += chances[_NEXT, column] < mark
            cell["topic"] = model.columns[chosen]


@table_kernel
def place_document(model: Tables, index: int, bar: float, spare: int, stride: int) -> None:
    """Set a document's home and its cells' topics, judging by every `stride`th token.

    The home is the topic whose log odds are highest, or `spare` if none passes the bar. A short text is all its
    home's; a long one shares its tokens with the background and other topics.
    """
    document = model.documents[index]
    distinct, tokens = _list_words(model, document, stride)
    found = _score(model, distinct)
    home = _best(model, found, bar) or spare
    document["home"] = home
    document["mixed"] = model.now[0]["mixture"] or tokens * stride > LONGEST_SHORT
    if document["mixed"]:
        _shortlist(model, found, home)
        _fill_chances(model, distinct)
        _fit_shares(model, distinct, tokens)
        _draw(model, document)
    else:
        for at in range(document["start"], document["stop"]):
            model.cells[at]["topic"] = home
    for place in range(found):
        model.odds[model.touched[place]]["score"] = 0
    for place in range(distinct):
        model.words[model.items[place]["word"]]["place"] = 0
