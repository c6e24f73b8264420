import random
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from numba import njit

from models.arrays import DAY, MINUTE
from models.batch import JOINED
from models.formulas import evidence, pieces, remover
from models.formulas.remover import Formulas
from models.pipeline import Intake
from models.settings import Settings
from models.text.characters import code_points
from tests.models.burst_streams import at, batch_of, chatter, events_of, filler, named, opened, spread
from tests.models.topic_streams import Run, Writer, tokens_of

GREETINGS = ["Hello,", "Hi team,", "Dear support desk,", "Good morning, hope you are well."]
SIGN_OFFS = ["Thanks,", "Best regards,", "Many thanks in advance,", "Cheers,"]
NAMES = [f"{first}ina {last}berg" for first in "BDGKLMNRT" for last in ("Ro", "Li", "Ma", "Su", "Te", "Vo")]
DISCLAIMER = (
    "This email is confidential and intended solely for the named recipient. If you received it in error, notify the "
    "sender immediately and delete all copies. Any unauthorised disclosure or distribution is prohibited."
)
FOOTERS = [DISCLAIMER, "Sent from my phone", "Northwind Traders | Registered office: 12 Harbour Street, Leeds"]
ERROR = "Error E4012: upstream gateway refused secure connection during session handshake"
STORY = "Rescue crews search flooded streets near river bridge after record overnight rainfall downtown"


def plain(count, seed=0, words=6):
    return filler(np.random.default_rng(seed), count, words)


def letters(texts, seed=0):
    draw = random.Random(seed)
    parts = [[*map(draw.choice, (GREETINGS, [text], SIGN_OFFS, NAMES, [*FOOTERS, ""]))] for text in texts]
    return ["\n".join(letter) for letter in parts]


def footed(texts, share=0.4, footer=DISCLAIMER, between=". "):
    draw = random.Random(1)
    return [text + between + footer if draw.random() < share else text for text in texts]


def spelt(tokens):
    return [" ".join(map(tokens.spelling, range(*row))) for row in pairwise(tokens.offsets.tolist())]


def left_of(texts, model=None, gap=MINUTE):
    return spelt((model or Formulas()).observe(tokens_of(texts), np.arange(len(texts)) * gap))


def changed(texts, **options):
    """The places of the texts that lose words."""
    return np.flatnonzero(np.array(left_of(texts, **options)) != np.array(spelt(tokens_of(texts)))).tolist()


def taken(texts):
    numbers = np.arange(len(texts))
    return Intake(Settings()).take(numbers, texts, numbers * MINUTE, numbers * MINUTE, np.zeros(len(texts), np.uint64))


@pytest.mark.parametrize("between", [". ", "\n\n", " ", "<br>"])
@pytest.mark.parametrize("words", [3, 6, 80])
def test_a_footer_goes_after_its_first_few_texts(between, words):
    texts = plain(200, words=words)
    left = left_of(footed(texts, between=between))
    assert sum(now != before for now, before in zip(left, texts, strict=True)) <= 3


def test_greetings_sign_offs_names_and_footers_all_go():
    texts = plain(300)
    assert left_of(letters(texts))[60:] == texts[60:]


def test_a_rare_footer_goes_once_it_is_plainly_no_subject():
    texts = plain(8000)
    assert left_of(footed(texts, share=0.01))[4000:] == texts[4000:]


def test_formulas_in_unspaced_text_go():
    draw = random.Random(0)
    words = re.findall("..", "电脑网络密码账户发票订单退款邮箱手机屏幕电池文件价格地址包裹会议软件系统")
    left = left_of([f"你好，{''.join(draw.sample(words, 4))}。祝工作顺利！" for _ in range(100)])
    assert set(" ".join(left[20:]).split()) <= set(words)


def test_a_first_load_of_letters_has_clean_topics_and_no_copies():
    texts, truth = Writer().texts(range(6), 200, 6)
    batch, run = taken(letters(texts)), Run()
    run.learn(batch)
    run.take()
    assert len({run.topic_of(range(40, 200), truth[40:], theme) for theme in range(6)}) == 6
    assert not taken(letters(plain(200))).copy.any()


def test_a_text_that_is_only_a_formula_stays_whole():
    texts = [*letters(plain(200)), DISCLAIMER, "Hello, thanks", "Hello,\nprinter\nThanks,"]
    assert left_of(texts)[-3:] == [*spelt(tokens_of(texts[-3:-1])), "printer"]


def test_words_on_either_side_of_a_cut_are_no_phrase():
    model = Formulas()
    left_of(footed(plain(100)), model)
    left = model.remove(tokens_of([f"paper jam {DISCLAIMER[:-1]} toner low"]))
    assert spelt(left) == ["paper jam toner low"]
    assert (left.marks & JOINED > 0).tolist() == [False, True, False, True]


@pytest.mark.parametrize("start", [2, 2000])
def test_a_retweeted_story_stays_whole_and_is_a_copy(start):
    comments = plain(30, 1, words=3)
    tweets = [
        STORY,
        *(f"{comment} RT @bob: {STORY}" if number % 2 else STORY for number, comment in enumerate(comments)),
    ]
    texts = plain(start) + tweets
    assert not changed(texts)
    assert taken(texts).copy[start + 1 :].all()


def test_a_story_under_a_few_headlines_stays_whole_and_is_a_copy():
    (body,) = plain(1, 2, words=120)
    texts = plain(5) + [f"{headline}\n{body}" for headline in plain(3, 1)]
    assert not changed(texts)
    assert taken(texts).copy[6:].all()


@pytest.mark.parametrize("name", ["International Atomic Energy Agency Board of Governors Meeting", "Atomic Agency"])
def test_a_recurring_name_that_is_the_subject_stays(name):
    texts, truth = Writer().texts(range(8), 3000)
    texts = [text if theme else f"{name}: {text}" for text, theme in zip(texts, truth, strict=True)]
    lost = changed(texts, gap=20 * MINUTE)
    assert len(lost) <= 6 and max(lost, default=0) < 100


def test_a_form_with_ever_new_figures_stays():
    texts = [
        f"{text}. Profit {n} against {n + 7} sales {n * 3} margin {n + 1} staff" for n, text in enumerate(plain(300))
    ]
    assert not changed(texts)


def outage(day, count=60):
    return [(time, f"{text}. {ERROR}") for time, text in spread(count, at(day, 9), 90 * MINUTE)]


@pytest.mark.parametrize("usual_share", [0, 0.02])
def test_each_outage_whose_tickets_quote_one_message_raises_an_alert(usual_share):
    times, texts = zip(*chatter(30, 100), strict=True)
    documents = zip(times, footed(footed(texts, usual_share, ERROR)[::-1])[::-1], strict=True)
    days = [10, 16, 22, 28]
    alerts = opened(events_of(documents, *map(outage, days)))
    quoting = [alert for alert in alerts if named(alert) & set(ERROR.replace(":", "").split())]
    assert [(alert.time - at(0)) // DAY for alert in quoting] == days


def test_an_outage_early_in_a_first_load_gets_a_topic():
    texts = footed(plain(100)) + footed(plain(100, 1), 0.5, ERROR)
    batch, run = taken(texts), Run()
    run.learn(batch)
    run.take()
    assert not batch.copy.any()
    run.topic_of(range(200), [ERROR in text for text in texts], True)


def test_a_footer_stays_out_during_a_flood_on_one_subject():
    texts = plain(2000) + [f"login broken {text}" for text in plain(500, 1, words=2)]
    assert left_of(footed(texts))[2000:] == texts[2000:]


def test_a_new_footer_goes_on_its_fourth_day():
    times, texts = zip(*chatter(16), strict=True)
    new = 10 * 300
    batch = batch_of(zip(times, [*texts[:new], *footed(texts[new:])], strict=True))
    kept = batch.times[np.diff(batch.tokens.offsets) > 6]
    assert at(13) > kept.max() - 3 * 60 * MINUTE > at(12)
    assert not batch.copy.any()


def test_remove_treats_a_text_as_the_stream_does_and_learns_nothing():
    model, reader, texts = Formulas(), Formulas(), [*letters(plain(50, 1)), "", "the"]
    left_of(letters(plain(500)), model)
    reader.restore(model.known())
    before = model.state()
    removed = [spelt(each.remove(tokens_of(texts))) for each in (model, reader)]
    np.testing.assert_equal(model.state(), before)
    assert removed[0] == removed[1] == left_of(texts, model) == [*plain(50, 1), "", ""]


def test_batching_and_restarts_change_nothing():
    draw = random.Random(3)
    texts = [
        draw.choice(pair) for pair in zip(letters(plain(3000)), footed(plain(3000, 1, 30), 0.05, ERROR), strict=True)
    ]
    tokens, clock = tokens_of(texts), np.arange(3000) * 10 * MINUTE
    whole, model, left = Formulas(), Formulas(), []
    expected = spelt(whole.observe(tokens, clock))
    for first, stop in pairwise([0, 0, *range(1, 40), *sorted(draw.sample(range(40, 3000), 200)), 3000]):
        left += spelt(model.observe(tokens.rows(first, stop), clock[first:stop]))
        if draw.random() < 0.2:
            state, model = model.state(), Formulas()
            model.restore(state)
    assert left == expected
    np.testing.assert_equal(model.state(), whole.state())


def test_memory_starts_small_and_is_bounded_and_a_footer_outlasts_the_churn():
    model, texts = Formulas(), plain(evidence.HALVING + 2000)
    left_of(texts[:20], model)
    assert model.size < 150_000
    assert left_of(footed(texts[20:], 0.05), model)[2000:] == texts[2020:]
    assert model.state()["size"] == remover.MOST_SLOTS


def naive_pieces(tokens):
    """Each piece's range, and the words and digits that identify it."""
    gaps = [tokens.source[end:start] for end, start in zip(tokens.ends, tokens.starts[1:], strict=False)]
    breaks = [n + 1 for n, gap in enumerate(gaps) if re.search(r"(?<!\d)[\n,.-]|[\n,.-](?!\d)", gap) and gap != "-"]
    for first, stop in pairwise([0, *breaks, len(tokens.words)]):
        for start in range(first, max(first + 1, stop - 2)):
            end = min(start + 3, stop)
            yield (start, end), (*tokens.words[start:end], *(re.sub(r"\D", "", gap) for gap in gaps[start : end - 1]))


def test_division_matches_the_naive_version():
    draw, keys = random.Random(0), Counter()
    divide = njit(lambda texts, row, parts: pieces.divide(texts, row, parts))
    between = [" ", " ", " ", " ", "  ", "-", " - ", ", ", ".\n", "\n", " \n ", " the ", " 1.5 ", " 20 ", " 20, "]
    for _ in range(300):
        text = "".join(draw.choice(["paper", "toner", "tray"]) + draw.choice(between) for _ in range(12))
        tokens = tokens_of([text])
        columns = tokens.offsets, tokens.words, tokens.marks, tokens.starts, tokens.ends
        parts = pieces.Parts(np.zeros(12, pieces.PLACE), np.zeros(12, np.int32), np.zeros(12, np.int32))
        count = divide(pieces.Texts(*columns, code_points(tokens.source), pieces.KINDS), 0, parts)
        ranges, identities = zip(*naive_pieces(tokens), strict=True)
        assert parts.pieces[["start", "stop"]][:count].tolist() == list(ranges)
        keys.update(zip(parts.pieces["key"][:count].tolist(), identities, strict=True))
    assert len(keys) == len({key for key, _ in keys}) == len({identity for _, identity in keys})
