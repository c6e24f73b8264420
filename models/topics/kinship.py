"""Which topics are about the same theme, by how much of one's key words the other has."""

import numpy as np

from models.kernel import inner_kernel, integer
from models.topics.counts import count_of
from models.topics.tables import ANCHORS, DORMANT, Tables
from models.topics.vocabulary import frequency

SAME_THEME = 0.5
RELATED_THEME = 0.3
"""Overlaps above which two topics are one, and a newborn is recorded as split from the other."""
TAKEN_OVER = 0.4
"""Enough for a topic that fell silent beside this one: when two themes fuse, each has half of the key words."""
RETURNED = 0.35
"""What the other topic must find of its own key words. A few common words must not join two themes."""


@inner_kernel
def nearest(model: Tables, slot: int) -> tuple[int, float]:
    """The topic with an id that has most of this one's key words, and how much of them, from 0 to 1."""
    found, whole = 0, 1e-9
    for place in range(ANCHORS):
        word, own = model.topics[slot]["keys"][place], model.topics[slot]["key_shares"][place]
        if word:
            row, surprise = model.words[word], -np.log(frequency(model, integer(word)))
            whole += own * surprise
            for at in range(row["start"], row["start"] + row["length"]):
                other = model.entries[at]["topic"]
                if other != slot and model.topics[other]["id"]:
                    model.touched[found] = other
                    found += model.odds[other]["score"] == 0
                    share = model.entries[at]["count"] / (model.topics[other]["tokens"] + 1e-9)
                    model.odds[other]["score"] += max(min(share, own) * surprise, 1e-12)
    best, overlap = 0, 0.0
    for place in range(found):
        odds = model.odds[model.touched[place]]
        if odds["score"] > overlap:
            best, overlap = integer(model.touched[place]), odds["score"]
        odds["score"] = 0
    return best, overlap / whole


@inner_kernel
def _overlap(model: Tables, slot: int, other: int) -> float:
    topic, shared, whole = model.topics[slot], 0.0, 1e-9
    for place in range(ANCHORS):
        word, own = integer(topic["keys"][place]), topic["key_shares"][place]
        if word:
            surprise = -np.log(frequency(model, word))
            shared += min(count_of(model, word, other) / (model.topics[other]["tokens"] + 1e-9), own) * surprise
            whole += own * surprise
    return shared / whole


@inner_kernel
def find_twin(model: Tables, slot: int) -> None:
    """Note the topic that this one is to be merged with at the next step, if any."""
    kin, overlap = nearest(model, slot)
    topic, other = model.topics[slot], model.topics[kin]
    starved = other["status"] == DORMANT and other["last_seen"] > topic["first_seen"]
    if topic["size"]:
        same = overlap >= (TAKEN_OVER if starved else SAME_THEME) and _overlap(model, kin, slot) >= RETURNED
    else:
        same = overlap >= RELATED_THEME
    topic["twin"] = kin if same else 0
