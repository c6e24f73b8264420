"""Counts the pieces near a text's ends, and judges which are formulas.

A formula is no news, and the texts that have it are otherwise no more alike than any texts of the stream.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float32s, Int32s, Int64s
from models.formulas.pieces import (
    COMMON,
    IN_FORMULA,
    LONG_RUN,
    NO_FORMULA,
    PATIENCE,
    PIECE,
    RARE,
    SAMPLE,
    SURGE_BAR,
    Parts,
    Records,
    Texts,
    is_slight,
    pair_of,
    search,
)
from models.kernel import flag, inlined_kernel, integer, scramble

YOUNG = 300
"""For this many documents a piece has the benefit of the doubt, or the first topics would be made of formulas."""
YOUNG_PATIENCE = 32
ENOUGH_TEXTS = 8
ENOUGH_DAYS = 4
"""A piece that was not there all along may be an outage's error message, until it has come on this many days."""
COMMON_GAP = 50
"""A common piece is in one of this many texts."""
ELSEWHERE = 3
"""Its rarest word is in at most this many times as many texts as it is. Once it is common, both limits double."""
ALIKE = 3.0
"""How much more often than by chance the texts of one subject are taken to share a word."""
SETTLED, UNLIKE, DOUBTFUL, SUBJECT, SURELY_SUBJECT = -12.0, -1.0, 3.0, 4.0, 20.0
"""Levels of `likeness`."""
GAIN, LOSS, MOST_STANDING = 2, 3, 60
"""Steps of `standing`. It falls if over two fifths of a piece's texts are hardly more than it, as retweets are."""
SURGE_RATE = 6.0
LIFE = 512
"""Each repeat lets a piece keep its slot through an absence of this many more documents."""
HALVING = 1 << 16
"""Word frequencies are halved after this many documents."""
PRINT_BITS = 13
SEEN, FILLED, WEIGHT = range(3)  # cells of `counts`


class Memory(NamedTuple):
    counts: Int64s
    entries: Records
    holders: Float32s
    """For each print (a word cut to a few bits), the documents that had it, out of `counts[WEIGHT]`."""


class Company(NamedTuple):
    """The words of the text in hand."""

    levels: Int32s
    """For each print, 1 + its word's cover. All zeros between texts."""
    own: NDArray[np.uint16]


@inlined_kernel
def _print(word: np.uint64) -> np.uint64:
    return word >> np.uint64(64 - PRINT_BITS)


@inlined_kernel
def _list_own(texts: Texts, row: int, parts: Parts, company: Company, below: float) -> tuple[int, int]:
    """List the first words that are in no piece as common as `below`, nor in a clause as short as a name.

    Returns their number, and the number with those of short clauses.
    """
    count = others = start = 0
    while start < texts.offsets[row + 1] - texts.offsets[row] and count < SAMPLE:
        stop = parts.clause_ends[start]
        for at in range(start, stop):
            others += parts.cover[at] < below
            if parts.cover[at] < below and stop - start >= PIECE and count < SAMPLE:
                company.own[count] = _print(texts.words[texts.offsets[row] + at])
                count += 1
        start = stop
    return count, others


@inlined_kernel
def _stands_apart(parts: Parts, piece: Any, length: int, least: float) -> bool:
    """Whether a piece is within a whole clause or a long run of pieces this common, and so is no mere phrase."""
    start, stop = piece["start"], piece["stop"]
    for at in range(start, stop):
        if parts.cover[at] % IN_FORMULA > 4 * least:  # it joins a chance word to a much commoner run
            return False
    while start > 0 and parts.cover[start - 1] >= least and stop - start < LONG_RUN:
        start -= 1
    while stop < length and parts.cover[stop] >= least and stop - start < LONG_RUN:
        stop += 1
    end = parts.clause_ends[piece["start"]]
    return bool(stop - start == LONG_RUN or (stop >= end and (start == 0 or parts.clause_ends[start - 1] != end)))


@inlined_kernel
def _fewest_holders(memory: Memory, texts: Texts, first: int, stop: int) -> float:
    """How many documents have the rarest of these words."""
    fewest = np.float32(np.inf)
    for at in range(first, stop):
        fewest = min(fewest, memory.holders[_print(texts.words[at])])
    return float(fewest)


@inlined_kernel
def _compare(memory: Memory, entry: Any, company: Company, own: int, below: float) -> None:
    """Weigh how much a text shares with the piece's earlier ones, and add some of its words to their sample."""
    shared = kept = 0
    chance, sample = 0.0, entry["sample"]
    for place in range(entry["sampled"]):
        word = sample[place]
        if company.levels[word] - 1 < below:  # the others have turned out to be part of the run
            shared += company.levels[word] > 0
            chance += max(memory.holders[word] - 1.0, 0.0)
            sample[kept] = word
            kept += 1
    chance /= memory.counts[WEIGHT] - 1
    # Only a second text shows whether the first had anything else to say.
    if entry["texts"] > 1 or kept - shared > max(1, shared):
        entry["standing"] = min(entry["standing"] + GAIN, MOST_STANDING)
    elif kept == 0:
        entry["standing"] -= LOSS
    # Two texts that happen to be on one matter share many words, and prove little.
    evidence = min(shared, 1 + ALIKE * chance) * np.log(ALIKE) - (ALIKE - 1) * chance
    entry["likeness"] = min(entry["likeness"] + evidence, SURELY_SUBJECT)

    draw, texts = integer(scramble(np.uint64(memory.counts[SEEN])) >> np.uint64(34)), entry["texts"] + 1
    for step in range(min(own, (SAMPLE + draw % texts) // texts)):  # every text has a like chance to be in the sample
        sample[kept if kept < SAMPLE else ((draw >> 20) + step) % SAMPLE] = company.own[((draw >> 10) + step) % own]
        kept = min(kept + 1, SAMPLE)
    entry["sampled"] = kept


@inlined_kernel
def _grade(entry: Any, counts: Int64s, known: int, holders: float) -> int:
    """What a repeated piece is. `known` pieces of its text were seen before; `holders` texts had its rarest word."""
    seen, slack = counts[SEEN], 2 if entry["grade"] == COMMON else 1
    gap = (seen - entry["first"]) / (entry["texts"] - 1)
    if entry["grade"]:
        passes = entry["standing"] >= -LOSS and entry["likeness"] < SUBJECT
    else:
        # A long passage that two or three texts share is more likely a story under several headlines.
        needed = min(1 + seen // (YOUNG // 2) + known // 48, ENOUGH_TEXTS)
        all_along = entry["first"] <= max(4 * gap + 20, seen / 10)
        passes = (
            (all_along or entry["days"] >= ENOUGH_DAYS)
            and entry["standing"] >= GAIN * needed
            and entry["likeness"] < (DOUBTFUL if seen <= YOUNG else UNLIKE)
            and entry["surge"] < SURGE_BAR
        )
    if not passes:
        return NO_FORMULA
    exclusive = holders <= ELSEWHERE * slack * min(entry["texts"], counts[WEIGHT] / gap)
    return COMMON if exclusive and gap <= COMMON_GAP * slack else RARE


@inlined_kernel
def _is_open(entry: Any) -> bool:
    """A settled formula is compared no more, so that a flood on one subject does not bring a footer back."""
    return bool(entry["grade"] == NO_FORMULA or entry["likeness"] > SETTLED)


@inlined_kernel
def _has_lapsed(entry: Any, seen: int) -> bool:
    """Whether a piece had died down, as an error message does between two outages."""
    if entry["grade"] or entry["texts"] == 1:
        return False
    return bool(seen - entry["last"] > 100 + 20 * (entry["last"] - entry["first"]) / (entry["texts"] - 1))


@inlined_kernel
def _note_time(entry: Any, seen: int, day: int) -> None:
    if entry["texts"] > 1:
        pace = (seen - entry["last"]) * (entry["texts"] - 1.0) / (entry["last"] - entry["first"])
        entry["surge"] = min(max(entry["surge"] + np.log(SURGE_RATE) - (SURGE_RATE - 1) * pace, 0.0), 2 * SURGE_BAR)
    entry["days"] = min(entry["days"] + (day > entry["day"]), ENOUGH_DAYS)
    entry["last"], entry["day"] = seen, day


@inlined_kernel
def _expiry(entry: Any) -> int:
    return integer(entry["last"] + LIFE * min(entry["texts"] - 1, 1000))


@inlined_kernel
def _claim(memory: Memory, key: np.uint64) -> int:
    """A slot for a new piece, or -1 if it came earlier in this text or both of its slots are held."""
    entries = memory.entries
    slot = pair_of(entries, key)
    slot += _expiry(entries[slot + 1]) < _expiry(entries[slot])
    if _expiry(entries[slot]) >= memory.counts[SEEN] or entries[slot ^ 1]["key"] == key:
        return -1
    memory.counts[FILLED] += entries[slot]["texts"] == 0
    return slot


@inlined_kernel
def learn(memory: Memory, texts: Texts, row: int, day: int, parts: Parts, count: int, company: Company) -> bool:
    """Count the outer pieces of a divided text, and say whether any of them is a formula."""
    counts, entries, holders = memory
    counts[SEEN] += 1
    counts[WEIGHT] += 1
    seen, first, stop = counts[SEEN], texts.offsets[row], texts.offsets[row + 1]
    if seen % HALVING == 0:
        counts[WEIGHT] //= 2
        for cell in range(len(holders)):
            holders[cell] /= 2
    # Passing over most headlines saves much time. In a young stream, any text may be the original of later copies.
    if seen > YOUNG and is_slight(parts, stop - first):
        for at in range(first, stop):
            holders[_print(texts.words[at])] += np.float32(1)
        return False
    low, high = search(entries, parts, count, integer(YOUNG_PATIENCE if seen <= YOUNG else PATIENCE), flag(False))
    for at in range(first, stop):
        word = _print(texts.words[at])
        holders[word] += np.float32(company.levels[word] == 0)
        company.levels[word] = max(company.levels[word], parts.cover[at - first] + 1)
    known = 0
    for place in range(count):
        known += parts.pieces[place]["slot"] >= 0

    found, own, others, listed = False, 0, 0, 0.0
    for step in range(count - high + low):
        piece = parts.pieces[step if step < low else step + high - low]
        key, slot = piece["key"], piece["slot"]
        new = slot < 0 or entries[slot]["key"] != key
        if new:
            slot = _claim(memory, key)
        if slot < 0 or entries[slot]["last"] == seen:
            continue
        entry = entries[slot]
        new = new or _has_lapsed(entry, seen)
        below = np.inf if new else entry["texts"] * 2 / 3
        if below != listed and (new or _is_open(entry)):
            own, others = _list_own(texts, row, parts, company, below)
            listed = below
        if new:
            entry["key"], entry["first"], entry["last"], entry["day"] = key, seen, seen, day
            entry["texts"], entry["days"], entry["standing"], entry["grade"] = 1, 1, 0, NO_FORMULA
            entry["likeness"], entry["surge"], entry["sampled"] = 0.0, 0.0, own
            for place in range(SAMPLE):
                entry["sample"][place] = company.own[place] * (place < own)
            continue
        _note_time(entry, seen, day)
        if _is_open(entry):
            # A sentence that recurs between a greeting and a name must not stay a formula: it is the message.
            alone = own < PIECE if entry["grade"] else others <= 1
            if alone or not _stands_apart(parts, piece, stop - first, below):
                entry["standing"] = max(entry["standing"] - LOSS, -MOST_STANDING)
            elif own >= PIECE:
                _compare(memory, entry, company, own, below)
        entry["texts"] = min(entry["texts"] + 1, IN_FORMULA - 2)
        fewest = _fewest_holders(memory, texts, first + piece["start"], first + piece["stop"])
        entry["grade"] = _grade(entry, counts, known, fewest)
        found |= entry["grade"] != NO_FORMULA
    for at in range(first, stop):
        company.levels[_print(texts.words[at])] = 0
    return found
