"""Passing the journal through a stream's models, the same way whether it is new or replayed."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from models.batch import Batch, Tokens
from models.pipeline import Pipeline
from models.settings import Settings
from models.weights import Assignments
from store.documents import Rows
from store.entries import Configure, Event, Merge, Seed, Tick

CHUNK_DOCUMENTS = 4096
_CHUNK_CHARACTERS = 1_000_000
_CHUNKS_AHEAD = 2

# Kernels release the interpreter lock, so learning, watching and the caller's writing overlap.
_learner = ThreadPoolExecutor(1, "learner")
_watcher = ThreadPoolExecutor(1, "watcher")


def chunks(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Ranges that bound the memory and time of one pass through the models."""
    first = 0
    while first < len(texts):
        sizes = np.cumsum(np.fromiter(map(len, texts[first : first + CHUNK_DOCUMENTS]), np.int64))
        stop = first + max(1, int(sizes.searchsorted(_CHUNK_CHARACTERS)))
        yield first, stop
        first = stop


def admit(pipeline: Pipeline, first: int, rows: Rows) -> tuple[Batch, Tokens]:
    """The documents numbered from `first` as the models take them, and all the tokens of what they teach."""
    tokens = pipeline.intake.tokenizer.split(rows.lessons())
    times, received = np.array(rows.times, np.int64), np.array(rows.received, np.int64)
    numbers = np.arange(first, first + len(rows))
    return pipeline.intake.admit(numbers, tokens, times, received, np.array(rows.authors, np.uint64)), tokens


class Feeder:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._under_way: deque[Future[None]] = deque()

    def feed(self, first: int, rows: Rows) -> Tokens:
        """Start learning from documents, and return their tokens without waiting for it."""
        batch, tokens = admit(self._pipeline, first, rows)
        while len(self._under_way) > _CHUNKS_AHEAD:
            self._under_way.popleft().result()
        if len(batch):
            arrival = _learner.submit(self._pipeline.topics.learn, batch)
            self._under_way.append(_watcher.submit(self._watch, batch, arrival))
        return tokens

    def apply(self, event: Event) -> int | None:
        """Returns a seeded topic's id."""
        pipeline = self.at_rest()
        match event:
            case Tick():
                pipeline.tick(event.now)
            case Configure():
                pipeline.configure(configured(pipeline.settings, event))
            case Merge():
                pipeline.merge(event.source, event.target)
            case Seed():
                return pipeline.seed_topic(event.words)
        return None

    @property
    def busy(self) -> bool:
        return bool(self._under_way) and not self._under_way[-1].done()

    def at_rest(self) -> Pipeline:
        """The models, once they have taken in all that was fed. Raises what they raised."""
        while self._under_way:
            self._under_way.popleft().result()
        return self._pipeline

    def _watch(self, batch: Batch, arrival: Future[Assignments]) -> None:
        self._pipeline.watch(batch, arrival.result())


def configured(settings: Settings, event: Configure) -> Settings:
    return Settings(**settings.model_dump() | event.changes)
