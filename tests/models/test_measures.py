from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest, chi2_contingency, entropy, hypergeom

from models.arrays import offsets_of
from models.measures.divergence import MOST, adjusted_divergence
from models.measures.entropy import adjusted_entropy
from models.measures.shares import share_changes, share_estimates, smoothed_shares
from models.measures.sums import Sums

SOURCE = np.r_[0, 1 / np.arange(1, 41) ** 0.7]
SOURCE /= SOURCE.sum()
TRIALS = np.arange(200)


def sums_of(samples):
    """Each sample is (n_documents, n_topics)."""
    weights, squares = (np.array([(sample**power).sum(0) for sample in samples]) for power in (1, 2))
    rows, topics = np.nonzero(weights)
    sizes, offsets = np.array([len(sample) for sample in samples], float), offsets_of((weights > 0).sum(1))
    return Sums(sizes, offsets, topics, weights[rows, topics], squares[rows, topics], np.zeros_like(topics))


def counted(*counts):
    """Documents of one topic each: so many of topic 1, of topic 2, and so on."""
    return np.repeat(np.eye(len(counts) + 1)[1:], counts, axis=0)


def drawn(draw, size, mixed, source=SOURCE):
    """Documents of `mixed` topics each, a fifth of whose weight is unclear."""
    sample, chances = np.zeros((size, len(source))), np.r_[0.2, 0.8 * source[1:]]
    topics = draw.choice(len(source), (size, mixed), p=chances)
    np.add.at(sample, (np.arange(size)[:, None], topics), draw.dirichlet(np.ones(mixed), size))
    return sample


def covered(estimate, truth):
    return np.mean((estimate.low <= truth) & (truth <= estimate.high))


def pair(one, other):
    return [float(part[0]) for part in adjusted_divergence(sums_of([one, other]), np.array([0]), np.array([1]))]


def test_chance_divergence_is_the_mean_over_every_deal_of_the_documents():
    one, other = counted(3, 1, 0, 0), counted(1, 2, 3, 1)
    pool = np.concatenate([one, other])
    deals = [list(deal) for deal in combinations(range(len(pool)), len(one))]
    chance = np.mean([jensenshannon(pool[deal].sum(0), np.delete(pool, deal, 0).sum(0)) ** 2 for deal in deals])
    plain = jensenshannon(one.sum(0), other.sum(0)) ** 2

    assert pair(one, other)[0] == pytest.approx((plain - chance) / (1 - chance / MOST))


def test_chance_divergence_of_large_counts_follows_the_hypergeometric_law():
    here = np.arange(401)
    terms = [jensenshannon([x, 400 - x], [900 - x, 700 + x]) ** 2 for x in here]
    chance = hypergeom.pmf(here, 2000, 900, 400) @ terms

    assert pair(counted(200, 200), counted(700, 900))[0] == pytest.approx(
        (terms[200] - chance) / (1 - chance / MOST), 1e-5
    )


def test_adjusted_divergence_is_ln_2_without_common_topics_and_unknown_without_evidence():
    assert pair(counted(9, 5, 0), counted(0, 0, 30))[0] == pytest.approx(MOST)
    assert np.isnan(pair(counted(1, 1, 0, 0), counted(0, 0, 1, 1))).all()
    assert np.isnan(pair(counted(1, 0), counted(20, 20))).all()


@pytest.mark.parametrize("mixed", [1, 4])
@pytest.mark.parametrize("size", [30, 300])
def test_adjusted_measures_find_the_source_and_their_intervals_cover_it(size, mixed):
    draw = np.random.default_rng(size + mixed)
    other = SOURCE * np.resize([1, 5, 0.2], len(SOURCE))
    other /= other.sum()
    sums = sums_of([drawn(draw, size, mixed, source) for source in (SOURCE, SOURCE, other) for _ in TRIALS])

    breadth = adjusted_entropy(sums.take(TRIALS))
    alike, unlike = (adjusted_divergence(sums, TRIALS, TRIALS + shift * len(TRIALS)) for shift in (1, 2))

    assert breadth.value.mean() == pytest.approx(entropy(SOURCE), abs=0.06)
    assert alike.value.mean() == pytest.approx(0, abs=0.015)
    assert unlike.value.mean() == pytest.approx(jensenshannon(SOURCE, other) ** 2, abs=0.04)
    assert min(covered(breadth, entropy(SOURCE)), covered(alike, 0)) > 0.9
    assert np.mean(breadth.high - breadth.low) < 2 * 4 * breadth.value.std()
    assert 0.9 < covered(share_estimates(sums.take(TRIALS), np.array([2])), 0.8 * SOURCE[2]) < 1


def test_a_small_group_among_many_topics_is_as_broad_as_a_large_one_of_its_source():
    draw, source = np.random.default_rng(0), np.r_[0, 1 / np.arange(1, 501)]
    sums = sums_of([drawn(draw, size, 1, source / source.sum()) for _ in range(100) for size in (20, 400)])

    alone, grouped = (adjusted_entropy(sums, groups).value.reshape(-1, 2).mean(0) for groups in (1, 2))

    assert alone[1] - alone[0] > 0.4
    assert grouped[0] == pytest.approx(grouped[1], abs=0.15)


def test_a_narrow_group_stays_narrow_beside_a_broad_one():
    narrow = np.zeros((12, 301))
    narrow[:6, 1] = narrow[6:, 2] = 1

    breadth = adjusted_entropy(sums_of([narrow, counted(*[2] * 300)]), 2).value

    assert breadth[0] == pytest.approx(np.log(2), abs=0.05)


def test_the_interval_of_a_share_of_whole_documents_is_wilsons():
    _, low, high = share_estimates(sums_of([counted(3, 9, 0)]), np.array([3, 1]))

    for column, count in enumerate([0, 3]):
        assert_allclose(
            [low[0, column], high[0, column]], binomtest(count, 12).proportion_ci(method="wilson"), atol=1e-6
        )


def test_the_score_of_a_change_is_the_root_of_the_g_statistic():
    changes = share_changes(sums_of([counted(10, 90), counted(60, 140)]), np.array([1, 2]))

    statistic = chi2_contingency([[10, 90], [60, 140]], correction=False, lambda_="log-likelihood").statistic
    assert_allclose(changes.score, [statistic**0.5, -(statistic**0.5)])


def test_steady_topics_are_seldom_called_changed_however_many_they_are():
    draw = np.random.default_rng(2)
    trials = [sums_of([drawn(draw, 500, 2), drawn(draw, 300, 2)]) for _ in range(100)]

    changes = [share_changes(sums, np.arange(1, 41)) for sums in trials]

    assert sum((np.abs(one.score) > 1.96).any() for one in changes) > 50
    assert sum(one.real.any() for one in changes) <= 10


def test_smoothing_weighs_documents_equally_and_keeps_groups_apart():
    counts = np.random.default_rng(4).integers(0, 9, (12, 2, 3))
    counts[5] = 0

    smoothed = smoothed_shares(sums_of([counted(*row) for row in counts.reshape(-1, 3)]), np.array([1, 2, 3]), 2, 1.5)

    windowed = gaussian_filter1d(counts.astype(float), 1.5, axis=0, mode="constant")
    assert_allclose(smoothed, (windowed / windowed.sum(2, keepdims=True)).reshape(-1, 3))
