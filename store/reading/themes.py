"""Topics' words within periods."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.arrays import Float64s, Int64s, UInt64s
from models.dynamics.evolution import Evolution
from models.findings import RankedWords
from models.graph import Themes, leading_cells, make_themes
from models.measures.sums import Sums
from models.periods import LATEST
from models.tally import net_counts
from models.weights import NO_TOPIC
from store.reading.scanning import Selection
from store.reading.source import NO_CELLS, Source
from store.reading.summing import one_period, sum_weights, topic_totals

_OWN_WORDS = 10


def read_themes(source: Source, cuts: Int64s, sums: Sums, top: int, words: int) -> Themes:
    """The leading topics of each period, with up to so many words. `sums` has a row for each period."""
    return _themes_of(source, cuts, sums, leading_cells(sums, top, source.catalogue.unranked), words)


def words_in_range(source: Source, selection: Selection, topics: Sequence[int], limit: int) -> dict[int, RankedWords]:
    """Each topic's first words: the model's, unless the topic had words in the selection's range and went on after it.

    Counts are kept by time alone, so the selection's other filters play no part.
    """
    ranked = source.ranked_words(topics, limit)
    if not limit or selection.end == LATEST:
        return ranked
    during, after = Selection(selection.start, selection.end), Selection(selection.end)
    sums, later = topic_totals(source, during), sum_weights(source, after, one_period(source, after))
    cells = np.flatnonzero(np.isin(sums.topics, np.intersect1d(topics, later.topics)) & (sums.topics != NO_TOPIC))
    themes = _themes_of(source, one_period(source, during), sums, cells, with_spares(source, limit))
    spelled = zip(themes.topics.tolist(), spell_themes(source, themes, limit), strict=True)
    return ranked | {topic: words for topic, words in spelled if words}


def _themes_of(source: Source, cuts: Int64s, sums: Sums, cells: Int64s, words: int) -> Themes:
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
