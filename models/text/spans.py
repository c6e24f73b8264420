"""Where tokens start and end, and what each may be used for."""

from typing import NamedTuple

import numpy as np

from models.arrays import Int64s, UInt8s
from models.kernel import kernel
from models.text.characters import (
    ALPHANUMERIC,
    CODE,
    CUT,
    DIGIT,
    EMAIL,
    HIDDEN,
    KIND,
    LETTER,
    PARTICLE,
    UNSPACED,
    UPPER,
    Characters,
    pack,
    packed,
)
from models.text.unspaced import cut_words

WORD = np.uint8(1)
"""Role of a token that is a topic word unless it is a stop word."""
ASKED = np.uint8(2)
"""Role of a token that a match must contain when it stands in a query."""
_NO_ROLE = np.uint8(0)
"""The token only helps its text to be found."""

LONGEST_WORD = 64
LONGEST_NAME = 4
"""Up to this many Han characters in a row that the dictionary left single are taken for one word."""

_DOT, _HYPHEN, _APOSTROPHE, _UNDERSCORE, _AMPERSAND, _HASH, _PLUS, _CURRENCY = map(ord, ".-'_&#+$")
_PREFIXES = pack("anti bi co de ex inter mid multi neo non post pre pro re semi sub un vice wi")
_CLITICS = pack("s d m ll re ve")
_ELISIONS = pack("c d j l m n s t qu jusqu lorsqu puisqu un all dall dell nell sull quest quell")
_UNITS = pack("st nd rd th s am pm m b bn km kg mm cm mph kb mb gb tb")
_HEXADECIMAL = pack("0x")[0]
_KANA, _KATAKANA, _HAN = 0x3005, 0x30A0, 0x3400  # where each begins; below lie Thai and its neighbours


class Spans(NamedTuple):
    """A ragged row of tokens for each text."""

    offsets: Int64s
    starts: Int64s
    ends: Int64s
    roles: UInt8s


@kernel
def _add(spans: Spans, count: int, start: int, end: int, role: np.uint8) -> int:
    spans.starts[count], spans.ends[count], spans.roles[count] = start, end, role
    return count + 1


@kernel
def _run_end(characters: Characters, at: int, kinds: np.int64) -> int:
    while characters[at] & kinds:
        at += 1
    return at


@kernel
def _word_end(characters: Characters, start: int) -> tuple[int, int, bool]:
    """Where the word at `start` ends, where to read on, and whether it is an elided article such as the l of l'eau."""
    piece, end = start, _run_end(characters, start, np.int64(ALPHANUMERIC))
    initials = False
    while True:
        sign = characters[end] >> CODE
        if not characters[end + 1] & ALPHANUMERIC or (characters[end + 1] ^ characters[start]) & HIDDEN:
            break
        following = _run_end(characters, end + 1, np.int64(ALPHANUMERIC))
        before, after = characters[end - 1] & KIND, characters[end + 1] & KIND
        letters = before == LETTER and after == LETTER
        if sign == _APOSTROPHE and after == LETTER:
            if packed(characters, end + 1, following) in _CLITICS:
                return end, following, False
            if packed(characters, start, end) in _ELISIONS:
                return end, end, True
            if (
                end - start > 4
                and following - end > 2
                and characters[start] & UPPER
                and characters[end + 1] < 128 << CODE
            ):
                return end, end, False  # a Turkish name and its case ending
            joins = letters
        elif sign == _HYPHEN:
            prefix = end - start == 1 or (letters and packed(characters, start, end) in _PREFIXES)
            joins = before == LETTER and (after == DIGIT or prefix)
        elif sign == _DOT:
            initial = letters and end - piece == 1 and following - end == 2
            initials |= initial
            joins = initial or (before == DIGIT and after == DIGIT)
        elif sign == _AMPERSAND:
            joins = letters and end - start <= 2 and following - end <= 3
        else:
            joins = sign == _UNDERSCORE
        if not joins:
            break
        piece, end = end + 1, following
    if initials and sign == _DOT:
        end += 1
    elif end - start == 1 and characters[start] & LETTER:
        if sign == _HASH and not characters[end + 1] & KIND:
            end += 1
        elif sign == _PLUS and characters[end + 1] >> CODE == _PLUS:
            end += 2
    return end, end, False


@kernel
def _is_name(characters: Characters, start: int, end: int) -> bool:
    """Whether a token that starts with a digit is a name (5G, 2FA, 0x80) and no number or amount (10th, $5B)."""
    letters = start
    while letters < end and not characters[letters] & LETTER:
        if not characters[letters] & DIGIT:
            return False
        letters += 1
    if letters == end or characters[start - 1] >> CODE == _CURRENCY or packed(characters, letters, end) in _UNITS:
        return False
    if packed(characters, start, start + 2) == _HEXADECIMAL:
        return True
    count = 0
    for at in range(letters, end):
        count += characters[at] & LETTER
    return bool(count >= 4 or (characters[letters] & UPPER and (count > 1 or end - start == 2)))


@kernel
def _add_parts(characters: Characters, start: int, end: int, spans: Spans, count: int) -> int:
    """Add the runs of letters and of digits in a mixed token, so that "covid" finds "COVID-19"."""
    shortest = 3 if characters[start] & HIDDEN else 1  # the random end of a link has many runs, and none is looked for
    at = start
    while at < end:
        kind = characters[at] & ALPHANUMERIC
        stop = at + 1
        while stop < end and (characters[stop] & kind or (kind == DIGIT and characters[stop] >> CODE == _DOT)):
            stop += 1
        if kind and shortest <= stop - at < end - start:
            count = _add(spans, count, at, stop, _NO_ROLE)
        at = stop
    return count


@kernel
def _add_compound(characters: Characters, start: int, spans: Spans, count: int) -> tuple[int, int]:
    """Add a token of any shape. Returns the count and where to read on.

    A search asks for the pieces of "post-COVID-19" or "log_E4012", so that each piece finds the whole.
    """
    end, onward, elided = _word_end(characters, start)
    is_word = not (characters[start] & HIDDEN or elided) and 1 < end - start <= LONGEST_WORD
    if is_word and characters[start] & DIGIT:
        is_word = _is_name(characters, start, end)
    tagged = is_word and characters[start - 1] >> CODE == _HASH and not characters[start - 2] & ALPHANUMERIC
    whole, piece = count, start
    count = _add(spans, count, start - tagged, end, WORD if is_word else _NO_ROLE)
    for at in range(start + 1, end + 1):
        sign = characters[at] >> CODE
        if at == end or sign == _UNDERSCORE or (sign == _HYPHEN and characters[at + 1] & LETTER):
            if at - piece == end - start:
                spans.roles[whole] |= ASKED
            else:
                count = _add(spans, count, piece, at, ASKED)
            count, piece = _add_parts(characters, piece, at, spans, count), at + 1
    return _add_stems(characters, start, end, spans, count), onward


@kernel
def _is_hangul(character: np.int64) -> bool:
    return bool(0xAC00 <= character >> CODE <= 0xD7A3)


@kernel
def _add_stems(characters: Characters, start: int, end: int, spans: Spans, count: int) -> int:
    """Korean joins particles to a word, so each beginning that a Hangul syllable follows finds the word."""
    if end - start <= LONGEST_WORD:
        for cut in range(start + 1, end):
            if _is_hangul(characters[cut]):
                count = _add(spans, count, start, cut, _NO_ROLE)
    return count


@kernel
def _is_single(characters: Characters, at: int) -> bool:
    """Whether the word at `at` is one Han character that could be part of a name."""
    ends = characters[at + 1] & (UNSPACED | CUT) != UNSPACED
    return bool(characters[at] & (UNSPACED | PARTICLE) == UNSPACED and characters[at] >> CODE >= _HAN and ends)


@kernel
def _add_unspaced(characters: Characters, start: int, spans: Spans, count: int) -> tuple[int, int]:
    """Add the words of a run without spaces, and the character n-grams that find it however it was cut."""
    stop = _run_end(characters, start, np.int64(UNSPACED))
    at = start
    while at < stop:
        end = at
        while _is_single(characters, end):
            end += 1
        is_word = end - at <= LONGEST_NAME
        if end == at:
            end += 1
            while end < stop and not characters[end] & CUT:
                end += 1
        grammar = end - at == 2 and 0x3040 < characters[at] >> CODE < _KATAKANA  # two hiragana are an ending
        if end - at > 1:
            is_word = is_word and end - at <= LONGEST_WORD and not (grammar or characters[at] & HIDDEN)
            count = _add(spans, count, at, end, WORD if is_word else _NO_ROLE)
        at = end
    for at in range(start, stop):
        gram = min(2 if characters[at] >> CODE >= _KANA else 3, stop - start)
        if at + gram <= stop:
            count = _add(spans, count, at, at + gram, ASKED)
        if gram > 1 and characters[at] >> CODE >= _HAN:
            count = _add(spans, count, at, at + 1, _NO_ROLE)
    return count, stop


@kernel
def _scan(characters: Characters, bounds: Int64s, spans: Spans) -> None:
    offsets, starts, ends, roles = spans
    count = offsets[0]
    for text in range(len(bounds) - 1):
        at, stop = bounds[text], bounds[text + 1]
        while at < stop:
            first = characters[at]
            if not first & KIND:
                at += 1
                continue
            end = at
            while characters[end] & LETTER:
                end += 1
            plain = characters[end] >> CODE <= 32 and characters[at - 1] >> CODE != _HASH and not first & HIDDEN
            if plain:  # nearly every token: a short way to what `_add_compound` would give
                starts[count], ends[count], roles[count] = (
                    at,
                    end,
                    ASKED | WORD if 1 < end - at <= LONGEST_WORD else ASKED,
                )
                count += 1
                if _is_hangul(characters[end - 1]):
                    count = _add_stems(characters, at, end, spans, count)
                at = end + 1
            elif first & UNSPACED:
                count, at = _add_unspaced(characters, at, spans, count)
            else:
                if first & EMAIL and not characters[at - 1] & EMAIL:
                    count = _add(spans, count, at, _run_end(characters, at, np.int64(EMAIL)), ASKED)
                count, at = _add_compound(characters, at, spans, count)
        offsets[text + 1] = count


@kernel
def _census(characters: Characters) -> tuple[int, int, int]:
    """How many runs of one kind of character there are, how many unspaced characters, and how many Hangul."""
    runs = unspaced = hangul = 0
    for at in range(1, len(characters)):
        runs += characters[at] & ~characters[at - 1] & KIND != 0
        unspaced += characters[at] & UNSPACED != 0
        hangul += _is_hangul(characters[at])
    return runs, unspaced, hangul


def find_spans(codes: Characters, characters: Characters, bounds: Int64s) -> Spans:
    """The tokens of the texts that start at `bounds`."""
    runs, unspaced, hangul = _census(characters)
    if unspaced:
        cut_words(codes, characters)
    # At most a part, a piece and a longer token for a run; a word and two grams for an unspaced character.
    room = 3 * (runs + unspaced) + hangul
    offsets = np.zeros(len(bounds), np.int64)
    spans = Spans(offsets, np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.uint8))
    _scan(characters, bounds, spans)
    count = offsets[-1]
    return Spans(offsets, spans.starts[:count], spans.ends[:count], spans.roles[:count])
