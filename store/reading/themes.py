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

_OWN_WORDS = 10


def read_themes(source: Source, cuts: Int64s, sums: Sums, top: int, words: int) -> Themes:
    """The leading topics of each period, with up to so many words. `sums` has a row for each period."""
    cells = leading_cells(sums, top, source.catalogue.unranked)
    counted = source.word_counts(cuts, np.unique(sums.topics[cells]).tolist()) if len(cells) and words else NO_CELLS
    keys, found = sums.rows[cells] << 32 | sums.topics[cells], counted.starts << 32 | counted.topics
    order = np.argsort(keys)
    themes = order.take(keys[order].searchsorted(found), mode="clip")
    wanted = np.flatnonzero(keys[themes] == found)
    firsts, counts = net_counts(themes[wanted], counted.items[wanted], counted.counts[wanted])
    wanted = wanted[firsts]
    topics, themes, ids = counted.topics[wanted], themes[wanted], counted.items[wanted]
    suspects, kept = np.flatnonzero(np.isin(ids, source.filler)), np.ones(len(ids), bool)
    hidden = filler_of(source, np.unique(topics[suspects]).tolist())
    pairs = zip(topics[suspects].tolist(), ids[suspects].tolist(), strict=True)
    kept[suspects] = [word not in hidden[topic] for topic, word in pairs]
    return make_themes(sums, cells, themes[kept], ids[kept], counts[kept], words)


def filler_of(source: Source, topics: list[int]) -> dict[int, set[int]]:
    """For each topic, the filler that the model does not count among its own leading words."""
    ranked, filler = source.ranked_words(topics, _OWN_WORDS), set(source.filler.tolist())
    own = source.tokenizer.split([" ".join(word for word, _ in ranked[topic]) for topic in topics])
    return {topic: filler - set(own.rows(row, row + 1).words.tolist()) for row, topic in enumerate(topics)}


def read_evolution(source: Source, starts: Int64s, cuts: Int64s, topic: int) -> Evolution:
    """A topic's words in the periods between the cuts, which start at `starts` on the calendar."""
    counted = source.word_counts(cuts, [topic]) if len(starts) else NO_CELLS
    return Evolution(counted.starts, counted.items, counted.counts, starts, continuous=source.continuous)


def with_spares(source: Source, limit: int) -> int:
    """How many words to take so that `limit` are likely to be left once the stream's stop words are gone."""
    return limit and limit + min(3 * len(source.stream.settings.stop_words), 50)


def spell_themes(source: Source, themes: Themes, limit: int) -> list[RankedWords]:
    return spell_rows(source.spellings(themes.words), themes.offsets, themes.words, themes.probabilities, limit)


def spell_rows(
    spelled: dict[int, str], offsets: Int64s, words: UInt64s, weights: Float64s, limit: int
) -> list[RankedWords]:
    """The first words of each ragged row that have a spelling."""
    pairs = list(zip(words.tolist(), weights.tolist(), strict=True))
    return [
        [(spelled[word], weight) for word, weight in pairs[first:stop] if word in spelled][:limit]
        for first, stop in pairwise(offsets.tolist())
    ]
