"""The open vocabulary: words' slots, their frequencies, and the phrases that they form."""

from typing import Any, NamedTuple

import numpy as np

from models.arrays import Bools, Float64s, Int64s, UInt8s, UInt64s
from models.batch import JOINED, Batch
from models.kernel import inlined_kernel, inner_kernel, integer, pair_id, table_kernel
from models.topics.tables import FORMS, LONGEST_PHRASE, MOST_TOKENS, Tables

UNSEEN_TOKENS = 2000.0
"""Tokens imagined before the stream began, so that no word of the first few documents looks common."""
DISSENT = 0.15
"""What another neighbour takes from the votes of a word's usual one, which must thus be more than one in eight."""
PHRASE_VOTES = 3.0
PHRASE_SHARE = 0.2
"""A phrase's votes, as a share of its rarer word's count."""
PHRASE_LIFT = 8.0
LEAST_OWN_WORDS = 2
"""A text or topic with this many other words is judged without its boilerplate."""
MOST_FORM_VOTES = 50
FIRST_SAMPLES = 6
SAMPLED_EVERY = 24
"""A word's spelling is sampled at each of its first occurrences, and then once in so many."""


class Arrivals(NamedTuple):
    """A batch, as kernels take it."""

    numbers: Int64s
    clock: Int64s
    slices: Int64s
    copy: Bools
    offsets: Int64s
    words: UInt64s
    starts: Int64s
    ends: Int64s
    marks: UInt8s
    sightings: Int64s
    """Output: rows of (word slot, start and end in the source). Row 0 holds their number."""
    readings: Float64s
    """Output: rows of (slice, tokens, log-likelihood, unigram log-likelihood). Row 0 holds their number."""


def arrivals_of(batch: Batch) -> Arrivals:
    tokens = batch.tokens
    sightings = np.empty((LONGEST_PHRASE * len(tokens.words) + 1, 3), np.int64)
    readings = np.empty((len(batch) + 1, 4))
    sightings[0] = readings[0] = 0
    columns = batch.numbers, batch.clock, batch.slices, batch.copy, tokens.offsets, tokens.words, tokens.starts
    return Arrivals._make(map(np.ascontiguousarray, (*columns, tokens.ends, tokens.marks, sightings, readings)))


@inlined_kernel
def position(model: Tables, word_id: np.uint64) -> int:
    """Where the id stands in the lookup table, or would stand."""
    mask = len(model.lookup) - 1
    at = integer(word_id >> np.uint64(1)) & mask
    while model.lookup[at] and model.words[model.lookup[at]]["id"] != word_id:
        at = (at + 1) & mask
    return at


@inlined_kernel
def slot_of(model: Tables, word_id: np.uint64) -> int:
    """The word's slot, which is a fresh one if the word is new."""
    at = position(model, word_id)
    if not model.lookup[at]:
        now = model.now[0]
        now["free_words"] -= 1
        model.lookup[at] = model.free_words[now["free_words"]]
        model.words[model.lookup[at]]["id"] = word_id
    return integer(model.lookup[at])


@table_kernel
def find_slots(model: Tables, word_ids: UInt64s, slots: Int64s, admit: bool) -> None:
    """Fill in the words' slots. An unknown word gets a fresh one if `admit`, else 0."""
    for place, word_id in enumerate(word_ids):
        slots[place] = slot_of(model, word_id) if admit else model.lookup[position(model, word_id)]


@table_kernel
def fill_lookup(model: Tables) -> None:
    for slot in range(1, len(model.words)):
        if model.words[slot]["id"]:
            model.lookup[position(model, model.words[slot]["id"])] = slot


@inlined_kernel
def frequency(model: Tables, word: int) -> float:
    """The word's chance under the background."""
    return float((model.words[word]["count"] + 1.0) / (model.now[0]["tokens"] + UNSEEN_TOKENS))


@inlined_kernel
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


@inlined_kernel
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


@inlined_kernel
def _write(model: Tables, arrivals: Arrivals, slot: int, first: int, last: int, teach: bool) -> None:
    """Append the cell for the tokens `first` to `last`."""
    now, word = model.now[0], model.words[slot]
    cell = model.cells[now["cells"]]
    cell["word"], cell["topic"], cell["span"], cell["covered"] = slot, 0, last - first + 1, True
    now["cells"] += 1
    if teach:
        word["count"] += 1.0
        now["tokens"] += first == last
    form = (arrivals.ends[last] - arrivals.starts[first]) % FORMS
    cell["form"] = form
    if not word["forms"]:
        word["form"] = form
    if form == word["voted_form"]:
        word["form_votes"] = min(word["form_votes"] + 1, MOST_FORM_VOTES)
    elif word["form_votes"]:
        word["form_votes"] -= 1
    else:
        word["voted_form"], word["form_votes"] = form, 1
    word["seen"] = word["seen"] + 1 if word["seen"] < FIRST_SAMPLES + SAMPLED_EVERY - 1 else FIRST_SAMPLES
    new = not word["forms"] >> form & 1
    word["forms"] |= 1 << form
    if new or word["seen"] <= FIRST_SAMPLES:
        arrivals.sightings[0, 0] += 1
        sighting = arrivals.sightings[arrivals.sightings[0, 0]]
        sighting[0], sighting[1], sighting[2] = slot, arrivals.starts[first], arrivals.ends[last]


@inner_kernel
def _write_phrase(model: Tables, arrivals: Arrivals, parts: tuple[int, int, int], last: int, teach: bool) -> None:
    """Append the cell for the phrase of two or three word slots that ends at the token `last`."""
    phrase_id = pair_id(model.words[parts[0]]["id"], model.words[parts[1]]["id"])
    slot = slot_of(model, pair_id(phrase_id, model.words[parts[2]]["id"]) if parts[2] else phrase_id)
    for part in range(LONGEST_PHRASE):
        model.words[slot]["parts"][part] = parts[part]
    _write(model, arrivals, slot, last - 1 - (parts[2] > 0), last, teach)


@table_kernel
def read_document(model: Tables, arrivals: Arrivals, row: int, phrases: bool) -> None:
    """Append a document's cells to the window: each token, followed by the phrases that end with it.

    The cells that are not `covered` divide the text into words and phrases, taking the longest from the left.
    """
    now, cells, teach = model.now[0], model.cells, not arrivals.copy[row]
    now["documents"] += teach
    first, none = arrivals.offsets[row], integer(0)
    earlier = before = run = none  # the last two tokens' slots, and how many tokens the uncovered cell spans
    uncovered = now["cells"]
    for token in range(first, min(arrivals.offsets[row + 1], first + MOST_TOKENS)):
        slot, own = slot_of(model, arrivals.words[token]), now["cells"]
        _write(model, arrivals, slot, token, token, teach)
        joined = phrases and before > 0 and arrivals.marks[token] & JOINED > 0
        if joined and teach:
            _vote(model.words[before], model.words[slot])
        bound = joined and _bound(model.words[before], model.words[slot], now["tokens"])
        if bound:
            _write_phrase(model, arrivals, (before, slot, none), token, teach)
            if earlier:
                _write_phrase(model, arrivals, (earlier, before, slot), token, teach)
        if bound and run < LONGEST_PHRASE:
            cells[uncovered]["covered"], uncovered, run = True, own + run, run + 1
        else:
            uncovered, run = own, integer(1)
        cells[uncovered]["covered"] = False
        earlier, before = before * bound, slot
