"""Learning from each document as it comes: joining topics, founding candidates, and giving them ids."""

import numpy as np

from models.topics.compiled import table_kernel
from models.topics.counts import NEVER, count_document, set_odds
from models.topics.describing import describe, nearest
from models.topics.placing import place_document
from models.topics.reporting import Report, report_document
from models.topics.tables import CANDIDATE, DORMANT, FREE, HALF_LIVES, LIVE, RECENT, SPANS, Tables
from models.topics.vocabulary import Arrivals, read_document

NOVELTY = 0.2
"""The prior weight of a new theme, where all known topics together have about 1."""
SECOND_NOVELTY = 0.05
"""The same for a document's second try, when no others have come to join it."""
SECOND_TRY_AFTER = 2000
BIRTH_SIZE = 5.0
SAME_THEME = 0.6
RELATED_THEME = 0.3
LEAST_STEP = 128
"""Documents that must have come before the clock can bring on a step."""


@table_kernel
def birth_size(model: Tables) -> float:
    """Documents that a candidate needs for an id. A young stream asks for fewer, so as to show something."""
    seen = model.now[0]["seen"]
    return 2.0 if seen <= 100 else 3.0 if seen <= 1000 else BIRTH_SIZE


@table_kernel
def _fold(model: Tables, source: int, target: int) -> None:
    """Move a candidate's documents to a topic. Its slot is freed at the next step."""
    topic = model.topics[source]
    for turn in range(min(topic["joined"], RECENT)):
        index = model.recent[source, turn] - model.now[0]["dropped"]
        if index >= 0 and model.documents[index]["home"] == source:
            document = model.documents[index]
            count_document(model, index, -1.0)
            for at in range(document["start"], document["stop"]):
                if model.cells[at]["topic"] == source:
                    model.cells[at]["topic"] = target
            document["home"], document["changed"] = target, True
            count_document(model, index, 1.0)
    topic["status"], topic["twin"] = FREE, target
    model.odds[source]["prior"] = NEVER


@table_kernel
def promote(model: Tables, slot: int) -> None:
    """Make a candidate a live topic, unless its theme already has an id."""
    now, topic = model.now[0], model.topics[slot]
    describe(model, slot)
    kin, overlap = nearest(model, slot)
    if overlap >= SAME_THEME:
        _fold(model, slot, kin)
        slot, topic = kin, model.topics[kin]
        topic["last_time"] = now["clock"]
    else:
        now["last_id"] += 1
        topic["id"] = now["last_id"]
        topic["split_from"] = model.topics[kin]["id"] if overlap >= RELATED_THEME else 0
    if topic["status"] != LIVE:
        topic["status"], topic["changed"] = LIVE, True
        now["live"] += 1
        set_odds(model, slot)


@table_kernel
def _tend(model: Tables, slot: int) -> None:
    """See to a topic that a document has joined."""
    now, topic = model.now[0], model.topics[slot]
    room = now["live"] < now["most_live"]
    if topic["status"] == CANDIDATE:
        if room and topic["size"] >= birth_size(model):
            promote(model, slot)
        return
    if topic["status"] == DORMANT and room:
        topic["status"], topic["changed"] = LIVE, True
        now["live"] += 1
    if topic["joined"] - topic["described"] >= min(topic["described"] / 2, RECENT):
        describe(model, slot)
        kin, overlap = nearest(model, slot)
        topic["twin"] = kin if overlap >= SAME_THEME else 0


@table_kernel
def _settle(model: Tables, index: int, novelty: float) -> None:
    """Place a document that is in no counts, and learn from it unless it is a copy."""
    now, document = model.now[0], model.documents[index]
    spare = 0 if document["copy"] or not now["free_topics"] else np.int64(model.free_topics[now["free_topics"] - 1])
    place_document(model, index, np.log(novelty * now["worth"][0] * HALF_LIVES[0] / np.log(2)), spare, np.int64(1))
    document["changed"] = True
    home = np.int64(document["home"])
    if document["copy"]:
        return
    if home and home == spare:
        now["free_topics"] -= 1
        model.topics[home]["status"], model.topics[home]["last_time"] = CANDIDATE, now["clock"]
    count_document(model, index, 1.0)
    if home:
        _tend(model, home)


@table_kernel
def _revisit(model: Tables, index: int, novelty: float) -> None:
    if not model.documents[index]["copy"]:
        count_document(model, index, -1.0)
    _settle(model, index, novelty)


@table_kernel
def sweep(model: Tables) -> None:
    """Place every document of the window again."""
    for index in range(model.now[0]["seen"] - model.now[0]["dropped"]):
        _revisit(model, index, SECOND_NOVELTY)


@table_kernel
def step_is_due(model: Tables) -> bool:
    now = model.now[0]
    late = now["clock"] >= now["step_clock"] and now["seen"] - now["stepped"] >= LEAST_STEP
    return bool(now["seen"] >= now["step_seen"] or now["cells"] >= now["step_cells"] or late)


@table_kernel
def learn_until_step(model: Tables, arrivals: Arrivals, row: int, phrases: bool, report: Report) -> int:
    """Learn from the documents from `row` on, until a step is due. Returns the next row."""
    now = model.now[0]
    while row < len(arrivals.numbers) and not step_is_due(model):
        index = now["seen"] - now["dropped"]
        now["seen"] += 1
        now["clock"] = arrivals.clock[row]
        for span in range(SPANS):
            now["worth"][span] *= 2 ** (1 / HALF_LIVES[span])
        document = model.documents[index]
        document["number"], document["copy"] = arrivals.numbers[row], arrivals.copy[row]
        document["start"] = now["cells"]
        read_document(model, arrivals, row, phrases)
        document["stop"] = now["cells"]
        _settle(model, index, NOVELTY)
        report_document(model, index, report)
        earlier = index - SECOND_TRY_AFTER
        if earlier >= 0 and not model.topics[model.documents[earlier]["home"]]["id"]:
            _revisit(model, earlier, SECOND_NOVELTY)
        row += 1
    return row
