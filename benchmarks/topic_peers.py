"""The live topic model and its peers behind one interface, for `benchmarks.topics`."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import tomotopy
import vowpalwabbit
from gensim.models import LdaModel
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation

from models.arrays import Float64s, Int64s, UInt64s
from models.batch import Batch
from models.topics.online import OnlineTopics


@dataclass(frozen=True)
class Stream:
    """Tokenised documents, in the forms that the models take."""

    batch: Batch
    vocabulary: UInt64s
    columns: Int64s
    """Each token's place in `vocabulary`."""
    stops: list[int]
    """The models are tested after these numbers of documents."""

    def documents(self, first: int, stop: int) -> list[Int64s]:
        return [self.columns[start:end] for start, end in pairwise(self.batch.tokens.offsets[first : stop + 1])]

    def bags(self, first: int, stop: int) -> list[list[tuple[int, int]]]:
        return [list(Counter(document.tolist()).items()) for document in self.documents(first, stop)]


Snapshots = Iterator[tuple[Float64s, float]]
"""At each of the stream's stops: topics by words, and the processor time taken to learn all documents before it."""


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def topictide(stream: Stream, topics: int | None, *, mixture: bool = False) -> Snapshots:
    """The background counts as one of the topics."""
    model = OnlineTopics(seed=0, most_topics=topics and topics - 1, mixture=mixture, phrases=True)
    seconds = 0.0
    for first, stop in pairwise([0, *stream.stops]):
        for start in range(first, stop, 10_000):
            seconds += _seconds(model.learn, stream.batch.rows(start, min(start + 10_000, stop)))
            seconds += _seconds(model.take_changes)
        yield model.distributions(stream.vocabulary), seconds


def vowpal_wabbit(stream: Stream, topics: int) -> Snapshots:
    """Reads a prepared file, which is its fastest way in, and so starts again for each stop."""
    bits = len(stream.vocabulary).bit_length()
    for stop in stream.stops:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data")
            data.write_text("".join("| " + " ".join(f"{w}:{n}" for w, n in bag) + "\n" for bag in stream.bags(0, stop)))
            began = time.process_time()
            options = f"--lda {topics} --lda_D {stream.stops[-1]} --minibatch 256 -b {bits} --quiet"
            model = vowpalwabbit.Workspace(arg_list=[*options.split(), "-d", str(data)])
            seconds = time.process_time() - began
            weights = [[model.get_weight(word, k) for word in range(len(stream.vocabulary))] for k in range(topics)]
            model.finish()
        yield np.array(weights) + 0.1, seconds  # 0.1 is its default prior, which the weights leave out


def scikit_learn(stream: Stream, topics: int) -> Snapshots:
    model = LatentDirichletAllocation(topics, batch_size=1024, total_samples=stream.stops[-1], random_state=0)
    cells = np.ones(len(stream.columns)), stream.columns.copy(), stream.batch.tokens.offsets.copy()
    counts = csr_array(cells, shape=(len(stream.batch), len(stream.vocabulary)))
    counts.sum_duplicates()
    seconds = 0.0
    for first, stop in pairwise([0, *stream.stops]):
        seconds += _seconds(model.partial_fit, counts[first:stop])
        yield model.components_.copy(), seconds


def gensim(stream: Stream, topics: int) -> Snapshots:
    names = {word: str(word) for word in range(len(stream.vocabulary))}
    model = LdaModel(num_topics=topics, id2word=names, eval_every=None, random_state=0)
    seconds = 0.0
    for first, stop in pairwise([0, *stream.stops]):
        seconds += _seconds(model.update, stream.bags(first, stop))
        yield model.get_topics().astype(float), seconds


def tomotopy_refit(stream: Stream, topics: int, *, window: int) -> Snapshots:
    """Fitted afresh at each stop on the latest documents. The time is that of all the fits so far."""
    seconds = 0.0
    for stop in stream.stops:
        model = tomotopy.LDAModel(k=topics, seed=1)
        for document in stream.documents(max(0, stop - window), stop):
            model.add_doc([str(word) for word in document])
        seconds += _seconds(model.train, 200, 1)
        weights = np.zeros((topics, len(stream.vocabulary)))
        weights[:, [int(word) for word in model.used_vocabs]] = [model.get_topic_word_dist(k) for k in range(topics)]
        yield weights, seconds
