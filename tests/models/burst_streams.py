"""Made-up streams for the burst detector. A document is (time, text) or (time, text, author)."""

import numpy as np

from models.arrays import DAY, HOUR, MINUTE
from models.bursts.detector import BurstDetector
from models.pipeline import Intake
from models.settings import Settings

MONDAY = 18_687 * DAY  # 1 March 2021
WORDS = [f"{a}a{b}o{c}u" for a in "bdfgklmnprtvz" for b in "bdfgklmnprtvz" for c in "bdfgklmnprtvz"]
_ZIPF = 1 / np.arange(10, len(WORDS) + 10)


def filler(draw, count, words=6):
    rows = draw.choice(len(WORDS), (count, words), p=_ZIPF / _ZIPF.sum())
    return [" ".join(WORDS[word] for word in row) for row in rows.tolist()]


def spread(count, start, length, text="", *, seed=0, words=6):
    """Documents at random times, each with `text` and some filler."""
    draw = np.random.default_rng([seed, count, start % 2**32])
    times = np.sort(draw.integers(start, start + length, count)).tolist()
    return [(time, f"{text} {rest}".strip()) for time, rest in zip(times, filler(draw, count, words), strict=True)]


def chatter(days, a_day=300, *, start=MONDAY, seed=0):
    return spread(days * a_day, start, days * DAY, seed=seed)


def incident(start, count=15, text="E4012 login", length=20 * MINUTE):
    return spread(count, start, length, text, words=4)


def at(day, hour=0):
    return MONDAY + day * DAY + int(hour * HOUR)


def batch_of(*parts, in_order=True):
    documents = [document for part in parts for document in part]
    if in_order:
        documents.sort(key=lambda document: document[0])
    times = np.array([document[0] for document in documents], np.int64)
    authors = np.array([document[2] if document[2:] else 0 for document in documents], np.uint64)
    texts = [document[1] for document in documents]
    return Intake(Settings()).take(np.arange(len(texts)), texts, times, times + 400 * DAY, authors)


def new_detector(timezone="UTC", sensitivity=1.0):
    return BurstDetector(seed=0, timezone=timezone, sensitivity=sensitivity)


def observe(detector, batch):
    return detector.observe(batch, np.zeros(len(batch), np.int32))


def events_of(*parts, **settings):
    return observe(new_detector(**settings), batch_of(*parts))


def opened(events):
    return [event for event in events if event.kind == "burst.opened"]


def named(event, count=3):
    return {word for word, _ in event.words[:count]}
