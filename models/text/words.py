"""Word ids, and the lexicon of stop words and irregular plurals.

Ids are stored on disk: a change to the hash, the folding or the plural rules is a change of format.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from stopwordsiso import stopwords

from models.arrays import Int32s, Int64s, UInt64s, offsets_of
from models.kernel import kernel, scramble
from models.text import languages, plurals
from models.text.characters import CODE, LETTER, Characters, code_points, describe, normalised, pack, packed

SURE, ACRONYM, ARTICLE, EVERYWHERE = (1 << bit for bit in range(59, 63))
"""Traits of a word, above the bits of the languages that stop it. See `languages` for their meaning."""
ANY_LANGUAGE = (1 << len(languages.CODES)) - 1

_SEED, _MULTIPLIER = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_S, _Y, _SHARP_S, _DOT, _HASH = map(ord, "syß.#")
_SILENT = tuple(map(ord, "-'_"))
_NOT_PLURAL = pack("ss us is")
_TAKE_ES = pack("sses ches shes")
_XES, _IES = pack("xes ies")
_SLOTS = 1 << 16


class Lexicon(NamedTuple):
    """What is known about particular words, by the hash of their spelling. Row 0 stands for every other word."""

    slots: NDArray[np.uint16]
    """An open-addressed table of rows."""
    hashes: UInt64s
    traits: Int64s
    singulars: UInt64s
    """The word's id where the plural rules would be wrong, or 0."""
    endings: Int64s
    """The languages that a word hints at if it ends like this."""


@kernel
def _absorb(characters: Characters, start: int, end: int) -> np.uint64:
    """The hash's state after a token. "E-mail" is "email", "U.S." is "us" and "Straße" is "strasse"."""
    state = _SEED
    for at in range(start, end):
        code = np.int64(characters[at] >> CODE)
        if not characters[at] & LETTER:
            if code in _SILENT or (code == _HASH and at == start) or (code == _DOT and characters[at - 1] & LETTER):
                continue
        elif code == _SHARP_S:
            state, code = (state ^ np.uint64(_S)) * _MULTIPLIER, np.int64(_S)
        state = (state ^ np.uint64(code)) * _MULTIPLIER
    return state


@kernel
def _finish(state: np.uint64) -> np.uint64:
    return max(scramble(state), np.uint64(1))


@kernel
def spelling_hash(characters: Characters, start: int, end: int) -> np.uint64:
    return _finish(_absorb(characters, start, end))


@kernel
def find_row(slots: NDArray[np.uint16], hashes: UInt64s, spelling: np.uint64) -> int:
    slot = np.int64(spelling) & (_SLOTS - 1)
    while slots[slot] and hashes[slots[slot]] != spelling:
        slot = (slot + 1) & (_SLOTS - 1)
    return int(slots[slot])


@kernel
def _without_plural(characters: Characters, start: int, end: int) -> np.uint64:
    """The id of a token that ends in s, or 0 if it is no plural. A singular is never altered."""
    letters = 0
    for at in range(start, end):
        letters = letters + 1 if characters[at] & LETTER else 0
    if letters < 4 or packed(characters, end - 2, end) in _NOT_PLURAL:
        return np.uint64(0)
    if letters > 4 and packed(characters, end - 3, end) == _IES:
        return _finish((_absorb(characters, start, end - 3) ^ np.uint64(_Y)) * _MULTIPLIER)
    takes_es = packed(characters, end - 4, end) in _TAKE_ES or packed(characters, end - 3, end) == _XES
    return spelling_hash(characters, start, end - 1 - (takes_es and letters > 4))


@kernel
def identify(
    characters: Characters, starts: Int64s, ends: Int64s, lexicon: Lexicon, words: UInt64s, rows: Int32s
) -> None:
    """Write each token's id and its row in the lexicon."""
    slots, hashes, _, singulars, _ = lexicon
    for token in range(len(starts)):
        word = spelling_hash(characters, starts[token], ends[token])
        rows[token] = row = find_row(slots, hashes, word)
        singular = singulars[row]
        if singular == 0 and characters[ends[token] - 1] >> CODE == _S:
            singular = _without_plural(characters, starts[token], ends[token])
        words[token] = singular if singular else word


@kernel
def exact_ids(codes: Characters, starts: Int64s, ends: Int64s, words: UInt64s) -> None:
    """Write the ids of tokens that are taken as they are."""
    for token in range(len(starts)):
        state = _SEED
        for at in range(starts[token], ends[token]):
            state = (state ^ np.uint64(codes[at])) * _MULTIPLIER
        words[token] = _finish(state)


@kernel
def _hash_all(characters: Characters, bounds: Int64s, hashes: UInt64s) -> None:
    for word in range(len(hashes)):
        hashes[word] = spelling_hash(characters, bounds[word], bounds[word + 1] - 1)


def _hashes(spellings: Sequence[str]) -> list[int]:
    spellings = normalised(" ".join(spellings)).split()
    bounds = offsets_of(np.array([len(spelling) + 1 for spelling in spellings], np.int64))
    hashes = np.empty(len(spellings), np.uint64)
    _hash_all(describe(code_points(" ".join(spellings))), bounds, hashes)
    return list(hashes.tolist())


def _traits() -> dict[int, int]:
    lists = [(languages.EVERYWHERE.split(), SURE | EVERYWHERE), (languages.ACRONYMS.split(), ACRONYM)]
    lists.append((languages.ARTICLES.split(), ARTICLE))
    for bit, (code, language) in enumerate(languages.STOP_WORDS.items()):
        lists += [(language.sure.split(), 1 << bit | SURE), (language.doubtful.split(), 1 << bit)]
        if language.borrowed:
            borrowed = [word for word in stopwords(code) if " " not in word]
            lists.append((borrowed, 1 << bit | SURE * (code in languages.OWN_SCRIPT)))
    traits: dict[int, int] = {}
    for spellings, trait in lists:
        for spelling in _hashes(spellings):
            traits[spelling] = traits.get(spelling, 0) | trait
    return traits


@cache
def lexicon() -> Lexicon:
    """The one lexicon that every tokenizer shares."""
    traits = _traits()
    singulars = dict(zip(_hashes(list(plurals.SINGULARS)), _hashes(list(plurals.SINGULARS.values())), strict=True))
    endings: dict[int, int] = {}
    for bit, language in enumerate(languages.STOP_WORDS.values()):
        for ending in _hashes(language.endings.split()):
            endings[ending] = endings.get(ending, 0) | 1 << bit

    hashes = [0, *(traits | singulars | endings)]
    slots = [0] * _SLOTS
    for row, spelling in enumerate(hashes):
        slot = spelling % _SLOTS
        while slots[slot]:
            slot = (slot + 1) % _SLOTS
        slots[slot] = row
    return Lexicon(
        np.array(slots, np.uint16),
        np.array(hashes, np.uint64),
        np.array([traits.get(spelling, 0) for spelling in hashes], np.int64),
        np.array([singulars.get(spelling, 0) for spelling in hashes], np.uint64),
        np.array([endings.get(spelling, 0) for spelling in hashes], np.int64),
    )
