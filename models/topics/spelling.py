"""How words and phrases are usually written."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Int32s, Int64s, State, take_rows
from models.batch import Tokens
from models.kernel import kernel
from models.topics.tables import FORMS, Records, as_bytes, extended

Integers = NDArray[np.integer[Any]]
Letters = NDArray[np.uint32]

AGREEMENT = 3
MOST_LEAD = 60
"""A sample adds the first to the lead of its own spelling, up to the second, and takes as much from another's."""
QUIETNESS = 3
"""Small letters count this much more than capitals, which titles and the starts of sentences give to any word."""
_ENCODING = "utf-32-le", "surrogatepass"
_SPACE, _BREAK = ord(" "), ord("\n")
_SPELLING = np.dtype([("word", "i4"), ("earlier", "i4"), ("start", "i4"), ("length", "i4"), ("lead", "i4")])


class _Book(NamedTuple):
    used: Int64s
    """How many spellings and letters there are."""
    latest: Int32s
    """By word slot: the head of the chain of its forms' spellings. Spelling 0 ends every chain."""
    spellings: Records
    letters: Letters


@kernel
def _find(book: _Book, word: int, form: int) -> int:
    at = book.latest[word]
    while at and book.spellings[at]["length"] % FORMS != form:
        at = book.spellings[at]["earlier"]
    return int(at)


@kernel
def _legible(letter: int) -> int:
    """A line break within a phrase reads as a space, and other control characters as the replacement character."""
    return letter if letter >= _SPACE else _SPACE if 9 <= letter <= 13 else 0xFFFD


@kernel
def _vote(book: _Book, text: Letters, words: Int64s, starts: Int64s, ends: Int64s, respelt: Bools) -> None:
    """A majority vote for each form of each word."""
    for sample, word in enumerate(words):
        start, length = starts[sample], ends[sample] - starts[sample]
        at = _find(book, word, length % FORMS)
        if not at:
            at, new = book.used[0], book.spellings[book.used[0]]
            new["word"], new["earlier"], new["start"], new["length"] = word, book.latest[word], book.used[1], length
            book.latest[word] = at
            book.used[0] += 1
            book.used[1] += length
        elif book.spellings[at]["length"] != length:
            continue
        spelling, vote = book.spellings[at], AGREEMENT
        for place in range(length):
            letter, known = _legible(text[start + place]), book.letters[spelling["start"] + place]
            if letter != known:  # small letters come after their capitals in Unicode
                vote = -AGREEMENT * QUIETNESS if letter > known else -AGREEMENT // QUIETNESS
                break
        spelling["lead"] = min(spelling["lead"] + vote, MOST_LEAD)
        if spelling["lead"] < 0:
            respelt[sample], spelling["lead"] = book.letters[spelling["start"]] > 0, AGREEMENT
            for place in range(length):
                book.letters[spelling["start"] + place] = _legible(text[start + place])


@kernel
def _lines(book: _Book, words: Int64s, forms: Int64s) -> Letters:
    found = np.empty(len(words), np.int64)
    size = 0
    for place, word in enumerate(words):
        found[place] = _find(book, word, forms[place])
        size += book.spellings[found[place]]["length"] + 1
    lines, end = np.empty(size, np.uint32), 0
    for at in found:
        for letter in range(book.spellings[at]["start"], book.spellings[at]["start"] + book.spellings[at]["length"]):
            lines[end] = book.letters[letter]
            end += 1
        lines[end] = _BREAK
        end += 1
    return lines


@kernel
def _link(book: _Book) -> None:
    for at in range(1, book.used[0]):
        spelling = book.spellings[at]
        spelling["earlier"], book.latest[spelling["word"]] = book.latest[spelling["word"]], at


def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    return array if length <= len(array) else extended(array, length * 3 // 2)


class Spellings:
    """Keeps, for each form of each word, the spelling that leads a vote among sampled occurrences."""

    _book: _Book

    def __init__(self) -> None:
        self._open(np.zeros(1, _SPELLING), np.zeros(0, np.uint32))
        self._respelt: set[int] = set()

    def of(self, slots: Integers, forms: Integers) -> list[str]:
        lines = _lines(self._book, slots.astype(np.int64), forms.astype(np.int64))
        return lines.tobytes().decode(*_ENCODING).split("\n")[:-1]

    def observe(self, tokens: Tokens, sightings: Int64s) -> None:
        """Count the `sightings` that reading these tokens has gathered, and empty them."""
        words, starts, ends = sightings[1 : sightings[0, 0] + 1].T.copy()
        sightings[0, 0] = 0
        if not len(words):
            return
        used, latest, spellings, letters = self._book
        self._book = _Book(
            used,
            _grown(latest, int(words.max()) + 1),
            _grown(spellings, used[0] + len(words)),
            _grown(letters, used[1] + int((ends - starts).sum())),
        )
        first, respelt = starts.min(), np.zeros(len(words), bool)
        text = np.frombuffer(tokens.source[first : ends.max()].encode(*_ENCODING), np.uint32)
        _vote(self._book, text, words, starts - first, ends - first, respelt)
        self._respelt.update(words[respelt].tolist())

    def take_respelt(self) -> Int64s:
        """The slots of the words whose spelling has changed since the last call."""
        slots, self._respelt = np.array(list(self._respelt), np.int64), set()
        return slots

    def keep(self, kept: Bools) -> None:
        """Forget the words of all other slots."""
        spellings = self._book.spellings[: self._book.used[0]]
        chosen = np.append(0, np.flatnonzero(kept[spellings["word"][1:]]) + 1)
        offsets, places = take_rows(np.append(spellings["start"], self._book.used[1]), chosen)
        spellings = spellings.take(chosen)
        spellings["start"] = offsets[:-1]
        self._open(spellings, self._book.letters[places])

    def state(self) -> State:
        used, _, spellings, letters = self._book
        return {"spellings": as_bytes(spellings[: used[0]]).copy(), "letters": letters[: used[1]].copy()}

    def restore(self, state: State) -> None:
        self._open(state["spellings"].view(_SPELLING), state["letters"])

    def _open(self, spellings: Records, letters: Letters) -> None:
        latest = np.zeros(spellings["word"].max() + 1, np.int32)
        self._book = _Book(np.array([len(spellings), len(letters)]), latest, spellings, letters)
        _link(self._book)
