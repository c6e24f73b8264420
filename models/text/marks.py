"""Decides which tokens are usable, by the stop words of each text's own language, and which are joined."""

import numpy as np

from models.arrays import Int32s, Int64s, UInt8s
from models.batch import JOINED, USABLE
from models.kernel import kernel
from models.text.characters import BLANK, CODE, KIND, LOWER, UNSPACED, UPPER, Characters
from models.text.languages import CODES, STOP_WORDS
from models.text.spans import WORD, Spans
from models.text.words import ACRONYM, ANY_LANGUAGE, ARTICLE, EVERYWHERE, SURE, Lexicon, find_row, spelling_hash

DETECT = 0

_ENGLISH = 1 << CODES.index("en")
_ALWAYS_LISTED = _ENGLISH | EVERYWHERE
"""These lists hold whatever language is set, since English turns up in every stream."""
_LANGUAGES = len(CODES)
_SURE_VOTES, _ENDING_VOTES = np.int64(4), np.int64(2)
_FIRST_VOTES = np.array([-_SURE_VOTES if STOP_WORDS[code].borrowed else code == "en" for code in CODES], np.int64)
"""English wins a tie. A borrowed list is long and removes words such as "fire", so it takes two witnesses."""
_WITNESSES = 24
"""The language is judged from this many tokens on each side of the word that depends on it."""
_NEARBY = 12
_HYPHEN, _DOT, _HASH, _U = map(ord, "-.#u")


@kernel
def _is_acronym(characters: Characters, start: int, end: int, traits: int) -> bool:
    """Whether a stop word is written as a name: "MIT", "WHO", but not in a text that is all capitals."""
    if end - start > 4 or (traits & _ALWAYS_LISTED and not traits & ACRONYM):
        return False
    for at in range(start, end):
        if not characters[at] & UPPER and characters[at] >> CODE != _DOT:
            return False
    if characters[start + 1] >> CODE == _DOT or (traits & ACRONYM and characters[start] >> CODE == _U):
        return True  # "US" is the country even among capitals
    for step in (-1, 1):
        at = start if step < 0 else end - 1
        for _ in range(_NEARBY):
            at += step
            if characters[at] & (LOWER | UNSPACED):
                return True
            if characters[at] >> CODE < 32:
                break
    return False


@kernel
def _vote(votes: Int64s, languages: np.int64, weight: np.int64) -> None:
    if languages & ANY_LANGUAGE:
        for language in range(_LANGUAGES):
            votes[language] += weight * (languages >> language & 1)


@kernel
def _detect(characters: Characters, spans: Spans, rows: Int32s, lexicon: Lexicon, tokens: tuple[int, int]) -> int:
    """The likeliest languages of these tokens, as bits. English wins when nothing speaks for another."""
    slots, hashes, traits, _, endings = lexicon
    english = foreign = False
    for token in range(tokens[0], tokens[1]):
        trait = traits[rows[token]]
        if trait & SURE and spans.roles[token] & WORD:
            english |= trait & ANY_LANGUAGE == _ENGLISH
            foreign |= trait & _ALWAYS_LISTED == 0
    if english and not foreign:
        return _ENGLISH
    votes = _FIRST_VOTES.copy()
    for token in range(tokens[0], tokens[1]):
        start, end, trait = spans.starts[token], spans.ends[token], traits[rows[token]]
        if not spans.roles[token] & WORD or (trait and _is_acronym(characters, start, end, trait)):
            continue
        if trait & SURE:
            _vote(votes, trait, _SURE_VOTES)
            continue
        if trait & ARTICLE and characters[end] & BLANK and characters[end + 1] & UPPER and characters[end + 2] & LOWER:
            in_title_case = characters[start] & UPPER and characters[start - 1] & BLANK and characters[start - 2] & KIND
            if not in_title_case:
                _vote(votes, trait, _SURE_VOTES)
        for at in range(start, end):
            if characters[at] >> CODE > 127:
                _vote(
                    votes,
                    endings[find_row(slots, hashes, spelling_hash(characters, at, at + 1))],
                    _ENDING_VOTES,
                )
        for length in range(2, min(5, end - start - 1)):
            ending = find_row(slots, hashes, spelling_hash(characters, end - length, end))
            _vote(votes, endings[ending], _ENDING_VOTES)
    most, winners = 0, 0
    for language in range(_LANGUAGES):
        if votes[language] > most:
            most, winners = votes[language], 0
        if votes[language] == most:
            winners |= 1 << language
    return winners


@kernel
def mark_usable(
    characters: Characters, spans: Spans, rows: Int32s, lexicon: Lexicon, setting: int, marks: UInt8s
) -> None:
    """Mark the words that are no stop words. `setting` is a language's bit, or DETECT."""
    offsets, starts, ends, roles = spans
    traits = lexicon.traits
    for text in range(len(offsets) - 1):
        first, stop = offsets[text], offsets[text + 1]
        language, judged_until = setting, first
        for token in range(first, stop):
            trait = traits[rows[token]]
            usable = roles[token] & WORD != 0
            if usable and trait:
                if characters[ends[token] - 1] & (UPPER | LOWER) != LOWER and _is_acronym(
                    characters, starts[token], ends[token], trait
                ):
                    pass
                elif trait & SURE and (setting == DETECT or trait & _ALWAYS_LISTED):
                    usable = False
                else:
                    if setting == DETECT and token >= judged_until:
                        judged_until = min(stop, token + _WITNESSES)
                        witnesses = (max(first, token - _WITNESSES), judged_until)
                        language = _detect(characters, spans, rows, lexicon, witnesses)
                    usable = trait & language == 0
            marks[token] = USABLE * usable


@kernel
def mark_joined(characters: Characters, spans: Spans, marks: UInt8s) -> None:
    """Mark the usable words that only blanks or a hyphen part from the one before; in unspaced scripts, nothing."""
    starts, ends = spans.starts, spans.ends
    at = 0
    for token in range(len(marks)):
        if marks[token]:
            start = starts[token]
            if not (characters[at - 1] | characters[start]) & UNSPACED:
                if characters[at] >> CODE == _HYPHEN:
                    at += 1
                else:
                    while characters[at] & BLANK:
                        at += 1
            marks[token] |= JOINED * (at == start and characters[start] >> CODE != _HASH)
            at = ends[token]
