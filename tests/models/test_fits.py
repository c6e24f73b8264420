from dataclasses import asdict
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment

from models.arrays import DAY
from models.fits import corpus, knots
from models.fits.corpus import FitError
from models.fits.fitting import FitSettings, fit_topics
from models.fits.result import Model
from models.text.tokenizer import Tokenizer
from models.weights import TOTAL
from store.packing import pack

MODELS = get_args(Model)
TOPICS, WORDS = 3, 20


def tokens_of(texts):
    return Tokenizer(mode="whitespace").split(texts).usable()


def fit(texts, days, model, topics=TOPICS, *, starts=None, cuts=(), progress=lambda _: None, **settings):
    times = (np.asarray(days) * DAY).astype(np.int64)
    starts = np.arange(int(np.max(days)) + 1) if starts is None else np.asarray(starts)
    chunks = [(tokens_of(texts[first:stop]), times[first:stop]) for first, stop in pairwise([0, *cuts, len(texts)])]
    return fit_topics(chunks, starts * DAY, FitSettings(model, topics, **settings), progress)


def planted(drift, *, days=20, documents=1200, length=15, topics=TOPICS):
    """Texts, their days, their topics, and the topics' probabilities by day. Word `t1w7` belongs to topic 1."""
    draw = np.random.default_rng(0)
    steps = draw.normal(0, drift**0.5, (days, topics, WORDS))
    weights = np.exp(draw.normal(0, 0.5, (topics, WORDS)) + np.cumsum(steps, axis=0) - steps[: days // 2].sum(0))
    truth = weights / weights.sum(2, keepdims=True)
    when, which = np.sort(draw.integers(days, size=documents)), draw.integers(topics, size=documents)
    texts = [
        " ".join(f"t{topic}w{word}" for word in draw.choice(WORDS, length, p=truth[day, topic]))
        for day, topic in zip(when, which, strict=True)
    ]
    return texts, when, which, truth


def probabilities(found):
    """(periods, planted topics, their words), with the fit's topics matched to the planted ones."""
    tables = np.array(list(found.topic_words.by_period(len(found.starts))))
    columns = [[found.spellings.index(f"t{topic}w{word}") for word in range(WORDS)] for topic in range(TOPICS)]
    _, matched = linear_sum_assignment(-tables.mean(0)[:, columns].sum(2).T)
    return np.stack([tables[:, matched[topic], columns[topic]] for topic in range(TOPICS)], axis=1)


def total_variation(one, other):
    return np.abs(one - other).sum(2).mean() / 2


def as_bytes(found):
    return pack(asdict(found))


@pytest.mark.parametrize("model", MODELS)
def test_every_model_finds_planted_topics(model):
    texts, days, which, truth = planted(0, documents=600, length=8)
    found = fit(texts, days, model)

    assert len(set(zip(found.weights.leading().tolist(), which.tolist(), strict=True))) == TOPICS
    assert total_variation(probabilities(found), truth) < 0.08
    assert all(len({word[:2] for word, _ in topic.words[:10]}) == 1 for topic in found.topics)
    assert (np.diff(np.bincount(found.weights.leading())[1:]) <= 0).all()
    assert np.mean(found.words.topics == np.repeat(found.weights.leading(), 8)) > 0.99
    assert found.quality.perplexity < 0.45 * found.quality.unigram_perplexity
    assert found.quality.npmi > 0.15


@pytest.mark.parametrize("model", MODELS)
def test_a_seed_repeats_exactly_however_the_documents_are_cut(model):
    texts, days, *_ = planted(0.05, documents=250, length=6)
    first = as_bytes(fit(texts, days, model, 5, seed=3))

    assert as_bytes(fit(texts, days, model, 5, seed=3, cuts=[1, 1, 90])) == first
    assert as_bytes(fit(texts, days, model, 5, seed=4)) != first


@pytest.mark.parametrize("model", ["ddtm", "cdtm"])
def test_planted_drift_is_recovered(model):
    texts, days, _, truth = planted(0.08)
    found, static = fit(texts, days, model), fit(texts, days, "lda")

    assert found.quality.drift == pytest.approx(0.08, rel=0.4)
    assert total_variation(probabilities(found), truth) < 0.5 * total_variation(probabilities(static), truth)
    assert found.quality.perplexity < 0.95 * static.quality.perplexity


@pytest.mark.parametrize("model", ["ddtm", "cdtm"])
def test_a_stationary_control_stays_flat(model):
    found = fit(*planted(0)[:2], model)
    paths = probabilities(found)

    assert found.quality.drift < 0.002
    assert total_variation(paths, paths.mean(0)) < 0.015


def test_sparse_cdtm_is_within_a_percent_of_the_dense_one(monkeypatch):
    texts, days, *_ = planted(0.02, days=200, documents=500, length=8)
    sparse = fit(texts, days, "cdtm")
    monkeypatch.setattr(knots, "ANCHORS", 1000)
    dense = fit(texts, days, "cdtm")

    assert len(sparse.topic_words.periods) < 0.5 * len(dense.topic_words.periods)
    assert total_variation(probabilities(sparse), probabilities(dense)) < 0.01
    assert sparse.quality.perplexity == pytest.approx(dense.quality.perplexity, rel=0.01)


def test_cdtm_learns_from_timestamps_whatever_periods_it_reports():
    texts, days, *_ = planted(0.08)
    daily, whole = fit(texts, days, "cdtm"), fit(texts, days, "cdtm", starts=[0])

    assert whole.quality == daily.quality
    assert total_variation(probabilities(whole), probabilities(daily).mean(0)) < 0.02


def test_a_years_gap_allows_more_drift_than_a_days():
    texts = ["old old old same new"] * 30 + ["new new new same old"] * 30

    def jump(gap):
        days = np.array([*range(30), *range(29 + gap, 59 + gap)])
        found = fit(texts, days, "cdtm", 1, starts=days)
        return np.diff([table[0, found.spellings.index("new")] for table in found.topic_words.by_period(60)])[29]

    assert jump(365) > 3 * jump(1) > 0


@pytest.mark.parametrize("model", ["ddtm", "cdtm"])
def test_empty_slices_are_harmless(model):
    texts, days, *_ = planted(0.08, documents=400)
    plain, spaced = fit(texts, days, model), fit(texts, 3 * days + 2, model, starts=np.arange(65))

    assert_allclose(probabilities(spaced)[2:60:3], probabilities(plain), rtol=0.01)
    assert_allclose(probabilities(spaced).sum(2), 1, atol=0.02)


@pytest.mark.parametrize("model", ["lda", "ddtm"])
def test_seed_words_draw_the_first_topics(model):
    texts, days, *_ = planted(0, documents=400, topics=4)
    for wanted in ("30", "12"):
        found = fit(texts, days, model, 4, seed_words=tokens_of([f"t{topic}w0 t{topic}w1 absent" for topic in wanted]))

        assert [topic.words[0][0][1] for topic in found.topics[:2]] == list(wanted)


def test_seed_words_that_no_document_has_are_named():
    with pytest.raises(FitError, match=r"topic 2 \(absent, missing\)"):
        fit(["some words"], [0], "lda", seed_words=tokens_of(["some", "absent missing"]))


@pytest.mark.parametrize("topics", [3, 8])
def test_auto_finds_about_the_planted_number(topics):
    texts, days, *_ = planted(0, topics=topics)

    assert topics <= len(fit(texts, days, "ddtm", "auto").topics) <= 1.5 * topics


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("topics", [1, 7, "auto"])
@pytest.mark.parametrize("texts", [["word"], ["a", "b", "", "a"], ["a b " * 3000, "c", "b c"]], ids=len)
def test_scant_documents_give_a_whole_fit(model, topics, texts):
    found = fit(texts, range(len(texts)), model, topics)

    assert_array_equal(np.add.reduceat(found.weights.amounts, found.weights.offsets[:-1]), TOTAL)
    assert [topic == 0 for topic in found.weights.leading()] == [not text for text in texts]
    assert_allclose([table.sum(1) for table in found.topic_words.by_period(len(texts))], 1, rtol=1e-5)
    assert found.quality.perplexity is None
    assert np.isfinite([found.quality.npmi or 0, found.quality.diversity, found.quality.drift or 0]).all()


def test_rare_words_are_left_out_and_words_keep_their_usual_spelling():
    texts = ["NATO summit", *["Nato summit"] * 300, "xylophone"]
    found = fit_topics(
        [(Tokenizer().split(texts).usable(), np.zeros(302, np.int64))],
        np.zeros(1, np.int64),
        FitSettings("dmm", 2),
        lambda _: None,
    )

    assert sorted(found.spellings) == ["Nato", "summit"]
    assert found.weights.leading()[-1] == 0


def test_no_words_or_too_many_are_refused(monkeypatch):
    with pytest.raises(FitError, match="no words"):
        fit(["", ""], [0, 1], "lda")
    monkeypatch.setattr(corpus, "MOST_TOKENS", 3)
    with pytest.raises(FitError, match="over 3 words"):
        fit(["a b", "c d"], [0, 1], "lda")


@pytest.mark.parametrize("model", MODELS)
def test_progress_rises_to_one_and_can_cancel(model):
    texts, days, *_ = planted(0, documents=250, length=6)
    reports = []
    fit(texts, days, model, "auto", progress=reports.append)

    def cancel(done):
        if done > 0.5:
            raise InterruptedError

    assert (np.diff(reports) >= -1e-9).all()
    assert reports[-1] == 1
    with pytest.raises(InterruptedError):
        fit(texts, days, model, progress=cancel)


def labels_of(texts, cuts=()):
    parts = [texts[first:stop] for first, stop in pairwise([0, *cuts, len(texts)])]
    chunks = [(Tokenizer(language="en").split(part).usable(), np.zeros(len(part), np.int64)) for part in parts]
    found = fit_topics(chunks, np.zeros(1, np.int64), FitSettings("lda", 1), lambda _: None)
    return found.topics[0].label.split(", ")


@pytest.mark.parametrize("cuts", [(), (7, 8)])
def test_a_label_joins_neighbours_in_the_form_that_they_have_together(cuts):
    texts = ["The United States and the treaty", "A state of treaty", "The state", "Treaty and state"] * 10

    assert labels_of(texts, cuts) == ["United States", "treaty"]


def test_a_label_does_not_join_words_across_a_stop_word_a_rare_word_or_two_texts():
    texts = [
        text for rare in range(100) for text in ("harbour of ferry", f"harbour x{rare}x ferry", "harbour", "ferry")
    ]

    assert sorted(labels_of(texts)) == ["ferry", "harbour"]


def test_coherence_is_unknown_without_two_words():
    assert fit(["alone"], [0], "lda").quality.npmi is None
