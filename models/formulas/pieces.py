"""Divides a text into pieces, looks them up, and cuts out the formulas.

A *piece* is a clause of up to three usable words, or any three in a row within a longer clause.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Int32s, Int64s, UInt8s, UInt64s
from models.batch import JOINED, USABLE
from models.kernel import flag, inlined_kernel, integer
from models.text.characters import code_points

Records = NDArray[Any]

PIECE = 3
LONG_RUN = 6
"""Fewer words than this are cut only as a whole clause, and only if it is common."""
PATIENCE = 4
"""A search from one end stops when it has met this many more strange pieces than known ones."""
DEPTH = 200
"""The most pieces that are read from one end."""
SAMPLE = 16
SURGE_BAR = 7.0
"""A formula whose `surge` is above this is left in the text, as it may be news."""

NO_FORMULA, RARE, COMMON = range(3)
ENTRY = np.dtype(
    [
        ("key", "u8"),
        ("first", "i8"),  # document numbers
        ("last", "i8"),
        ("texts", "i4"),
        ("standing", "i4"),  # rises when it is set apart in a text that has words of its own, and falls when not
        ("day", "i4"),
        ("likeness", "f4"),  # log odds that its texts are on one subject
        ("surge", "f4"),  # a CUSUM of log odds that its rate has jumped
        ("days", "u1"),
        ("grade", "u1"),
        ("sampled", "u2"),
        ("sample", "u2", SAMPLE),  # prints of words that came with it
    ]
)
"""A slot of the table of pieces. A key may stand in either slot of one pair."""
PLACE = np.dtype([("key", "u8"), ("start", "i4"), ("stop", "i4"), ("slot", "i8")])
"""A piece of the text in hand. `slot` is -1 if the table lacks it."""
IN_FORMULA = 1 << 30
"""A flag in `Parts.cover`, above any count."""

_PAUSE, _CAPITAL, _SMALL, _DIGIT = range(1, 5)
_COMMA = ord(",")
_MIX = np.uint64(0x9E3779B97F4A7C15)
KINDS = np.zeros(0x10000, np.uint8)
"""What each character is. The last cell serves every higher code point."""
KINDS[:0x600] = [_CAPITAL * chr(code).isupper() + _SMALL * chr(code).islower() for code in range(0x600)]
KINDS[code_points("0123456789")] = _DIGIT
KINDS[code_points("\n\r\t,.;:!?|()[]<>-–—…·•،؛؟।、。【】")] = _PAUSE


class Texts(NamedTuple):
    offsets: Int64s
    words: UInt64s
    marks: UInt8s
    """Changed in place: what is cut stops being usable."""
    starts: Int64s
    ends: Int64s
    codes: NDArray[np.uint32]
    kinds: UInt8s


class Parts(NamedTuple):
    """The text in hand."""

    pieces: Records
    clause_ends: Int32s
    """For each word, where its clause stops."""
    cover: Int32s
    """For each word, the highest count or grade of the pieces that hold it."""


@inlined_kernel
def _kind(texts: Texts, at: int) -> int:
    return integer(texts.kinds[min(texts.codes[np.uint64(at)], np.uint32(0xFFFF))])


@inlined_kernel
def _gap_before(texts: Texts, token: int) -> tuple[bool, np.uint64]:
    """Whether a clause ends before a token, and a hash of the digits between it and the one before."""
    end, paused, digits = texts.ends[token - 1], False, np.uint64(0)
    if texts.marks[token] & JOINED:  # only blanks or a hyphen are between the two
        return bool(texts.codes[end] < ord(" ") or texts.codes[texts.starts[token] - 1] < ord(" ")), digits
    for at in range(end, texts.starts[token]):
        kind = _kind(texts, at)
        if kind == _PAUSE:
            paused |= _kind(texts, at - 1) != _DIGIT or _kind(texts, at + 1) != _DIGIT
        elif kind == _DIGIT:
            digits = digits * _MIX + np.uint64(texts.codes[at])
    return paused, digits


@inlined_kernel
def divide(texts: Texts, row: int, parts: Parts) -> int:
    """Find a text's clauses and pieces, and return the number of pieces.

    Numbers within a piece are part of its key, so that a form with ever new figures is no formula.
    """
    first, length = texts.offsets[row], texts.offsets[row + 1] - texts.offsets[row]
    count = start = 0
    one = two = digits = np.uint64(0)  # keys of the clause's latest word and latest two
    for stop in range(1, length + 1):
        word = texts.words[first + stop - 1]
        one, two, key = word * _MIX, (one + digits + word) * _MIX, (two + digits + word) * _MIX
        paused, digits = (True, digits) if stop == length else _gap_before(texts, first + stop)
        piece = parts.pieces[count]
        piece["key"], piece["start"], piece["stop"], piece["slot"] = key, max(start, stop - PIECE), stop, -1
        count += paused or stop - start >= PIECE
        if paused:
            for at in range(start, stop):
                parts.clause_ends[at] = stop
            start, one, two, digits = stop, np.uint64(0), np.uint64(0), np.uint64(0)
    return count


@inlined_kernel
def is_slight(parts: Parts, length: int) -> bool:
    """Whether a divided text is one clause, too short for a formula and words of its own."""
    return bool(length < LONG_RUN + PIECE and parts.clause_ends[0] == length)


@inlined_kernel
def pair_of(entries: Records, key: np.uint64) -> int:
    return integer(key >> np.uint64(40)) & (len(entries) - 2)


@inlined_kernel
def search(entries: Records, parts: Parts, count: int, patience: int, graded: bool) -> tuple[int, int]:
    """Look pieces up from both ends, and set `cover` by their grades or counts. Returns the range left unread."""
    for at in range(parts.pieces[count - 1]["stop"]):
        parts.cover[at] = 0
    low, high = 0, count
    for side in range(2):
        credit = patience
        for _ in range(min(DEPTH, high - low)):
            piece = parts.pieces[low if side else high - 1]
            low, high = low + side, high - 1 + side
            slot, level = pair_of(entries, piece["key"]), 0
            slot += entries[slot]["key"] != piece["key"]
            entry = entries[slot]
            if entry["key"] == piece["key"]:
                piece["slot"] = slot
                if graded:
                    level = entry["grade"] * (entry["surge"] < SURGE_BAR)
                else:
                    level = entry["texts"] + IN_FORMULA * (entry["grade"] != NO_FORMULA)
                for at in range(piece["start"], piece["stop"]):
                    parts.cover[at] = max(parts.cover[at], level)
            credit += 1 if level else -1
            if credit == 0:
                break
    return low, high


@inlined_kernel
def _is_signature(texts: Texts, first: int, stop: int, closing: bool) -> bool:
    """Whether these tokens are written as a name, after a cut or a stop word such as "Thanks", and then a comma."""
    named = False
    for at in range(texts.ends[first - 1], texts.starts[first]):
        named |= closing and (texts.codes[at] == _COMMA or texts.codes[at] < ord(" "))
        closing |= _kind(texts, at) == _CAPITAL
    named &= stop - first <= PIECE
    for token in range(first, stop):
        named &= _kind(texts, texts.starts[token]) == _CAPITAL and _kind(texts, texts.ends[token] - 1) == _SMALL
    return bool(named)


@inlined_kernel
def cut(entries: Records, texts: Texts, row: int, parts: Parts, count: int) -> None:
    """Unmark the formulas of a divided text, unless it is nothing else."""
    first, length, cover = texts.offsets[row], texts.offsets[row + 1] - texts.offsets[row], parts.cover
    if is_slight(parts, length):
        return
    search(entries, parts, count, integer(PATIENCE), flag(True))
    start = highest = 0
    for at in range(length + 1):
        if at == length or not cover[at]:
            for word in range(start, at if at - start >= LONG_RUN else start):
                cover[word] = IN_FORMULA
            start = at + 1
    for at in range(length):
        highest = max(highest, cover[at])
    if highest < COMMON:
        return
    start = left = 0
    while start < length:
        stop, least = parts.clause_ends[start], IN_FORMULA
        for at in range(start, stop):
            least = min(least, cover[at])
        rest = stop
        while rest > start and cover[rest - 1] == IN_FORMULA:
            rest -= 1
        # Names are too many to learn, but a sign-off gives them away.
        signs = left >= PIECE and _is_signature(texts, first + start, first + rest, cover[start - 1] != 0)
        for at in range(start, stop):
            cover[at] = least >= COMMON or signs or cover[at] == IN_FORMULA
            left += not cover[at]
        start = stop
    for at in range(length if left else 0):
        if cover[at]:
            texts.marks[first + at] = 0
        elif at and cover[at - 1]:
            texts.marks[first + at] = USABLE
