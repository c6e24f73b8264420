"""Sums of topic weights over sets of documents: all that the measures need to know of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float64s, Int64s, offsets_of, owners, take_rows
from models.weights import NO_TOPIC


@dataclass(frozen=True)
class Sums:
    """A ragged row for each set of documents, with a cell for each topic that has weight in it, by rising id."""

    documents: Float64s
    """For each row."""
    offsets: Int64s
    topics: Int64s
    weights: Float64s
    """Summed over the documents, each of which weighs 1."""
    squares: Float64s
    """The sum of the squared weights. It tells one document that is all about a topic from ten that touch on it."""
    leads: Int64s
    """The documents in which the topic is the heaviest."""

    def __len__(self) -> int:
        return len(self.documents)

    @cached_property
    def rows(self) -> Int64s:
        """The row of each cell."""
        return owners(self.offsets)

    @cached_property
    def shares(self) -> Float64s:
        return self.weights / self.documents[self.rows]

    def per_row(self, values: NDArray[Any]) -> Float64s:
        """The sum of a value of the cells in each row."""
        return np.bincount(self.rows, values, len(self)).astype(np.float64)

    def take(self, rows: Int64s) -> "Sums":
        offsets, cells = take_rows(self.offsets, rows)
        return self._of_cells(self.documents[rows], offsets, cells)

    def table(self, values: NDArray[Any], topics: Int64s) -> Float64s:
        """A value of the cells for some distinct topics, as (n_rows, n_topics)."""
        table = np.zeros((len(self), len(topics)))
        if len(topics):
            order = np.argsort(topics)
            columns = order.take(topics[order].searchsorted(self.topics), mode="clip")
            cells = np.flatnonzero(topics[columns] == self.topics)
            table[self.rows[cells], columns[cells]] = values[cells]
        return table

    def pooled(self, size: int) -> "Sums":
        """Each run of so many rows as one."""
        keys, places = np.unique(self.rows // size << 32 | self.topics, return_inverse=True)
        weights, squares, leads = (np.bincount(places, values) for values in (self.weights, self.squares, self.leads))
        offsets = offsets_of(np.bincount(keys >> 32, minlength=len(self) // size))
        documents = self.documents.reshape(-1, size).sum(1)
        return Sums(
            documents, offsets, keys & 0xFFFFFFFF, weights.astype(float), squares.astype(float), leads.astype(int)
        )

    def clear(self) -> "Sums":
        """Without topic 0. A document then counts by the part of it that is left.

        `documents` becomes the number of whole documents that would be as informative (Kish's effective size),
        and the weights are scaled to add up to it.
        """
        unclear = self.topics == NO_TOPIC
        left = self.per_row(self.weights * ~unclear)
        left_squares = 2 * left - self.documents + self.per_row(self.squares * unclear)
        scale = np.divide(left, left_squares, out=np.zeros(len(self)), where=(left > 0) & (left_squares > 0))
        cells = np.flatnonzero(~unclear)
        return self._of_cells(left * scale, offsets_of(~unclear)[self.offsets], cells, scale[self.rows[cells]])

    def _of_cells(self, documents: Float64s, offsets: Int64s, cells: Int64s, scale: Float64s | float = 1.0) -> "Sums":
        weights, squares = self.weights[cells] * scale, self.squares[cells] * scale**2
        return Sums(documents, offsets, self.topics[cells], weights, squares, self.leads[cells])
