from itertools import chain, combinations
from math import log

import numpy as np
import pytest

from models.arrays import offsets_of
from models.coherence import coherence, diversity


def scores(topics, documents):
    offsets = offsets_of(np.array([len(document) for document in documents], np.int64))
    return coherence([np.array(topic, np.int64) for topic in topics], offsets, np.array([*chain(*documents)], np.int64))


@pytest.mark.parametrize("seed", range(5))
def test_coherence_matches_counting_by_hand(seed):
    draw = np.random.default_rng(seed)
    documents = [draw.integers(40, size=draw.integers(8)).tolist() for _ in range(150)]
    topics = [draw.permutation(43)[: draw.integers(4, 10)].tolist() for _ in range(6)]

    def holding(*words):
        return sum(set(words) <= set(document) for document in documents)

    def npmi(a, b):
        both = holding(a, b)
        return log(both * 150 / holding(a) / holding(b)) / log(150 / both) if both else -1

    found = scores(topics, documents)
    for index, topic in enumerate(topics):
        pairs = list(combinations(topic, 2))
        assert found.npmi[index] == pytest.approx(np.mean([npmi(a, b) for a, b in pairs]))
        umass = [log((holding(a, b) + 1) / holding(a)) for a, b in pairs if holding(a)]
        assert found.umass[index] == pytest.approx(np.mean(umass))


def test_the_extremes_of_npmi():
    assert scores([[1, 2], [1, 3], [1], []], [[1, 2], [2, 1, 1]]).npmi.tolist() == [1, -1, -1, -1]
    assert scores([[1, 2]], []).npmi.tolist() == [-1]


def test_diversity_is_the_share_of_distinct_words():
    assert diversity([np.array([1, 2]), np.array([2, 3])]) == 0.75
    assert diversity([]) == 1
