"""The trigger's kernels against slow, obvious versions."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import poisson

from models.arrays import DAY, HOUR
from models.bursts import evidence
from models.bursts.baseline import TERM, habit_key, habitual_rate, table_of
from models.bursts.claims import members_of
from models.bursts.explain import rows_of
from models.bursts.tables import slots_of
from models.bursts.tally import tally
from models.bursts.volume import count_document, new_hours
from models.text.tokenizer import Tokenizer
from tests.models.burst_streams import at, batch_of, chatter, incident, new_detector, observe


@pytest.fixture(scope="module")
def watched():
    """The tables after a stream that ends in a burst, and its counted documents' distinct words and times."""
    batch, detector = batch_of(chatter(4, 300), incident(at(4) - 3 * HOUR, 12, length=4 * HOUR)), new_detector()
    observe(detector, batch)
    words = np.split(batch.tokens.words, batch.tokens.offsets[1:-1])
    counted = np.flatnonzero(~batch.echo)
    return detector._tables, [list(dict.fromkeys(words[row].tolist())) for row in counted], batch.times[counted]


def test_tally_matches_a_counter():
    draw = np.random.default_rng(0)
    keys = draw.choice(draw.integers(0, 2**64, 300, np.uint64), 1000)
    result, counter = tally(keys), Counter(keys.tolist())
    assert keys[result.firsts].tolist() == list(counter)
    assert result.counts.tolist() == list(counter.values())
    assert (keys[result.firsts][result.numbers] == keys).all()


def test_log_ratio_is_that_of_two_poisson_rates_against_one():
    count, span, rate, history = 6, 40, 0.002, 10_000
    padded, earlier = span + evidence.CLUMP, round(rate * history)
    pooled = (count + earlier) / (padded + history)
    apart = poisson.logpmf(count, count) + poisson.logpmf(earlier, earlier)
    together = poisson.logpmf(count, pooled * padded) + poisson.logpmf(earlier, pooled * history)
    assert evidence.log_ratio(float(count), float(span), rate, float(history)) == pytest.approx(apart - together)


def test_the_tables_hold_each_documents_words_and_each_words_count(watched):
    tables, documents, _ = watched
    rows = rows_of(tables, np.arange(len(documents)), 0)
    counts = Counter(word for words in documents for word in words)

    assert [row.tolist() for row in np.split(rows.words, rows.offsets[1:-1])] == documents
    assert tables.terms["count"][slots_of(tables, np.array(list(counts), np.uint64))].tolist() == list(counts.values())


def test_a_baseline_is_near_the_share_of_earlier_documents(watched):
    tables, documents, _ = watched
    word = Counter(word for words in documents for word in words).most_common(1)[0][0]
    last = max(row for row, words in enumerate(documents) if word in words)
    rate = rows_of(tables, np.array([last]), 0).rates[documents[last].index(word)]
    assert rate == pytest.approx(np.mean([word in words for words in documents[:last]]), rel=0.1)


def test_best_run_matches_trying_every_start(watched):
    tables, documents, times = watched
    signal, found = np.zeros(1, evidence.SIGNAL)[0], 0
    for last in range(len(documents) - 60, len(documents)):
        for place, word in enumerate(documents[last]):
            recent = [row for row in range(last, -1, -1) if times[last] - times[row] <= evidence.HORIZON]
            run = [row for row in recent if word in documents[row]][:16]
            best = 0.0
            for length in range(3, len(run) + 1):
                start = tables.documents[run[length - 1]]
                weight = tables.documents["weight"][run[: length - 1]].sum(dtype=float)
                count = np.clip(weight, length - 1 - evidence.MOST_DISCOUNT, length)
                rate = float(tables.cells["rate"][start["cell"] + documents[run[length - 1]].index(word)])
                span = float(last - run[length - 1])
                best = max(best, evidence.log_ratio(count, span, rate, float(start["history"])))

            evidence.best_run(tables.documents, tables.cells, tables.documents["cell"][last] + place, 16, 0.0, signal)
            assert signal["evidence"] == pytest.approx(best)
            found += best > 10
    assert found


def test_company_is_the_largest_share_of_a_run_with_another_word(watched):
    tables, documents, _ = watched
    last, words = len(documents) - 1, documents[-1]
    for lead, word in enumerate(words):
        run = [other for other in documents[:-1] if word in other][-5:]
        if run:
            shares = [np.mean([other in earlier for earlier in run]) for other in words if other != word]
            first = tables.documents["cell"][last]
            assert evidence.company(tables.cells, first, len(words), lead, len(run) + 1) == pytest.approx(max(shares))


def test_a_storys_members_are_the_documents_with_its_word(watched):
    tables, documents, _ = watched
    (word,) = Tokenizer().split(["E4012"]).usable().words.tolist()
    having = [row for row, words in enumerate(documents) if word in words]
    assert members_of(tables, 0, 0, len(documents), 100).tolist() == having
    assert members_of(tables, 0, 0, having[-1], 3).tolist() == having[-4:-1]


@pytest.mark.parametrize("days", [1, 2, 6, 20, 30])
def test_a_habit_is_the_median_over_days_or_over_weeks(days):
    key, now, hours = np.uint64(99), at(days, 9) // HOUR, new_hours()
    counts = np.random.default_rng(days).integers(0, 50, days)  # yesterday first
    entries = np.zeros(days, TERM)
    for back in range(days):
        hour = now - (back + 1) * DAY // HOUR
        entries[back]["key"], entries[back]["count"] = habit_key(key, hour), counts[back]
        for _ in range(50):
            count_document(hours, hour)

    medians = [np.sort(part)[len(part) // 2] for part in (counts[:7], counts[6:28:7]) if len(part)]
    assert habitual_rate(table_of(entries, 256), hours, key, now, 50) == pytest.approx(max(medians) / 50)
