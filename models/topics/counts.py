"""The topics' counts of words and documents, and the odds that follow from them."""

import numpy as np

from models.arrays import Bools, Float64s, Int32s, Int64s, offsets_of, owners
from models.kernel import inlined_kernel, inner_kernel, integer, table_kernel
from models.topics.tables import ANCHORS, DORMANT, FREE, HALF_LIVES, LIVE, RECENT, RECRUITS, SPANS, Records, Tables

ON_TOPIC = 0.55
"""The share of a short text's words that come from its topic. The background gives the rest."""
SMOOTHING = 25.0
"""Tokens of background mixed into each topic, which keep a small one modest."""
DISCOUNT = 0.8
"""Taken off each count of a large topic, where a word seen once is most likely a stray."""
LEAST_PRIOR = 0.00008
ALWAYS, NEVER = 1e4, -1e30
TELLING_SHARE = 0.25
"""A mixed document is among the recent documents of each topic that has this much of it."""
FAINT = 0.3
"""A count that has decayed below this is dropped."""


def entries_of(model: Tables, words: Int64s) -> tuple[Int64s, Records]:
    """All entries of these words' rows, and for each the place of its word in `words`."""
    offsets = offsets_of(model.words["length"][words])
    places = owners(offsets)
    return places, model.entries[(model.words["start"][words] - offsets[:-1])[places] + np.arange(offsets[-1])]


@inlined_kernel
def _find(model: Tables, word: int, topic: int) -> int:
    """Where the count is in `entries`, or -1."""
    row = model.words[word]
    for at in range(row["start"], row["start"] + row["length"]):
        if model.entries[np.uint32(at)]["topic"] == topic:
            return at
    return -1


@inlined_kernel
def count_of(model: Tables, word: int, topic: int) -> float:
    at = _find(model, word, topic)
    return float(model.entries[at]["count"]) if at >= 0 else 0.0


@inlined_kernel
def add_count(model: Tables, word: int, topic: int, amount: float) -> None:
    """Change a count, never to below zero."""
    row, entries, at = model.words[word], model.entries, _find(model, word, topic)
    if at >= 0:
        amount = max(amount, -entries[at]["count"])
        entries[at]["count"] += amount
        if entries[at]["count"] <= 1e-4:
            row["length"] -= 1
            entries[at] = entries[row["start"] + row["length"]]
    elif amount > 0 and not row["ignored"]:
        if row["length"] == row["room"]:
            now = model.now[0]
            for offset in range(row["length"]):
                entries[now["entries"] + offset] = entries[row["start"] + offset]
            row["start"], row["room"] = now["entries"], max(2, 2 * row["room"])
            now["entries"] += row["room"]
        entry = entries[row["start"] + row["length"]]
        entry["topic"], entry["count"] = topic, amount
        row["length"] += 1
    else:
        return
    if not row["parts"][0]:
        model.topics[topic]["tokens"] = max(model.topics[topic]["tokens"] + amount, 0.0)


@table_kernel
def add_counts(model: Tables, words: Int64s, topic: int, amount: float) -> None:
    for word in words:
        add_count(model, word, topic, amount)


@inlined_kernel
def set_odds(model: Tables, slot: int) -> None:
    """Work out what scoring needs, after a change to the topic.

    A word's chance in a short text, over its chance p in the background, is exp(miss) * (1 + gain * count / p).
    """
    now, topic, odds = model.now[0], model.topics[slot], model.odds[slot]
    own = topic["tokens"] / (topic["tokens"] + SMOOTHING)
    odds["gain"] = ON_TOPIC / (SMOOTHING + (1 - ON_TOPIC) * topic["tokens"])
    odds["discount"] = DISCOUNT * own
    odds["miss"] = np.log(np.float32(1 - ON_TOPIC * own))
    odds["live"] = topic["status"] == LIVE
    prior = LEAST_PRIOR
    for span in range(SPANS):
        prior += now["trust"][span] * topic["popularity"][span]
    if topic["status"] == FREE or (topic["status"] == DORMANT and now["live"] >= now["most_live"]):
        odds["prior"] = NEVER
    else:
        odds["prior"] = ALWAYS if topic["seeds"] and topic["size"] < RECRUITS else np.log(np.float32(prior))


@table_kernel
def set_all_odds(model: Tables) -> None:
    for slot in range(1, len(model.topics)):
        if model.topics[slot]["status"] != FREE:
            set_odds(model, slot)


@inner_kernel
def count_document(model: Tables, index: int, sign: float, enlist: bool) -> None:
    """Add a document of the window to its topics' counts (sign 1), or take it out (sign -1).

    With `enlist` it also becomes one of their recent documents.
    """
    now, document = model.now[0], model.documents[index]
    serial = now["dropped"] + index
    held = distinct = 0
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        slot = integer(cell["topic"])
        if slot:
            cell["weight"] = 1 if sign > 0 else cell["weight"]
            add_count(model, integer(cell["word"]), slot, sign * cell["weight"])
            model.touched[distinct] = slot
            distinct += model.odds[slot]["score"] == 0
            model.odds[slot]["score"] += 1
            held += 1
    age = now["seen"] - 1 - serial
    for place in range(distinct):
        slot = integer(model.touched[place])
        topic, share = model.topics[slot], model.odds[slot]["score"] / held
        model.odds[slot]["score"] = 0
        topic["size"] += int(sign) * (slot == document["home"])
        for span in range(SPANS):
            worth = now["worth"][span] * (np.exp2(-age / HALF_LIVES[span]) if age else 1.0)
            topic["popularity"][span] = max(topic["popularity"][span] + sign * share * worth, 0.0)
        if enlist and (slot == document["home"] or share >= TELLING_SHARE):
            topic["last_seen"], topic["last_time"] = max(topic["last_seen"], serial), now["clock"]
            model.recent[slot, topic["joined"] % RECENT] = serial
            topic["joined"] += 1
        set_odds(model, slot)


@inlined_kernel
def anchored(model: Tables, word: int, slot: int) -> bool:
    found = False
    for place in range(ANCHORS):
        found |= model.topics[slot]["anchors"][place] == word
    return found


@table_kernel
def compact(model: Tables, heirs: Int32s, scales: Float64s, fresh: Records) -> None:
    """Rewrite all rows into `fresh`, with topic k's counts scaled by `scales[k]` and given to `heirs[k]` (0: none)."""
    end = 0
    for word in range(1, len(model.words)):
        row = model.words[word]
        if not row["room"]:
            continue
        start, moved = end, False
        for at in range(np.uint32(row["start"]), np.uint32(row["start"] + row["length"])):
            slot = np.uint32(model.entries[at]["topic"])
            heir, count = heirs[slot], model.entries[at]["count"] * scales[slot]
            if not heir or (count < FAINT and not anchored(model, word, integer(heir))):
                continue
            moved |= heir != slot
            to = start if moved else end
            while to < end and fresh[to]["topic"] != heir:
                to += 1
            if to < end:
                fresh[to]["count"] += count
            else:
                fresh[end]["topic"], fresh[end]["count"] = heir, count
                end += 1
        row["start"], row["length"] = start, end - start
        row["room"] = row["length"] + (row["length"] + 2) // 4
        end = start + row["room"]
    model.now[0]["entries"] = end


@table_kernel
def bequeath(model: Tables, heirs: Int32s, scales: Float64s) -> None:
    """Do to the window what `compact` does to the counts."""
    for index in range(model.now[0]["seen"] - model.now[0]["dropped"]):
        document = model.documents[index]
        document["home"] = heirs[document["home"]]
        for at in range(np.uint32(document["start"]), np.uint32(document["stop"])):
            cell = model.cells[at]
            slot = np.uint32(cell["topic"])
            cell["weight"] *= scales[slot]
            if heirs[slot] != slot:
                cell["topic"] = heirs[slot]
                document["changed"] |= document["mixed"] or heirs[slot] > 0


@table_kernel
def age_words(model: Tables, decay: float, respelt: Bools) -> None:
    """Let the background fade, and mark the words whose usual form has changed."""
    now = model.now[0]
    now["tokens"] *= decay
    now["documents"] *= decay
    for slot in range(1, len(model.words)):
        word = model.words[slot]
        if word["seen"]:
            word["count"] *= decay
            word["follower_votes"] *= decay
            word["leader_votes"] *= decay
            if word["form"] != word["voted_form"] and word["form_votes"] > 2:
                word["form"], respelt[slot] = word["voted_form"], True
