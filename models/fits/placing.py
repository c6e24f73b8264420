"""Documents' weights in a fit's topics."""

import numpy as np

from models.arrays import Float32s, Int32s, Int64s, UInt64s, offsets_of, owners
from models.batch import Tokens
from models.fits.corpus import Corpus
from models.fits.mixing import Chances, infer_mixes
from models.weights import NO_TOPIC, TOTAL, Weights

_LEAST_WEIGHT = 0.01
_ALPHA, _ROUNDS = 0.05, 30
_TOKENS_READ = 10_000
"""Of each text. Inference holds a table of a text's tokens by topics."""


def weights_of(mixes: Float32s, ids: Int32s, filled: Int64s, documents: int) -> Weights:
    """Whole-number weights for all documents, from the mixes of those that have words. Traces are dropped."""
    rows, columns = np.nonzero(mixes >= np.minimum(mixes.max(1, keepdims=True), _LEAST_WEIGHT))
    shares = mixes[rows, columns].astype(np.float64)
    amounts = (TOTAL * shares / np.bincount(rows, shares)[rows]).astype(np.int32)
    empty = np.setdiff1d(np.arange(documents), filled, assume_unique=True)
    rows = np.concatenate([filled[rows], empty])
    topics = np.concatenate([ids[columns], np.full(len(empty), NO_TOPIC, np.int32)])
    amounts = np.concatenate([amounts, np.zeros(len(empty), np.int32)])
    order = np.argsort(rows * (TOTAL + 1) - amounts, kind="stable")
    weights = Weights(offsets_of(np.bincount(rows)), topics[order], amounts[order])
    weights.amounts[weights.offsets[:-1]] += TOTAL - np.add.reduceat(weights.amounts, weights.offsets[:-1])
    return weights


def place_texts(tokens: Tokens, vocabulary: UInt64s, probabilities: Float32s) -> Weights:
    """Weights for new texts' usable tokens, under topics given as (words, topics). A text with none gets none."""
    worded = np.diff(tokens.offsets) > 0
    tokens = tokens.without_empty_rows()
    words = vocabulary.searchsorted(tokens.words).astype(np.int32)
    known = vocabulary.take(words, mode="clip") == tokens.words
    known &= np.arange(len(words)) - tokens.offsets[owners(tokens.offsets)] < _TOKENS_READ
    corpus = Corpus(offsets_of(known)[tokens.offsets], words[known], np.zeros(len(tokens), np.int64), vocabulary, [])
    filled = np.flatnonzero(corpus.lengths)
    mixes = infer_mixes(Chances.static(corpus.take(filled), probabilities), _ALPHA, _ROUNDS)
    ids = np.arange(1, probabilities.shape[1] + 1, dtype=np.int32)
    weights = weights_of(mixes / mixes.sum(1, keepdims=True), ids, filled, len(corpus))
    return Weights(weights.offsets[offsets_of(worded)], weights.topics, weights.amounts)
