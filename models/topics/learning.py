"""Learning from each document as it comes: joining topics, founding candidates, and giving them ids."""

import numpy as np

from models.arrays import Int64s
from models.kernel import flag, inlined_kernel, inner_kernel, integer, table_kernel
from models.topics.counts import add_count, count_document, count_of, set_odds
from models.topics.describing import describe
from models.topics.kinship import RELATED_THEME, SAME_THEME, find_twin, nearest
from models.topics.placing import place_document
from models.topics.quality import foretell, wants_test
from models.topics.reporting import Report, report_document
from models.topics.splitting import find_sides, presence
from models.topics.tables import CANDIDATE, DORMANT, FREE, HALF_LIVES, LIVE, MOST_CELLS, PROFILE, RECENT, SPANS, Tables
from models.topics.vocabulary import Arrivals, read_document

SECOND_NOVELTY = 0.05
"""The prior weight of a new theme at a document's second try, when too few others have come to join it."""
CROWDED = 0.02
"""Both novelties shrink by this while live topics are at their limit, which makes the topics broader."""
SECOND_TRY_AFTER = 2000
MIXTURE_TRY_AFTER = 400
"""A document that has no topic is placed again after the first of these, and a mixture also after the second."""
BIRTH_SIZE = 5
FEW_TEXTS = 100
"""While a stream has no more different texts than this, copies count towards a birth, or it might show nothing."""
STALE_AFTER = 2000
"""A topic's words are renewed when it has grown by half, or gets a document this long after they last were."""
LEAST_STEP = 512
"""Documents that must have come before the clock can bring on a step."""
_GROWTH = tuple(2 ** (1 / half_life) for half_life in HALF_LIVES)


@table_kernel
def birth_size(seen: int) -> int:
    """Documents that a candidate needs for an id. A young stream asks for fewer, so as to show something."""
    return 2 if seen <= 100 else 3 if seen <= 1000 else BIRTH_SIZE


@inner_kernel
def _move(model: Tables, source: int, target: int, turns: np.uint64) -> None:
    """Move those of a topic's recent documents that are in the mask `turns` and still in the window."""
    for turn in range(min(model.topics[source]["joined"], RECENT)):
        index = model.recent[source, turn] - model.now[0]["dropped"]
        if turns >> np.uint64(turn) & np.uint64(1) and index >= 0 and model.documents[index]["home"] == source:
            document = model.documents[index]
            count_document(model, index, -1.0, flag(False))
            for at in range(document["start"], document["stop"]):
                if model.cells[at]["topic"] == source:
                    model.cells[at]["topic"] = target
            document["home"], document["changed"] = target, True
            count_document(model, index, 1.0, flag(True))


@inlined_kernel
def _found_candidate(model: Tables, index: int) -> int:
    now = model.now[0]
    now["free_topics"] -= 1
    slot = integer(model.free_topics[now["free_topics"]])
    model.topics[slot]["status"], model.topics[slot]["first_seen"] = CANDIDATE, now["dropped"] + index
    return int(slot)


@inlined_kernel
def _make_live(model: Tables, slot: int) -> None:
    topic = model.topics[slot]
    if topic["status"] != LIVE:
        topic["status"], topic["changed"] = LIVE, True
        model.now[0]["live"] += 1
        set_odds(model, slot)


@inner_kernel
def promote(model: Tables, slot: int) -> None:
    """Make a candidate a live topic, unless its theme already has an id."""
    now, topic = model.now[0], model.topics[slot]
    describe(model, slot)
    kin, overlap = nearest(model, slot)
    if overlap >= SAME_THEME:
        topic["status"], topic["twin"] = FREE, kin  # the next step moves what is left, and frees the slot
        set_odds(model, slot)
        _move(model, slot, kin, ~np.uint64(0))
    else:
        now["last_id"] += 1
        topic["id"] = now["last_id"]
        topic["split_from"] = topic["split_from"] or (model.topics[kin]["id"] if overlap >= RELATED_THEME else 0)
    _make_live(model, kin if overlap >= SAME_THEME else slot)


@table_kernel
def promote_all(model: Tables, slots: Int64s) -> None:
    for slot in slots:
        promote(model, slot)


@inner_kernel
def _split(model: Tables, slot: int) -> None:
    """If the topic holds two themes, give one of them, with its words, to a new topic."""
    now, topic = model.now[0], model.topics[slot]
    if topic["seeds"] or topic["united"] or not now["free_topics"] or now["live"] >= now["most_live"]:
        return
    staying, leaving = find_sides(model, slot)
    if not leaving:
        return
    child = _found_candidate(model, now["seen"] - now["dropped"] - 1)
    model.topics[child]["split_from"] = topic["id"]
    _move(model, slot, child, leaving)
    for place in range(PROFILE):
        word, mask = integer(model.profiles[slot, place]["word"]), model.profiles[slot, place]["mask"]
        if presence(mask, staying) < presence(mask, leaving) / 4:
            add_count(model, word, slot, -count_of(model, word, slot))
    topic["anchors"][0] = 0  # has `describe` choose them anew
    set_odds(model, slot)
    describe(model, slot)
    if model.topics[child]["size"] >= BIRTH_SIZE:
        promote(model, child)


@inlined_kernel
def _tend(model: Tables, slot: int) -> None:
    """See to a topic that a document has joined."""
    now, topic = model.now[0], model.topics[slot]
    room = now["live"] < now["most_live"]
    if topic["status"] == CANDIDATE:
        if room and topic["size"] >= birth_size(now["seen"]):
            promote(model, slot)
        return
    if topic["status"] == DORMANT and room:
        _make_live(model, slot)
    grown = topic["joined"] - topic["described"] >= min(topic["described"] / 2, RECENT)
    if grown or now["seen"] - topic["described_at"] > STALE_AFTER:
        describe(model, slot)
        find_twin(model, slot)
        _split(model, slot)


@inlined_kernel
def bar(model: Tables, novelty: float) -> float:
    """The log odds that a topic must pass, in the unit of popularity."""
    now = model.now[0]
    crowding = CROWDED if now["live"] >= now["most_live"] else 1.0
    return float(np.log(novelty * crowding * now["worth"][0] * HALF_LIVES[0] / np.log(2)))


@inlined_kernel
def _credit_spans(model: Tables, slot: int) -> None:
    """The expectation step of learning how far back popularity should look."""
    now, popularity, total = model.now[0], model.topics[slot]["popularity"], 1e-12
    for span in range(SPANS):
        total += now["trust"][span] * popularity[span] / now["filled"][span] / now["worth"][span]
    for span in range(SPANS):
        now["credit"][span] += now["trust"][span] * popularity[span] / now["filled"][span] / now["worth"][span] / total


@inlined_kernel
def _mentions(model: Tables, slot: int) -> int:
    """About how many documents the topic has had, with their copies."""
    return int(model.topics[slot]["popularity"][SPANS - 1] / model.now[0]["worth"][SPANS - 1] + 0.5)


@inlined_kernel
def _keep_alive(model: Tables, slot: int) -> None:
    """A copy teaches no words, but shows that its topic is still talked about."""
    now, topic = model.now[0], model.topics[slot]
    if not slot or (topic["status"] == CANDIDATE and now["documents"] > FEW_TEXTS):
        return
    topic["last_seen"], topic["last_time"] = now["seen"] - 1, now["clock"]
    for span in range(SPANS):
        topic["popularity"][span] += now["worth"][span]
    set_odds(model, slot)
    if now["live"] < now["most_live"]:
        if topic["id"]:
            _make_live(model, slot)
        elif _mentions(model, slot) >= birth_size(now["seen"]):
            promote(model, slot)


@inner_kernel
def _settle(model: Tables, index: int, novelty: float, again: bool) -> None:
    """Place a document, for the first time or `again`, and learn from it unless it is a copy."""
    now, document = model.now[0], model.documents[index]
    teach, former = not document["copy"], document["home"] if again else -1
    if again and teach:
        if former and model.topics[former]["size"] == 1 and _mentions(model, integer(former)) > 1:
            return  # its copies would be left without a topic
        count_document(model, index, -1.0, flag(False))
    spare = integer(model.free_topics[now["free_topics"] - 1] if teach and now["free_topics"] else 0)
    place_document(model, index, bar(model, novelty), spare, integer(1))
    home, document["changed"] = integer(document["home"]), True
    if not teach and not again:
        _keep_alive(model, home)
    if not (teach and home):
        return
    if home == spare:
        _found_candidate(model, index)
    elif not again and model.topics[home]["id"]:
        _credit_spans(model, home)
    count_document(model, index, 1.0, home != former)
    if home != former:
        _tend(model, home)


@table_kernel
def revisit(model: Tables, indexes: Int64s) -> None:
    """Place these documents of the window again."""
    for index in indexes:
        _settle(model, index, SECOND_NOVELTY, flag(True))


@table_kernel
def review(model: Tables) -> None:
    """Describe all live topics afresh, after many documents have moved."""
    for slot in range(1, len(model.topics)):
        topic = model.topics[slot]
        if topic["status"] == LIVE and not topic["seeds"]:
            if topic["size"]:
                topic["described"] = 0
                describe(model, slot)
            find_twin(model, slot)


@inlined_kernel
def _is_unplaced(model: Tables, index: int) -> bool:
    return not model.topics[model.documents[index]["home"]]["id"]


@inlined_kernel
def _step_is_due(model: Tables) -> bool:
    now = model.now[0]
    late = now["clock"] >= now["step_clock"] and now["seen"] - now["stepped"] >= LEAST_STEP
    full = now["cells"] >= now["step_cells"] or now["free_words"] < MOST_CELLS
    return bool(now["seen"] >= now["step_seen"] or full or late)


@table_kernel
def learn_until_step(model: Tables, arrivals: Arrivals, first: int, phrases: bool, report: Report) -> tuple[int, bool]:
    """Learn from the documents from row `first` on. Returns the next row, and whether a step is due before it."""
    now = model.now[0]
    for row in range(first, len(arrivals.numbers)):
        index = now["seen"] - now["dropped"]
        now["seen"] += 1
        now["clock"] = arrivals.clock[row]
        for span in range(SPANS):
            now["worth"][span] *= _GROWTH[span]
        document = model.documents[index]
        document["number"], document["copy"] = arrivals.numbers[row], arrivals.copy[row]
        document["start"] = now["cells"]
        read_document(model, arrivals, row, phrases)
        document["stop"] = now["cells"]
        if wants_test(model, arrivals, row):
            foretell(model, index, bar(model, now["novelty"]))
        _settle(model, index, now["novelty"], flag(False))
        report_document(model, index, report)
        earlier = index - SECOND_TRY_AFTER
        if earlier >= 0 and _is_unplaced(model, earlier):
            _settle(model, earlier, SECOND_NOVELTY, flag(True))
        earlier = index - MIXTURE_TRY_AFTER
        if earlier >= 0 and model.documents[earlier]["mixed"] and _is_unplaced(model, earlier):
            _settle(model, earlier, SECOND_NOVELTY, flag(True))
        if _step_is_due(model):
            return row + 1, True
    return len(arrivals.numbers), False
