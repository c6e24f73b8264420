"""A topic's most telling words, and which other topic is most like it."""

import numpy as np

from models.topics.compiled import table_kernel
from models.topics.counts import count_of
from models.topics.tables import ANCHORS, LONGEST_PHRASE, PROFILE, RECENT, Tables
from models.topics.vocabulary import frequency

SETTLED_SIZE = 24.0
"""A topic's anchor words are fixed once it has had this many documents."""
PHRASE_PREFERENCE = 1.5
COMPARED = 16


@table_kernel
def _offer(model: Tables, word: int, listed: int, mask: np.uint64) -> int:
    """Put a word in `items`, or note more documents that have it. Returns the length of the list."""
    row = model.words[word]
    if not row["place"]:
        if listed == len(model.items) or row["ignored"]:
            return listed
        model.items[listed]["word"], model.items[listed]["mask"] = word, 0
        listed += 1
        row["place"] = listed
    model.items[row["place"] - 1]["mask"] |= mask
    return listed


@table_kernel
def _gather(model: Tables, slot: int) -> int:
    """List the words of the old profile and of the documents that have joined since."""
    topic, listed = model.topics[slot], np.int64(0)
    for place in range(PROFILE):
        if model.profiles[slot, place]["word"]:
            listed = _offer(model, np.int64(model.profiles[slot, place]["word"]), listed, np.uint64(0))
    for turn in range(max(topic["described"], topic["joined"] - RECENT), topic["joined"]):
        index = model.recent[slot, turn % RECENT] - model.now[0]["dropped"]
        if index >= 0:
            for at in range(model.documents[index]["start"], model.documents[index]["stop"]):
                if model.cells[at]["topic"] == slot:
                    mask = np.uint64(1) << np.uint64(turn % RECENT)
                    listed = _offer(model, np.int64(model.cells[at]["word"]), listed, mask)
    return int(listed)


@table_kernel
def _rank(model: Tables, slot: int, listed: int) -> int:
    """Put the most relevant words first in `items`, and return how many they are.

    Relevance is the word's part in the topic's divergence from the background, so filler sinks.
    """
    items, tokens, kept = model.items, model.topics[slot]["tokens"] + 1e-9, 0
    for place in range(listed):
        word, mask = np.int64(items[place]["word"]), items[place]["mask"]
        model.words[word]["place"] = 0
        count = count_of(model, word, slot)
        relevance = max(count - 0.5, 0.1 * count) * np.log(max(count / tokens / frequency(model, word), 1.001))
        if model.words[word]["parts"][0]:
            relevance *= PHRASE_PREFERENCE
        if count <= 0 or (kept == PROFILE and relevance <= items[PROFILE - 1]["relevance"]):
            continue
        kept = min(kept + 1, PROFILE)
        to = kept - 1
        while to and items[to - 1]["relevance"] < relevance:
            items[to] = items[to - 1]
            to -= 1
        item = items[to]
        item["word"], item["amount"], item["mask"], item["relevance"] = word, count / tokens, mask, relevance
    return kept


@table_kernel
def _hide_repeats(model: Tables, slot: int, kept: int) -> None:
    """Show each word once: alone or within a phrase, whichever ranks higher."""
    for place in range(kept):
        term = model.profiles[slot, place]
        row = model.words[term["word"]]
        term["shown"] = not row["place"]
        for part in range(LONGEST_PHRASE):
            term["shown"] &= not model.words[row["parts"][part]]["place"]
        if term["shown"]:
            row["place"] = 1
            for part in range(LONGEST_PHRASE):
                model.words[row["parts"][part]]["place"] = row["parts"][part] > 0
    for place in range(kept):
        row = model.words[model.profiles[slot, place]["word"]]
        row["place"] = 0
        for part in range(LONGEST_PHRASE):
            model.words[row["parts"][part]]["place"] = 0


@table_kernel
def describe(model: Tables, slot: int) -> None:
    """Bring a topic's profile up to date, and its anchors while it is young."""
    topic = model.topics[slot]
    kept = _rank(model, slot, _gather(model, slot))
    young = not topic["seeded"] and (topic["size"] <= SETTLED_SIZE or not topic["anchors"][0])
    anchors = 0
    for place in range(PROFILE):
        term, item = model.profiles[slot, place], model.items[place]
        term["word"], term["share"], term["shown"] = item["word"] * (place < kept), item["amount"], False
        if young and place < kept and anchors < ANCHORS and not model.words[item["word"]]["parts"][0]:
            topic["anchors"][anchors] = item["word"]
            anchors += 1
    _hide_repeats(model, slot, kept)
    topic["described"], topic["changed"] = topic["joined"], True


@table_kernel
def nearest(model: Tables, slot: int) -> tuple[int, float]:
    """The topic with an id that has most of this one's leading words, and how much of them, from 0 to 1."""
    found, whole = 0, 1e-9
    for place in range(COMPARED):
        term = model.profiles[slot, place]
        row = model.words[term["word"]]
        if term["word"] and not row["parts"][0]:
            surprise = -np.log(frequency(model, np.int64(term["word"])))
            whole += term["share"] * surprise
            for at in range(row["start"], row["start"] + row["length"]):
                other = model.entries[at]["topic"]
                if other != slot and model.topics[other]["id"]:
                    model.touched[found] = other
                    found += model.odds[other]["score"] == 0
                    share = model.entries[at]["count"] / (model.topics[other]["tokens"] + 1e-9)
                    model.odds[other]["score"] += min(share, term["share"]) * surprise + 1e-12
    best, overlap = 0, 0.0
    for place in range(found):
        odds = model.odds[model.touched[place]]
        if odds["score"] > overlap:
            best, overlap = int(np.int64(model.touched[place])), odds["score"]
        odds["score"] = 0
    return best, overlap / whole
