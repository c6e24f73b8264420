"""What a step does to keep memory bounded, and to make room for all that can come before the next one."""

import mmap

import numpy as np

from models.arrays import DAY, Bools, Int32s, owners
from models.topics.counts import age_words, set_all_odds
from models.topics.outbox import Outbox
from models.topics.spelling import Spellings
from models.topics.tables import ENTRY, FREE, MOST_CELLS, MOST_TOKENS, Records, Tables, as_bytes, extended, wipe
from models.topics.vocabulary import fill_lookup

FIRST_STEPS = 8
"""A step follows each of the first documents, so that boilerplate is known before it can shape a topic."""
STEP_DOCUMENTS = 2048
STEP_CELLS = 160_000
STEP_TIME = 7 * DAY
NEW_WORDS = 0.15
"""The share of cells for which a word's slot is kept free. If more are new, the next step comes early."""
WINDOW_DOCUMENTS = 6144
WINDOW_CELLS = 400_000
MOST_WORDS = 100_000
"""Past this many words and phrases, the rarest that are not in use are forgotten."""
BACKGROUND_HALF_LIFE = 60_000.0
BOILERPLATE_SHARE = 0.75
BOILERPLATE_REPEATS = 1.3
"""A word that texts use more often than this is their subject, and no part of a fixed formula."""
BOILERPLATE_SAMPLE = 200
SECOND_TRY_SLOTS = 200
"""Room for the candidates of documents that are placed again. Without it, a long text is forced into a live topic."""
MOST_SLOTS = 26_000
"""Topics and candidates together. A row that long can still double its room within 16 bits."""


def _stack(free: Int32s, unused: Bools) -> int:
    """Fill a stack with the unused slots, the lowest on top, and return their number."""
    slots = np.flatnonzero(unused[1:])[::-1] + 1
    free[: len(slots)] = slots
    return len(slots)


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


def find_boilerplate(model: Tables) -> None:
    """Mark the words that are in most of the latest documents, and were as common all along. Seed words are spared.

    Left in, a greeting or footer makes any two texts look alike, and one topic can grow to take them all.
    """
    now, words = model.now[0], model.words
    words["boilerplate"] = False
    usual = words["count"] > np.float32(BOILERPLATE_SHARE * now["documents"])
    usual[model.topics["anchors"][model.topics["seeds"] > 0]] = False
    if usual.any():
        offsets = np.append(model.documents["start"][: now["seen"] - now["dropped"]], now["cells"])
        offsets = offsets[-BOILERPLATE_SAMPLE - 1 :].astype(np.int64)
        slots, common = model.cells["word"][offsets[0] : offsets[-1]], np.flatnonzero(usual)
        cells, held = usual[slots], np.zeros((len(common), len(offsets) - 1), bool)
        places = np.searchsorted(common, slots[cells])
        held[places, owners(offsets - offsets[0])[cells]] = True
        holders, uses = held.sum(axis=1), np.bincount(places, minlength=len(common))
        fixed = uses <= BOILERPLATE_REPEATS * holders
        words["boilerplate"][common] = fixed & (holders > BOILERPLATE_SHARE * held.shape[1])


def age_vocabulary(model: Tables, outbox: Outbox) -> None:
    """Let frequencies fade, and report the words whose usual form has changed."""
    now, respelt = model.now[0], np.zeros(len(model.words), bool)
    age_words(model, 0.5 ** ((now["seen"] - now["stepped"]) / BACKGROUND_HALF_LIFE), respelt)
    slots = np.flatnonzero(respelt)
    outbox.collect_words(model, slots[model.words["reported"][slots]])


def forget_words(model: Tables, spellings: Spellings, outbox: Outbox) -> None:
    """Keep the vocabulary bounded. Words of the window, of profiles and of anchors stay, as do stop words."""
    now, words = model.now[0], model.words
    if len(words) - now["free_words"] <= max(MOST_WORDS, now["kept_words"] * 5 // 4):
        return
    outbox.collect_respelt(model)
    kept = words["ignored"].copy()
    for slots in (model.cells["word"][: now["cells"]], model.profiles["word"], model.topics["anchors"]):
        kept[slots] = True
    counts = words["count"].copy()
    kept |= counts > np.sort(counts)[-MOST_WORDS // 2]
    kept[words["parts"][kept]] = True
    wipe(words, np.flatnonzero(~kept & (words["id"] > 0)))
    spellings.keep(kept)
    now["free_words"] = _stack(model.free_words, words["id"] == 0)
    now["kept_words"] = len(words) - now["free_words"]
    model.lookup[:] = 0
    fill_lookup(model)


def spare_entries(model: Tables, old: Records) -> Records:
    """An array that is long enough for the rows until the next step: `old`, if that will do.

    A cell is counted at most five times in a step, a row that doubles as it grows has taken less than four times its
    length, and resampling writes a row once more. That is far more than is ever written, and pages that are never
    written cost no memory.
    """
    wanted = 8 * int(model.now[0]["entries"]) + 24 * (int(model.now[0]["step_cells"]) + MOST_CELLS)
    if len(old) >= wanted:
        return old
    # np.zeros may get recycled memory, and would then write to all of it.
    return np.frombuffer(mmap.mmap(-1, 3 * wanted * ENTRY.itemsize, mmap.MAP_PRIVATE), ENTRY)


def with_spare_entries(model: Tables) -> Tables:
    entries = spare_entries(model, model.entries)
    if entries is not model.entries:
        used = as_bytes(model.entries[: model.now[0]["entries"]])
        as_bytes(entries)[: len(used)] = used
    return model._replace(entries=entries)


def plan_step(model: Tables) -> Tables:
    """Set when the next step is due, and grow the tables so that kernels need not check for room until then."""
    now = model.now[0]
    coming = 1 if now["seen"] < FIRST_STEPS else min(max(int(now["seen"]) // 2, FIRST_STEPS), STEP_DOCUMENTS)
    now["stepped"], now["step_seen"], now["step_clock"] = now["seen"], now["seen"] + coming, now["clock"] + STEP_TIME
    coming_cells = min(max(int(now["cells"]) // 2, MOST_TOKENS), STEP_CELLS)
    now["step_cells"] = now["cells"] + coming_cells
    for name, wanted in (("documents", now["step_seen"] - now["dropped"]), ("cells", now["step_cells"] + MOST_CELLS)):
        if wanted > len(table := getattr(model, name)):
            model = model._replace(**{name: extended(table, int(wanted) * 2)})

    if (lacking := int(NEW_WORDS * coming_cells) + MOST_CELLS - int(now["free_words"])) > 0:
        slots = (len(model.words) + lacking) * 3 // 2
        lookup = np.zeros(1 << (slots * 5 // 4).bit_length(), np.int32)
        model = model._replace(words=extended(model.words, slots), free_words=np.zeros(slots, np.int32), lookup=lookup)
        now["free_words"] = _stack(model.free_words, model.words["id"] == 0)
        fill_lookup(model)

    wanted = int(np.count_nonzero(model.topics["status"])) + coming + 2 + min(int(now["step_seen"]), SECOND_TRY_SLOTS)
    if len(model.topics) < min(wanted, MOST_SLOTS):
        slots = min(int(wanted) * 3 // 2, MOST_SLOTS)
        names = "topics", "free_topics", "odds", "profiles", "recent"
        grown = {name: extended(getattr(model, name), slots) for name in names}
        model = model._replace(touched=np.zeros(slots + 1, np.int32), **grown)
    now["free_topics"] = _stack(model.free_topics, model.topics["status"] == FREE)
    set_all_odds(model)
    return with_spare_entries(model)
