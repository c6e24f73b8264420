"""The live model's kernels beside slow, obvious versions."""

from collections import Counter
from math import log, sqrt

import numpy as np
import pytest
from numba import njit

from models.kernel import pair_id
from models.topics import counts, describing, lifecycle, mixing, placing
from models.topics.placing import place_document, quick_log
from models.topics.tables import CANDIDATE, DORMANT, ENTRY, FREE, LIVE, MIXED
from models.topics.vocabulary import UNSEEN_TOKENS
from tests.models.topic_streams import Run, Writer, theme_words, tokens_of


def tables_after(texts):
    run = Run()
    run.feed(texts)
    return run.model._model


def all_counts(model):
    words, entries = counts.entries_of(model, np.arange(len(model.words)))
    return dict(
        zip(zip(words.tolist(), entries["topic"].tolist(), strict=True), entries["count"].tolist(), strict=True)
    )


def cells_of(model, index):
    return model.cells[model.documents[index]["start"] : model.documents[index]["stop"]]


def background(model, word):
    return (model.words["count"][word] + 1) / (model.now["tokens"][0] + UNSEEN_TOKENS)


def blend(writer, themes, length):
    return " ".join(writer.text(theme, length) for theme in writer.draw.choice(30, themes))


@pytest.fixture
def varied():
    writer = Writer()
    return tables_after([blend(writer, 3 if number % 5 == 0 else 1, 2 + number % 9) for number in range(1500)])


@njit(_nrt=False)
def place(model, index, bar):
    place_document(model, index, bar, np.int64(0), np.int64(1))


@njit(_nrt=False)
def quick_logs(values):
    for at in range(len(values)):
        values[at] = quick_log(values[at])


def test_quick_log_is_close():
    values = np.geomspace(1, 1e9, 5000, dtype=np.float32)
    exact = np.log(values)
    quick_logs(values)
    assert values[0] == 0 and abs(values - exact).max() < 0.006


def test_counts_are_the_sums_of_the_windows_cells(monkeypatch):
    monkeypatch.setattr(lifecycle, "MEMORY", 300.0)
    writer = Writer()
    model = tables_after([blend(writer, 3 if number % 5 == 0 else 1, 8) for number in range(2400)])
    expected = Counter()
    for cell in model.cells[: model.now["cells"][0]]:
        if cell["topic"]:
            expected[int(cell["word"]), int(cell["topic"])] += float(cell["weight"])
    assert model.cells["weight"][: model.now["cells"][0]].min() < 0.95
    assert all_counts(model) == pytest.approx(expected, abs=2e-3)
    tokens = Counter()
    for (word, slot), count in expected.items():
        tokens[slot] += count * (not model.words["parts"][word, 0])
    assert model.topics["tokens"] == pytest.approx([tokens[slot] for slot in range(len(model.topics))], abs=0.5)
    sizes = np.bincount(model.documents["home"][:2400], minlength=len(model.topics))
    assert model.topics["size"].tolist() == sizes.tolist()


def test_a_short_texts_home_has_the_best_odds_among_topics_that_admit_it(varied):
    model, known, checked = varied, all_counts(varied), 0

    def log_odds(slot, words):
        topic = model.topics[slot]
        own = topic["tokens"] / (topic["tokens"] + counts.SMOOTHING)
        evidence = 0
        for word, times in words.items():
            count = known.get((word, slot), 0)
            count -= counts.DISCOUNT * own * min(count, 1)
            chance = (count + counts.SMOOTHING * background(model, word)) / (topic["tokens"] + counts.SMOOTHING)
            evidence += sqrt(times) * log(counts.ON_TOPIC * chance / background(model, word) + 1 - counts.ON_TOPIC)
        temper = min(1, placing.TYPICAL_WORDS / sum(map(sqrt, words.values()))) ** placing.TEMPERING
        return temper * evidence + log(counts.LEAST_PRIOR + model.now["trust"][0] @ topic["popularity"])

    counts.set_all_odds(model)
    for index in range(1, 300, 5):
        cells = cells_of(model, index)
        words = Counter(cells["word"][cells["span"] == 1].tolist())
        odds = {0: index % 4 - 1.0} | {
            slot: log_odds(slot, words)
            for slot, topic in enumerate(model.topics)
            if topic["status"] == CANDIDATE or (topic["status"] != FREE and words.keys() & set(topic["anchors"]))
        }
        place(model, index, odds[0])
        assert odds[int(model.documents[index]["home"])] > max(odds.values()) - 0.06
        checked += model.documents[index]["home"] > 0
    assert 20 < checked < 60


def test_mixing_samples_the_posterior_of_lda(varied):
    model, known = varied, all_counts(varied)
    index = next(index for index in range(1000, 1500, 5) if model.documents[index]["mixed"])
    cells, draw = cells_of(model, index), np.random.default_rng(0)
    tokens = np.flatnonzero(cells["span"] == 1)
    ours = np.zeros(len(model.topics))
    for _ in range(1500):
        place(model, index, -np.inf)
        ours += np.bincount(cells["topic"][tokens], minlength=len(ours)) / 1500

    slots = model.columns[model.columns > 0]
    sizes = model.topics["tokens"][slots] + mixing.MIXTURE_SMOOTHING
    chances = [
        (np.array([known.get((word, slot), 0) for slot in slots]) + mixing.MIXTURE_SMOOTHING * background(model, word))
        / sizes
        for word in cells["word"][tokens].tolist()
    ]
    prior = mixing.TOPIC_WEIGHT * (model.topics["tokens"][slots] + 1) / sizes + mixing.HOME_WEIGHT * (slots == slots[0])
    drawn, theirs = np.zeros(len(tokens), int), np.zeros(len(slots))
    for _ in range(1500):
        for token, chance in enumerate(chances):
            weights = ((np.bincount(np.delete(drawn, token), minlength=len(slots)) + prior) * chance).cumsum()
            drawn[token] = np.searchsorted(weights, draw.random() * weights[-1])
        theirs += np.bincount(drawn, minlength=len(slots)) / 1500
    assert 1 < len(slots) <= MIXED
    assert ours[slots] == pytest.approx(theirs, abs=0.6)


def test_compacting_scales_merges_and_prunes(varied):
    model, draw = varied, np.random.default_rng(0)
    slots = np.flatnonzero(np.isin(model.topics["status"], [LIVE, DORMANT]))
    heirs, scales = np.arange(len(model.topics), dtype=np.int32), draw.uniform(0.05, 1, len(model.topics))
    heirs[slots[:4]] = 0, slots[5], slots[5], slots[6]
    expected = Counter()
    for (word, slot), count in all_counts(model).items():
        if heirs[slot] and (count * scales[slot] >= counts.FAINT or word in model.topics["anchors"][heirs[slot]]):
            expected[word, int(heirs[slot])] += count * scales[slot]
    fresh = np.zeros(len(model.entries), ENTRY)
    counts.compact(model, heirs, scales, fresh)
    assert all_counts(model._replace(entries=fresh)) == pytest.approx(expected, rel=1e-5)


def test_uncovered_cells_divide_a_text_into_the_longest_phrases_from_the_left():
    writer, fixed = Writer(), "north atlantic treaty body"
    texts = [f"{writer.text(number % 20)}, {fixed if number % 20 == 0 else ''}" for number in range(600)]
    model = tables_after([*texts, f"{fixed}, {theme_words(1)[0]} north atlantic"])
    north, atlantic, treaty, body, other, *_ = tokens_of([f"{fixed} {theme_words(1)[0]}"]).words
    cells, pair = cells_of(model, 600), np.uint64(pair_id(north, atlantic))
    assert model.words["id"][cells["word"][~cells["covered"]]].tolist() == [pair_id(pair, treaty), body, other, pair]


def test_the_profile_starts_with_the_most_relevant_single_words(varied):
    model, known = varied, all_counts(varied)
    slots = np.flatnonzero(model.topics["status"] == LIVE)
    lifecycle.describe_topics(model, slots)

    def relevance_of(word, share):
        in_use = len(model.topics) - model.now["free_topics"][0] + 50
        spread = (model.words["length"][word] / in_use / describing.FILLER) ** 2
        lift = share / background(model, word) / min(1 + describing.FILLER_ONSET * spread, describing.FILLER_LIFT)
        return share * log(lift) / (1 + spread)

    for slot in slots.tolist():
        topic = model.topics[slot]
        shares = {word: count / topic["tokens"] for (word, owner), count in known.items() if owner == slot}
        relevance = {word: relevance_of(word, share) for word, share in shares.items()}
        assert relevance[topic["keys"][0]] > 0.85 * max(relevance[w] for w in shares if not model.words["parts"][w, 0])
        assert topic["key_shares"][0] == pytest.approx(shares[topic["keys"][0]], rel=1e-4)
