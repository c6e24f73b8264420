"""Pages of documents."""

from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Int64s
from models.merging import merged
from models.weights import Weights
from store.blocks import BLOCK_SIZE, BlockInfo, Facts
from store.reading.scanning import RUN, Found, Selection, find, overlapping
from store.reading.source import Source

Order = Literal["newest", "oldest", "heaviest"]
Place = tuple[int, int]
"""Where a document stands in an order. It rests on arrivals, so it outlives new documents and rebuilds."""


class Page(NamedTuple):
    numbers: list[int]
    places: list[Place]
    more: bool


def list_documents(source: Source, selection: Selection, order: Order, after: Place | None, limit: int) -> Page:
    """Blocks are visited from the best that they could hold, until none could improve the page."""

    def best_of(info: BlockInfo) -> int:
        return {"newest": -info.last_time, "oldest": info.first_time, "heaviest": -(2**62)}[order]

    def worst_of(info: BlockInfo) -> int:
        return {"newest": -info.first_time, "oldest": info.last_time, "heaviest": 0}[order]

    blocks = [info for info in overlapping(source.blocks, selection) if after is None or worst_of(info) >= after[0]]
    blocks.sort(key=best_of)
    leading = np.zeros((3, 0), np.int64)  # the two parts of the place, and the number
    first, size = 0, 2
    while first < len(blocks) and (leading.shape[1] <= limit or best_of(blocks[first]) <= leading[0, -1]):
        if found := find(source, blocks[first : first + size], selection):
            fresh = np.stack([*_places(found, order), found.numbers])
            if after is not None:
                fresh = fresh[:, (fresh[0] > after[0]) | ((fresh[0] == after[0]) & (fresh[1] > after[1]))]
            leading = np.concatenate([leading, fresh], axis=1)
            if leading.shape[1] > limit:
                leading = leading[:, leading[0] <= np.partition(leading[0], limit)[limit]]
            leading = leading[:, np.lexsort(leading[1::-1])[: limit + 1]]
        first, size = first + size, min(4 * size, RUN)
    majors, minors, numbers = leading[:, :limit].tolist()
    return Page(numbers, list(zip(majors, minors, strict=True)), leading.shape[1] > limit)


def _places(found: Found, order: Order) -> tuple[Int64s, Int64s]:
    if order == "oldest":
        return found.times, found.arrivals
    if order == "newest":
        return -found.times, -found.arrivals
    return -leading_amounts(found.weights), -found.arrivals


def leading_amounts(weights: Weights) -> Int64s:
    """The weight of each document's heaviest topic, or 0."""
    return np.where(np.diff(weights.offsets) > 0, np.append(weights.amounts, 0)[weights.offsets[:-1]], 0)


def weights_at(source: Source, numbers: list[int]) -> Weights:
    """The weights, after merges, of the stored documents with these numbers."""
    wanted, places = np.unique(np.array(numbers, np.int64) // BLOCK_SIZE, return_inverse=True)
    infos = {info.block: info for info in source.blocks}
    rows = np.array(numbers, np.int64) % BLOCK_SIZE
    order, parts = np.argsort(places, kind="stable"), [Weights.empty(0)]
    for first in range(0, len(wanted), RUN):
        blocks = [infos[block] for block in wanted[first : first + RUN].tolist()]
        arrivals = [facts.arrivals for facts in source.parts(Facts, blocks)]
        offsets = np.cumsum([0, *map(len, arrivals)])
        mine = order[(places[order] >= first) & (places[order] < first + RUN)]
        parts.append(source.weights(blocks, np.concatenate(arrivals)).take(offsets[places[mine] - first] + rows[mine]))
    return merged(Weights.join(parts).take(np.argsort(order)), source.catalogue.targets)
