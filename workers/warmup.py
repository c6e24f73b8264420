"""Compiling or loading every kernel of the live path, so that no user's document waits for it."""

import numpy as np

from models.arrays import HOUR
from models.pipeline import Pipeline
from models.settings import Settings
from models.tally import net_counts
from models.topics.scorer import Scorer
from store.documents import CURRENT, Document, Rows
from store.entries import Configure, Seed
from workers.feeding import Feeder


def warm_up() -> None:
    """A made-up stream: a few steady themes over some days, a burst that ends, and some long texts."""
    draw = np.random.default_rng(0)
    letters = draw.choice(list("bcdfgklmnprtvz"), (8, 12, 3))
    themes = [["a".join(word) for word in theme] for theme in letters]
    numbers = np.arange(1500)
    bursting = (numbers >= 1180) & (numbers < 1200)
    texts = [" ".join(draw.choice(themes[theme], 5)) for theme in np.where(bursting, 7, numbers % 7)]
    texts[-100:] = [" ".join(texts[number : number + 12]) for number in range(100)]
    times = np.cumsum(~bursting) * HOUR // 4
    documents = [
        Document(number, "", time, time, text, None, 0, number, CURRENT, None)
        for number, (text, time) in enumerate(zip(texts, times.tolist(), strict=True))
    ]
    feeder = Feeder(Pipeline(Settings()))
    tokens = feeder.feed(0, Rows.of(documents))
    feeder.apply(Seed(themes[0][:2]))
    feeder.apply(Configure({"stop_words": themes[1][:1]}))
    pipeline = feeder.at_rest()
    words = pipeline.take_findings().topics.assignments.words
    net_counts(words.topics.astype(np.int64), words.words, np.ones(len(words.words), np.int64))
    Scorer(pipeline.topics.scorer()).weights(tokens.rows(0, 1).usable())  # the API then finds it in the cache
