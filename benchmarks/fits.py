"""Measure the batch fits and the live filter on a corpus file, on one core.

    python -m benchmarks.fits perplexity CORPUS.jsonl.gz [--interval 10y] [--topics 20] [--no-peer]
    python -m benchmarks.fits models CORPUS.jsonl.gz [--models cdtm] [--topics 50] [--limit 100000] [--show]
    python -m benchmarks.fits slices CORPUS.jsonl.gz
    python -m benchmarks.fits live CORPUS.jsonl.gz [--interval 1y]

perplexity  dDTM, cDTM and LDA beside tomotopy's LDA, by document completion on every tenth document
models      each model's time, the process's peak memory so far, and the fit's own quality figures
slices      dDTM's time as the same documents are cut into more and more slices
live        the live filter's prediction of each next slice, beside the same topics held static
"""

import argparse
import resource
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

import numpy as np
import tomotopy

from benchmarks import corpus
from models.arrays import Float64s, Int64s, owners
from models.batch import Batch, Tokens
from models.dynamics.live import LiveDynamics
from models.fits.fitting import FitSettings, fit_topics
from models.fits.result import Fit, Model
from models.periods import Interval
from models.text.tokenizer import Tokenizer
from models.topics.online import OnlineTopics

UTC = ZoneInfo("UTC")
LEAST_DOCUMENTS, LEAST_LENGTH = 20, 10
"""For `perplexity`: the documents that a word must be in, and the words that a document must have left."""


def timed_fit(tokens: Tokens, times: Int64s, starts: Int64s, settings: FitSettings) -> tuple[Fit, float]:
    few = min(len(tokens), 300)
    fit_topics([(tokens.rows(0, few), times[:few])], starts, settings, lambda _: None)  # loads the kernels
    began = time.process_time()
    return fit_topics([(tokens, times)], starts, settings, lambda _: None), time.process_time() - began


def completion(topics: Float64s, document: Int64s) -> float:
    """The log-likelihood of a document's odd tokens, given a mix fitted to its even ones."""
    known, mix = topics[:, document[::2]], np.full(len(topics), 1 / len(topics))
    for _ in range(30):
        mix = 0.1 + mix * (known / (mix @ known)).sum(1)
        mix /= mix.sum()
    return float(np.log(mix @ topics[:, document[1::2]]).sum())


def perplexity(tokens: Tokens, times: Int64s, starts: Int64s, options: argparse.Namespace) -> None:
    ids, columns = np.unique(tokens.words, return_inverse=True)
    holders = np.bincount(np.unique(owners(tokens.offsets) * len(ids) + columns) % len(ids))
    tokens = replace(tokens, marks=(holders[columns] >= LEAST_DOCUMENTS).astype(np.uint8)).usable()
    ids, columns = np.unique(tokens.words, return_inverse=True)
    documents = np.split(columns, tokens.offsets[1:-1])
    long = np.flatnonzero(np.diff(tokens.offsets) >= LEAST_LENGTH)
    tested, taught = long[::10], np.delete(long, np.s_[::10])
    draw = np.random.default_rng(0)
    tests = [(np.searchsorted(starts, times[row], "right") - 1, draw.permutation(documents[row])) for row in tested]

    def report(name: str, seconds: float, known: Int64s, by_period: list[Float64s]) -> None:
        tables = np.full((len(by_period), options.topics, len(ids)), 0.001 / len(ids))
        tables[:, :, known] += 0.999 * np.array(by_period)
        total = sum(completion(tables[period], document) for period, document in tests)
        print(f"{name:9} perplexity {np.exp(-total / sum(len(d) // 2 for _, d in tests)):.0f} in {seconds:.1f} s")

    training = replace(tokens, marks=np.isin(owners(tokens.offsets), taught).astype(np.uint8)).usable()
    for model in ("ddtm", "cdtm", "lda"):
        fit, seconds = timed_fit(
            training.without_empty_rows(), times[taught], starts, FitSettings(model, options.topics)
        )
        tables = [table.astype(float) for table in fit.topic_words.by_period(len(starts))]
        report(model, seconds, np.searchsorted(ids, fit.vocabulary), tables)
    if not options.no_peer:
        peer = tomotopy.LDAModel(k=options.topics, seed=1)
        for row in taught:
            peer.add_doc([str(word) for word in documents[row]])
        began = time.process_time()
        peer.train(500, workers=1)
        static = np.array([peer.get_topic_word_dist(topic) for topic in range(options.topics)])
        report("tomotopy", time.process_time() - began, np.array(list(peer.used_vocabs), int), [static] * len(starts))


def models(tokens: Tokens, times: Int64s, starts: Int64s, options: argparse.Namespace) -> None:
    for model in options.models:
        fit, seconds = timed_fit(tokens, times, starts, FitSettings(model, options.topics or "auto"))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{model}: {len(fit.topics)} topics in {seconds:.1f} s, peak {peak:.2f} GB, {fit.quality}")
        for topic in fit.topics if options.show else []:
            print(f"{topic.id:4}", *(word for word, _ in topic.words[:10]))


def slices(tokens: Tokens, times: Int64s, _starts: Int64s, options: argparse.Namespace) -> None:
    for count in (10, 30, 100, 300, 1000):
        starts = np.linspace(times.min(), times.max(), count, endpoint=False).astype(np.int64)
        print(f"{count:5} slices: {timed_fit(tokens, times, starts, FitSettings('ddtm', options.topics))[1]:.1f} s")


def live(tokens: Tokens, times: Int64s, _starts: Int64s, options: argparse.Namespace) -> None:
    times, tokens = times[np.diff(tokens.offsets) > 0], tokens.without_empty_rows()
    no = np.zeros(len(times), bool)
    batch = Batch(np.arange(len(times)), times, times, times, no, no, no, tokens)
    words = OnlineTopics(seed=0, most_topics=None, mixture=False, phrases=True).learn(batch).words
    starts = options.interval.floor(times, UTC)
    edges = [0, *(np.flatnonzero(np.diff(starts)) + 1), len(starts)]
    parts = [(starts[first:stop], words.take(np.arange(first, stop))) for first, stop in pairwise(edges)]
    spans = [options.interval.span(int(part[0]), UTC) for part, _ in parts]
    for continuous in (True, True, False):  # the first run also loads the kernels
        dynamics, readings, seconds = LiveDynamics(continuous=continuous), [], []
        for part, span in zip(parts, spans, strict=True):
            began = time.process_time()
            dynamics.observe(*part)
            readings.append(dynamics.close_slice(*span))
            seconds.append(time.process_time() - began)
        scored = np.array([(r.tokens, r.log_likelihood, r.static_log_likelihood) for r in readings if r])
        filtered, static = np.exp(-scored[:, 1:].sum(0) / scored[:, 0].sum())
        fifths = zip(np.array_split(seconds, 5), np.array_split(np.diff(edges), 5), strict=True)
        print(
            f"{'cDTM' if continuous else 'dDTM'}: perplexity {filtered:.1f}, static {static:.1f}, better in "
            f"{np.mean(scored[:, 1] > scored[:, 2]):.0%} of {len(scored)} slices, drift {dynamics.drift:.2g};",
            "µs a document, by fifths:",
            *(f"{1e6 * spent.sum() / sizes.sum():.2f}" for spent, sizes in fifths),
        )


def main() -> None:
    measures = {measure.__name__: measure for measure in (perplexity, models, slices, live)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--interval", type=Interval.parse, default="10y")
    parser.add_argument("--topics", type=int, default=20, help="for `models`, 0 lets each fit choose")
    parser.add_argument("--limit", type=int, help="documents to read")
    parser.add_argument("--models", nargs="+", choices=get_args(Model), default=get_args(Model))
    parser.add_argument("--show", action="store_true", help="print the topics")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    rows = corpus.read(options.corpus, options.limit)
    tokens, times = Tokenizer().split([row["text"] for row in rows]).usable(), corpus.times(rows)
    starts = options.interval.edges(int(times.min()), int(times.max()), UTC, 100_000)[:-1]
    print(f"{options.corpus.name}: {len(rows):,} documents, {len(tokens.words):,} tokens, {len(starts)} periods")
    measures[options.measure](tokens, times, starts, options)


if __name__ == "__main__":
    main()
