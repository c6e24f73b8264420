"""What the live topic model promises its users, shown on planted streams."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from models.arrays import DAY
from models.kernel import pair_id
from models.topics import housekeeping, lifecycle
from models.topics.scorer import Scorer
from models.weights import TOTAL
from tests.models.topic_streams import FILLER, Run, Writer, batch_of, theme_words, tokens_of

SHORT, LONG = 5, 45


@pytest.fixture
def writer():
    return Writer()


def started(writer, themes=range(6), count=3000, length=SHORT, **settings):
    """A run that has learned these themes, and each one's topic."""
    run = Run(**settings)
    texts, truth = writer.texts(themes, count, length)
    numbers = run.feed(texts)
    return run, {theme: run.topic_of(numbers, truth, theme) for theme in themes}


def topic_for(run, writer, theme, among=range(6), count=300, length=SHORT):
    texts, truth = writer.texts({*among, theme}, count, length)
    return run.topic_of(run.feed(texts), truth, theme)


@pytest.mark.parametrize("length", [SHORT, LONG])
@pytest.mark.parametrize("themes", [3, 25])
def test_finds_the_number_of_themes_and_their_words(writer, themes, length):
    run, topics = started(writer, range(themes), length=length)
    assert len(set(topics.values())) == themes
    assert len(run.live()) <= themes + 2
    for theme, topic in topics.items():
        assert set(" ".join(run.shown(topic)[:5]).split()) <= set(theme_words(theme))
        assert set(run.topics[topic].label.replace(",", "").split()) <= set(theme_words(theme))


def test_forty_documents_give_topics_that_reach_back_to_the_first(writer):
    run, (texts, truth) = Run(), writer.texts(range(3), 40)
    found = Counter(zip(truth, run.leading(run.feed(texts)), strict=True)).most_common(3)
    assert sum(count for _, count in found) >= 32 and len({topic for (_, topic), _ in found} - {0}) == 3
    assert run.arrivals[0] == [(0, TOTAL)]
    assert run.leading([0]) != [0]


def test_a_lone_document_gets_weights_at_once():
    run = Run()
    run.feed(["harbour storm"])
    assert run.weights == {0: [(0, TOTAL)]}
    assert run.topics[0].label == "No clear topic"


def test_a_document_that_fits_nothing_stays_in_topic_zero(writer):
    run, _ = started(writer)
    numbers = run.feed([f"zebra quartz {FILLER[0]} violin marmalade"])
    run.feed(writer.texts(range(6), 3000)[0])
    assert run.leading(numbers) == [0]


def test_short_texts_get_one_topic_and_long_ones_a_mixture(writer):
    run, topics = started(writer)
    assert {len(row) for row in run.weights.values()} == {1}
    (number,) = run.feed([writer.text(0, 60) + " " + writer.text(1, 30)])
    (first, heavy), (second, light) = run.weights[number]
    assert (first, second) == (topics[0], topics[1])
    assert heavy / TOTAL == pytest.approx(2 / 3, abs=0.2) and heavy + light == TOTAL


def test_the_mixture_setting_mixes_short_texts_too(writer):
    run, topics = started(writer)
    run.model.configure(most_topics=None, mixture=True)
    (number,) = run.feed([" ".join(theme_words(0)[:4] + theme_words(1)[:4])])
    assert {topic for topic, _ in run.weights[number]} == {topics[0], topics[1]}


def test_themes_keep_their_ids_when_texts_grow_long(writer):
    run, topics = started(writer)
    assert topic_for(run, writer, 2, count=1500, length=LONG) == topics[2]


@pytest.mark.parametrize("length", [SHORT, LONG])
def test_a_new_theme_gets_a_new_id(writer, length):
    run, topics = started(writer, length=length)
    assert topic_for(run, writer, 7, length=length) > max(topics.values())


def test_birth_is_as_quick_in_an_old_stream_and_steady_themes_keep_their_ids(writer):
    run, topics = started(writer, count=5000)

    def documents_until_born(theme):
        numbers = run.feed([text for _ in range(20) for text in [writer.text(theme), *writer.texts(range(6), 9)[0]]])
        return next(turn for turn, number in enumerate(numbers[::10]) if run.arrivals[number][0][0])

    young = documents_until_born(7)
    steady = batch_of(writer.texts(range(6), 10_000)[0])
    for _ in range(50):
        numbers = np.arange(len(steady)) + len(run.arrivals)
        run.model.learn(replace(steady, numbers=numbers))
        run.model.take_changes()
        run.arrivals += [None] * len(steady)
    assert documents_until_born(8) <= young + 2 <= 14
    assert {theme: topic_for(run, writer, theme) for theme in topics} == topics


def test_a_silent_topic_goes_dormant_keeps_its_words_and_wakes_under_its_id(writer):
    run, topics = started(writer)
    words = run.shown(topics[5])[:3]
    run.feed(writer.texts(range(5), 12_000)[0])
    assert run.topics[topics[5]].status == "dormant"
    assert set(words) <= set(run.shown(topics[5]))
    assert topic_for(run, writer, 5) == topics[5]
    assert run.topics[topics[5]].status == "live"


def test_a_dormant_topic_is_not_woken_by_its_lesser_words_in_another_story(writer):
    run, _ = started(writer)

    def story(name, theme):
        return [f"{name} death, toll, rises, {writer.text(theme, 2)}" for _ in range(20)]

    first = run.leading(run.feed(story("Zarnia, Zarnia,", 20)))[-1]
    run.feed(writer.texts(range(6), 4000)[0])
    assert run.topics[first].status == "dormant"
    assert run.leading(run.feed(story("Belmora, Belmora,", 21)))[-1] not in (0, first)
    assert run.leading(run.feed(story("Zarnia, Zarnia,", 20)))[-1] == first


def test_an_id_does_not_follow_a_slow_drift_into_another_theme(writer):
    run, _ = started(writer)
    chain = [word for theme in range(20, 26) for word in theme_words(theme)]
    stages = []
    for start in range(0, len(chain) - 10, 2):
        drifting = [" ".join(writer.draw.choice(chain[start : start + 10], 6)) for _ in range(60)]
        stages.append(run.feed(drifting))
        run.feed(writer.texts(range(6), 100)[0])
    assert not set(run.leading(stages[1])) & set(run.leading(stages[-1]))
    assert 0 not in run.leading(stages[-1])


def test_a_theme_that_branches_off_is_recorded_as_a_split(writer):
    run, _ = started(writer, range(20))
    shared, old, new = theme_words(30)[:1] * 4, theme_words(31)[:5], theme_words(32)[:5]
    parent = run.leading(run.feed([" ".join(writer.draw.permutation(shared + old)) for _ in range(80)]))[-1]
    run.feed(writer.texts(range(20), 6000)[0])
    child = run.leading(run.feed([" ".join(writer.draw.permutation(shared + new)) for _ in range(20)]))[-1]
    assert child not in (0, parent)
    assert run.topics[child].split_from == parent


def test_a_topic_whose_themes_part_ways_is_split(writer):
    run, _ = started(writer)
    together = [writer.text(10, 4) + " " + writer.text(11, 4) for _ in range(200)]
    parent = run.leading(run.feed(together))[-1]
    texts, truth = writer.texts([*range(6), 10, 11], 3000)
    numbers = run.feed(texts)
    kept, child = sorted(run.topic_of(numbers[1000:], truth[1000:], theme) for theme in (10, 11))
    assert kept == parent == run.topics[child].split_from


@pytest.mark.parametrize("seed", range(3))
def test_themes_that_become_one_are_merged_under_the_older_id(seed):
    writer = Writer(seed)
    run, topics = started(writer)
    run.feed([writer.text(0, 4) + " " + writer.text(1, 4) for _ in range(6000)])
    older, younger = sorted([topics[0], topics[1]])
    assert (run.topics[younger].status, run.topics[younger].merged_into) == ("merged", older)


def test_phrases_are_found_and_shown_as_written_and_boilerplate_sinks(writer):
    run = Run()
    texts, truth = writer.texts(range(12), 3000)
    written = ["Bank Holiday"] * 5 + ["BANK HOLIDAY"]
    texts = [f"{written[-i % 6 - 1]}, {text}" if truth[i] == 0 else text for i, text in enumerate(texts)]
    numbers = run.feed([f"BULLETIN: {text}" if i % 4 else text for i, text in enumerate(texts)])
    shown = run.shown(run.topic_of(numbers, truth, 0))
    assert shown[0] == "Bank Holiday" and "Bank" not in shown
    phrase = int(pair_id(*tokens_of(["bank holiday"]).words))
    assert run.spellings[phrase] == "Bank Holiday"
    assert phrase in dict(run.words[len(truth) - 1 - truth[::-1].index(0)])
    assert not any("BULLETIN" in run.topics[topic].label for topic in run.live())


def test_a_word_that_any_theme_uses_sinks_without_a_list(writer):
    run, (texts, truth) = Run(), writer.texts(range(60), 8000)
    chatty = writer.draw.random(8000) < np.where(np.array(truth) < 10, 0.5, 0.2)
    run.feed([f"{text}, says" if says else text for text, says in zip(texts, chatty, strict=True)])
    assert "says" in run.spellings.values()
    assert not any("says" in run.shown(topic)[:10] for topic in run.live())


def test_a_label_keeps_the_words_that_the_topic_had_in_youth(writer):
    run, topics = started(writer)
    run.feed(
        [f"{text}, newcomer" if theme == 0 else text for text, theme in zip(*writer.texts(range(6), 6000), strict=True)]
    )
    assert "newcomer" in run.shown(topics[0])[:3]
    assert set(run.topics[topics[0]].label.split(", ")) <= set(theme_words(0))


def test_a_phrase_is_not_torn_apart_because_one_of_its_words_also_stands_alone(writer):
    run, (texts, truth) = Run(), writer.texts(range(12), 3000)
    endings = writer.draw.choice([", White House", ", House"], 3000, p=[0.45, 0.55])
    numbers = run.feed(
        [text + ending * (theme == 0) for text, ending, theme in zip(texts, endings.tolist(), truth, strict=True)]
    )
    shown = run.shown(run.topic_of(numbers, truth, 0))
    assert shown[0] == "White House" and "White" not in shown


def test_without_phrases_nothing_is_joined(writer):
    run = Run(phrases=False)
    run.feed(
        [
            f"bank holiday {text}" if theme == 0 else text
            for text, theme in zip(*writer.texts(range(9), 900), strict=True)
        ]
    )
    assert "holiday" in run.spellings.values()
    assert not any(" " in spelling for spelling in run.spellings.values())


def test_each_topic_shows_its_own_form_of_a_word(writer):
    run, (texts, truth) = Run(), writer.texts(range(12), 2000)
    numbers = run.feed(
        [text + {0: ", futures", 1: ", future"}.get(theme, "") for text, theme in zip(texts, truth, strict=True)]
    )
    assert "futures" in run.shown(run.topic_of(numbers, truth, 0))
    assert "future" in run.shown(run.topic_of(numbers, truth, 1))


def test_copies_get_weights_but_teach_nothing(writer):
    run, topics = started(writer)
    known, novel = run.feed([writer.text(0)] * 50, copy=True), run.feed([writer.text(9)] * 50, copy=True)
    assert set(run.leading(known)) == {topics[0]}
    assert set(run.leading(novel)) == {0}


def test_copies_keep_their_topics_live(writer):
    run, topics = started(writer)
    run.feed(writer.texts(range(5), 8000)[0], copy=True)
    assert run.live() == {topics[theme] for theme in range(5)}


def test_live_topics_stay_within_the_limit_and_make_way_for_a_busier_theme(writer):
    run, _ = started(writer, range(8))
    run.model.configure(most_topics=4, mixture=False)
    run.take()
    assert len(run.live()) == 4
    topic = topic_for(run, writer, 9, among=[0], count=4000)
    assert topic in run.live() and len(run.live()) <= 4


def test_a_merge_by_hand_lasts(writer):
    run, topics = started(writer)
    run.model.merge(topics[0], topics[1])
    run.restart()
    assert run.topics[topics[0]].merged_into == topics[1]
    assert {theme_words(0)[0], theme_words(1)[0]} <= set(run.shown(topics[1]))
    assert topic_for(run, writer, 0, count=5000) == topic_for(run, writer, 1) == topics[1]
    run.model.merge(topics[2], topics[0])
    run.take()
    assert run.topics[topics[2]].merged_into == topics[1]


def test_forgotten_topics_can_still_be_merged(writer, monkeypatch):
    monkeypatch.setattr(lifecycle, "MOST_DORMANT", 0)
    run, topics = started(writer)
    run.feed(writer.texts(range(4), 12_000)[0])
    run.model.merge(topics[4], topics[0])
    run.model.merge(topics[1], topics[5])
    assert topic_for(run, writer, 1, among=range(4)) == topics[5]
    assert (run.topics[topics[4]].merged_into, run.topics[topics[1]].merged_into) == (topics[0], topics[5])
    assert topic_for(run, writer, 4) not in topics.values()


@pytest.mark.parametrize("length", [SHORT, LONG])
@pytest.mark.parametrize("before", [0, 3000])
def test_a_seeded_topic_takes_its_theme_and_learns_more_words(writer, before, length):
    run = Run()
    run.feed(writer.texts(range(6), before, length)[0])
    topic = run.model.seed_topic(tokens_of([" ".join(theme_words(9)[:2])]))
    run.restart()
    assert sorted(run.shown(topic)) == theme_words(9)[:2]
    run.feed(writer.texts([*range(6), 9], 3000, length)[0])
    assert topic_for(run, writer, 9, length=length) == topic
    assert theme_words(9)[2] in " ".join(run.shown(topic))


def test_a_seeded_topic_is_not_taken_over_by_long_texts_that_have_one_seed_word(writer):
    run, (first, second) = Run(), theme_words(9)[:2]
    strays = [f"{text} {first}" for text in writer.texts(range(6), 100, LONG)[0]]
    texts, truth = writer.texts([*range(6), 9], 200, LONG)
    numbers = run.feed(writer.texts(range(6), 1000, LONG)[0] + strays + texts)
    topic = run.model.seed_topic(tokens_of([f"{first} {second}"]))
    run.take()
    assert topic not in run.leading(numbers[:1100])
    assert set(" ".join(run.shown(topic)[:5]).split()) <= set(theme_words(9))
    assert sum(lead == topic for lead in run.leading(numbers[1100:])) >= min(20, truth.count(9))


def test_resampling_moves_no_words_out_of_a_topic_that_the_user_merged(writer):
    def blends(count):
        truth = writer.draw.integers(6, size=count).tolist()
        return [f"{writer.text(theme, 30)} {writer.text((theme + 2) % 6, 20)}" for theme in truth], truth

    run, topics = started(writer, count=600, length=LONG)
    texts, truth = blends(2500)
    numbers = [number for number, theme in zip(run.feed(texts), truth, strict=True) if theme == 0]
    run.model.merge(topics[0], topics[1])
    run.take()

    def merged_words():
        return [[word for word, topic in run.words[number] if topic == topics[1]] for number in numbers]

    before = merged_words()
    run.feed(blends(2500)[0])
    assert merged_words() == before and all(before)


def test_ignored_words_and_their_phrases_vanish(writer):
    run, (texts, truth) = Run(), writer.texts(range(12), 2000)
    texts = [f"bank holiday, {text}" if theme == 0 else text for text, theme in zip(texts, truth, strict=True)]
    topic = run.topic_of(run.feed(texts), truth, 0)
    assert "bank holiday" in run.shown(topic)
    run.model.ignore_words(tokens_of(["holiday neverseen"]).words)
    run.restart()
    assert "bank" in run.shown(topic)
    assert topic_for(run, writer, 0, count=3000) == topic
    assert not any("holiday" in word for topic in run.topics for word in run.shown(topic))


def test_the_scorer_agrees_with_the_model_and_is_pure(writer):
    run, topics = started(writer)
    scorer = Scorer(run.model.scorer())
    texts = [writer.text(3), "", "zebra quartz", writer.text(0, 60) + " " + writer.text(1, 30), "the of"]
    weights = scorer.weights(tokens_of(texts))
    assert weights.leading().tolist() == [topics[3], -1, 0, topics[0], -1]
    assert scorer.weights(tokens_of(texts[3:4])).amounts.tolist() == weights.take(np.array([3])).amounts.tolist()
    assert Scorer(Run().model.scorer()).weights(tokens_of(texts[:2])).leading().tolist() == [0, -1]


@pytest.mark.parametrize("length", [SHORT, LONG])
def test_quality_readings_beat_the_unigram_only_where_there_are_themes(writer, length):
    def gain(run):
        return (run.quality[-1].log_likelihood - run.quality[-1].unigram_log_likelihood) / run.quality[-1].tokens

    themed, noise = started(writer, range(10), length=length)[0], Run()
    words = [word for theme in range(10) for word in theme_words(theme)]
    noise.feed([" ".join(writer.draw.choice(words, length)) for _ in range(3000)])
    assert gain(themed) > 0.7 and gain(noise) < 0.05
    judged = [reading for reading in themed.quality if reading.npmi is not None][-1]
    assert judged.npmi > 0.2 and judged.umass < 0 and judged.diversity > 0.6


def test_every_slice_has_a_quality_reading(writer):
    run, _ = started(writer, count=24 * 200)
    assert {reading.time for reading in run.quality} >= set(range(0, 199 * DAY, DAY))
    assert all(reading.npmi is not None for reading in run.quality if reading.time > 5 * DAY)


def test_junk_words_do_not_grow_memory_and_new_themes_still_get_in(writer, monkeypatch):
    monkeypatch.setattr(housekeeping, "MOST_WORDS", 5000)
    run, topics = started(writer)
    sizes = []
    for turn in range(8):
        junk = [" ".join(f"junk{turn}x{number}x{place}" for place in range(8)) for number in range(9000)]
        run.feed(junk + writer.texts(range(6), 300)[0])
        state = run.model.state()
        sizes.append(sum(table.nbytes for table in state["tables"].values()))
        assert len(state["spellings"]["letters"]) < 1_200_000
    assert max(sizes[4:]) < 1.1 * max(sizes[:4])
    assert topic_for(run, writer, 0) == topics[0]
    assert theme_words(9)[0] in run.shown(topic_for(run, writer, 9))


@pytest.mark.parametrize("seed", range(3))
def test_results_do_not_depend_on_batches_takes_or_restarts(seed, monkeypatch):
    monkeypatch.setattr(housekeeping, "MOST_WORDS", 3000)
    monkeypatch.setattr(lifecycle, "MOST_DORMANT", 5)
    writer, texts = Writer(seed), []
    for number in range(10_000):
        themes = writer.draw.integers(8, size=writer.draw.choice([1, 1, 1, 6])) + number // 300
        text = " ".join(writer.text(theme) for theme in themes) + f" rare{writer.draw.integers(9000)}x"
        texts.append(text.title() if writer.draw.random() < number / 10_000 else text)
    texts[700] = writer.text(1, 5000)
    batch = batch_of(texts)
    batch.copy[::11] = True
    events = {
        1000: lambda model: model.seed_topic(tokens_of([" ".join(theme_words(12)[:3])])),
        3000: lambda model: model.merge(2, 5),
        4000: lambda model: model.ignore_words(tokens_of(theme_words(14)[:1]).words),
        6000: lambda model: model.configure(most_topics=9, mixture=seed == 0),
    }

    def replay(cuts, restarts):
        run, first = Run(seed=seed), 0
        for stop in sorted({*cuts, *events, len(batch)}):
            run.learn(batch.rows(first, stop))
            first = stop
            if stop in events:
                events[stop](run.model)
            if stop in cuts:
                run.restart() if stop in restarts else run.take()
        run.take()
        return run

    cuts = [1, 2, *writer.draw.integers(3, len(batch), 300).tolist()]
    whole, pieces = replay([], []), replay(cuts, cuts[::15])
    for results in ("arrivals", "weights", "words", "topics", "quality"):
        assert getattr(whole, results) == getattr(pieces, results), results
    for row in whole.weights.values():
        topics, amounts = zip(*row, strict=True)
        assert sum(amounts) == TOTAL and len(set(topics)) == len(topics) and list(amounts) == sorted(amounts)[::-1]


@pytest.mark.parametrize("length", [SHORT, LONG])
def test_a_greeting_and_a_footer_in_every_text_do_not_draw_all_into_one_topic(writer, length):
    run, (texts, truth) = Run(), writer.texts(range(6), 600, length)
    footer = "Best regards. This confidential email is intended solely for the named recipient."
    letters = [f"Hello support team, {text}. {footer}" for text in texts]
    numbers = run.feed(letters)
    topics = [run.topic_of(numbers, truth, theme) for theme in range(6)]
    for theme, topic in enumerate(topics):
        assert set(run.topics[topic].label.replace(",", "").split()) <= set(theme_words(theme))
    assert Scorer(run.model.scorer()).weights(tokens_of(letters[-1:])).leading().tolist() == [topics[truth[-1]]]


def test_a_word_that_is_no_longer_ignored_comes_back(writer):
    run, topics = started(writer)
    word, other = theme_words(0)[:2]
    run.model.ignore_words(tokens_of([f"{word} {other}"]).words)
    run.model.ignore_words(tokens_of([other]).words)
    run.feed(writer.texts(range(6), 2000)[0])
    assert {word, other} & set(" ".join(run.shown(topics[0])).split()) == {word}


@pytest.mark.parametrize(("texts", "length"), [(1, SHORT), (3, SHORT), (20, SHORT), (1, LONG), (3, LONG)])
def test_a_stream_that_only_repeats_a_few_texts_has_a_topic_for_each(writer, texts, length):
    run, stock = Run(), [writer.text(theme, length) for theme in range(texts)]
    batch = batch_of(stock * (300 // texts))
    batch.copy[texts:] = True
    run.learn(batch)
    run.take()
    topics = run.leading(range(300))
    assert topics == topics[:texts] * (300 // texts)
    assert set(topics) == run.live() and len(run.live()) == texts
