"""Reading stored topics as those that they were merged into."""

import numpy as np

from models.arrays import Int32s, offsets_of, owners
from models.tally import net_counts
from models.weights import TOTAL, Weights


def redirected(topics: Int32s, targets: Int32s) -> Int32s:
    """`targets` has, by id, the id that a topic reads as. A topic past its end reads as itself."""
    return np.where(topics < len(targets), targets.take(topics, mode="clip"), topics)


def merged(weights: Weights, targets: Int32s) -> Weights:
    """The weights after merges: each document's topics are distinct again, and heaviest first."""
    topics = redirected(weights.topics, targets)
    if np.array_equal(topics, weights.topics):
        return weights
    rows = owners(weights.offsets)
    firsts, amounts = net_counts(rows, topics.astype(np.uint64), weights.amounts.astype(np.int64))
    if len(firsts) == len(topics):
        return Weights(weights.offsets, topics, weights.amounts)
    order = np.argsort(rows[firsts] * (TOTAL + 1) - amounts, kind="stable")
    offsets = offsets_of(np.bincount(rows[firsts], minlength=len(weights)))
    return Weights(offsets, topics[firsts[order]], amounts[order].astype(np.int32))
