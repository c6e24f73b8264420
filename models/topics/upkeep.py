"""The work of a step, done every so many documents: forgetting, merging, retiring, and making room."""

import numpy as np

from models.arrays import DAY, Bools, Int32s, Int64s
from models.topics.counts import compact, set_all_odds
from models.topics.describing import describe
from models.topics.learning import birth_size, promote
from models.topics.outbox import Outbox
from models.topics.spelling import Spellings
from models.topics.tables import (
    CANDIDATE,
    DORMANT,
    ENTRY,
    FREE,
    HALF_LIVES,
    LIVE,
    MOST_TOKENS,
    Records,
    Tables,
    as_bytes,
    extended,
)
from models.topics.vocabulary import fill_index

STEP_DOCUMENTS = 1024
STEP_CELLS = 40_000
WINDOW_DOCUMENTS = 6144
WINDOW_CELLS = 250_000
MOST_WORDS = 100_000
"""Past this many words and phrases, the rarest that are not in use are forgotten."""
MOST_DORMANT = 4000
BACKGROUND_HALF_LIFE = 60_000.0
MEMORY = 300.0
"""A topic's words are those of about this many of its latest documents."""
DORMANT_MEMORY = 12.0
CANDIDATE_PATIENCE = 2500
"""A candidate is dropped after this many documents of silence for each one that it has."""
SILENT_DOCUMENTS, SILENT_TIME = 300, 7 * DAY
LONG_SILENT_DOCUMENTS = 30_000
DISPLACEMENT = 1.5
"""When live topics are at their limit, a candidate must be this much more popular than the least of them."""


def _wipe(table: Records, slots: Int64s) -> None:
    as_bytes(table).reshape(len(table), -1)[slots] = 0


def _stack(free: Int32s, unused: Bools) -> int:
    """Fill a stack with the unused slots, the lowest on top, and return their number."""
    slots = np.flatnonzero(unused[1:])[::-1] + 1
    free[: len(slots)] = slots
    return len(slots)


def retire(model: Tables) -> None:
    """Let silent topics go dormant, and keep the live ones within their limit."""
    now, topics = model.now[0], model.topics
    silence = now["seen"] - topics["last_seen"]
    silent = (silence >= SILENT_DOCUMENTS) & (now["clock"] - topics["last_time"] >= SILENT_TIME)
    silent |= silence >= LONG_SILENT_DOCUMENTS
    live = topics["status"] == LIVE
    staying = np.flatnonzero(live & ~silent)
    waiting = np.flatnonzero((topics["status"] == CANDIDATE) & (topics["size"] >= birth_size(model)))
    popularity = topics["popularity"][:, 1]
    claims = np.concatenate([popularity[staying] * DISPLACEMENT, popularity[waiting]])
    claims[: len(staying)][topics["seeded"][staying]] = np.inf
    chosen = np.concatenate([staying, waiting])[np.argsort(-claims, kind="stable")[: now["most_live"]]]
    newcomers = chosen[~live[chosen]]
    now["live"] = len(chosen) - len(newcomers)
    live[chosen] = False
    topics["status"][live], topics["changed"][live] = DORMANT, True
    for slot in newcomers.tolist():
        promote(model, slot)


def twins(model: Tables) -> list[tuple[int, int]]:
    """Pairs of slots (source, target) that have become one theme. The older id stays; no slot is in two pairs."""
    topics, pairs, busy = model.topics, [], set()
    for slot in np.flatnonzero((topics["twin"] > 0) & (topics["id"] > 0)).tolist():
        target, source = sorted((slot, int(topics["twin"][slot])), key=topics["id"].__getitem__)
        topics["twin"][slot] = 0
        if topics["id"][target] and not topics["seeded"][source] and not busy & {source, target}:
            pairs.append((source, target))
            busy |= {source, target}
    return pairs


def _expired(model: Tables) -> Bools:
    """Candidates that came to nothing, and the dormant topics that are too many."""
    now, topics = model.now[0], model.topics
    silence = now["seen"] - topics["last_seen"]
    expired = (topics["status"] == CANDIDATE) & (silence > CANDIDATE_PATIENCE * np.minimum(topics["size"], 3))
    expired |= (topics["status"] == CANDIDATE) & (topics["size"] == 0)
    dormant = np.flatnonzero((topics["status"] == DORMANT) & ~topics["seeded"])
    if len(dormant) > MOST_DORMANT:
        worth = topics["size"][dormant] / (silence[dormant] + 1)
        expired[dormant[np.argsort(worth, kind="stable")[: len(dormant) - MOST_DORMANT * 9 // 10]]] = True
        in_window = np.zeros(len(topics), bool)
        in_window[model.cells["topic"][: now["cells"]]] = True
        in_window[model.documents["home"][: now["seen"] - now["dropped"]]] = True
        expired &= ~(in_window & (topics["id"] > 0))
    return expired


def _absorb(model: Tables, source: int, target: int) -> None:
    """Add one topic's totals to another's. `compact` moves the counts."""
    giver, taker = model.topics[source], model.topics[target]
    for field in ("tokens", "mass", "size", "popularity"):
        taker[field] += giver[field]
    for field in ("last_seen", "last_time"):
        taker[field] = max(taker[field], giver[field])
    taker["status"] = min(taker["status"], giver["status"])
    # The merged topic must admit the documents of both themes, and its next profile must weigh the words of both.
    for mine, theirs in (
        (taker["anchors"], giver["anchors"]),
        (model.profiles["word"][target], model.profiles["word"][source]),
    ):
        words = [word for word in dict.fromkeys(np.column_stack([mine, theirs]).ravel().tolist()) if word][: len(mine)]
        mine[: len(words)] = words


def reshape(model: Tables, outbox: Outbox, merges: list[tuple[int, int]]) -> Tables:
    """Forget, merge and drop topics in one pass over the counts."""
    now, topics = model.now[0], model.topics
    gone = _expired(model)
    heirs = np.where(gone, 0, np.arange(len(topics))).astype(np.int32)
    for source, target in merges:
        heirs[source], heirs[target], gone[source], gone[target] = target, target, True, False
    folded = np.flatnonzero((topics["status"] == FREE) & (topics["twin"] > 0))
    heirs[folded], gone[folded] = heirs[topics["twin"][folded]], True
    leaving = np.flatnonzero(gone)
    if len(named := leaving[topics["id"][leaving] > 0]):
        outbox.collect_topics(model, named)

    scales = np.minimum(1, np.where(topics["status"] == DORMANT, DORMANT_MEMORY, MEMORY) / (topics["mass"] + 1e-9))
    topics["tokens"] *= scales
    topics["mass"] *= scales
    documents = model.documents[: now["seen"] - now["dropped"]]
    for source, target in merges:
        outbox.note_merge(int(topics["id"][source]), int(topics["id"][target]))
        _absorb(model, source, target)
    if merges:
        moved = np.flatnonzero(np.isin(model.cells["topic"][: now["cells"]], [source for source, _ in merges]))
        documents["changed"][np.searchsorted(documents["stop"], moved, side="right")] = True
    documents["home"] = heirs[documents["home"]]
    topics["twin"][gone[topics["twin"]]] = 0

    decay = 0.5 ** ((now["seen"] - now["stepped"]) / BACKGROUND_HALF_LIFE)
    fresh = np.empty(2 * now["entries"] + _spare_entries(model), ENTRY)
    compact(model, heirs, scales, fresh, decay)
    model = model._replace(entries=fresh)
    now["tokens"] *= decay
    for table in (topics, model.profiles):
        _wipe(table, leaving)
    now["live"] = np.count_nonzero(topics["status"] == LIVE)
    for _, target in merges:
        describe(model, target)
    return model


def slide_window(model: Tables, outbox: Outbox) -> None:
    now = model.now[0]
    held = int(now["seen"] - now["dropped"])
    documents = model.documents[:held]
    leaving = max(held - WINDOW_DOCUMENTS, int(np.searchsorted(documents["stop"], now["cells"] - WINDOW_CELLS)))
    if leaving > 0:
        outbox.collect_documents(model, leaving)
        shift = int(documents["start"][leaving])
        for table, first, stop in ((model.documents, leaving, held), (model.cells, shift, now["cells"])):
            as_bytes(table[: stop - first])[:] = as_bytes(table[first:stop])
        documents["start"] -= shift
        documents["stop"] -= shift
        now["dropped"] += leaving
        now["cells"] -= shift


def respell(model: Tables, spellings: Spellings, outbox: Outbox) -> None:
    if changed := spellings.settle():
        slots = np.array(changed)
        outbox.collect_words(model, slots[model.words["reported"][slots]])
        respelt = np.zeros(len(model.words), bool)
        respelt[slots] = True
        named = np.flatnonzero(model.topics["id"])
        model.topics["changed"][named] |= respelt[model.profiles["word"][named]].any(axis=1)


def forget_words(model: Tables, spellings: Spellings) -> None:
    """Keep the vocabulary bounded. Words of the window, of profiles and of anchors stay, as do stop words."""
    now, words = model.now[0], model.words
    if len(words) - now["free_words"] <= max(MOST_WORDS, now["kept_words"] * 5 // 4):
        return
    kept = words["ignored"].copy()
    for slots in (model.cells["word"][: now["cells"]], model.profiles["word"], model.topics["anchors"]):
        kept[slots] = True
    kept[np.argsort(-words["count"], kind="stable")[: MOST_WORDS // 2]] = True
    kept[words["parts"][kept]] = True
    leaving = np.flatnonzero(~kept & (words["id"] > 0))
    _wipe(words, leaving)
    spellings.forget(leaving.tolist())
    now["free_words"] = _stack(model.free_words, words["id"] == 0)
    now["kept_words"] = len(words) - now["free_words"]
    model.index[:] = 0
    fill_index(model)


def schedule(model: Tables) -> None:
    """Set when the next step is due, and bring popularity back to the unit of the present."""
    now = model.now[0]
    unit = np.log(2) / np.array(HALF_LIVES)
    if now["seen"]:
        model.topics["popularity"] *= unit / now["worth"]
    now["worth"] = unit
    now["stepped"] = now["seen"]
    now["step_seen"] = now["seen"] + np.clip(now["seen"] // 2, 8, STEP_DOCUMENTS)
    now["step_cells"] = now["cells"] + np.clip(now["cells"], MOST_TOKENS, STEP_CELLS)
    now["step_clock"] = now["clock"] + SILENT_TIME


def make_room(model: Tables, spellings: Spellings) -> Tables:
    """Grow the tables to hold whatever can come before the next step, so that kernels need no checks."""
    now = model.now[0]
    documents = int(now["step_seen"] - now["dropped"])
    cells = int(now["step_cells"]) + 2 * MOST_TOKENS
    model = model._replace(documents=extended(model.documents, documents), cells=extended(model.cells, cells))

    if now["free_words"] < cells - now["cells"]:
        slots = max(len(model.words) * 5 // 4, len(model.words) + cells - int(now["cells"] + now["free_words"]))
        index = np.zeros(1 << (2 * slots).bit_length(), np.int32)
        model = model._replace(words=extended(model.words, slots), free_words=np.zeros(slots, np.int32), index=index)
        now["free_words"] = _stack(model.free_words, model.words["id"] == 0)
        fill_index(model)
        spellings.make_room(slots)

    used = np.count_nonzero(model.topics["status"])
    wanted = used + 2 * int(now["step_seen"] - now["seen"]) + 1
    if wanted > len(model.topics):
        slots = min(wanted * 5 // 4, np.iinfo(np.int16).max)
        names = "topics", "free_topics", "odds", "profiles", "recent"
        grown = {name: extended(getattr(model, name), slots) for name in names}
        model = model._replace(touched=np.zeros(slots + 1, np.int32), **grown)
    now["free_topics"] = _stack(model.free_topics, (model.topics["status"] == FREE) & (model.topics["twin"] == 0))
    set_all_odds(model)
    return with_spare_entries(model)


def _spare_entries(model: Tables) -> int:
    """The most that rows can take up before the next step. Pages that are never written cost no memory.

    A cell is counted at most four times (arrival, second try, sweep, fold), and a row that doubles as it grows has
    taken less than four times its length.
    """
    return 4 * (int(model.now[0]["entries"]) + 4 * len(model.cells))


def with_spare_entries(model: Tables) -> Tables:
    used = int(model.now[0]["entries"])
    if len(model.entries) >= used + _spare_entries(model):
        return model
    return model._replace(entries=extended(model.entries[:used], used + _spare_entries(model)))
