"""The topics' counts of words and documents, and the odds that follow from them."""

import numpy as np

from models.arrays import Float64s, Int32s
from models.topics.compiled import table_kernel
from models.topics.tables import ANCHORS, DORMANT, FREE, HALF_LIVES, RECENT, SPANS, Records, Tables

ON_TOPIC = 0.55
"""The share of a short text's words that come from its topic. The background gives the rest."""
SMOOTHING = 25.0
"""Tokens of background mixed into each topic, which keep a small one modest."""
DISCOUNT = 0.8
"""Taken off each count of a large topic, where a word seen once is most likely a stray."""
LEAST_PRIOR = 0.00008
FAINT = 0.3
"""A count that has decayed below this is dropped."""
NEVER = -1e30


@table_kernel
def count_of(model: Tables, word: int, topic: int) -> float:
    row = model.words[word]
    for at in range(row["start"], row["start"] + row["length"]):
        if model.entries[at]["topic"] == topic:
            return float(model.entries[at]["count"])
    return 0.0


@table_kernel
def add_count(model: Tables, word: int, topic: int, amount: float) -> None:
    """Change a count, never to below zero."""
    row, entries = model.words[word], model.entries
    if row["ignored"]:
        return
    at, stop = row["start"], row["start"] + row["length"]
    while at < stop and entries[at]["topic"] != topic:
        at += 1
    if at < stop:
        amount = max(amount, -entries[at]["count"])
        entries[at]["count"] += amount
        if entries[at]["count"] <= 0:
            entries[at] = entries[stop - 1]
            row["length"] -= 1
    elif amount > 0:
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
def set_odds(model: Tables, slot: int) -> None:
    """Work out what scoring needs, after a change to the topic."""
    now, topic, odds = model.now[0], model.topics[slot], model.odds[slot]
    own = topic["tokens"] / (topic["tokens"] + SMOOTHING)
    odds["gain"] = ON_TOPIC / (SMOOTHING + (1 - ON_TOPIC) * topic["tokens"])
    odds["discount"] = DISCOUNT * own
    odds["miss"] = np.log(1 - ON_TOPIC * own)
    prior = LEAST_PRIOR
    for span in range(SPANS):
        prior += now["trust"][span] * topic["popularity"][span]
    barred = topic["status"] == FREE or (topic["status"] == DORMANT and now["live"] >= now["most_live"])
    odds["prior"] = NEVER if barred else np.log(prior)


@table_kernel
def set_all_odds(model: Tables) -> None:
    for slot in range(1, len(model.topics)):
        if model.topics[slot]["status"] == FREE:
            model.odds[slot]["prior"] = NEVER
        else:
            set_odds(model, slot)


@table_kernel
def count_document(model: Tables, index: int, sign: float) -> None:
    """Add a document of the window to its topics' counts (sign 1), or take it out (sign -1)."""
    now, document = model.now[0], model.documents[index]
    serial, cells = now["dropped"] + index, model.cells
    held = distinct = 0
    for at in range(document["start"], document["stop"]):
        slot = np.int64(cells[at]["topic"])
        if slot:
            add_count(model, np.int64(cells[at]["word"]), slot, sign)
            if not model.odds[slot]["score"]:
                model.touched[distinct] = slot
                distinct += 1
            model.odds[slot]["score"] += 1
            held += 1
    for place in range(distinct):
        slot = np.int64(model.touched[place])
        topic, share = model.topics[slot], model.odds[slot]["score"] / held
        model.odds[slot]["score"] = 0
        topic["mass"] = max(topic["mass"] + sign * share, 0.0)
        topic["size"] = max(topic["size"] + sign * (slot == document["home"]), 0.0)
        for span in range(SPANS):
            worth = now["worth"][span] * np.exp2((serial + 1 - now["seen"]) / HALF_LIVES[span])
            topic["popularity"][span] = max(topic["popularity"][span] + sign * share * worth, 0.0)
        if sign > 0 and (slot == document["home"] or share >= 0.25):
            topic["last_seen"] = max(topic["last_seen"], serial)
            topic["last_time"] = now["clock"] if serial + 1 == now["seen"] else topic["last_time"]
            model.recent[slot, topic["joined"] % RECENT] = serial
            topic["joined"] += 1
        set_odds(model, slot)


@table_kernel
def _anchored(model: Tables, word: int, slot: int) -> bool:
    found = False
    for place in range(ANCHORS):
        found |= model.topics[slot]["anchors"][place] == word
    return found


@table_kernel
def compact(model: Tables, heirs: Int32s, scales: Float64s, fresh: Records, decay: float) -> None:
    """Rewrite all rows into `fresh`, with topic k's counts scaled by `scales[k]` and given to `heirs[k]` (0: nobody).

    Words' frequencies are multiplied by `decay`.
    """
    end = 0
    for word in range(1, len(model.words)):
        row = model.words[word]
        row["count"] *= decay
        row["follower_votes"] *= decay
        row["leader_votes"] *= decay
        start, moved = end, False
        for at in range(row["start"], row["start"] + row["length"]):
            slot = model.entries[at]["topic"]
            heir, count = heirs[slot], model.entries[at]["count"] * scales[slot]
            if not heir or (count < FAINT and not _anchored(model, word, np.int64(heir))):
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
    for at in range(model.now[0]["cells"]):
        model.cells[at]["topic"] = heirs[model.cells[at]["topic"]]
