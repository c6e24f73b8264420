"""How well the model foretells documents that it has not learned from, and how coherent its topics are."""

import numpy as np

from models.arrays import DAY
from models.coherence import coherence, diversity
from models.findings import QualityReading
from models.kernel import inlined_kernel, inner_kernel, integer
from models.topics.counts import count_of
from models.topics.mixing import MIXTURE_SMOOTHING, SHARES
from models.topics.placing import place_document
from models.topics.tables import LIVE, MIXED, Tables
from models.topics.vocabulary import UNSEEN_TOKENS

UNLISTED = 0.3
"""The share of a mixed document's next words that is expected from topics it has not shown yet."""
JUDGED_TOPICS = 20
JUDGED_EVERY = 16_000
JUDGED_WITHIN, JUDGED_AT_MOST_EVERY = 7 * DAY, 2000
"""Coherence costs more than a step, so it is measured only after many documents, or some documents and much time."""


@inlined_kernel
def _chance(model: Tables, index: int, word: int, common: float) -> float:
    """The word's chance in a document that has just been placed, given its chance in the background."""
    document = model.documents[index]
    if document["mixed"]:
        chance = total = 0.0
        for column in range(MIXED):
            slot, share = integer(model.columns[column]), model.chances[SHARES, column]
            if slot and share >= 0.5:
                smoothed = count_of(model, word, slot) + MIXTURE_SMOOTHING * common
                chance += share * smoothed / (model.topics[slot]["tokens"] + MIXTURE_SMOOTHING)
                total += share
        return (1 - UNLISTED) * chance / total + UNLISTED * common
    odds, count = model.odds[document["home"]], count_of(model, word, integer(document["home"]))
    return float(np.exp(odds["miss"]) * (common + odds["gain"] * count))


@inner_kernel
def foretell(model: Tables, index: int, bar: float) -> None:
    """Document completion: place a new document by every other token, and score the rest."""
    now, document, tokens = model.now[0], model.documents[index], 0
    place_document(model, index, bar, integer(0), integer(2))
    for at in range(document["start"], document["stop"]):
        cell = model.cells[at]
        cell["topic"] = 0
        tokens += cell["span"] == 1
        if cell["span"] == 1 and tokens % 2 == 0:
            # The count already holds this token, which stands in for the 1 that smoothing adds.
            common = model.words[cell["word"]]["count"] / (now["tokens"] + UNSEEN_TOKENS)
            now["tested"] += 1
            now["log_likelihood"] += np.log(_chance(model, index, integer(cell["word"]), common))
            now["unigram_log_likelihood"] += np.log(common)


def _judge(model: Tables) -> tuple[float, float, float] | tuple[()]:
    """NPMI, UMass and diversity of the most popular topics' leading words, in the documents of the window."""
    now, topics = model.now[0], model.topics
    since, waited = now["seen"] - now["judged_seen"], abs(now["clock"] - now["judged_clock"])
    if since < min(now["judged_seen"], JUDGED_AT_MOST_EVERY if waited >= JUDGED_WITHIN else JUDGED_EVERY):
        return ()
    live = np.flatnonzero((topics["status"] == LIVE) & (topics["keys"][:, 1] > 0))
    slots = live[np.argsort(-topics["popularity"][live, 1], kind="stable")[:JUDGED_TOPICS]]
    if not len(slots):
        return ()
    now["judged_seen"], now["judged_clock"] = now["seen"], now["clock"]
    shown = [profile["word"][profile["shown"]] for profile in model.profiles[slots]]
    offsets = np.append(model.documents["start"][: now["seen"] - now["dropped"]], now["cells"]).astype(np.int64)
    scores = coherence([words[:10] for words in shown], offsets, model.cells["word"][: now["cells"]])
    return float(scores.npmi.mean()), float(scores.umass.mean()), diversity([words[:25] for words in shown])


def take_readings(model: Tables) -> list[QualityReading]:
    """The reading for the documents since the last step, if any were tested."""
    now = model.now[0]
    if not now["tested"]:
        return []
    likelihoods = float(now["log_likelihood"]), float(now["unigram_log_likelihood"])
    reading = QualityReading(int(now["clock"]), int(now["tested"]), *likelihoods, *_judge(model))
    now["tested"] = now["log_likelihood"] = now["unigram_log_likelihood"] = 0
    return [reading]
