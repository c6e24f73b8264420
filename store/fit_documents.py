"""Which documents a fit covers."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from models.arrays import Int64s
from store.blocks import BLOCK_SIZE, Facts, list_blocks, read_parts
from store.documents import REMOVED
from store.streams import Stream

_BLOCKS_AT_ONCE = 256


class Covered(NamedTuple):
    """Parallel arrays, in the order of arrival, which a rebuild keeps."""

    numbers: Int64s
    times: Int64s
    arrivals: Int64s


def covered_documents(
    connection: Connection, stream: Stream, start: int | None, end: int | None, before_arrival: int
) -> Covered:
    """The documents that count, from `start` to `end`, of those that came before an arrival."""
    found = [np.zeros((3, 0), np.int64)]
    blocks = [info.block for info in list_blocks(connection, stream.generation)]
    for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
        parts = read_parts(connection, stream.generation, Facts, blocks[first : first + _BLOCKS_AT_ONCE])
        for block, facts in parts.items():
            chosen = (facts.states != REMOVED) & (facts.arrivals < before_arrival)
            if start is not None:
                chosen &= facts.times >= start
            if end is not None:
                chosen &= facts.times < end
            rows = np.flatnonzero(chosen)
            found.append(np.stack([rows + block * BLOCK_SIZE, facts.times[rows], facts.arrivals[rows]]))
    table = np.concatenate(found, axis=1)
    return Covered(*table[:, np.argsort(table[2], kind="stable")])
