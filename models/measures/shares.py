"""Shares of topics: their intervals, their smoothed course, and which have really changed."""

from typing import NamedTuple

import numpy as np
from scipy.special import erfc, rel_entr

from models.arrays import Bools, Float64s, Int64s
from models.measures.estimate import BAND, Estimate
from models.measures.sums import Sums

_FALSE_DISCOVERIES = 0.05


def _dispersion(weights: Float64s, squares: Float64s, documents: Float64s) -> Float64s:
    """The variance of a topic's weight over documents, as a part of what it would be if each had one topic.

    Half a document of doubt keeps a few like documents from passing for certainty.
    """
    level = weights**2 / documents
    return np.clip((squares - level + 0.5) / (weights - level + 0.5), 1e-6, 1)


def share_estimates(sums: Sums, topics: Int64s) -> Estimate:
    """Shares as (n_rows, n_topics), with Wilson's intervals. Empty rows have NaN."""
    documents = np.where(sums.documents > 0, sums.documents, np.nan)[:, None]
    weights = sums.table(sums.weights, topics)
    shares = weights / documents
    doubt = BAND**2 * _dispersion(weights, sums.table(sums.squares, topics), documents) / documents
    centre = (shares + doubt / 2) / (1 + doubt)
    reach = np.sqrt(doubt * shares * (1 - shares) + doubt**2 / 4) / (1 + doubt)
    return Estimate(shares, np.clip(centre - reach, 0, shares), np.clip(centre + reach, shares, 1))


def smoothed_shares(sums: Sums, topics: Int64s, groups: int, width: float) -> Float64s:
    """Shares over a Gaussian window of periods in which documents weigh equally, as (n_rows, n_topics).

    Rows are by period and then group. `width` is the window's standard deviation, in periods.
    """
    table = np.column_stack([sums.table(sums.weights, topics), sums.documents])
    series = table.reshape(len(sums) // groups, groups * table.shape[1])
    reach = min(int(4 * width + 0.5), len(series))
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    for column in series.T if len(series) else ():
        column[:] = np.convolve(column, window)[reach : reach + len(column)]
    smoothed: Float64s = table[:, :-1] / np.where(table[:, -1:] > 0, table[:, -1:], np.nan)
    return smoothed


def prominent_topics(sums: Sums) -> Int64s:
    """The topics that have weight, first those that stand out most: a short, large story beats a steady trickle."""
    prominence = np.bincount(sums.topics, sums.weights * sums.shares)
    return np.argsort(-prominence, kind="stable")[: np.count_nonzero(prominence)]


class Changes(NamedTuple):
    """For each topic, its change of share from a first set of documents to a second."""

    shares: Float64s
    """(2, n_topics)"""
    change: Estimate
    score: Float64s
    """The signed root of the likelihood-ratio statistic: about standard normal if nothing has changed."""
    real: Bools
    """Beyond noise, though many topics are tested at once (Benjamini and Hochberg)."""


def share_changes(sums: Sums, topics: Int64s) -> Changes:
    """`sums` has two rows, neither of them empty."""
    shares, low, high = share_estimates(sums, topics)
    below, above, change = shares - low, high - shares, shares[1] - shares[0]
    newcombe = Estimate(change, change - np.hypot(below[1], above[0]), change + np.hypot(above[1], below[0]))

    weights, total = sums.table(sums.weights, topics).sum(0), sums.documents.sum()
    pooled = weights / total
    statistic = 2 * sums.documents @ (rel_entr(shares, pooled) + rel_entr(1 - shares, 1 - pooled))
    statistic /= _dispersion(weights, sums.table(sums.squares, topics).sum(0), total)
    score = np.sign(change) * np.sqrt(np.maximum(statistic, 0))

    chances = erfc(np.abs(score) / np.sqrt(2))
    ranked = np.sort(chances)
    passing = ranked[ranked * len(ranked) <= _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1)]
    return Changes(shares, newcombe, score, chances <= passing.max(initial=-1))
