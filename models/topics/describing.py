"""A topic's most telling words."""

import numpy as np

from models.arrays import Int64s
from models.kernel import inlined_kernel, inner_kernel, integer, table_kernel
from models.topics.arranging import arrange, bits_in
from models.topics.counts import anchored, count_of
from models.topics.tables import ANCHORS, PROFILE, RECENT, Tables
from models.topics.vocabulary import LEAST_OWN_WORDS, frequency

SETTLED_SIZE = 50
"""A topic's anchor words are fixed once it has had this many documents."""
ANCHOR_SHARE = 0.15
"""A key word that is rarer than this, beside the first, is no anchor."""
PAIR_PREFERENCE = 1.8
TRIPLE_PREFERENCE = 2.3
"""With these, a phrase outranks its words when about half of their occurrences are in it."""
FILLER = 0.3
"""A word that is in this share of all topics and candidates loses half of its relevance."""
FILLER_LIFT = 3.0
FILLER_ONSET = 10.0
"""A widespread word's lift over the background is divided by up to the first, which it nears at this pace."""
DOMINANT = 0.1
"""A topic with this share of the documents is spared that, since none of its words can have much lift."""
BOILERPLATE_PREFERENCE = 0.01


@inlined_kernel
def _offer(model: Tables, word: int, form: int, mask: np.uint64, listed: int) -> int:
    """Put a word in `items`, and note documents that have it in this form. Returns the length of the list."""
    row = model.words[word]
    if not row["place"]:
        if listed == len(model.items):
            return listed
        item = model.items[listed]
        item["word"], item["masks"][0], item["masks"][1], item["forms"][0] = word, 0, 0, form
        listed += 1
        row["place"] = listed
    item = model.items[row["place"] - 1]
    if form == item["forms"][0]:
        item["masks"][0] |= mask
    elif form == item["forms"][1] or not item["masks"][1]:
        item["forms"][1] = form
        item["masks"][1] |= mask
    return listed


@inlined_kernel
def _gather(model: Tables, slot: int) -> int:
    """List the words of the old profile and of the documents that have joined since."""
    topic, listed, renewed = model.topics[slot], integer(0), np.uint64(0)
    first = max(topic["described"], topic["joined"] - RECENT)
    for turn in range(first, topic["joined"]):
        renewed |= np.uint64(1) << np.uint64(turn % RECENT)
    for place in range(PROFILE):
        term = model.profiles[slot, place]
        if term["word"]:
            listed = _offer(model, integer(term["word"]), integer(term["form"]), term["mask"] & ~renewed, listed)
    for turn in range(first, topic["joined"]):
        index = model.recent[slot, turn % RECENT] - model.now[0]["dropped"]
        if index >= 0:
            for at in range(model.documents[index]["start"], model.documents[index]["stop"]):
                cell, bit = model.cells[at], np.uint64(1) << np.uint64(turn % RECENT)
                if cell["topic"] == slot or model.words[cell["word"]]["place"]:
                    listed = _offer(model, integer(cell["word"]), integer(cell["form"]), bit, listed)
    return int(listed)


@inlined_kernel
def _relevance(model: Tables, word: int, count: float, tokens: float, minor: bool) -> float:
    """The word's part in the topic's divergence from the background, less for a word that is in all topics."""
    row, in_use = model.words[word], len(model.topics) - model.now[0]["free_topics"] + 50
    spread = (row["length"] / (in_use * FILLER)) ** 2
    needed = min(1 + FILLER_ONSET * spread, FILLER_LIFT) if minor else 1.0
    lift = max(count / tokens / frequency(model, word) / needed, 1.001)
    preference = TRIPLE_PREFERENCE if row["parts"][2] else PAIR_PREFERENCE if row["parts"][0] else 1.0
    preference *= BOILERPLATE_PREFERENCE if row["boilerplate"] else 1.0
    return float(preference * max(count - 0.5, 0.1 * count) * np.log(np.float32(lift)) / (1 + spread))


@inlined_kernel
def _rank(model: Tables, slot: int, listed: int) -> int:
    """Put the most relevant words first in `items`, each in its usual form, and return how many they are."""
    items, tokens, kept = model.items, model.topics[slot]["tokens"] + 1e-9, 0
    minor = model.topics[slot]["size"] < DOMINANT * model.now[0]["seen"]
    for place in range(listed):
        item = items[place]
        word, usual = integer(item["word"]), int(bits_in(item["masks"][1]) > bits_in(item["masks"][0]))
        mask, form, count = item["masks"][usual], item["forms"][usual], count_of(model, word, slot)
        model.words[word]["place"] = 0
        relevance = np.float32(_relevance(model, word, count, tokens, minor))
        if relevance <= (items[PROFILE - 1]["relevance"] if kept == PROFILE else 0):
            continue
        kept = min(kept + 1, PROFILE)
        to = kept - 1
        while to and items[to - 1]["relevance"] < relevance:
            items[to] = items[to - 1]
            to -= 1
        item = items[to]
        item["word"], item["amount"], item["relevance"] = word, min(count / tokens, 1.0), relevance
        item["masks"][0], item["forms"][0] = mask, form
    return kept


@inner_kernel
def describe(model: Tables, slot: int) -> None:
    """Bring a topic's profile and key words up to date, and its anchors while it is young."""
    topic = model.topics[slot]
    kept, keys, own = _rank(model, slot, _gather(model, slot)), 0, 0
    for place in range(kept):
        item = model.items[place]
        word = model.words[item["word"]]
        if keys < ANCHORS and not word["parts"][0] and not (word["boilerplate"] and own >= LEAST_OWN_WORDS):
            topic["keys"][keys], topic["key_shares"][keys] = item["word"], item["amount"]
            keys += 1
            own += not word["boilerplate"]
    young = not topic["seeds"] and (topic["size"] <= SETTLED_SIZE or not topic["anchors"][0])
    for place in range(ANCHORS):
        topic["keys"][place] *= place < keys
        if young:
            usual = topic["key_shares"][place] >= ANCHOR_SHARE * topic["key_shares"][0]
            topic["anchors"][place] = topic["keys"][place] * usual
    shown = arrange(model, slot, kept)
    for place in range(PROFILE):
        item, term = model.items[place], model.profiles[slot, place]
        if place < kept:
            term["word"], term["share"] = item["word"], item["amount"]
            term["mask"], term["form"] = item["masks"][0], item["forms"][0]
            term["anchored"] = anchored(model, integer(model.words[item["word"]]["parts"][1] or item["word"]), slot)
        else:
            term["word"], term["mask"] = 0, 0
        term["shown"] = place < shown
    topic["described"], topic["described_at"], topic["changed"] = topic["joined"], model.now[0]["seen"], True


@table_kernel
def describe_topics(model: Tables, slots: Int64s) -> None:
    for slot in slots:
        describe(model, slot)
