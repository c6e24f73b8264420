"""Resampling the window, and the priors that the live model learns."""

from itertools import product
from math import lgamma

import numpy as np
import pytest

from models.topics import priors, resampling
from models.topics.sampler import Pool, empty_grid, sweep
from tests.models.topic_streams import Run, Writer


def planted(draw, documents, length, topics, words):
    """Random assignments, and the grid that they and some older counts add up to."""
    rows = draw.integers(words, size=documents * length).astype(np.int32)
    columns = draw.integers(topics, size=len(rows)).astype(np.uint8)
    older = draw.gamma(0.5, 4, (words, topics)) * (np.arange(topics) > 0)
    commons = draw.uniform(0.2, 1, words).astype(np.float32)
    pool = Pool(np.arange(documents + 1) * length, rows, columns, np.ones(len(rows), np.float32))
    counts = tally(pool, older)
    grid = empty_grid(commons, counts.sum(axis=0) + commons.sum(), documents)
    grid.counts[:, :topics] = counts
    np.add.at(grid.held, (np.arange(len(rows)) // length, columns), 1)
    grid.priors[:, :topics] = 0.4
    return pool, grid, older


def tally(pool, older):
    counts = older.copy()
    np.add.at(counts, (pool.rows, pool.columns), pool.weights * (pool.columns > 0))
    return counts


def test_sweeps_visit_assignments_as_often_as_the_posterior_of_lda_says():
    draw = np.random.default_rng(3)
    pool, grid, older = planted(draw, documents=2, length=2, topics=3, words=3)

    def log_joint(columns):
        counts = tally(pool._replace(columns=np.array(columns)), older) + grid.commons[:, None]
        words = sum(sum(map(lgamma, topic)) - lgamma(topic.sum()) for topic in counts.T[1:])
        background = np.log(grid.commons / grid.commons.sum())[pool.rows[np.array(columns) == 0]].sum()
        mixtures = sum(lgamma(text.count(topic) + 0.4) for text in (columns[:2], columns[2:]) for topic in range(3))
        return words + background + mixtures

    states = list(product(range(3), repeat=4))
    exact = np.exp([log_joint(state) for state in states])
    visits = dict.fromkeys(states, 0)
    for seed in draw.integers(2**63, size=30_000, dtype=np.uint64):
        sweep(pool, grid, 0, seed)
        visits[tuple(pool.columns.tolist())] += 1 / 30_000
    assert abs(np.array(list(visits.values())) - exact / exact.sum()).sum() / 2 < 0.06


@pytest.mark.parametrize("topics", [2, 33, 128])
def test_a_sweep_keeps_the_books_and_draws_no_topic_that_a_document_is_barred_from(topics):
    draw = np.random.default_rng(topics)
    pool, grid, older = planted(draw, documents=30, length=150, topics=topics, words=200)
    barred = (grid.held == 0) & (draw.random(grid.held.shape) < 0.5) & (np.arange(grid.held.shape[1]) > 0)
    grid.priors[barred] = 0
    before = pool.columns.copy()
    for seed in draw.integers(2**63, size=5, dtype=np.uint64):
        sweep(pool, grid, 10, seed)
    assert (pool.columns != before).reshape(30, -1).any(axis=1).tolist() == [False] * 10 + [True] * 20
    counts = tally(pool, older)
    assert grid.counts[:, :topics] == pytest.approx(counts, abs=1e-3)
    assert grid.totals[:topics] == pytest.approx(counts.sum(axis=0) + grid.commons.sum(), rel=1e-3)
    held = [np.bincount(text, minlength=grid.held.shape[1]) for text in pool.columns.reshape(30, -1)]
    assert (grid.held == held).all() and not grid.held[barred].any()


def blends(writer, count, lengths):
    """Long texts with a part of each of these lengths, on different ones of twelve themes."""
    chosen = (writer.draw.choice(12, len(lengths), replace=False) for _ in range(count))
    return [" ".join(map(writer.text, themes, lengths)) for themes in chosen]


@pytest.mark.parametrize(("draws", "expected"), [(resampling.DRAWS, True), (0, False)])
def test_resampling_gives_earlier_texts_their_share_of_a_newborn_topic(monkeypatch, draws, expected):
    monkeypatch.setattr(resampling, "DRAWS", draws)
    run, writer = Run(), Writer()
    run.feed(blends(writer, 600, [48]) + blends(writer, 2400, [30, 18]))
    (early,) = run.feed([f"{blends(writer, 1, [24, 12])[0]} {writer.text(20, 14)}"])
    (newborn,) = set(run.leading(run.feed([writer.text(20, 48) for _ in range(30)])[-5:]))
    run.feed([f"{text} {writer.text(20, 18)}" for text in blends(writer, 30, [30])] + blends(writer, 2500, [30, 18]))
    assert (newborn in dict(run.weights[early])) == expected


def test_alpha_is_lower_where_one_theme_dominates_a_text():
    def alpha(lengths):
        run, writer = Run(), Writer()
        run.feed(blends(writer, 600, [48]) + blends(writer, 3000, lengths))
        return run.model._model.now["alpha"][0]

    assert alpha([60, 1, 1, 1, 1, 1, 1]) < 0.8 * alpha([16, 16, 16])


@pytest.mark.parametrize("truth", [0.05, 0.3])
def test_alpha_settles_where_the_mixtures_were_drawn(truth):
    draw, model = np.random.default_rng(0), Run().model._model
    admitted = draw.random((1500, 30)) < 0.6
    shares = draw.gamma(truth, size=admitted.shape) * admitted
    held = draw.multinomial(60, shares / shares.sum(axis=1, keepdims=True))
    for _ in range(40):
        priors.learn_alpha(model, held.astype(np.float32), admitted.astype(np.float32))
    assert model.now["alpha"][0] == pytest.approx(truth, rel=0.1)


def test_memory_is_short_where_themes_come_and_go():
    def half_life(documents_per_turn):
        run, writer = Run(), Writer()
        themes = writer.draw.integers(100, size=20_000) + np.arange(20_000) // documents_per_turn
        run.feed([writer.text(theme) for theme in themes])
        return np.prod(np.array(priors.MEMORY_HALF_LIVES) ** run.model._model.now["recall"][0])

    assert half_life(40) < 2000 and half_life(20_000) > 4000
