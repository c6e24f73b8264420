"""Compiling or loading every kernel of the live path, so that no user's document waits for it."""

import numpy as np

from models.arrays import HOUR
from models.pipeline import Pipeline
from models.settings import Settings
from models.tally import net_counts
from store.documents import CURRENT, Document, Rows
from workers.feeding import Feeder


def warm_up() -> None:
    """A made-up stream: a few steady themes over some days, then a burst."""
    draw = np.random.default_rng(0)
    letters = draw.choice(list("bcdfgklmnprtvz"), (8, 12, 3))
    themes = [["a".join(word) for word in theme] for theme in letters]
    texts = [" ".join(draw.choice(themes[number % 7 if number < 1180 else 7], 5)) for number in range(1200)]
    times = np.minimum(np.arange(len(texts)), 1180) * HOUR // 4
    documents = [
        Document(number, "", time, time, text, None, 0, number, CURRENT, None)
        for number, (text, time) in enumerate(zip(texts, times.tolist(), strict=True))
    ]
    feeder = Feeder(Pipeline(Settings()))
    feeder.feed(0, Rows.of(documents))
    pipeline = feeder.at_rest()
    words = pipeline.take_findings().topics.assignments.words
    net_counts(words.topics.astype(np.int64), words.words, np.ones(len(words.words), np.int64))
    pipeline.scorer()
