"""Topics' words within periods."""

from itertools import pairwise

import numpy as np

from models.arrays import Float64s, Int64s, UInt64s
from models.dynamics.evolution import Evolution
from models.findings import RankedWords
from models.graph import Themes, leading_cells, make_themes
from models.measures.sums import Sums
from models.tally import net_counts
from store.reading.source import NO_CELLS, Source


def read_themes(source: Source, cuts: Int64s, sums: Sums, top: int, words: int) -> Themes:
    """The leading topics of each period, with up to so many words. `sums` has a row for each period."""
    cells = leading_cells(sums, top, source.catalogue.unranked)
    counted = source.word_counts(cuts, np.unique(sums.topics[cells]).tolist()) if len(cells) and words else NO_CELLS
    keys, found = sums.rows[cells] << 32 | sums.topics[cells], counted.starts << 32 | counted.topics
    order = np.argsort(keys)
    themes = order.take(keys[order].searchsorted(found), mode="clip")
    wanted = np.flatnonzero(keys[themes] == found)
    firsts, counts = net_counts(themes[wanted], counted.items[wanted], counted.counts[wanted])
    return make_themes(sums, cells, themes[wanted[firsts]], counted.items[wanted[firsts]], counts, words)


def read_evolution(source: Source, starts: Int64s, cuts: Int64s, topic: int) -> Evolution:
    """A topic's words in the periods between the cuts, which start at `starts` on the calendar."""
    counted = source.word_counts(cuts, [topic]) if len(starts) else NO_CELLS
    return Evolution(counted.starts, counted.items, counted.counts, starts, continuous=source.continuous)


def with_spares(source: Source, limit: int) -> int:
    """How many words to take so that `limit` are likely to be left once the stream's stop words are gone."""
    return limit and limit + min(3 * len(source.stream.settings.stop_words), 50)


def spell_rows(source: Source, offsets: Int64s, words: UInt64s, weights: Float64s, limit: int) -> list[RankedWords]:
    """The first words that may be shown of each ragged row."""
    spelled, pairs = source.spellings(words), list(zip(words.tolist(), weights.tolist(), strict=True))
    return [
        [(spelled[word], weight) for word, weight in pairs[first:stop] if word in spelled][:limit]
        for first, stop in pairwise(offsets.tolist())
    ]
