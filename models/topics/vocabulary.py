"""The open vocabulary: words' slots, their frequencies, and the phrases that they form."""

from typing import Any, NamedTuple

import numpy as np

from models.arrays import Bools, Int64s, UInt8s, UInt64s
from models.batch import JOINED
from models.kernel import pair_id
from models.topics.compiled import table_kernel
from models.topics.tables import LONGEST_PHRASE, MOST_TOKENS, Tables

UNSEEN_TOKENS = 2000.0
"""Tokens imagined before the stream began, so that no word of the first few documents looks common."""
DISSENT = 0.25
"""What another neighbour takes from the votes of a word's usual one, which must thus follow it a fifth of the time."""
PHRASE_VOTES = 3.0
PHRASE_SHARE = 0.3
"""A phrase's votes, as a share of its rarer word's count."""
PHRASE_LIFT = 12.0


class Arrivals(NamedTuple):
    """A batch, as kernels take it."""

    numbers: Int64s
    clock: Int64s
    copy: Bools
    offsets: Int64s
    words: UInt64s
    marks: UInt8s
    sightings: Int64s
    """Output: rows of (slot, first token, last token) whose spelling should be noted. Row 0 holds their number."""


@table_kernel
def position(model: Tables, word_id: np.uint64) -> int:
    """Where the id stands in the index, or would stand."""
    mask = len(model.index) - 1
    at = int(np.int64(word_id >> np.uint64(1))) & mask
    while model.index[at] and model.words[model.index[at]]["id"] != word_id:
        at = (at + 1) & mask
    return at


@table_kernel
def slot_of(model: Tables, word_id: np.uint64) -> int:
    """The word's slot, which is a fresh one if the word is new."""
    at = position(model, word_id)
    if not model.index[at]:
        now = model.now[0]
        now["free_words"] -= 1
        model.index[at] = model.free_words[now["free_words"]]
        model.words[model.index[at]]["id"] = word_id
    return int(np.int64(model.index[at]))


@table_kernel
def fill_index(model: Tables) -> None:
    for slot in range(1, len(model.words)):
        if model.words[slot]["id"]:
            model.index[position(model, model.words[slot]["id"])] = slot


@table_kernel
def frequency(model: Tables, word: int) -> float:
    """The word's chance under the background."""
    return float((model.words[word]["count"] + 1.0) / (model.now[0]["tokens"] + UNSEEN_TOKENS))


@table_kernel
def _vote(first: Any, second: Any) -> None:
    """Count a pair of neighbours: a majority vote for each word's follower and leader needs no table of pairs."""
    if first["follower"] == np.uint32(second["id"]):
        first["follower_votes"] += 1.0
    elif first["follower_votes"] > DISSENT:
        first["follower_votes"] -= DISSENT
    else:
        first["follower"], first["follower_votes"] = np.uint32(second["id"]), 1.0
    if second["leader"] == np.uint32(first["id"]):
        second["leader_votes"] += 1.0
    elif second["leader_votes"] > DISSENT:
        second["leader_votes"] -= DISSENT
    else:
        second["leader"], second["leader_votes"] = np.uint32(first["id"]), 1.0


@table_kernel
def _bound(first: Any, second: Any, tokens: float) -> bool:
    """Whether two neighbours belong to one phrase."""
    forward = first["follower_votes"] * (first["follower"] == np.uint32(second["id"]))
    votes = max(forward, second["leader_votes"] * (second["leader"] == np.uint32(first["id"])))
    return bool(
        votes >= max(PHRASE_VOTES, PHRASE_SHARE * min(first["count"], second["count"]))
        and votes * (tokens + UNSEEN_TOKENS) >= PHRASE_LIFT * first["count"] * second["count"]
        and first["id"] != second["id"]
        and not (first["ignored"] or second["ignored"])
    )


@table_kernel
def _write(model: Tables, arrivals: Arrivals, slot: int, first: int, last: int, teach: bool) -> None:
    """Append the cell for the tokens `first` to `last`."""
    now, word = model.now[0], model.words[slot]
    cell = model.cells[now["cells"]]
    cell["word"], cell["topic"], cell["span"], cell["covered"] = slot, 0, last - first + 1, False
    now["cells"] += 1
    if teach:
        word["count"] += 1.0
        now["tokens"] += first == last
    word["seen"] = min(word["seen"] + 1, 1 << 30 | 1)
    seen = word["seen"]
    if seen == 1 or (seen % 4 == 0 and (seen <= 32 or seen & (seen - 1) == 0)):
        arrivals.sightings[0, 0] += 1
        row = arrivals.sightings[0, 0]
        arrivals.sightings[row, 0], arrivals.sightings[row, 1], arrivals.sightings[row, 2] = slot, first, last


@table_kernel
def read_document(model: Tables, arrivals: Arrivals, row: int, phrases: bool) -> None:
    """Append a document's cells to the window: its tokens, then its phrases."""
    now, teach = model.now[0], not arrivals.copy[row]
    first = arrivals.offsets[row]
    stop = min(arrivals.offsets[row + 1], first + MOST_TOKENS)
    shift = now["cells"] - first
    for token in range(first, stop):
        _write(model, arrivals, slot_of(model, arrivals.words[token]), token, token, teach)
    if not phrases:
        return
    run = first
    for token in range(first + 1, stop + 1):
        if token < stop and arrivals.marks[token] & JOINED:
            before = model.words[model.cells[shift + token - 1]["word"]]
            word = model.words[model.cells[shift + token]["word"]]
            if teach:
                _vote(before, word)
            if token - run < LONGEST_PHRASE and _bound(before, word, now["tokens"]):
                continue
        if token - run > 1:
            phrase_id = arrivals.words[run]
            for part in range(run + 1, token):
                phrase_id = pair_id(phrase_id, arrivals.words[part])
            slot = slot_of(model, phrase_id)
            for part in range(run, token):
                model.cells[shift + part]["covered"] = True
                model.words[slot]["parts"][part - run] = model.cells[shift + part]["word"]
            _write(model, arrivals, slot, run, token - 1, teach)
        run = token
