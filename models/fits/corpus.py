"""The documents of a fit, as word numbers over a fixed vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Int32s, Int64s, UInt8s, UInt64s, join_offsets, offsets_of, take_rows
from models.batch import JOINED, Tokens

MOST_WORDS = 30_000
MOST_TOKENS = 20_000_000
_SMALL = 200
"""Up to this many documents, even a word found in only one of them is kept."""


class FitError(ValueError):
    """The fit cannot be made as asked. The message says what to change."""


@dataclass(frozen=True)
class Corpus:
    """A ragged row of word numbers for each document. A number is an index into the rising `vocabulary` of ids."""

    offsets: Int64s
    words: Int32s
    times: Int64s
    vocabulary: UInt64s
    spellings: list[str]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.offsets)

    def take(self, rows: Int64s) -> "Corpus":
        offsets, cells = take_rows(self.offsets, rows)
        return replace(self, offsets=offsets, words=self.words[cells], times=self.times[rows])

    def matrix(self) -> csr_array:
        """(documents, words) counts."""
        shape = len(self), len(self.vocabulary)
        matrix = csr_array((np.ones(len(self.words), np.float32), self.words, self.offsets), shape=shape, copy=True)
        matrix.sum_duplicates()
        return matrix


class Writing(NamedTuple):
    """How a corpus was written, as far as labels need it."""

    joined: Bools
    """(tokens,) the token before it in the corpus stands next to it in the text, a space or hyphen away."""
    widths: UInt8s
    """(tokens,) in characters."""
    votes: list[list[str]]
    """A sample of each word's spellings."""


def gather(chunks: Iterable[tuple[Tokens, Int64s]], wanted: UInt64s) -> tuple[Corpus, Writing]:
    """Read documents and their times. Keep the words that the most documents have, and any `wanted` words."""
    numbers: defaultdict[int, int] = defaultdict(lambda: len(numbers))
    votes: defaultdict[int, list[str]] = defaultdict(list)
    seen = np.zeros(0, np.int64)
    offsets, words, times = [np.zeros(1, np.int64)], [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    joined, widths = [np.zeros(0, bool)], [np.zeros(0, np.uint8)]
    for tokens, instants in chunks:
        order = np.argsort(tokens.words, kind="stable")
        ids, firsts, counts = np.unique(tokens.words[order], return_index=True, return_counts=True)
        known = np.array([numbers[word] for word in ids.tolist()], np.int32)
        seen = np.pad(seen, (0, len(numbers) - len(seen)))
        numbered = np.empty(len(order), np.int32)
        numbered[order] = np.repeat(known, counts)
        # A word's 1st, 2nd, 4th, 8th... occurrences vote on its spelling.
        turns = np.arange(len(order)) + np.repeat(seen[known] - firsts, counts)
        for token in order[turns & (turns + 1) == 0].tolist():
            votes[int(numbered[token])].append(tokens.spelling(token))
        seen[known] += counts
        if seen.sum() > MOST_TOKENS:
            raise FitError(f"The documents have over {MOST_TOKENS:,} words. Fit a part of them with start and end.")
        offsets.append(tokens.offsets)
        words.append(numbered)
        times.append(instants)
        joined.append((tokens.marks & JOINED > 0) & (tokens.starts > np.roll(tokens.ends, 1)))
        widths.append((tokens.ends - tokens.starts).astype(np.uint8))

    vocabulary = np.array(list(numbers), np.uint64)
    everything = Corpus(join_offsets(offsets), np.concatenate(words), np.concatenate(times), vocabulary, [])
    kept = _kept_words(everything, wanted)
    renumbered = np.full(len(numbers), -1, np.int32)
    renumbered[kept] = np.arange(len(kept))
    numbered = renumbered[everything.words]
    stays = numbered >= 0
    neighbours = np.concatenate(joined) & np.roll(stays, 1)
    writing = Writing(neighbours[stays], np.concatenate(widths)[stays], [votes[word] for word in kept.tolist()])
    spellings = [Counter(sample).most_common(1)[0][0] for sample in writing.votes]
    rows = offsets_of(stays)[everything.offsets]
    return Corpus(rows, numbered[stays], everything.times, vocabulary[kept], spellings), writing


def _kept_words(corpus: Corpus, wanted: UInt64s) -> Int64s:
    """The numbers of the words to keep, in the order of their ids."""
    documents = np.bincount(corpus.matrix().indices, minlength=len(corpus.vocabulary))
    documents[np.isin(corpus.vocabulary, wanted)] = len(corpus)
    commonest = np.lexsort((corpus.vocabulary, -documents))[:MOST_WORDS]
    kept = commonest[documents[commonest] > (len(corpus) > _SMALL)]
    return kept[np.argsort(corpus.vocabulary[kept])]
