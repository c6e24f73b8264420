"""Each kernel of the fits beside a slow, obvious twin."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import gammaln

from models.arrays import offsets_of, owners
from models.dynamics.kalman import Drift, Walks
from models.fits import dynamic, lda, short_texts
from models.fits.corpus import Corpus
from models.fits.knots import Exposure, find_moments, lay_knots, normalisers, period_means, spread_exposure
from models.fits.mixing import Chances, draw_topics, expect
from models.fits.result import BETA, TopicWords
from models.kernel import new_generator


def corpus_of(documents, n_words):
    offsets = offsets_of(np.array([len(document) for document in documents]))
    words, times = np.concatenate(documents).astype(np.int32), np.arange(len(documents))
    return Corpus(offsets, words, times, np.arange(n_words, dtype=np.uint64), [""] * n_words)


def distance(visits, log_joint, states):
    exact = np.exp([log_joint(np.array(state)) for state in states])
    return np.abs(exact / exact.sum() - np.array([visits[state] for state in states]) / visits.total()).sum() / 2


def test_lda_sampler_visits_states_as_often_as_the_exact_posterior():
    corpus, alpha, beta = corpus_of([[0, 0, 1], [1, 2]], 3), 0.5, 0.4
    # The sampler reads topics' sizes once a document, as suits topics that hold much else. So these do.
    others = np.array([[0, 1], [1, 0], [0, 0], [300, 200]])
    assigned, counts = np.zeros(5, np.int32), np.zeros((4, 8), np.float32)
    counts[:, :2] = others
    np.add.at(counts, (corpus.words, assigned), 1)
    sample, visits = lda._Sample(assigned, counts, counts.sum(0, np.int64), np.zeros(4, np.int64)), Counter()
    draw, generator = np.random.default_rng(0), new_generator(0)
    for _ in range(30_000):
        noise = (1 / draw.standard_exponential(512)).astype(np.float32)
        lda._sweep(corpus.offsets, corpus.words, sample, (2, alpha, beta), noise, generator)
        visits[tuple(assigned.tolist())] += 1

    def log_joint(topics):
        words, documents = others.copy(), np.zeros((2, 2))
        np.add.at(words, (corpus.words, topics), 1)
        np.add.at(documents, (owners(corpus.offsets), topics), 1)
        sizes = gammaln(words.sum(0) + 4 * beta).sum()
        return gammaln(documents + alpha).sum() + gammaln(words + beta).sum() - sizes

    assert distance(visits, log_joint, list(product(range(2), repeat=5))) < 0.025


def test_mixture_sampler_visits_states_as_often_as_the_exact_posterior():
    corpus, prior = corpus_of([[0, 0, 1], [1, 2], [2], [0, 2, 2]], 3), 0.1
    words = np.zeros((3, 2), np.float32)
    words[:, 0] = np.bincount(corpus.words)
    clusters = short_texts._Clusters(np.zeros(4, np.int32), words, words.sum(0, np.float64), np.array([4.0, 0]))
    generator, visits = new_generator(0), Counter()
    for _ in range(100_000):
        short_texts._sweep(corpus.offsets, corpus.words, clusters, generator)
        visits[tuple(clusters.assigned.tolist())] += 1

    def log_joint(topics):
        counts = np.zeros((3, 2))
        np.add.at(counts, (corpus.words, np.repeat(topics, corpus.lengths)), 1)
        sizes = gammaln(counts.sum(0) + 3 * prior).sum()
        return gammaln(np.bincount(topics, minlength=2) + prior).sum() + gammaln(counts + prior).sum() - sizes

    assert distance(visits, log_joint, list(product(range(2), repeat=4))) < 0.025


def test_a_documents_biterm_mix_is_the_mean_over_its_pairs(monkeypatch):
    monkeypatch.setattr(short_texts, "_BLOCK_BITERMS", 2)
    probabilities, shares = np.random.default_rng(0).random((4, 3), np.float32), np.array([0.5, 0.3, 0.2])
    mixes = short_texts.btm_mixes(corpus_of([[0, 1, 3], [2]], 4), probabilities, shares)

    joints = [shares * probabilities[a] * probabilities[b] for a, b in [(0, 1), (0, 3), (1, 3)]]
    expected = np.array([sum(joint / joint.sum() for joint in joints), shares * probabilities[2]])
    assert_allclose(mixes, expected, rtol=1e-5)


class Layout:
    """Random documents at uneven times, with random rates at their words' knots."""

    def __init__(self, most_knots, topics=3, n_words=12):
        self.draw = draw = np.random.default_rng(most_knots)
        self.corpus = corpus_of([draw.integers(n_words, size=draw.integers(1, 6)) for _ in range(150)], n_words)
        stamps = draw.integers(0, 400, 150)
        self.times, self.moments, _ = find_moments(stamps, stamps // 50, 1000)
        self.periods = np.unique(stamps) // 50
        self.knots, before, fractions = lay_knots(self.corpus, self.moments, self.times, most_knots)
        self.rates = draw.random((len(self.knots.moments), topics), np.float32) + np.float32(0.1)
        self.by_moment = draw.random((len(self.times), topics))
        scales = draw.random((len(self.times), topics), np.float32) + np.float32(0.5)
        self.chances = Chances(self.corpus.offsets, self.moments, before, fractions, self.rates, scales)

    def rows(self, word):
        return slice(*self.knots.offsets[word : word + 2])

    def hats(self, word):
        """(moments, the word's knots) each knot's part in each moment."""
        at = self.times[self.knots.moments[self.rows(word)]]
        return np.array([np.interp(self.times, at, unit) for unit in np.eye(len(at))]).T

    def dense(self):
        """(words, moments, topics)"""
        return np.array([self.hats(word) @ self.rates[self.rows(word)] for word in range(12)])

    def token_chances(self):
        moments = np.repeat(self.moments, self.corpus.lengths)
        return self.dense()[self.corpus.words, moments] * self.chances.scales[moments]


@pytest.mark.parametrize("most_knots", [36, 100, 10_000])
def test_sums_over_sparse_knots_equal_sums_over_every_moment(most_knots):
    layout = Layout(most_knots)
    exposure, dense = Exposure.of(layout.by_moment, layout.times), layout.dense()
    offsets, periods, means = period_means(layout.knots, layout.rates, exposure, layout.periods)

    assert len(layout.rates) <= most_knots
    assert_allclose(normalisers(layout.knots, layout.rates), dense.sum(0), rtol=1e-6)
    for word in range(12):
        rows, shares = layout.rows(word), np.empty((len(layout.times), 3), np.float32)
        spread_exposure(layout.knots, exposure, (rows.start, rows.stop - 1, 0, len(layout.times)), shares)
        assert_allclose(shares[: rows.stop - rows.start], layout.hats(word).T @ layout.by_moment, rtol=1e-4)
    for word, period, mean in zip(owners(offsets), periods, means, strict=True):
        within = layout.periods == period
        assert_allclose(mean, np.average(dense[word, within], 0, layout.by_moment[within]), rtol=1e-4)


def test_e_step_equals_the_plain_collapsed_update():
    layout, alpha = Layout(100), 0.2
    mixes, counts, teaching = layout.chances.even_mixes(), np.zeros_like(layout.rates), np.arange(150) % 3 > 0
    rows, chances = owners(layout.corpus.offsets), layout.token_chances()
    expected, shares = mixes.copy(), np.zeros_like(chances)
    for _ in range(4):
        shares = chances * (expected[rows] - shares + alpha)
        shares /= shares.sum(1, keepdims=True)
        expected = np.add.reduceat(shares, layout.corpus.offsets[:-1])
    expected_counts = np.zeros_like(counts)
    for token in np.flatnonzero(teaching[rows]):
        word = layout.corpus.words[token]
        parts = layout.hats(word)[layout.moments[rows[token]], :, None] * layout.rates[layout.rows(word)]
        expected_counts[layout.rows(word)] += shares[token] * parts / parts.sum(0)

    expect(layout.chances, (alpha, 4), mixes, teaching, counts)

    assert_allclose(mixes, expected, rtol=1e-4)
    assert_allclose(counts, expected_counts, atol=1e-4)


def test_tokens_topics_are_drawn_from_their_posterior():
    layout = Layout(100)
    mixes = layout.draw.dirichlet([3, 1, 0.5], 150).astype(np.float32)
    joint = layout.token_chances() * mixes[owners(layout.corpus.offsets)]
    draws = [draw_topics(layout.chances, mixes, seed) for seed in range(400)]

    assert_allclose(draws[0][1], joint.sum(1), rtol=1e-5)
    frequencies = np.mean([np.eye(3)[topics] for topics, _ in draws], axis=0)
    assert np.abs(frequencies - joint / joint.sum(1, keepdims=True)).mean() < 0.02


def test_m_steps_reach_the_optimum_of_the_dense_variational_bound():
    layout, rate = Layout(100, topics=1), 2.0
    counts = layout.draw.poisson(6, layout.rates.shape).astype(np.float32)
    rates, drifts = np.full_like(counts, 0.5), Drift.constant(rate, 12)
    paths, exposure = (
        dynamic._Paths(counts, np.zeros_like(counts), rates),
        Exposure.of(layout.by_moment, layout.times),
    )
    for _ in range(30):
        dynamic._maximise(layout.knots, exposure, paths, drifts, Walks.zeros(50, 1))

    rows, shares = layout.rows(0), layout.hats(0).T @ layout.by_moment[:, 0]
    seen, at = counts[rows, 0] + BETA * shares / shares.sum(), layout.times[layout.knots.moments[rows]]
    prior, size = np.linalg.inv(100 + rate * np.minimum.outer(at, at)), len(at)

    def unpack(values):
        return values[:size], np.linalg.inv(prior + np.diag(np.exp(values[size:])))

    def negative_bound(values):
        mean, covariance = unpack(values)
        divergence = np.trace(prior @ covariance) + mean @ prior @ mean - np.linalg.slogdet(covariance)[1]
        return shares @ np.exp(mean + np.diag(covariance) / 2) - seen @ mean + divergence / 2

    mean, covariance = unpack(minimize(negative_bound, np.zeros(2 * size)).x)
    assert_allclose(rates[rows, 0], np.exp(mean + np.diag(covariance) / 2), rtol=0.01)


def test_quick_exp_has_four_digits():
    values = np.linspace(-15, 15, 301, dtype=np.float32)

    assert_allclose([dynamic.quick_exp(value) for value in values], np.exp(values), rtol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_moments_rise_keep_periods_apart_and_survive_wild_dates(seed):
    draw = np.random.default_rng(seed)
    times = np.append(draw.integers(0, 10 ** draw.integers(1, 15), 300), draw.integers(-(2**56), 2**57, seed % 3))
    periods = np.unique(times // max(np.median(times) // 3, 1), return_inverse=True)[1]
    moments, of_documents, _ = find_moments(times, periods, 100)

    assert (moments[0], moments[-1]) == (0, 1)
    assert np.diff(moments).min() > 1e-8
    assert len(moments) <= 102 + periods.max()
    assert (np.diff(of_documents[np.argsort(times)]) >= 0).all()
    assert len(set(zip(of_documents, periods, strict=True))) == len(moments)
    assert seed % 3 == 0 or len(np.unique(times)) < 20 or np.ptp(moments[of_documents[:300]]) > 0.3


def test_words_are_linear_between_their_periods_and_constant_outside():
    cells = np.array([[0.2], [0.6], [0.4]], np.float32)
    words = TopicWords.of(np.array([0, 2, 3]), np.array([1, 3, 2], np.int32), cells)
    first = np.array([0.2, 0.2, 0.4, 0.6, 0.6])

    assert_allclose(np.array(list(words.by_period(5)))[:, 0, 0], first / (first + 0.4), rtol=1e-3)
