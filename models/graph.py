"""Themes, and the graph of how they evolve (Mei and Zhai 2005).

A theme is a topic within one period, with the words that it had there. The paper fits each period alone and links
themes by KL divergence. Here the themes come from one model, so a topic that goes on is always linked to itself,
and others are linked by the cosine of their word counts, which a small sample disturbs far less.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Bools, Float64s, Int64s, UInt64s, offsets_of, owners
from models.measures.sums import Sums

Event = Literal["birth", "split", "merge", "end"]

LINKING_WORDS = 50
_TRACE = 0.1
"""A topic is absent from a neighbouring period where it has less than this much of its share."""


@dataclass(frozen=True)
class Themes:
    """By period and then falling share. Each has a ragged row of words, the commonest first."""

    periods: Int64s
    topics: Int64s
    shares: Float64s
    leads: Int64s
    offsets: Int64s
    words: UInt64s
    probabilities: Float64s

    def of_period(self, period: int) -> range:
        return range(*self.periods.searchsorted([period, period + 1]).tolist())


def leading_cells(sums: Sums, top: int, unranked: list[int]) -> Int64s:
    """The cells of each row's heaviest topics, by row and then falling weight."""
    cells = np.flatnonzero(~np.isin(sums.topics, unranked))
    cells = cells[np.lexsort((-sums.weights[cells], sums.rows[cells]))]
    return cells[_ranks(sums.rows[cells]) < top]


def make_themes(sums: Sums, cells: Int64s, themes: Int64s, words: UInt64s, counts: Int64s, limit: int) -> Themes:
    """`themes`, `words` and `counts` are parallel, with no pair twice. A theme is an index into `cells`."""
    order = np.argsort(words)  # so that ties do not depend on the order of storage
    order = order[np.argsort((themes << 32)[order] - counts[order], kind="stable")]
    order = order[_ranks(themes[order]) < limit]
    return Themes(
        periods=sums.rows[cells],
        topics=sums.topics[cells],
        shares=sums.shares[cells],
        leads=sums.leads[cells],
        offsets=offsets_of(np.bincount(themes[order], minlength=len(cells))),
        words=words[order],
        probabilities=counts[order] / np.bincount(themes, counts)[themes[order]],
    )


def _ranks(groups: Int64s) -> Int64s:
    """Each item's place within its group. `groups` rises."""
    ranks: Int64s = np.arange(len(groups)) - offsets_of(np.bincount(groups))[groups]
    return ranks


class Edge(NamedTuple):
    source: int
    target: int
    similarity: float
    flow: float
    """The share that passes along the edge: no more leaves or enters a theme than it has."""


def link_themes(themes: Themes, sums: Sums, threshold: float) -> tuple[list[Edge], list[list[Event]]]:
    """The edges between each period and the next that has documents, and what happens to each theme."""
    edges: list[Edge] = []
    arriving: list[list[Event]] = [[] for _ in themes.topics]
    leaving: list[list[Event]] = [[] for _ in themes.topics]
    for earlier, later in pairwise(np.flatnonzero(sums.documents).tolist()):
        sources, targets = themes.of_period(earlier), themes.of_period(later)
        ending, new = _absent(themes, sources, sums, later), _absent(themes, targets, sums, earlier)
        similarity = _similarities(themes, sources, targets)
        same = themes.topics[sources, None] == themes.topics[None, targets]
        # Two kindred topics that both go on are neighbours, and neither comes from the other.
        linked = same | ((similarity >= threshold) & (similarity > 0) & (ending[:, None] | new[None, :]))
        pull = np.where(linked, np.where(same, 1.0, similarity), 0.0)
        for one, other in np.argwhere(linked).tolist():
            given = themes.shares[sources[one]] / pull[one].sum()
            taken = themes.shares[targets[other]] / pull[:, other].sum()
            flow = float(pull[one, other] * min(given, taken))
            edges.append(Edge(sources[one], targets[other], float(similarity[one, other]), flow))
        for theme, ends, links in zip(sources, ending, linked.sum(1), strict=True):
            leaving[theme] = ["split"] if links > 1 else ["end"] if ends and not links else []
        for theme, begins, links in zip(targets, new, linked.sum(0), strict=True):
            arriving[theme] = ["merge"] if links > 1 else ["birth"] if begins and not links else []
    return edges, [before + after for before, after in zip(arriving, leaving, strict=True)]


def _absent(themes: Themes, some: range, sums: Sums, period: int) -> Bools:
    """A topic that has only dropped out of the leading ones has not ended."""
    row = sums.take(np.array([period]))
    absent: Bools = row.table(row.shares, themes.topics[some])[0] < _TRACE * themes.shares[some]
    return absent


def _similarities(themes: Themes, sources: range, targets: range) -> Float64s:
    """The targets directly follow the sources."""
    offsets = themes.offsets[sources.start : targets.stop + 1]
    cells = slice(offsets[0], offsets[-1])
    vocabulary, columns = np.unique(themes.words[cells], return_inverse=True)
    vectors = np.zeros((len(offsets) - 1, len(vocabulary)))
    vectors[owners(offsets), columns] = themes.probabilities[cells]
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    return np.minimum(vectors[: len(sources)] @ vectors[len(sources) :].T, 1)
