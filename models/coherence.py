"""How well the words of a topic go together, judged by the documents that they share.

Topics and documents are sequences of word ids. A topic's words stand in rank order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Float64s, Int64s, owners

WordIds = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Coherence:
    """A figure for each topic: the mean over the pairs of its words."""

    npmi: Float64s
    """From -1 (never together, or fewer than two words) to 1 (never apart)."""
    umass: Float64s
    """ln((documents with both + 1) / documents with the higher-ranked word), over higher-ranked words that occur."""


def coherence(topics: Sequence[WordIds], offsets: Int64s, words: WordIds) -> Coherence:
    """Score topics against the documents in the ragged table `offsets`, `words`. The window is the whole document."""
    documents = len(offsets) - 1
    npmi, umass = np.full(len(topics), -1.0), np.zeros(len(topics))
    if not documents or not any(len(topic) for topic in topics):
        return Coherence(npmi, umass)
    wanted = np.unique(np.concatenate(topics))
    cells = np.flatnonzero(np.isin(words, wanted))
    places = np.searchsorted(wanted, words[cells]), owners(offsets)[cells]
    occurs = csr_array((np.ones(len(cells), bool), places), shape=(len(wanted), documents)).astype(np.int32)
    together = (occurs @ occurs.T).toarray()
    for index, topic in enumerate(topics):
        if len(topic) > 1:
            rows = np.searchsorted(wanted, topic)
            npmi[index], umass[index] = _pair_means(together[np.ix_(rows, rows)], documents)
    return Coherence(npmi, umass)


def _pair_means(together: NDArray[np.int32], documents: int) -> tuple[float, float]:
    higher, lower = np.nonzero(~np.tri(len(together), dtype=bool))
    both, alone = together[higher, lower].astype(float), together.diagonal().astype(float)
    npmi = np.where(both > 0, 1.0, -1.0)
    some = (both > 0) & (both < documents)
    lift = both[some] * documents / (alone[higher[some]] * alone[lower[some]])
    npmi[some] = np.log(lift) / np.log(documents / both[some])
    seen = alone[higher] > 0
    umass = np.log((both[seen] + 1) / alone[higher[seen]]).sum() / max(seen.sum(), 1)
    return float(npmi.mean()), float(umass)


def diversity(topics: Sequence[WordIds]) -> float:
    """The share of distinct words among the topics' words: 1 when no two topics share a word."""
    listed = sum(len(topic) for topic in topics)
    return len(np.unique(np.concatenate(topics))) / listed if listed else 1.0
