import random
from itertools import pairwise

import numpy as np
import pytest

from models import copies
from models.arrays import DAY, HOUR, MINUTE
from models.batch import JOINED
from models.copies import Copies
from models.text.tokenizer import Tokenizer

HEADLINE = "Storm closes harbour as ferries stay in port overnight"
TWEET = "Rescue crews search flooded streets near river bridge after record overnight rainfall downtown"
ARTICLE = [" ".join(f"word{sentence}x{word}" for word in range(12)) + "." for sentence in range(40)]


def columns(texts, times=None, authors=None):
    times = np.zeros(len(texts), np.int64) if times is None else np.array(times, np.int64)
    return Tokenizer().split(texts).usable(), times, np.array(authors or [0] * len(texts), np.uint64)


def observe(texts, times=None, authors=None):
    copy, echo = Copies().observe(*columns(texts, times, authors))
    return copy.tolist(), echo.tolist()


def size(model):
    return sum(np.asarray(value).nbytes for value in model.state().values())


@pytest.mark.parametrize(
    "texts",
    [
        ("Outage", "outage!"),
        ("Oil prices rise", "UPDATE 2-Oil prices rise"),
        (f"UPDATE 1-{HEADLINE}", f"WRAPUP 3-{HEADLINE}"),
        (HEADLINE, f"{HEADLINE} - Harbour Gazette"),
        (f"{TWEET} http://t.co/a1", f"RT @bob: {TWEET[:-14]}…"),
        (" ".join(["Printer jams daily.", *ARTICLE[:4]]), " ".join(["Printer jams nightly.", *ARTICLE[:4]])),
        (TWEET, f"Wow, terrible. RT @bob: {TWEET} #flood"),
        (" ".join(ARTICLE[:8]), " ".join([*ARTICLE[:3], ARTICLE[20], *ARTICLE[4:8]])),
        (" ".join(ARTICLE[:35]), " ".join([ARTICLE[39], *ARTICLE[1:34], ARTICLE[38]])),
    ],
)
def test_copies_in_either_order(texts):
    assert observe(texts)[0] == observe(texts[::-1])[0] == [False, True]


@pytest.mark.parametrize(
    "texts",
    [
        ("Zorblax outage downtown", "Zorblax outage closes schools"),
        ("Zorblax outage", "Zorblax outage downtown"),
        ("Man bites dog", "Dog bites man"),
        ("Login page fails with E4012 after latest upgrade", "Login page fails with E4013 after latest upgrade"),
        ("Greece rating cut to junk, outlook negative", "Portugal rating cut to junk, outlook negative"),
        (HEADLINE, "Ferries stuck overnight after storm shuts harbour"),
        (HEADLINE, f"{HEADLINE}. {ARTICLE[0]}"),
        (" ".join(["Printer jams daily.", *ARTICLE[:4]]), " ".join(["Invoice charged twice.", *ARTICLE[:4]])),
        (" ".join(ARTICLE[:8]), " ".join(ARTICLE[:3] + ARTICLE[20:25])),
    ],
)
def test_different_texts_are_not_copies(texts):
    assert observe(texts)[0] == observe(texts[::-1])[0] == [False, False]


def test_a_copy_is_an_echo_unless_a_new_author_sends_it():
    assert observe([HEADLINE] * 15, authors=list(range(1, 16))) == ([False] + [True] * 14, [False] * 15)
    assert observe([HEADLINE] * 500, authors=[7] * 500)[1] == observe([HEADLINE] * 500)[1] == [False] + [True] * 499
    assert observe([HEADLINE, TWEET, TWEET, f"UPDATE 1-{HEADLINE}"], authors=[1, 2, 1, 1])[1] == [0, 0, 0, 1]


def test_a_recurring_subject_is_new_again_now_and_then():
    copy, _ = observe(["password reset"] * 12, times=np.arange(12) * DAY)
    assert copy == [False, True, True, True] * 3
    copy, _ = observe(["password reset"] * (copies.WINDOW_DOCUMENTS + 3))
    assert np.flatnonzero(np.logical_not(copy)).tolist() == [0, copies.WINDOW_DOCUMENTS + 1]


def test_one_wild_date_does_not_empty_the_memory():
    texts = [f"fault{number}" for number in range(10)]
    assert observe([*texts, "stray", texts[5]], times=[0] * 10 + [9000 * DAY, 0])[0][-1]


def test_memory_is_bounded_by_time_and_by_documents():
    slow, fast, sizes = Copies(), Copies(), []
    for step in range(6):
        numbers = range(step * 10_000, (step + 1) * 10_000)
        tokens, zeros, authors = columns([f"fault{number}" for number in numbers], authors=list(numbers))
        slow.observe(tokens, np.array(numbers) * HOUR, authors)
        fast.observe(tokens, zeros, authors)
        sizes.append(size(fast))
    assert size(slow) < 10_000
    assert sizes[-1] == sizes[2]


def edited_stream(seed, count):
    draw = random.Random(seed)
    texts = []
    for _ in range(count):
        words = [f"w{draw.randrange(300)}" for _ in range(draw.choice([1, 3, 5, 7, 9, 14, 40, 300]))]
        if texts and draw.random() < 0.6:
            source = draw.choice(texts[-60:]).split()
            cut = draw.randrange(len(source))
            edits = [
                source,
                [f"{words[0]}:", *source],
                source[: cut + 1],
                [*source[:cut], words[0], *source[cut + 1 :]],
            ]
            words = draw.choice(edits)
        texts.append(" ".join(words))
    times = np.cumsum([draw.randrange(200) * MINUTE for _ in texts])
    return columns(texts, times, [draw.randrange(4) for _ in texts])


def naive_keys(words, labelled):
    keys = [tuple(words), *[tuple(words[1:])] * labelled]
    if len(words) >= copies.LONG_ENOUGH:
        least = min((a + 3 * b + 5 * c) % 2**64 for a, b, c in zip(words, words[1:], words[2:], strict=False))
        keys += [("end", *words[-4:]), ("start", *words[:4]), least]
    return keys


def naive_resembles(*pair):
    shared = set(pair[0]["kept"]) & set(pair[1]["kept"])
    labels = [{text["kept"][0]} - shared if text["labelled"] else set() for text in pair]
    own = [len(set(text["kept"]) - shared - label) for text, label in zip(pair, labels, strict=True)]
    if not any(own):
        return len(shared) >= [1, 3, 5][sum(map(len, labels))]
    if len(shared) < copies.LONG_ENOUGH or max(own) > len(shared) * 2 / 3:
        return False
    cut = [len(shared) > copies.LONG_ENOUGH and text["kept"][-1] not in shared for text in pair]
    allowed = max(0, len(shared) - 8) // 4
    return min(own[0] - cut[0], own[1] - cut[1]) <= (allowed if len(shared) > copies.FOOTER_WORDS else min(allowed, 2))


def naive_observe(tokens, times, authors):
    originals, verdicts, half = [], [], copies.KEPT_WORDS // 2
    for row, (time, author) in enumerate(zip(times, authors, strict=True)):
        text = tokens.rows(row, row + 1)
        words = text.words.tolist()
        labelled = len(words) > 3 and not text.marks[1] & JOINED
        kept = [word >> 48 for word in words[:half] + words[half:][-half:]]
        new = {"time": time, "kept": kept, "labelled": labelled, "keys": naive_keys(words, labelled), "by": {0, author}}
        originals = [old for old in originals if time - old["time"] <= copies.WINDOW_TIME]
        proposed = [
            old for key in new["keys"] for old in [o for o in originals[::-1] if key in o["keys"]][: copies.CANDIDATES]
        ]
        found = next((old for old in proposed if naive_resembles(new, old)), None)
        verdicts.append((found is not None, found is not None and author in found["by"]))
        if found:
            found["by"].add(author)
        else:
            originals.append(new)
    return verdicts


def test_kernel_matches_the_naive_version():
    stream = edited_stream(1, 3000)
    expected = naive_observe(*stream)
    assert len(set(expected)) == 3
    assert list(zip(*Copies().observe(*stream), strict=True)) == expected


def test_batching_and_restarts_change_nothing():
    tokens, times, authors = edited_stream(2, 2000)
    times[::50] -= 10 * DAY
    whole, model, parts, draw = Copies(), Copies(), [], random.Random(3)
    expected = whole.observe(tokens, times, authors)
    stops = [0, 0, *sorted(draw.sample(range(2000), 300)), 2000]
    for first, stop in pairwise(stops):
        parts.append(model.observe(tokens.rows(first, stop), times[first:stop], authors[first:stop]))
        if draw.random() < 0.2:
            state, model = model.state(), Copies()
            model.restore(state)
    np.testing.assert_array_equal(np.concatenate(parts, axis=1), expected)
    np.testing.assert_equal(model.state(), whole.state())
