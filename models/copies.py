"""Recognises retweets, resends and near-copies of recent documents.

Only originals are remembered, so a text that keeps recurring becomes an original again once per window, and a chain
of small edits cannot drift. A few hashes of a text's words propose originals, and comparing the words decides.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import DAY, Bools, Int32s, Int64s, State, UInt8s, UInt64s
from models.batch import JOINED, Tokens
from models.kernel import kernel, pair_id

WINDOW_DOCUMENTS = 16_000
WINDOW_TIME = 3 * DAY
KEPT_WORDS = 256
"""A longer text is compared by this many words, half from each end."""
LONG_ENOUGH = 6
"""Texts that share fewer words than this may differ by a label alone."""
FOOTER_WORDS = 64
"""Texts that share no more than this may have just a footer or an error message in common, so few words may differ."""
CANDIDATES = 4
"""How many originals one key may propose: the latest."""

_MOST_KEYS = 5
_PRINTS = 1 << 16
_NUMBER, _TIME, _FIRST_WORD, _FIRST_ENTRY, _LABELLED = range(5)  # columns of `originals`
_KEY, _ORIGINAL, _EARLIER = range(3)  # columns of `entries`
_SEEN, _OLDEST, _ORIGINALS, _ENTRIES, _WORDS = range(5)  # cells of `counts`

Prints = NDArray[np.uint16]
"""Words, each cut to 16 bits."""


class _Memory(NamedTuple):
    """Tables that are appended to, and shed their expired beginning when they are full."""

    counts: Int64s
    originals: Int64s
    """The row after the last holds the place where the last one's words end."""
    words: Prints
    entries: Int32s
    """A hash table with chains, from keys to originals. It is exact, so its size never affects a result."""
    heads: Int32s


class _Documents(NamedTuple):
    offsets: Int64s
    words: UInt64s
    marks: UInt8s
    times: Int64s
    authors: UInt64s


@kernel
def _fill_keys(words: UInt64s, first: int, stop: int, labelled: bool, keys: UInt64s) -> int:
    """Hash a text whole, without its label, and by its end, its start and its least run of three words."""
    body = np.uint64(0)
    for at in range(stop - 1, first, -1):
        body = body * np.uint64(0x9E3779B97F4A7C15) + words[at]
    keys[0] = body * np.uint64(0x9E3779B97F4A7C15) + words[first]
    count = 1
    if labelled:
        keys[1] = body
        count = 2
    if stop - first < LONG_ENOUGH:
        return count
    start, end, least = np.uint64(1), np.uint64(2), ~np.uint64(0)
    for step in range(4):
        start = start * np.uint64(0x9E3779B97F4A7C15) + words[first + step]
        end = end * np.uint64(0x9E3779B97F4A7C15) + words[stop - 1 - step]
    for at in range(first, stop - 2):
        least = min(least, words[at] + np.uint64(3) * words[at + 1] + np.uint64(5) * words[at + 2])
    keys[count], keys[count + 1], keys[count + 2] = end, start, least
    return count + 3


@kernel
def _resembles(new: Prints, new_labelled: bool, old: Prints, old_labelled: bool, present: UInt8s) -> bool:
    """Whether two texts have nearly the same words. `present` is all zeros before and after."""
    only_new = only_old = shared = 0
    for word in new:
        only_new += present[word] == 0
        present[word] = 1
    for word in old:
        shared += present[word] == 1
        only_old += present[word] == 0
        present[word] |= 2
    new_label, old_label = new_labelled and present[new[0]] == 1, old_labelled and present[old[0]] == 2
    new_cut, old_cut = present[new[-1]] == 1, present[old[-1]] == 2
    for word in new:
        present[word] = 0
    for word in old:
        present[word] = 0

    only_new -= shared + new_label
    only_old -= old_label
    if only_new == 0 and only_old == 0:
        return shared >= (5 if new_label and old_label else 3 if new_label or old_label else 1)
    if shared < LONG_ENOUGH or 3 * max(only_new, only_old) > 2 * shared:
        return False
    if shared > LONG_ENOUGH:  # truncation may have cut the last word in two
        only_new -= new_cut
        only_old -= old_cut
    replaced = min(only_new, only_old)
    return replaced <= max(0, shared - 8) // 4 and (replaced <= 2 or shared > FOOTER_WORDS)


@kernel
def _link(entries: Int32s, heads: Int32s, first: int, stop: int) -> None:
    for entry in range(first, stop):
        slot = entries[entry, _KEY] & (len(heads) - 1)
        entries[entry, _EARLIER] = heads[slot]
        heads[slot] = entry


@kernel
def _observe(memory: _Memory, documents: _Documents, copy: Bools, echo: Bools) -> None:
    """Judge each document in turn. `memory` has room for all of them."""
    counts, originals, kept, entries, heads = memory
    offsets, words, marks, times, authors = documents
    seen, oldest, n_originals, n_entries, n_words = counts[0], counts[1], counts[2], counts[3], counts[4]
    keys, present = np.empty(_MOST_KEYS, np.uint64), np.zeros(_PRINTS, np.uint8)
    for row in range(len(times)):
        seen += 1
        for _ in range(2):  # a little at a time, so that one wild date does not empty the memory
            if oldest < n_originals and (
                seen - originals[oldest, _NUMBER] > WINDOW_DOCUMENTS
                or abs(times[row] - originals[oldest, _TIME]) > WINDOW_TIME
            ):
                oldest += 1
        live = originals[oldest, _FIRST_ENTRY]

        first, stop = offsets[row], offsets[row + 1]
        labelled = stop - first > 3 and marks[first + 1] & JOINED == 0
        n_keys = _fill_keys(words, first, stop, labelled, keys)
        length = min(stop - first, KEPT_WORDS)
        for at in range(length):
            kept[n_words + at] = words[first + at if at < KEPT_WORDS // 2 else stop - length + at] >> np.uint64(48)

        found = -1
        for k in range(n_keys):
            key, tried = np.int32(keys[k]), 0
            entry = heads[key & (len(heads) - 1)]
            while entry >= live and tried < CANDIDATES and found < 0:
                other = entries[entry, _ORIGINAL]
                if entries[entry, _KEY] == key and other >= oldest:
                    tried += 1
                    if abs(times[row] - originals[other, _TIME]) <= WINDOW_TIME and _resembles(
                        kept[n_words : n_words + length],
                        labelled,
                        kept[originals[other, _FIRST_WORD] : originals[other + 1, _FIRST_WORD]],
                        originals[other, _LABELLED] == 1,
                        present,
                    ):
                        found = other
                entry = entries[entry, _EARLIER]
        copy[row] = echo[row] = found >= 0

        linked = n_entries
        if found < 0:
            found = n_originals
            originals[found, _NUMBER], originals[found, _TIME], originals[found, _LABELLED] = seen, times[row], labelled
            for k in range(n_keys):
                entries[n_entries, _KEY], entries[n_entries, _ORIGINAL] = np.int32(keys[k]), found
                n_entries += 1
            n_originals += 1
            n_words += length
        if authors[row] != 0:
            key = np.int32(pair_id(authors[row], np.uint64(originals[found, _NUMBER])))
            entry = heads[key & (len(heads) - 1)]
            while entry >= live and (entries[entry, _KEY] != key or entries[entry, _ORIGINAL] != found):
                entry = entries[entry, _EARLIER]
            if entry < live:
                echo[row] = False
                entries[n_entries, _KEY], entries[n_entries, _ORIGINAL] = key, found
                n_entries += 1
        _link(entries, heads, linked, n_entries)
        originals[n_originals, _FIRST_WORD], originals[n_originals, _FIRST_ENTRY] = n_words, n_entries
    counts[0], counts[1], counts[2], counts[3], counts[4] = seen, oldest, n_originals, n_entries, n_words


def _with_room(state: State, documents: int, words: int) -> _Memory:
    """A memory that holds `state`, with room for this much more and for as much again as it holds."""

    def extended(name: str, room: int) -> np.ndarray:
        table = state[name]
        longer = np.zeros((2 * len(table) + room, *table.shape[1:]), table.dtype)
        longer[: len(table)] = table
        return longer

    n_entries = len(state["entries"])
    entries = np.zeros((2 * n_entries + (_MOST_KEYS + 1) * documents, 3), np.int32)
    entries[:n_entries, :_EARLIER] = state["entries"]
    heads = np.full(2 << len(entries).bit_length(), -1, np.int32)
    _link(entries, heads, 0, n_entries)
    counts = np.array([state["seen"], 0, len(state["originals"]) - 1, n_entries, len(state["words"])], np.int64)
    return _Memory(counts, extended("originals", documents), extended("words", words), entries, heads)


class Copies:
    """Tells which documents repeat a recent one, and whether a new author repeats it."""

    _memory: _Memory

    def __init__(self) -> None:
        originals, entries = np.zeros((1, 5), np.int64), np.zeros((0, 2), np.int32)
        self.restore({"seen": 0, "originals": originals, "words": np.zeros(0, np.uint16), "entries": entries})

    def observe(self, tokens: Tokens, times: Int64s, authors: UInt64s) -> tuple[Bools, Bools]:
        """`Batch.copy` and `Batch.echo` for the next documents. No row is empty; an unknown author is 0."""
        documents, words = len(tokens), min(len(tokens.words), KEPT_WORDS * len(tokens))
        memory = self._memory
        if (
            memory.counts[_ORIGINALS] + documents >= len(memory.originals)
            or memory.counts[_ENTRIES] + (_MOST_KEYS + 1) * documents > len(memory.entries)
            or memory.counts[_WORDS] + words > len(memory.words)
        ):
            self._memory = _with_room(self.state(), documents, words)
        copy, echo = np.empty(documents, np.bool_), np.empty(documents, np.bool_)
        _observe(self._memory, _Documents(tokens.offsets, tokens.words, tokens.marks, times, authors), copy, echo)
        return copy, echo

    def state(self) -> State:
        """The originals that have not expired, renumbered from 0."""
        memory = self._memory
        seen, oldest, n_originals, n_entries, n_words = memory.counts.tolist()
        originals = memory.originals[oldest : n_originals + 1].copy()
        words = memory.words[originals[0, _FIRST_WORD] : n_words].copy()
        entries = memory.entries[originals[0, _FIRST_ENTRY] : n_entries, :_EARLIER].copy()
        entries[:, _ORIGINAL] -= oldest
        for column in (_FIRST_WORD, _FIRST_ENTRY):
            originals[:, column] -= originals[0, column]
        return {"seen": seen, "originals": originals, "words": words, "entries": entries}

    def restore(self, state: State) -> None:
        self._memory = _with_room(state, 0, 0)
