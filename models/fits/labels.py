"""Labels for a fit's topics. The model knows single words; those that it mostly sees side by side become phrases."""

from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float64s, Int32s, Int64s
from models.fits.corpus import Corpus, Writing

_CANDIDATES, _PARTS, _LONGEST_PHRASE = 10, 3, 3
_LEAST_BOND = 0.4
"""How often a pair must occur in a topic, as a part of the geometric mean of its words' counts there."""
_LEAST_PAIRS = 3


def label_topics(corpus: Corpus, writing: Writing, token_topics: Int32s, ranked: list[Int64s]) -> list[str]:
    """`token_topics` are indices into `ranked`, which has each topic's words, the most telling first."""
    places = np.full((len(ranked), len(corpus.vocabulary)), -1, np.int8)
    for topic, words in enumerate(ranked):
        places[topic, words[:_CANDIDATES]] = np.arange(len(words[:_CANDIDATES]))
    token_places = places[token_topics, corpus.words]
    leading = np.flatnonzero(token_places >= 0)
    leading = leading[np.argsort(token_topics[leading], kind="stable")]
    limits = np.searchsorted(token_topics[leading], np.arange(len(ranked) + 1))
    return [
        _label(corpus, writing, words, leading[first:stop], token_places) or f"Topic {topic + 1}"
        for topic, (words, (first, stop)) in enumerate(zip(ranked, pairwise(limits), strict=True))
    ]


def _label(corpus: Corpus, writing: Writing, words: Int64s, tokens: Int64s, token_places: NDArray[np.int8]) -> str:
    """`tokens` are those of the topic's leading words, in the order of the text."""
    counts = np.bincount(token_places[tokens])
    seconds = tokens[1:][(np.diff(tokens) == 1) & writing.joined[tokens[1:]]]
    befores, afters = token_places[seconds - 1], token_places[seconds]
    pairs = np.zeros((len(counts), len(counts)))
    np.add.at(pairs, (befores, afters), 1)
    parts = []
    for phrase in _phrases((pairs >= _LEAST_PAIRS) * pairs / np.sqrt(np.outer(counts, counts)))[:_PARTS]:
        spelled = {phrase[0]: corpus.spellings[words[phrase[0]]]}
        for before, after in pairwise(phrase):
            found = seconds[(befores == before) & (afters == after)]
            spelled[before] = _spelling(writing, words[before], found - 1)
            spelled[after] = _spelling(writing, words[after], found)
        parts.append(" ".join(spelled.values()))
    return ", ".join(parts)


def _phrases(bonds: Float64s) -> list[list[int]]:
    """Chain words by the strongest bonds first. A phrase ranks as its best word does."""
    phrases = [[word] for word in range(len(bonds))]
    for cell in np.argsort(-bonds, axis=None, kind="stable")[: np.count_nonzero(bonds >= _LEAST_BOND)].tolist():
        before, after = divmod(cell, len(bonds))
        left, right = (next(phrase for phrase in phrases if word in phrase) for word in (before, after))
        if left is not right and (left[-1], right[0]) == (before, after) and len(left + right) <= _LONGEST_PHRASE:
            phrases.remove(right)
            left += right
    return sorted(phrases, key=min)


def _spelling(writing: Writing, word: int, tokens: Int64s) -> str:
    """The form that a word has in these tokens: "States" after "United", though "state" is commoner."""
    width, votes = np.bincount(writing.widths[tokens]).argmax(), writing.votes[word]
    return Counter([vote for vote in votes if len(vote) == width] or votes).most_common(1)[0][0]
