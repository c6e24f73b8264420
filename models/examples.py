"""Choosing the documents that show a topic best."""

from itertools import pairwise

import numpy as np

from models.batch import Tokens

_ALIKE = 0.6
"""Two texts are near-copies if this much of the shorter one's words is in the other."""


def _word_sets(tokens: Tokens) -> list[set[int]]:
    words = tokens.words.tolist()
    return [set(words[first:stop]) for first, stop in pairwise(tokens.offsets.tolist())]


def choose_examples(texts: Tokens, ranked: Tokens, limit: int) -> list[int]:
    """Up to `limit` rows of `texts`, the most typical first, and no two of them near-copies.

    `ranked` has a row for each of the topic's top words and phrases, in order.
    """
    sets, terms = _word_sets(texts), _word_sets(ranked)
    usual = float(np.median([len(words) for words in sets]))

    def typical(row: int) -> float:
        shown = sum((rank + 2) ** -0.5 for rank, term in enumerate(terms) if term and term <= sets[row])
        return float(shown / max(len(sets[row]), usual, 1) ** 0.5)

    chosen: list[int] = []
    for row in sorted(range(len(sets)), key=typical, reverse=True):
        words = sets[row]
        if all(len(words & sets[other]) < _ALIKE * min(len(words), len(sets[other])) for other in chosen):
            chosen.append(row)
            if len(chosen) == limit:
                break
    return chosen
