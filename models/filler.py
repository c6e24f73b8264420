"""Words that say nothing of any topic."""

import numpy as np

from models.arrays import Int32s, Int64s, UInt64s
from models.tally import net_counts

_LEAST_TOPICS = 8
_TELLING = 0.22
"""The part of the doubt about a token's topic that a word must remove."""


def find_filler(words: UInt64s, topics: Int32s, counts: Int64s) -> UInt64s:
    """The words that are spread over the topics much as all words are, by Chuang et al.'s (2012) distinctiveness.

    The arrays are parallel, and a pair may repeat. With few topics, a word that all of them share may be their theme.
    """
    firsts, counts = net_counts(topics.astype(np.int64), words, counts)
    topics, (vocabulary, places) = topics[firsts], np.unique(words[firsts], return_inverse=True)
    overall = np.bincount(topics, counts)[topics] / counts.sum()
    doubt = -(counts @ np.log(overall)) / max(counts.sum(), 1)
    if doubt < np.log(_LEAST_TOPICS):
        return vocabulary[:0]
    given = counts / np.bincount(places, counts)[places]
    filler: UInt64s = vocabulary[np.bincount(places, given * np.log(given / overall)) < _TELLING * doubt]
    return filler
