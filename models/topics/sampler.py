"""A sweep of collapsed Gibbs sampling over dense counts, in which a draw is a few vector instructions."""

from typing import NamedTuple

import numpy as np

from models.arrays import Float32s, Int32s, Int64s, UInt8s
from models.kernel import inlined_kernel, table_kernel

BACKGROUND = 0
"""The column of the background. It has no counts, so its words' chances are the smoothing alone."""
MOST_COLUMNS = 128
LANES = 32
"""Columns come in multiples of this, so that vector loops have no remainder."""
GROUPS = 8
LARGEST_GROUP = 16
"""An eighth of a text's tokens is taken out and drawn at once, so that the processor need not wait for each draw."""
_NOISE_BITS = 11
_NOISE = (1 / -np.log(np.random.RandomState(0).random_sample(2**_NOISE_BITS + MOST_COLUMNS))).astype(np.float32)


class Pool(NamedTuple):
    """The tokens that take part, as a ragged row for each document."""

    offsets: Int64s
    rows: Int32s
    """Each token's word, as a row of the grid."""
    columns: UInt8s
    weights: Float32s


class Grid(NamedTuple):
    """What a draw depends on. The last axis has a column for each topic."""

    counts: Float32s
    """(words, columns)"""
    commons: Float32s
    """What smoothing adds to each of a word's counts."""
    totals: Float32s
    """With the smoothing."""
    held: Float32s
    """(documents, columns): tokens."""
    priors: Float32s
    """(documents, columns)"""
    # The rest is scratch.
    scales: Float32s
    odds: Float32s
    noise: Float32s


def _aligned(rows: int, width: int) -> Float32s:
    """Zeros whose rows start at cache lines."""
    flat = np.zeros(rows * width + 16, np.float32)
    skipped = -flat.ctypes.data % 64 // 4
    return flat[skipped : skipped + rows * width].reshape(rows, width)


def empty_grid(commons: Float32s, totals: Float32s, documents: int) -> Grid:
    """Zeros, with spare columns that are never drawn because they have no prior."""
    width = -(-len(totals) // LANES) * LANES
    padded = np.ones(width, np.float32)
    padded[: len(totals)] = totals
    held, priors, (scales, odds) = _aligned(documents, width), _aligned(documents, width), _aligned(2, width)
    return Grid(_aligned(len(commons), width), commons, padded, held, priors, scales, odds, _NOISE)


@inlined_kernel
def _count(pool: Pool, grid: Grid, start: np.uint64, stop: np.uint64, sign: np.float32) -> None:
    for token in range(start, stop):
        row, column, amount = np.uint32(pool.rows[token]), pool.columns[token], sign * pool.weights[token]
        grid.counts[row, column] += amount
        grid.counts[row, BACKGROUND] = 0
        grid.totals[column] += amount
        grid.odds[column] += sign * grid.scales[column]


@inlined_kernel
def _draw(grid: Grid, row: np.uint32, shift: np.uint64) -> np.uint8:
    """The column whose weight over an exponential variate is the greatest, which is a draw by weight.

    Positive floats compare as their bits do, so with the column in the lowest byte, one integer maximum finds it.
    """
    common, best = grid.commons[row], np.int32(0)
    for column in range(np.uint64(len(grid.odds))):
        weight = np.float32(grid.odds[column] * (grid.counts[row, column] + common) * grid.noise[shift + column])
        best = max(best, np.int32(weight.view(np.int32) & np.int32(-256) | np.int32(column)))
    return np.uint8(best)


@table_kernel
def sweep(pool: Pool, grid: Grid, first: int, seed: np.uint64) -> None:
    """Draw each token of the documents from `first` on again. Every document needs a prior on the background."""
    smoothing = grid.totals[BACKGROUND]
    for document in range(first, len(grid.held)):
        for column in range(len(grid.odds)):
            grid.scales[column] = np.float32(1) / grid.totals[column]
            grid.odds[column] = (grid.held[document, column] + grid.priors[document, column]) * grid.scales[column]
        start, end = np.uint64(pool.offsets[document]), np.uint64(pool.offsets[document + 1])
        group = np.uint64(min(max((pool.offsets[document + 1] - pool.offsets[document]) // GROUPS, 1), LARGEST_GROUP))
        while start < end:
            stop = min(start + group, end)
            _count(pool, grid, start, stop, np.float32(-1))
            for token in range(start, stop):
                seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                pool.columns[token] = _draw(grid, np.uint32(pool.rows[token]), seed >> np.uint64(64 - _NOISE_BITS))
            _count(pool, grid, start, stop, np.float32(1))
            start = stop
        grid.totals[BACKGROUND] = smoothing
        for column in range(len(grid.odds)):
            tokens = grid.odds[column] / grid.scales[column] - grid.priors[document, column]
            grid.held[document, column] = np.rint(tokens)
