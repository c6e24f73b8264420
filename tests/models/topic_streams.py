"""Planted streams for the live topic model, and a stand-in for the store that applies its changes."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.arrays import DAY, HOUR
from models.batch import Batch
from models.text.tokenizer import Tokenizer
from models.topics.online import OnlineTopics

FILLER = [f"filler{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"]


def tokens_of(texts):
    return Tokenizer(mode="standard", language="en", stop_words=[]).split(texts).usable()


def theme_words(theme):
    name = "".join(chr(ord("a") + int(digit)) for digit in str(theme))
    return [f"the{name}x{letter}" for letter in "abcdefghijklmnopqrt"]


class Writer:
    """Writes texts on numbered themes. Each theme has words of its own; filler is common to all."""

    def __init__(self, seed=0):
        self.draw = np.random.default_rng(seed)

    def text(self, theme, length=5):
        words = theme_words(theme)
        ranks = (len(words) * self.draw.random(length) ** 1.7).astype(int)
        filler = (len(FILLER) * self.draw.random(length // 3) ** 2).astype(int)
        return " ".join(self.draw.permutation([words[rank] for rank in ranks] + [FILLER[rank] for rank in filler]))

    def texts(self, themes, count, length=5):
        """Texts on themes drawn at random, and each one's theme."""
        truth = self.draw.choice(list(themes), count).tolist()
        return [self.text(theme, length) for theme in truth], truth


def batch_of(texts, first=0, copy=False):
    """Documents an hour apart."""
    numbers, no = np.arange(first, first + len(texts)), np.zeros(len(texts), bool)
    times = numbers * HOUR
    return Batch(numbers, times, times, times - times % DAY, no, no | copy, no, tokens_of(texts))


def rows_of(offsets, *columns):
    cells = list(zip(*(column.tolist() for column in columns), strict=True))
    return [cells[start:stop] for start, stop in pairwise(offsets.tolist())]


class Run:
    """A model, and all that it has reported."""

    def __init__(self, **settings):
        self.settings = {"seed": 0, "most_topics": None, "mixture": False, "phrases": True} | settings
        self.model = OnlineTopics(**self.settings)
        self.weights, self.words, self.topics, self.spellings = {}, {}, {}, {}
        self.arrivals, self.quality = [], []

    def feed(self, texts, copy=False):
        """Learn, take the changes, and return the texts' numbers."""
        first = len(self.arrivals)
        self.learn(batch_of(texts, first, copy))
        self.take()
        return range(first, first + len(texts))

    def learn(self, batch):
        weights = self.model.learn(batch).weights
        self.arrivals += rows_of(weights.offsets, weights.topics, weights.amounts)

    def take(self):
        changes = self.model.take_changes()
        numbers, weights, words = changes.assignments.numbers, changes.assignments.weights, changes.assignments.words
        assert (np.diff(numbers) > 0).all()
        self.weights.update(
            zip(numbers.tolist(), rows_of(weights.offsets, weights.topics, weights.amounts), strict=True)
        )
        self.words.update(zip(numbers.tolist(), rows_of(words.offsets, words.words, words.topics), strict=True))
        for topic in changes.topics:
            forgotten = topic.merged_into and not topic.words and self.topics.get(topic.id)
            self.topics[topic.id] = replace(topic, label=forgotten.label, words=forgotten.words) if forgotten else topic
        self.spellings.update(changes.spellings)
        self.quality += changes.quality
        assert set(weights.topics.tolist()) <= self.topics.keys()
        assert set(words.words.tolist()) <= self.spellings.keys()

    def restart(self):
        self.take()
        state, self.model = self.model.state(), OnlineTopics(**self.settings)
        self.model.restore(state)

    def leading(self, numbers):
        """The documents' heaviest topics, with merges resolved."""
        topics = [self.weights[number][0][0] for number in numbers]
        while any(self.topics[topic].merged_into for topic in topics):
            topics = [self.topics[topic].merged_into or topic for topic in topics]
        return topics

    def topic_of(self, numbers, truth, theme):
        """The one topic that leads nearly all of a theme's documents."""
        found = Counter(topic for topic, real in zip(self.leading(numbers), truth, strict=True) if real == theme)
        topic, count = found.most_common(1)[0]
        assert topic and count >= 0.9 * found.total(), f"theme {theme} is spread over {found}"
        return topic

    def shown(self, topic):
        return [word for word, _ in self.topics[topic].words]

    def live(self):
        return {topic.id for topic in self.topics.values() if topic.id and topic.status == "live"}
