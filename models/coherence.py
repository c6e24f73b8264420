"""How well the words of a topic go together, judged by the documents that they share.

Topics and documents are sequences of word ids. A topic's words stand in rank order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    documents, topic_count = len(offsets) - 1, len(topics)
    if not documents or not any(len(topic) for topic in topics):
        return Coherence(np.full(topic_count, -1.0), np.zeros(topic_count))
    owner, both, higher, lower = _count_pairs(topics, offsets, words)
    npmi = np.where(both > 0, 1.0, -1.0)
    some = (both > 0) & (both < documents)
    npmi[some] = np.log(both[some] * documents / (higher[some] * lower[some])) / np.log(documents / both[some])
    seen = higher > 0
    umass = np.log((both[seen] + 1) / higher[seen])
    return Coherence(_means(npmi, owner, topic_count, -1.0), _means(umass, owner[seen], topic_count, 0.0))


def _count_pairs(topics: Sequence[WordIds], offsets: Int64s, words: WordIds) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """For each pair of a topic's words: the topic, and the documents with both, with the first, and with the second."""
    wanted, rows = np.unique(np.concatenate([topic for topic in topics if len(topic)]), return_inverse=True)
    cells = np.flatnonzero(np.isin(words, wanted))
    documents = owners(offsets)[cells]
    bits = np.zeros((len(wanted), len(offsets) // 64 + 1), np.uint64)
    places = np.searchsorted(wanted, words[cells]) * bits.shape[1] + documents // 64
    np.bitwise_or.at(bits.reshape(-1), places, np.uint64(1) << (documents % 64).astype(np.uint64))
    alone = np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    columns, start = [], 0
    for index, topic in enumerate(topics):
        higher, lower = (rows[start + ranks] for ranks in _pairs(len(topic)))
        both = np.bitwise_count(bits[higher] & bits[lower]).sum(axis=1, dtype=np.int64)
        columns.append((np.full(len(both), index), both, alone[higher], alone[lower]))
        start += len(topic)
    owner, both, first, second = map(np.concatenate, zip(*columns, strict=True))
    return owner, both, first, second


@cache
def _pairs(length: int) -> tuple[Int64s, ...]:
    return np.triu_indices(length, 1)


def _means(values: Float64s, owner: Int64s, topic_count: int, default: float) -> Float64s:
    pairs = np.bincount(owner, minlength=topic_count)
    return np.where(pairs > 0, np.bincount(owner, values, topic_count) / np.maximum(pairs, 1), default)


def diversity(topics: Sequence[WordIds]) -> float:
    """The share of distinct words among the topics' words: 1 when no two topics share a word."""
    listed = sum(len(topic) for topic in topics)
    return len(np.unique(np.concatenate(topics))) / listed if listed else 1.0
