"""Compare the live topic model with its peers on a corpus file, on one core.

    python -m benchmarks.topics CORPUS.jsonl.gz [--topics 64] [--limit 60000] [--label story]

All models get the same tokens: the product's, less the words of fewer than five documents. At four points of the
stream, each model's topics are frozen and judged on the next 1,000 documents by the same code.
"""

import argparse
import gc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from threadpoolctl import threadpool_limits

from benchmarks import corpus
from benchmarks import topic_peers as peers
from benchmarks.topic_peers import Snapshots, Stream
from models.arrays import DAY, Float64s, Int64s, offsets_of, owners
from models.batch import JOINED, USABLE, Batch
from models.coherence import coherence
from models.copies import Copies
from models.text.tokenizer import Tokenizer

TESTED = 1000
REFERENCE = 10_000
"""Coherence is judged on this many documents before the stop."""
WINDOWS = (2000, 4000, 16_000)
PRIORS = (0.003, 0.02, 0.1, 0.5)
SMOOTHINGS = (0.01, 0.1, 0.3)
RUNS, ENOUGH_SECONDS = 7, 5.0

Contender = Callable[[Stream], Snapshots]


def prepare(rows: list[corpus.Row]) -> Stream:
    tokens = Tokenizer().split([row["text"] for row in rows]).usable()
    vocabulary, columns = np.unique(tokens.words, return_inverse=True)
    holders = np.bincount(np.unique(owners(tokens.offsets) * len(vocabulary) + columns) % len(vocabulary))
    common = holders[columns] >= 5
    marks = np.where(common, np.where(np.roll(common, 1), tokens.marks, tokens.marks & ~np.uint8(JOINED)), 0)
    tokens = replace(tokens, marks=(marks & (USABLE | JOINED)).astype(np.uint8)).usable()
    numbers = np.flatnonzero(np.diff(tokens.offsets))
    tokens, times = tokens.without_empty_rows(), corpus.times(rows)[numbers]
    if len(numbers) < 2 * TESTED:
        raise SystemExit(f"The corpus has {len(numbers)} usable documents. The benchmark needs {2 * TESTED}.")
    copy, echo = Copies().observe(tokens, times, np.zeros(len(times), np.uint64))
    batch = Batch(numbers, times, times, times - times % DAY, np.zeros(len(times), bool), copy, echo, tokens)
    stops = [(len(batch) - TESTED) * quarter // 4 for quarter in (1, 2, 3, 4)]
    return Stream(batch, *np.unique(tokens.words, return_inverse=True), stops)


def fit_weights(by_word: Float64s, documents: list[Int64s], prior: float) -> Float64s:
    """Documents' topic weights under frozen topics, by expectation maximisation."""
    weights = np.full((len(documents), by_word.shape[1]), 1 / by_word.shape[1])
    offsets = offsets_of(np.array([len(document) for document in documents]))
    chances, rows = by_word[np.concatenate(documents)], owners(offsets)
    for _ in range(20):
        shares = chances * weights[rows]
        weights = prior + np.add.reduceat(shares / shares.sum(axis=1, keepdims=True), offsets[:-1])
        weights /= weights.sum(axis=1, keepdims=True)
    return weights


def smoothed(topics: Float64s, stream: Stream, stop: int, share: float) -> Float64s:
    """Words by topics, with a share of the stream's word frequencies so far, which covers words a model has not met."""
    seen = np.bincount(stream.columns[: stream.batch.tokens.offsets[stop]], minlength=len(stream.vocabulary)) + 1.0
    mixed: Float64s = (1 - share) * topics / topics.sum(axis=1, keepdims=True) + share * seen / seen.sum()
    return np.ascontiguousarray(mixed.T)


def completion(topics: Float64s, stream: Stream, stop: int, prior: float, smoothing: float) -> float:
    """The mean log-likelihood of a random half of each next document's tokens, given the other half."""
    draw, by_word = np.random.default_rng(0), smoothed(topics, stream, stop, smoothing)
    documents = [draw.permutation(document) for document in stream.documents(stop, stop + TESTED)]
    weights = fit_weights(by_word, [document[::2] for document in documents], prior)
    chances = [by_word[document[1::2]] @ row for document, row in zip(documents, weights, strict=True)]
    return float(np.log(np.concatenate(chances)).mean())


def judge(snapshots: list[Float64s], stream: Stream, labels: Int64s | None) -> dict[str, float]:
    """Each model gets the prior and smoothing that suit it best at the first stop."""
    readings: list[dict[str, float]] = []
    for stop, topics in zip(stream.stops, snapshots, strict=True):
        if not readings:
            score = partial(completion, topics, stream, stop)
            prior = max(PRIORS, key=lambda prior: score(prior, SMOOTHINGS[1]))
            smoothing = max(SMOOTHINGS, key=lambda smoothing: score(prior, smoothing))
        by_word = smoothed(topics, stream, stop, smoothing)
        leading = fit_weights(by_word, stream.documents(stop, stop + TESTED), prior).argmax(axis=1)
        used, leads = np.unique(leading, return_counts=True)
        offsets = stream.batch.tokens.offsets[max(0, stop - REFERENCE) : stop + 1]
        top_words = list(np.argsort(-topics[used], axis=1)[:, :10])
        npmi = coherence(top_words, offsets - offsets[0], stream.columns[offsets[0] : offsets[-1]]).npmi
        reading = {"perplexity": completion(topics, stream, stop, prior, smoothing), "NPMI": npmi @ leads / leads.sum()}
        if labels is not None:
            truth = labels[stop : stop + TESTED]
            reading["purity"] = contingency_matrix(truth, leading).max(axis=0).sum() / TESTED
            reading["NMI"] = normalized_mutual_info_score(truth, leading)
        readings.append(reading)
    means = {name: float(np.mean([reading[name] for reading in readings])) for name in readings[0]}
    return means | {"perplexity": float(np.exp(-means["perplexity"]))}


def contenders(topics: int) -> dict[str, Contender]:
    return {
        "topictide": partial(peers.topictide, topics=topics),
        "topictide-lda": partial(peers.topictide, topics=topics, mixture=True),
        "topictide-auto": partial(peers.topictide, topics=None),
        "vowpal-wabbit": partial(peers.vowpal_wabbit, topics=topics),
        "scikit-learn": partial(peers.scikit_learn, topics=topics),
        "gensim": partial(peers.gensim, topics=topics),
    } | {f"tomotopy-{window}": partial(peers.tomotopy_refit, topics=topics, window=window) for window in WINDOWS}


def measure(run: Contender, stream: Stream, labels: Int64s | None) -> dict[str, float]:
    """A row of the table. A quick model is timed several times, since one short run is mostly noise."""
    snapshots = list(run(stream))
    times = [snapshots[-1][1]]
    while len(times) < RUNS and sum(times) < ENOUGH_SECONDS:
        times += [seconds for _, seconds in run(replace(stream, stops=stream.stops[-1:]))]
    speed = stream.batch.tokens.offsets[stream.stops[-1]] / float(np.median(times))
    return {"M tokens/s": speed / 1e6} | judge([topics for topics, _ in snapshots], stream, labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--topics", type=int, default=64)
    parser.add_argument("--limit", type=int, default=60_000, help="documents to read")
    parser.add_argument("--label", help="the key that holds each document's class, for purity and NMI")
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="models whose names start so")
    options = parser.parse_args()
    rows = corpus.read(options.corpus, options.limit)
    stream, labels = prepare(rows), None
    if options.label:
        labels = np.unique([str(row.get(options.label)) for row in rows], return_inverse=True)[1][stream.batch.numbers]
    list(peers.topictide(replace(stream, stops=[2 * TESTED]), options.topics))  # loads the kernels
    print(f"{options.corpus.name}: {len(stream.batch):,} documents, {len(stream.vocabulary):,} words")
    gc.freeze()  # as a worker does, or collections would spend their time on the corpus
    with threadpool_limits(1):
        for name, run in contenders(options.topics).items():
            if name.startswith(tuple(options.only)):
                figures = measure(run, stream, labels)
                print(f"{name:16}", *(f"{key} {value:<8.4g}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
