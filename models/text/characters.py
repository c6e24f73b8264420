"""A text as the kernels read it: one integer for each character, its folded code point above a set of flags."""

import html.entities
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from models.kernel import kernel
from models.text.languages import PARTICLES

Characters = NDArray[np.uint32]

LETTER, DIGIT, UNSPACED, UPPER, LOWER, BLANK, PARTICLE = (1 << bit for bit in range(7))
"""What a character is. A combining mark is a letter, and a letter of a script without spaces is only UNSPACED."""
HIDDEN, EMAIL, CUT = (1 << bit for bit in range(7, 10))
"""Where it stands: in markup or an address, in an e-mail address, at the start of an unspaced word."""
KIND = LETTER | DIGIT | UNSPACED
ALPHANUMERIC = LETTER | DIGIT
CODE = 10
"""`character >> CODE` is the folded code point."""

END = "\0"
"""Stands before and after every text. No rule reads past it, so texts cannot affect each other."""

_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"  # kana and Han
)
_FOLDED = {"’": "'", "‘": "'", "ʼ": "'", "`": "'", "\u2010": "-", "İ": "i", END: "\n"}
_ENTITY = re.compile(r"&(?:amp;)*(#?[0-9A-Za-z]{1,31};|(?:amp|lt|gt|quot|nbsp)\b)")
_IGNORED = "\xad\u0640\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_SPOILT_BY_NFKC = {"™": " ", "℠": " ", "´": "'", "№": "#"}
_ODD = re.compile(f"[{_IGNORED}{''.join(_SPOILT_BY_NFKC)}]")
_PILE_OF_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30})(?:[^\w\x00-\x7f]|[\uff9e\uff9f])+")

# Filled as characters are met, since describing all of Unicode would take a second. 0 means not met yet.
_TABLE = np.zeros(0x110000, np.uint32)


def _decoded(entity: re.Match[str]) -> str:
    name = entity[1]
    if name[0] == "#" or name in html.entities.html5:
        return html.unescape("&" + name)
    return entity[0]


def normalised(text: str) -> str:
    """A text in NFKC, with entities decoded and invisible characters removed."""
    if "&" in text:
        text = _ENTITY.sub(_decoded, text)
    if text.isascii():
        return text
    text = _ODD.sub(lambda odd: _SPOILT_BY_NFKC.get(odd[0], ""), text)
    if unicodedata.is_normalized("NFKC", text):
        return text
    text = unicodedata.normalize("NFKC", _PILE_OF_MARKS.sub(r"\1", text))  # which is quadratic in a run of marks
    # NFKC takes the Thai and Lao vowel AM apart, and the dictionaries know it only whole.
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _described(character: str) -> int:
    category = unicodedata.category(character)
    folded = character.casefold()
    folded = _FOLDED.get(character, folded if len(folded) == 1 else character.lower()[0])
    flags = 0
    if category == "Nd":
        flags, folded = DIGIT, str(unicodedata.digit(character))
    elif category == "Sc":
        folded = "$"
    elif category == "Zs" or character == "\t":
        flags, folded = BLANK, " "
    elif folded != "'" and (category[0] == "L" or category in ("Mn", "Mc", "Nl")):
        if _UNSPACED.match(character):
            flags = UNSPACED | PARTICLE * (character in PARTICLES)
        else:
            flags = LETTER | UPPER * character.isupper() | LOWER * character.islower()
    return ord(folded) << CODE | flags


@kernel
def _look_up(codes: Characters, table: Characters, characters: Characters) -> bool:
    """Whether the table knew every code point."""
    least = np.uint32(1)
    for at in range(len(codes)):
        characters[at] = table[codes[at]]
        least = min(least, characters[at])
    return bool(least > 0)


def code_points(text: str) -> Characters:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def describe(codes: Characters) -> Characters:
    """The characters that these code points stand for."""
    characters = np.empty_like(codes)
    if not _look_up(codes, _TABLE, characters):
        for code in np.unique(codes[characters == 0]).tolist():
            _TABLE[code] = _described(chr(code))
        _look_up(codes, _TABLE, characters)
    return characters


@kernel
def packed(characters: Characters, start: int, stop: int) -> int:
    """Up to nine ASCII characters as one number, to compare with `pack`. Anything else is -1."""
    if stop - start > 9:
        return -1
    number = 0
    for at in range(start, stop):
        code = characters[at] >> CODE
        if code > 127:
            return -1
        number = number << 7 | code
    return number


def pack(words: str) -> tuple[int, ...]:
    """What `packed` gives for each of these lower-case words."""
    return tuple(sum(ord(letter) << 7 * at for at, letter in enumerate(word[::-1])) for word in words.split())
