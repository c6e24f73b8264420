"""Models for short texts: the biterm topic model (Yan et al. 2013) and the Dirichlet multinomial mixture."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from models.arrays import Float32s, Float64s, Int32s, Int64s, UInt64s
from models.biterms import REACH, BitermModel, extract_biterms
from models.fits.corpus import Corpus
from models.fits.lda import Progress
from models.kernel import new_generator, uniform, vector_kernel

_MOST_BITERMS = 10_000_000
_BITERM_SWEEPS, _MIXTURE_SWEEPS = 100, 30
_MIXTURE_PRIOR = 0.1
"""Yin and Wang's (2014) value for both alpha and beta."""
_BLOCK_TOKENS, _BLOCK_BITERMS = 5_000, 20_000


class ShortTopics(NamedTuple):
    words: Float32s
    """(words, topics) counts."""
    shares: Float64s
    """(topics,) the one mix of the whole corpus."""


def fit_btm(corpus: Corpus, topics: int, *, seed: int, progress: Progress) -> ShortTopics:
    """Collapsed Gibbs sampling over pairs of words. In a large corpus a word is paired with fewer neighbours."""
    reach = min(max(_MOST_BITERMS // len(corpus.words), 1), REACH)
    biterms = extract_biterms(corpus.offsets, corpus.words, reach)
    model = BitermModel(
        biterms,
        np.ones(len(biterms.first), np.float32),
        n_words=len(corpus.vocabulary),
        n_topics=topics,
        alpha=50 / topics,
        generator=new_generator(seed),
    )
    for sweep in range(_BITERM_SWEEPS):
        model.sweep()
        progress((sweep + 1) / _BITERM_SWEEPS)
    # A token stands in many biterms: scale their counts back to tokens.
    tokens_per_slot = np.float32(len(corpus.words) / max(2 * len(biterms.first), 1))
    return ShortTopics(model.counts.words[:, :-1] * tokens_per_slot, model.topic_shares())


def btm_mixes(corpus: Corpus, probabilities: Float32s, shares: Float64s) -> Float32s:
    """(documents, topics) the mean posterior of each document's biterms, or that of its only word."""
    weighted = probabilities * shares.astype(np.float32)
    mixes = np.zeros((len(corpus), len(shares)), np.float32)
    for rows in np.split(np.arange(len(corpus)), np.flatnonzero(np.diff(corpus.offsets[:-1] // _BLOCK_TOKENS)) + 1):
        block = corpus.take(rows)
        offsets, first, second = extract_biterms(block.offsets, block.words)
        for start in range(0, len(first), _BLOCK_BITERMS):  # one text may have millions
            some = slice(start, start + _BLOCK_BITERMS)
            joint = weighted[first[some]] * probabilities[second[some]]
            cells = 1 / joint.sum(1), np.arange(len(joint)), np.clip(offsets - start, 0, len(joint))
            mixes[rows] += csr_array(cells, (len(rows), len(joint))) @ joint
    alone = corpus.lengths == 1
    mixes[alone] = weighted[corpus.words[corpus.offsets[:-1][alone]]]
    return mixes


class _Clusters(NamedTuple):
    assigned: Int32s
    """(documents,)"""
    words: Float32s
    """(words, topics)"""
    tokens: Float64s
    documents: Float64s


def fit_dmm(corpus: Corpus, topics: int, *, seed: int, progress: Progress) -> ShortTopics:
    """One topic for each document, by collapsed Gibbs sampling. Topics that empty out are dropped."""
    generator, draw = new_generator(seed), np.random.default_rng(seed)
    assigned = draw.integers(topics, size=len(corpus), dtype=np.int32)
    words = np.zeros((len(corpus.vocabulary), topics), np.float32)
    np.add.at(words, (corpus.words, np.repeat(assigned, corpus.lengths)), np.float32(1))
    clusters = _Clusters(assigned, words, words.sum(0, np.float64), np.bincount(assigned, None, topics).astype(float))
    for sweep in range(_MIXTURE_SWEEPS):
        _sweep(corpus.offsets, corpus.words, clusters, generator)
        progress((sweep + 1) / _MIXTURE_SWEEPS)
    used = clusters.documents > 0
    return ShortTopics(np.ascontiguousarray(words[:, used]), clusters.documents[used] / len(corpus))


def dmm_mixes(corpus: Corpus, probabilities: Float32s, shares: Float64s) -> Float32s:
    """(documents, topics) the posterior of each document's one topic."""
    return np.asarray(softmax(corpus.matrix() @ np.log(probabilities) + np.log(shares).astype(np.float32), axis=1))


@vector_kernel
def _sweep(offsets: Int64s, words: Int32s, clusters: _Clusters, generator: UInt64s) -> None:
    assigned, counts, tokens, documents = clusters
    smoothing = _MIXTURE_PRIOR * counts.shape[0]
    weights, repeats = np.empty(tokens.size), np.zeros(counts.shape[0])

    def move(document: int, sign: int) -> None:
        topic = assigned[document]
        documents[topic] += sign
        tokens[topic] += sign * (offsets[document + 1] - offsets[document])
        for token in range(offsets[document], offsets[document + 1]):
            counts[words[token], topic] += sign
            repeats[words[token]] = 0

    for document in range(assigned.size):
        move(document, -1)
        for topic in range(tokens.size):
            weights[topic] = documents[topic] + _MIXTURE_PRIOR
        total = 1.0
        for token in range(offsets[document], offsets[document + 1]):
            # Dividing by the last total keeps a long product from underflowing.
            word, place, rescale, total = words[token], token - offsets[document], 1 / total, 0.0
            prior = _MIXTURE_PRIOR + repeats[word]
            for topic in range(tokens.size):
                weights[topic] *= rescale * (counts[word, topic] + prior) / (tokens[topic] + smoothing + place)
                total += weights[topic]
            repeats[word] += 1
        target, drawn = uniform(generator) * total, 0
        for topic in range(tokens.size - 1):
            target -= weights[topic]
            drawn += target >= 0
        assigned[document] = drawn
        move(document, 1)
