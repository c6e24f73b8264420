"""Sampling the window's mixtures again at each step, so that words can leave the topic that first drew them.

The counts of the topics that the mixtures use most are copied into a dense grid, swept, and written back.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Float32s, Int32s, Int64s, UInt64s
from models.kernel import integer, table_kernel, uniform
from models.topics.counts import add_count
from models.topics.mixing import MIXTURE_SMOOTHING
from models.topics.priors import learn_alpha
from models.topics.sampler import BACKGROUND, MOST_COLUMNS, Grid, Pool, empty_grid, sweep
from models.topics.tables import HALF_LIVES, LIVE, RECRUITS, SPANS, Tables
from models.topics.vocabulary import UNSEEN_TOKENS

DRAWS = 20.0
CHEAP_COLUMNS = 64
"""A token is drawn this often while it is in the window. With more columns, it is drawn less in the same time."""
BACKGROUND_WEIGHT = 2.0
"""The background's alpha. Words that it draws belong to no topic."""
LEAST_CELLS = 12
"""In a shorter text, more draws only scatter the words."""
ALPHA_DOCUMENTS = 200
_ROUNDING = 0.01
"""A count below this is what is left of adding and subtracting."""


class _Layout(NamedTuple):
    """Where the model's documents, words and topics stand in the pool and the grid."""

    documents: Int64s
    cells: Int32s
    words: Int32s
    slots: Int64s
    row_of: Int32s
    """By word slot: its row plus 1, 0 if it has none, and -1 if it is to get none."""
    column_of: Int32s
    """By topic slot; -1 if it has none."""


@table_kernel
def _tally(model: Tables, documents: Int64s, uses: Int64s) -> None:
    for index in documents:
        for at in range(np.uint32(model.documents[index]["start"]), np.uint32(model.documents[index]["stop"])):
            uses[np.uint32(model.cells[at]["topic"])] += 1


@table_kernel
def _fill_pool(model: Tables, layout: _Layout, pool: Pool) -> int:
    """List the single words whose topic has a column, and return how many distinct ones they are."""
    tokens = words = 0
    for place, index in enumerate(layout.documents):
        for at in range(np.uint32(model.documents[index]["start"]), np.uint32(model.documents[index]["stop"])):
            cell = model.cells[at]
            word, column = np.uint32(cell["word"]), layout.column_of[np.uint32(cell["topic"])]
            if cell["span"] == 1 and column >= 0 and layout.row_of[word] >= 0:
                if not layout.row_of[word]:
                    layout.words[words] = word
                    words += 1
                    layout.row_of[word] = words
                layout.cells[tokens], pool.rows[tokens] = at, layout.row_of[word] - 1
                pool.columns[tokens], pool.weights[tokens] = column, cell["weight"]
                tokens += 1
        pool.offsets[place + 1] = tokens
    return words


@table_kernel
def _fill_grid(model: Tables, layout: _Layout, pool: Pool, grid: Grid, anchoring: UInt64s) -> None:
    """A topic has a prior only in documents with one of its anchors. `anchoring` is zeros, two for each word."""
    for row in range(len(grid.counts)):
        word = model.words[layout.words[row]]
        for at in range(np.uint32(word["start"]), np.uint32(word["start"] + word["length"])):
            column = layout.column_of[np.uint32(model.entries[at]["topic"])]
            if column >= 0:
                grid.counts[row, column] = model.entries[at]["count"]
    for column, slot in enumerate(layout.slots):
        for anchor in model.topics[slot]["anchors"]:
            if layout.row_of[anchor] > 0:
                anchoring[layout.row_of[anchor] - 1, column >> 6] |= np.uint64(1) << np.uint64(column & 63)
    for place in range(len(layout.documents)):
        low = high = np.uint64(0)
        for token in range(np.uint32(pool.offsets[place]), np.uint32(pool.offsets[place + 1])):
            grid.held[place, pool.columns[token]] += 1
            low |= anchoring[np.uint32(pool.rows[token]), 0]
            high |= anchoring[np.uint32(pool.rows[token]), 1]
        for column in range(len(layout.slots)):
            admitted = (low if column < 64 else high) >> np.uint64(column & 63) & np.uint64(1)
            grid.priors[place, column] = model.now[0]["alpha"] if admitted else 0
        grid.priors[place, BACKGROUND] = BACKGROUND_WEIGHT


@table_kernel
def _store_words(model: Tables, layout: _Layout, pool: Pool, grid: Grid) -> None:
    """Write the words' rows afresh, and move the cells. A phrase goes with its last word."""
    now, entries, cells = model.now[0], model.entries, model.cells
    for row in range(len(grid.counts)):
        word, start, end = model.words[layout.words[row]], now["entries"], np.uint32(now["entries"])
        for column in range(len(layout.slots)):
            entries[end]["topic"], entries[end]["count"] = layout.slots[column], grid.counts[row, column]
            end = np.uint32(end + (grid.counts[row, column] > _ROUNDING))
        for at in range(np.uint32(word["start"]), np.uint32(word["start"] + word["length"])):
            entries[end] = entries[at]
            end = np.uint32(end + (layout.column_of[np.uint32(entries[at]["topic"])] < 0))
        word["start"], word["length"], word["room"], now["entries"] = start, end - start, end - start, end
    for token in range(pool.offsets[-1]):
        at, slot = integer(layout.cells[token]), layout.slots[pool.columns[token]]
        model.topics[cells[at]["topic"]]["tokens"] -= pool.weights[token]
        model.topics[slot]["tokens"] += pool.weights[token]
        cells[at]["topic"] = slot
        while cells[at + 1]["span"] > 1 and at + 1 < now["cells"]:
            at += 1
            phrase = cells[at]
            if phrase["topic"] != slot:
                add_count(model, integer(phrase["word"]), integer(phrase["topic"]), -float(phrase["weight"]))
                add_count(model, integer(phrase["word"]), slot, float(phrase["weight"]) if slot else 0.0)
                phrase["topic"] = slot


@table_kernel
def _store_documents(model: Tables, layout: _Layout, grid: Grid, before: Float32s) -> None:
    """Let popularity follow the tokens, and make the heaviest topic a document's home, unless that has no column."""
    now = model.now[0]
    for place, index in enumerate(layout.documents):
        document, heaviest, most = model.documents[index], 0, 0.0
        for span in range(SPANS):
            fading = np.exp2(-(now["seen"] - 1 - now["dropped"] - index) / HALF_LIVES[span])
            grid.odds[span] = now["worth"][span] * fading / (document["stop"] - document["start"])
        for column in range(1, len(layout.slots)):
            tokens = grid.held[place, column]
            if tokens > most:
                heaviest, most = layout.slots[column], tokens
            if tokens != before[place, column]:
                popularity = model.topics[layout.slots[column]]["popularity"]
                for span in range(SPANS):
                    popularity[span] = max(popularity[span] + (tokens - before[place, column]) * grid.odds[span], 0.0)
        if heaviest and document["home"] and layout.column_of[document["home"]] >= 0:
            model.topics[document["home"]]["size"] -= 1
            model.topics[heaviest]["size"] += 1
            document["home"] = heaviest
        document["changed"] = True


def _lay_out(model: Tables, documents: Int64s) -> tuple[_Layout, Pool]:
    """Only live topics take part, and not those that the user has merged or just seeded: sampling would undo that."""
    topics, uses = model.topics, np.zeros(len(model.topics), np.int64)
    _tally(model, documents, uses)
    cells = int(uses.sum())
    uses *= (topics["status"] == LIVE) & ~topics["united"] & ((topics["seeds"] == 0) | (topics["size"] >= RECRUITS))
    used = np.flatnonzero(uses)
    slots = np.append(0, used[np.argsort(-uses[used], kind="stable")[: MOST_COLUMNS - 1]])
    column_of = np.full(len(topics), -1, np.int32)
    column_of[slots] = np.arange(len(slots))
    row_of = -(model.words["boilerplate"] | model.words["ignored"]).astype(np.int32)
    places, words, rows = np.empty((3, cells), np.int32)
    pool = Pool(np.zeros(len(documents) + 1, np.int64), rows, np.empty(cells, np.uint8), np.empty(cells, np.float32))
    layout = _Layout(documents, places, words, slots, row_of, column_of)
    return layout._replace(words=words[: _fill_pool(model, layout, pool)]), pool


def resample(model: Tables) -> None:
    """Sweep the window in proportion to the mixtures that have come since the last step."""
    now = model.now[0]
    window = model.documents[: now["seen"] - now["dropped"]]
    documents = np.flatnonzero(window["mixed"] & ~window["copy"] & (window["stop"] - window["start"] >= LEAST_CELLS))
    visits = int(DRAWS * np.count_nonzero(documents >= now["stepped"] - now["dropped"]))
    if visits < len(documents) or not visits:
        return
    layout, pool = _lay_out(model, documents)
    slots = layout.slots
    commons = MIXTURE_SMOOTHING * (model.words["count"][layout.words] + 1) / (now["tokens"] + UNSEEN_TOKENS)
    totals = model.topics["tokens"][slots] + MIXTURE_SMOOTHING
    grid = empty_grid(commons.astype(np.float32), totals, len(documents))
    _fill_grid(model, layout, pool, grid, np.zeros((len(commons), 2), np.uint64))
    before, visits = grid.held.copy(), visits * CHEAP_COLUMNS // max(len(grid.totals), CHEAP_COLUMNS)
    for remaining in range(visits, 0, -len(documents))[::-1]:
        sweep(pool, grid, max(len(documents) - remaining, 0), np.uint64(uniform(model.generator) * 2**63))
    _store_words(model, layout, pool, grid)
    _store_documents(model, layout, grid, before)
    model.topics["tokens"][slots] = model.topics["tokens"][slots].clip(0) * (slots > 0)
    sample = slice(None, None, 1 + len(documents) // ALPHA_DOCUMENTS)
    learn_alpha(model, grid.held[sample, 1:], np.sign(grid.priors[sample, 1:]))
