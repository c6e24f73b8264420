import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.arrays import offsets_of
from models.biterms import BitermModel, burstiness_of, extract_biterms
from models.kernel import new_generator, uniform

ALPHA, BETA = 0.5, 0.01


def biterms_of(documents, **options):
    words = np.array([word for document in documents for word in document], np.int32)
    return extract_biterms(offsets_of(np.array([len(document) for document in documents])), words, **options)


def model_of(biterms, burstiness, n_words, n_topics):
    burstiness = np.broadcast_to(np.float32(burstiness), biterms.first.shape).copy()
    return BitermModel(biterms, burstiness, n_words=n_words, n_topics=n_topics, alpha=ALPHA, generator=new_generator(1))


def slow_sweeps(pairs, burstiness, n_words, n_topics, times):
    """The paper's conditional, with every count taken afresh. The background is the last topic."""
    generator, assigned = new_generator(1), np.full(len(pairs), -1)
    for place in list(range(len(pairs))) * times:
        assigned[place] = -1
        bursty = np.sum((assigned >= 0) & (assigned < n_topics))
        weights = []
        for topic in [n_topics, *range(n_topics)]:
            slots = pairs[assigned == topic].ravel()
            fit = np.prod([np.sum(slots == word) + BETA for word in pairs[place]])
            fit /= (len(slots) + n_words * BETA) * (len(slots) + n_words * BETA + 1)
            share = (len(slots) / 2 + ALPHA) / (bursty + n_topics * ALPHA)
            weights.append(fit * (1 - burstiness[place] if topic == n_topics else burstiness[place] * share))
        drawn = np.searchsorted(np.cumsum(weights), uniform(generator) * sum(weights), "right")
        assigned[place] = (drawn - 1) % (n_topics + 1)
    return assigned


@pytest.mark.parametrize("reach", [1, 3, 14])
def test_biterms_are_the_pairs_within_reach(reach):
    documents = [list(range(length)) for length in (5, 0, 1, 2, 30)]
    biterms = biterms_of(documents, reach=reach)
    expected = [[(a, b) for a in words for b in words if 0 < b - a <= reach] for words in documents]

    assert list(zip(biterms.first, biterms.second, strict=True)) == [pair for pairs in expected for pair in pairs]
    assert np.diff(biterms.offsets).tolist() == [len(pairs) for pairs in expected]


def test_the_kernel_draws_what_the_papers_conditional_draws():
    draw = np.random.default_rng(3)
    biterms = biterms_of(draw.integers(0, 12, (25, 4)))
    burstiness = draw.random(len(biterms.first)).astype(np.float32)
    model = model_of(biterms, burstiness, 12, 4)
    model.sweep(1)
    model.sweep(2)

    pairs = np.column_stack([biterms.first, biterms.second])
    assigned = slow_sweeps(pairs, burstiness, 12, 4, 3)
    assert model.counts.assigned.tolist() == assigned.tolist()
    for topic in range(5):
        assert (model.counts.words[:, topic] == np.bincount(pairs[assigned == topic].ravel(), minlength=12)).all()
    assert (model.document_counts() == [np.bincount(row, minlength=5) for row in assigned.reshape(25, 6)]).all()


def test_with_burstiness_one_it_is_plain_btm_and_finds_planted_topics():
    draw = np.random.default_rng(0)
    model = model_of(biterms_of([10 * (n % 3) + draw.permutation(10)[:5] for n in range(300)]), 1, 30, 3)
    model.sweep(50)

    assert model.counts.sizes[-1] == 0
    assert_allclose(
        np.sort(model.topic_words().reshape(3, 3, 10).sum(axis=2), axis=0), [[0] * 3] * 2 + [[1] * 3], atol=0.01
    )
    assert_allclose(model.topic_shares(), 1 / 3, atol=0.01)


def test_usual_pairs_sink_into_the_background():
    biterms = biterms_of([[0, 1, 2]] * 50 + [[3, 4, 5]] * 10)
    model = model_of(biterms, np.where(biterms.first < 3, 0.01, 0.9), 6, 2)
    model.sweep(20)
    in_background = model.document_counts()[:, -1] / 3
    assert in_background[:50].mean() > 0.9
    assert in_background[50:].mean() < 0.1


def test_a_broad_background_leaves_a_burst_to_the_topics():
    def in_background(assumed):
        model = model_of(biterms_of([[0, 1]] * 40 + [[2, 3]] * 5), 0.6, 4, 2)
        model.assume_usual(np.zeros(4), assumed)
        model.sweep(10)
        return model.document_counts()[:, -1].sum()

    assert in_background(1000) == 0 < in_background(0)


def test_burstiness_is_the_unexplained_share_even_for_a_new_pair():
    assert_allclose(burstiness_of(np.array([10, 10, 10]), np.array([0.0, 6.0, 20.0])), [1, 0.4, 0.001])


def test_burstiness_must_match_the_biterms():
    with pytest.raises(ValueError, match="one per biterm: 3"):
        BitermModel(
            biterms_of([[0, 1, 2]]), np.ones(2, np.float32), n_words=3, n_topics=2, alpha=1, generator=new_generator(0)
        )
