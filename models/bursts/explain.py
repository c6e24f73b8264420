"""BBTM over the documents that set the trigger off: which of them are one story, and in what words."""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Float64s, Int64s, UInt64s, owners
from models.biterms import LEAST_EXCESS, BitermModel, burstiness_of, extract_biterms
from models.bursts.tables import Rows

READ_WORDS = 48
"""How many of a document's distinct words are read."""
REACH = 6
TOPICS = 3
SWEEPS = 8
SHOWN_WORDS = 10


class Telling(NamedTuple):
    rows: Int64s
    """The story's documents, the most telling first."""
    words: UInt64s
    """Its words, heaviest first; the other arrays follow them."""
    weights: Float64s
    shares: Float64s
    """The share of the story's documents that have the word."""
    rates: Float64s


def tell(rows: Rows, certain: Bools, span: int, generator: UInt64s) -> Telling:
    """The story of the `certain` rows, and of those others that BBTM puts with them. They lie in `span` documents."""
    vocabulary, first_cells, words = np.unique(rows.words, return_index=True, return_inverse=True)
    rates = rows.rates[first_cells].astype(np.float64)  # as they stood before the burst
    biterms = extract_biterms(rows.offsets, words.astype(np.int32), REACH)
    lower, higher = np.minimum(biterms.first, biterms.second), np.maximum(biterms.first, biterms.second)
    pairs = lower * len(vocabulary) + higher
    ordered = np.sort(pairs)
    observed = np.searchsorted(ordered, pairs, "right") - np.searchsorted(ordered, pairs)
    # A pair is at most as frequent as its rarer word, and one seen once is no burst.
    burstiness = burstiness_of(observed.astype(np.float64), span * np.minimum(rates[lower], rates[higher]) / 2)
    burstiness[observed == 1] = LEAST_EXCESS
    model = BitermModel(biterms, burstiness, n_words=len(vocabulary), n_topics=TOPICS, alpha=0.1, generator=generator)
    model.sweep(SWEEPS)

    by_document = model.document_counts()[:, :TOPICS]
    votes = by_document[certain].sum(axis=0)
    ours = (votes > 0) & (3 * votes >= votes.max())
    inside = by_document @ ours
    member = certain | (2 * inside > by_document.sum(axis=1))

    owner = owners(rows.offsets)
    counts = np.bincount(words, member[owner], len(vocabulary))
    size = member.sum()
    slots = model.counts.words
    bursty = (slots[:, :TOPICS] @ ours + 1) / (slots.sum(axis=1) + 1)
    # A word is worth the documents that have it, beyond the first, times how much rarer it usually is.
    weights = (counts - 1).clip(0) * np.log(np.maximum(counts / (size * rates), 1)) * (1 + bursty)
    best = np.argsort(-weights, kind="stable")[:SHOWN_WORDS]
    best = best[weights[best] > weights.max(initial=0) / 8]

    told = np.bincount(owner, weights[words], len(member)) + 1e6 * certain
    order = np.argsort(np.where(member, -told, 1), kind="stable")[:size]
    return Telling(order, vocabulary[best], weights[best] / weights[best].sum(), counts[best] / size, rates[best])
