"""Sharing a long text's tokens among a shortlist of topics, by collapsed Gibbs sampling as in LDA.

`columns` holds the shortlist, with the document's home first. A cell's `column` is its topic's place there, MIXED if it
has yet to be drawn, and -1 if it takes no part.
"""

from typing import Any

import numpy as np

from models.kernel import inlined_kernel, inner_kernel, integer, uniform
from models.topics.tables import MIXED, Tables
from models.topics.vocabulary import frequency

MIXTURE_SMOOTHING = 900.0
"""Tokens of background in each topic. With much less, a word stays for ever in the topic that first drew it."""
TOPIC_WEIGHT = 0.25
"""The prior on a shortlisted topic that is large enough to differ from the background."""
HOME_WEIGHT = 0.5
NEW_WEIGHT = 2.0
"""What the home gets on top: when it is live, and when it is a candidate or dormant and has to prove itself."""
LEAST_CLAIM = 0.33
FOUNDING_CLAIM = 0.55
"""The share of the tokens that proves it. An empty candidate is all background, and so draws any text's filler."""
SWEEPS = 2
SHARES, _SCALES, _SUMS = -1, -2, -3  # rows at the end of `chances`


@inlined_kernel
def _fill_chances(model: Tables, distinct: int) -> None:
    """Each listed word's chance under each shortlisted topic. The last column collects what is not wanted."""
    chances, scales = model.chances, model.chances[_SCALES]
    for column in range(MIXED):
        slot = model.columns[column]
        model.odds[slot]["column"] = MIXED - column if slot else 0
        scales[column] = (slot > 0) / (model.topics[slot]["tokens"] + MIXTURE_SMOOTHING)
    for place in range(distinct):
        word, counts = integer(model.items[place]["word"]), chances[place]
        row, common = model.words[word], np.float32(MIXTURE_SMOOTHING * frequency(model, word))
        for column in range(MIXED):
            counts[column] = 0
        for at in range(np.uint32(row["start"]), np.uint32(row["start"] + row["length"])):
            entry = model.entries[at]
            counts[np.uint32(MIXED - model.odds[np.uint32(entry["topic"])]["column"])] = entry["count"]
        for column in range(MIXED):
            counts[column] = (counts[column] + common) * scales[column]


@inner_kernel
def _sweep(model: Tables, document: Any) -> None:
    shares, sums = model.chances[SHARES], model.chances[_SUMS]
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        if cell["column"] >= 0:
            chances = model.chances[model.words[cell["word"]]["place"] - 1]
            shares[np.uint32(cell["column"])] -= np.float32(1)
            total = np.float32(0)
            for column in range(MIXED):
                total += shares[column] * chances[column]
                sums[column] = total
            mark, chosen = np.float32(0.999999 * uniform(model.generator)) * total, 0
            for column in range(MIXED):
                chosen += sums[column] <= mark
            cell["column"] = chosen
            shares[np.uint32(chosen)] += np.float32(1)


@inner_kernel
def mix(model: Tables, document: Any, distinct: int) -> None:
    """Draw the cells' topics, starting from those that they have. A live home gives way to the heaviest topic."""
    _fill_chances(model, distinct)
    shares, proven = model.chances[SHARES], model.odds[document["home"]]["live"]
    for column in range(MIXED):
        own = model.topics[model.columns[column]]["tokens"]
        shares[column] = TOPIC_WEIGHT * (own + 1) / (own + MIXTURE_SMOOTHING)
    head_start = HOME_WEIGHT if proven else NEW_WEIGHT
    shares[0] += head_start
    tokens = 0
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        if cell["column"] >= 0:
            cell["column"] = MIXED - model.odds[cell["topic"]]["column"]
            shares[cell["column"]] += 1
            tokens += 1
    for _ in range(SWEEPS):
        _sweep(model, document)
    claim = LEAST_CLAIM if model.topics[document["home"]]["tokens"] else FOUNDING_CLAIM
    refuted = not proven and shares[0] - head_start < claim * tokens
    if refuted:
        for place in range(distinct):
            model.chances[place, 0] = 0
        _sweep(model, document)
    shares[0] = 0 if refuted else shares[0] - head_start
    if proven or refuted:
        heaviest = 0
        for column in range(MIXED):
            heaviest = column if shares[column] > shares[heaviest] else heaviest
        document["home"] = model.columns[heaviest]
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        if cell["column"] >= 0:
            cell["topic"] = model.columns[cell["column"]]
        else:  # a phrase goes with its last word, and boilerplate with the home
            cell["topic"] = model.cells[at - 1]["topic"] if cell["span"] > 1 else document["home"]
    for column in range(MIXED):
        model.odds[model.columns[column]]["column"] = 0
