"""How well the model foretells documents that it has not learned from, and how coherent its topics are."""

import numpy as np

from models.arrays import DAY, SECOND
from models.coherence import coherence, diversity
from models.findings import QualityReading
from models.kernel import inlined_kernel, inner_kernel, integer
from models.topics.counts import count_of
from models.topics.mixing import MIXTURE_SMOOTHING, SHARES
from models.topics.placing import place_document
from models.topics.tables import LIVE, MIXED, Tables
from models.topics.vocabulary import UNSEEN_TOKENS, Arrivals

TESTED_EVERY = 16
LEAST_TESTED = 50
"""Every document is tested until its slice has had this many tokens scored."""
UNLISTED = 0.3
"""The share of a mixed document's next words that is expected from topics it has not shown yet."""
JUDGED_TOPICS = 20
JUDGED_EVERY = 16_000
JUDGED_WITHIN, JUDGED_AT_MOST_EVERY = 7 * DAY, 6000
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
            now["slice_tested"] += 1
            now["log_likelihood"] += np.log(_chance(model, index, integer(cell["word"]), common))
            now["unigram_log_likelihood"] += np.log(common)


@inlined_kernel
def wants_test(model: Tables, arrivals: Arrivals, row: int) -> bool:
    """Whether to foretell this document. If it is the first of a slice, the reading so far is put out."""
    now = model.now[0]
    if arrivals.slices[row] != now["tested_slice"]:
        if now["tested"]:
            arrivals.readings[0, 0] += 1
            reading = arrivals.readings[int(arrivals.readings[0, 0])]
            reading[0], reading[1] = now["tested_slice"] // SECOND, now["tested"]
            reading[2], reading[3] = now["log_likelihood"], now["unigram_log_likelihood"]
        now["tested_slice"] = arrivals.slices[row]
        now["tested"] = now["slice_tested"] = now["log_likelihood"] = now["unigram_log_likelihood"] = 0
    return not arrivals.copy[row] and (now["slice_tested"] < LEAST_TESTED or now["seen"] % TESTED_EVERY == 0)


def judge(model: Tables) -> None:
    """Measure the coherence and diversity of the most popular topics' leading words, in the window's documents."""
    now, topics = model.now[0], model.topics
    since, waited = now["seen"] - now["judged_seen"], abs(now["clock"] - now["judged_clock"])
    if since < min(now["judged_seen"], JUDGED_AT_MOST_EVERY if waited >= JUDGED_WITHIN else JUDGED_EVERY):
        return
    live = np.flatnonzero((topics["status"] == LIVE) & (topics["keys"][:, 1] > 0))
    slots = live[np.argsort(-topics["popularity"][live, 1], kind="stable")[:JUDGED_TOPICS]]
    if not len(slots):
        return
    now["judged_seen"], now["judged_clock"] = now["seen"], now["clock"]
    shown = [profile["word"][profile["shown"]] for profile in model.profiles[slots]]
    offsets = np.append(model.documents["start"][: now["seen"] - now["dropped"]], now["cells"]).astype(np.int64)
    scores = coherence([words[:10] for words in shown], offsets, model.cells["word"][: now["cells"]].copy())
    now["judged"] = scores.npmi.mean(), scores.umass.mean(), diversity([words[:25] for words in shown])


def _reading(model: Tables, start: int, tokens: int, likelihood: float, unigram: float) -> QualityReading:
    now = model.now[0]
    return QualityReading(start, tokens, likelihood, unigram, *(now["judged"].tolist() if now["judged_seen"] else ()))


def closed_readings(model: Tables, arrivals: Arrivals) -> list[QualityReading]:
    """Empty the readings of the slices that the clock has left."""
    rows, arrivals.readings[0, 0] = arrivals.readings[1 : int(arrivals.readings[0, 0]) + 1].tolist(), 0
    return [_reading(model, int(start) * SECOND, int(tokens), *likelihoods) for start, tokens, *likelihoods in rows]


def open_reading(model: Tables) -> list[QualityReading]:
    """Empty the reading of the clock's slice, if a document was tested since the last one."""
    now = model.now[0]
    fields = (now[name].item() for name in ("tested_slice", "tested", "log_likelihood", "unigram_log_likelihood"))
    readings = [_reading(model, *fields)] if now["tested"] else []
    now["tested"] = now["log_likelihood"] = now["unigram_log_likelihood"] = 0
    return readings
