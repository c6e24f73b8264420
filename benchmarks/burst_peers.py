"""Two published burst detectors, as small baselines. Each takes documents as rows of word numbers."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from models.arrays import Float64s, Int32s, Int64s, owners
from models.biterms import LEAST_EXCESS, BitermModel, burstiness_of, extract_biterms
from models.kernel import new_generator

Alert = tuple[int, list[int]]
"""When it was raised, and its words, the leading ones first."""


def slices(times: Int64s, offsets: Int64s, words: Int32s, length: int) -> Iterator[tuple[int, Int64s, Int32s]]:
    """The end, offsets and words of each slice that has documents."""
    bounds = [0, *(np.flatnonzero(np.diff(times // length)) + 1).tolist(), len(times)]
    for first, stop in pairwise(bounds):
        end = (int(times[first]) // length + 1) * length
        yield end, offsets[first : stop + 1] - offsets[first], words[offsets[first] : offsets[stop]]


def pair_numbers(first: Int32s, second: Int32s) -> Int64s:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def signitrend(times: Int64s, offsets: Int64s, words: Int32s, length: int) -> list[tuple[float, Alert]]:
    """SigniTrend (Schubert, Weiler and Kriegel 2014), with exact counts in place of its hashing.

    A word's or pair's share of each slice is scored against its moving mean and deviation. Terms that share a word
    make one alert at the slice's end, with their best score, so that a threshold can be chosen afterwards.
    """
    parts = []
    for end, rows, cells in slices(times, offsets, words, length):
        biterms = extract_biterms(rows, cells)
        terms = np.concatenate([pair_numbers(cells, cells), pair_numbers(biterms.first, biterms.second)])
        holders = np.concatenate([owners(rows), owners(biterms.offsets)])
        distinct, numbers = np.unique(terms, return_inverse=True)
        counts = np.bincount(np.unique(numbers * len(rows) + holders) // len(rows))
        parts.append((end, distinct, counts, len(rows) - 1))

    known = np.unique(np.concatenate([terms[counts >= 3] for _, terms, counts, _ in parts]))
    mean, variance = np.zeros(len(known)), np.zeros(len(known))
    rate, floor = 1 - 2 ** (-1 / 14), 1.5 * len(parts) / len(times)  # a half-life of 14 slices; 1.5 documents of noise
    alerts = []
    for number, (end, terms, counts, documents) in enumerate(parts):
        places = np.searchsorted(known, terms) % len(known)
        found = known[places] == terms
        count = np.bincount(places[found], counts[found], len(known))
        share = count / documents
        scores = (share - np.maximum(mean, floor)) / (np.sqrt(variance) + floor) * (count >= 3)
        if number >= 3:
            alerts += [(score, (end, story)) for score, story in _grouped(known, scores)]
        change = share - mean
        mean, variance = mean + rate * change, (1 - rate) * (variance + rate * change**2)
    return alerts


def _grouped(terms: Int64s, scores: Float64s) -> list[tuple[float, list[int]]]:
    stories: list[tuple[float, list[int]]] = []
    high = np.flatnonzero(scores > 1)
    for place in high[np.argsort(-scores[high])].tolist():
        pair = list(dict.fromkeys(divmod(int(terms[place]), 1 << 32)))
        story = next((story for _, story in stories if set(story[:5]) & set(pair)), None)
        if story is None:
            stories.append((float(scores[place]), pair))
        else:
            story += [word for word in pair if word not in story]
    return stories


def sliced_bbtm(times: Int64s, offsets: Int64s, words: Int32s, length: int, rarest: float) -> list[tuple[float, Alert]]:
    """BBTM as published (Yan and others 2015): 10 topics for each slice, each scored by its number of biterms.

    A pair whose mean count in the last 10 slices is under `rarest` is not bursty. The paper has 5.
    """
    history: deque[Int64s] = deque(maxlen=10)
    alerts, generator = [], new_generator(0)
    for end, rows, cells in slices(times, offsets, words, length):
        vocabulary, numbers = np.unique(cells, return_inverse=True)
        biterms = extract_biterms(rows, numbers.astype(np.int32))
        pairs = pair_numbers(vocabulary[biterms.first], vocabulary[biterms.second])
        distinct, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        if history and len(pairs):
            usual = np.mean([past.searchsorted(distinct, "right") - past.searchsorted(distinct) for past in history], 0)
            burstiness = burstiness_of(counts.astype(np.int32), usual)
            burstiness[usual < rarest] = LEAST_EXCESS
            model = BitermModel(
                biterms, burstiness[places], n_words=len(vocabulary), n_topics=10, alpha=5, generator=generator
            )
            model.sweep(30)
            for size, topic in zip(model.counts.sizes.tolist(), model.topic_words(), strict=False):
                alerts.append((float(size), (end, vocabulary[np.argsort(-topic)[:5]].tolist())))
        history.append(np.sort(pairs))
    return alerts
