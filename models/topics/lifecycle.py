"""What a step does to topics: retiring, merging and forgetting them, and learning their priors."""

import numpy as np

from models.arrays import DAY, Bools
from models.topics.counts import bequeath, compact
from models.topics.describing import describe_topics
from models.topics.learning import birth_size, promote_all
from models.topics.outbox import Outbox
from models.topics.priors import learn_half_life
from models.topics.tables import ANCHORS, CANDIDATE, DORMANT, FREE, LIVE, PROFILE, Records, Tables, wipe

MEMORY = 1500.0
DORMANT_MEMORY = 200.0
"""A topic remembers about this many of its own latest tokens, so silence costs it none of its leading words."""
MOST_DORMANT = 4000
CANDIDATE_PATIENCE = 2500
"""A candidate is dropped after this many documents of silence for each one that it has, up to three."""
SILENT_DOCUMENTS = 500
SILENT_GAPS = 8.0
SILENT_TIME = 7 * DAY
"""A topic goes dormant after all of these: so many documents, so many of its usual gaps, and so much time."""
LONG_SILENCE = 30_000
"""Or after this many documents, whatever the clock says."""
DISPLACEMENT = 1.5
"""When live topics are at their limit, a candidate must be this much more popular than the least of them."""


def retire(model: Tables) -> None:
    """Let silent topics go dormant, and keep the live ones within their limit."""
    now, topics = model.now[0], model.topics
    live = np.flatnonzero(topics["status"] == LIVE)
    last_seen = topics["last_seen"][live]
    silence, usual_gap = now["seen"] - last_seen, (last_seen - topics["first_seen"][live]) / (topics["size"][live] + 1)
    silent = silence >= SILENT_DOCUMENTS + SILENT_GAPS * usual_gap
    silent &= abs(now["clock"] - topics["last_time"][live]) >= SILENT_TIME
    silent |= (topics["size"][live] == 0) & (topics["seeds"][live] == 0)  # its documents have all moved away
    staying = live[~silent & (silence < LONG_SILENCE)]
    waiting = np.flatnonzero((topics["status"] == CANDIDATE) & (topics["size"] >= birth_size(int(now["seen"]))))
    popularity = topics["popularity"][:, 1]
    tenure = np.where(topics["seeds"][staying], np.inf, popularity[staying] * DISPLACEMENT)
    ranks = np.argsort(-np.concatenate([tenure, popularity[waiting]]), kind="stable")
    chosen = np.concatenate([staying, waiting])[ranks[: now["most_live"]]]
    leaving = live[~np.isin(live, chosen, kind="table")] if len(chosen) else live
    topics["status"][leaving], topics["changed"][leaving] = DORMANT, True
    now["live"] = len(live) - len(leaving)
    promote_all(model, chosen[topics["status"][chosen] == CANDIDATE])


def twins(model: Tables) -> list[tuple[int, int]]:
    """Pairs of slots (source, target) that have become one theme. No slot is in two pairs.

    The older id stays, unless all its documents have left it.
    """
    topics = model.topics
    pairs: list[tuple[int, int]] = []
    busy: set[int] = set()
    for slot in np.flatnonzero((topics["twin"] > 0) & (topics["id"] > 0)).tolist():
        twin, topics["twin"][slot] = int(topics["twin"][slot]), 0
        source, target = sorted((slot, twin), key=lambda one: (topics["size"][one] > 0, -topics["id"][one]))
        if not topics["seeds"][source] and not busy & {source, target}:
            pairs.append((source, target))
            busy |= {source, target}
    return pairs


def _expired(model: Tables) -> Bools:
    """Candidates that came to nothing, and the least notable dormant topics when these are too many."""
    now, topics = model.now[0], model.topics
    status, size, silence = topics["status"].copy(), topics["size"].copy(), now["seen"] - topics["last_seen"]
    expired: Bools = (status == CANDIDATE) & (silence >= CANDIDATE_PATIENCE * np.minimum(size, 3))
    if np.count_nonzero(status == DORMANT) > MOST_DORMANT:
        forgettable = (status == DORMANT) & (topics["seeds"] == 0)
        forgettable[model.cells["topic"][: now["cells"]]] = False
        slots = np.flatnonzero(forgettable)
        surplus = np.count_nonzero(status == DORMANT) - MOST_DORMANT * 9 // 10
        expired[slots[np.argsort(size[slots] / (silence[slots] + 1), kind="stable")[:surplus]]] = True
    return expired


def _absorb(model: Tables, source: int, target: int) -> None:
    """Add one topic's totals to another's. `compact` moves the counts."""
    giver, taker = model.topics[source], model.topics[target]
    for field in ("tokens", "size", "popularity"):
        taker[field] += giver[field]
    if not giver["id"]:
        return
    for field in ("last_seen", "last_time", "united"):
        taker[field] = max(taker[field], giver[field])
    taker["status"] = min(taker["status"], giver["status"])
    # The merged topic must admit the documents of both themes, and its next profile must weigh the words of both.
    interleaved = np.column_stack([taker["anchors"], giver["anchors"]]).ravel().tolist()
    anchors = list(filter(None, dict.fromkeys(interleaved)))[:ANCHORS]
    taker["anchors"][: len(anchors)] = anchors
    model.profiles[target, PROFILE // 2 :] = model.profiles[source, : PROFILE // 2]
    model.profiles["mask"][target, PROFILE // 2 :] = 0


def reshape(model: Tables, merges: list[tuple[int, int]], fresh: Records, outbox: Outbox) -> Tables:
    """Forget, merge and drop topics in one pass, which moves the counts to `fresh`."""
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

    scales = np.where(topics["status"] == DORMANT, DORMANT_MEMORY, MEMORY) / (topics["tokens"] + 1e-9)
    scales = scales.clip(0.5 ** ((now["seen"] - now["stepped"]) / learn_half_life(model)), 1)
    topics["tokens"] *= scales
    for source, target in merges:
        outbox.note_merge(int(topics["id"][source]), int(topics["id"][target]))
    for source in leaving[heirs[leaving] > 0].tolist():
        _absorb(model, source, heirs[source])
    topics["twin"][gone[topics["twin"]]] = 0
    bequeath(model, heirs, scales)
    compact(model, heirs, scales, fresh)
    model = model._replace(entries=fresh)
    for table in (topics, model.odds):
        wipe(table, leaving)
    wipe(model.profiles, leaving[model.profiles["word"][leaving, 0] > 0])
    now["live"] = np.count_nonzero(topics["status"] == LIVE)
    describe_topics(model, np.array([target for _, target in merges], np.int64))
    return model
