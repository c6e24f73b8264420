import csv
import io
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from models.arrays import DAY, HOUR
from models.weights import TOTAL
from tests.planting import Planted, PlantedStream, instant

MARCH = instant("2021-03-01T00:00:00Z")


def mean_weights(documents, merges=None):
    total = Counter()
    for document in documents:
        total.update(document.weights(merges))
    return {topic: weight / len(documents) for topic, weight in total.items()}


def js(one, other):
    return jensenshannon(*([shares.get(topic, 0) for topic in {*one, *other}] for shares in (one, other))) ** 2


def counted(stream, start=None, end=None):
    return [
        document
        for document in stream.documents
        if document.amounts
        and document.state != "deleted"
        and (start is None or document.time >= instant(start))
        and (end is None or document.time < instant(end))
    ]


def assert_periods_match(periods, documents, merges, group_of=lambda document: None):
    assert sum(period["documents"] for period in periods) == len(documents) > 0
    for period in periods:
        start, end = instant(period["start"]), instant(period["end"])
        mine = [one for one in documents if start <= one.time < end and group_of(one) == period["group"]]
        assert period["documents"] == len(mine)
        if mine:
            assert period["shares"] == pytest.approx(mean_weights(mine, merges))
            assert period["entropy"] == pytest.approx(entropy(list(period["shares"].values())))
        else:
            assert period["shares"] is period["entropy"] is period["entropy_adjusted"] is None


@pytest.mark.parametrize("interval", ["1h", "5h", "36h", "1d", "1w", "1mo", "all"])
@pytest.mark.parametrize(
    "limits",
    [{}, {"start": "2021-03-12T00:00:00+01:00"}, {"start": "2021-03-11T13:00:00Z", "end": "2021-03-29T07:30:00Z"}],
)
def test_shares_are_the_mean_of_the_documents_weights_at_any_interval_and_range(tangle, interval, limits):
    periods = tangle.get("/trends", interval=interval, **limits)["periods"]

    assert_periods_match(periods, counted(tangle, **limits), tangle.merges)
    assert all(one["end"] == following["start"] for one, following in pairwise(periods))


def test_filters_and_groups_select_the_documents_that_they_name(tangle):
    where = ["desk:desk 0", "urgent:false", "desk:desk 2"]
    filtered = tangle.get("/trends", interval="1w", where=where, q="Harbour")["periods"]
    grouped = tangle.get("/trends", interval="1w", by="desk")["periods"]

    wanted = [
        document
        for document in counted(tangle)
        if document.metadata.get("desk") in ("desk 0", "desk 2")
        and document.metadata.get("urgent") is False
        and "harbour" in document.text
    ]
    assert_periods_match(filtered, wanted, tangle.merges)
    assert_periods_match(grouped, counted(tangle), tangle.merges, lambda document: document.metadata.get("desk"))
    assert [period["group"] for period in grouped[:4]] == ["desk 0", "desk 1", "desk 2", None]


def test_groups_can_be_named_or_limited_to_the_largest(tangle):
    def groups(**params):
        return [period["group"] for period in tangle.get("/trends", interval="all", **params)["periods"]]

    assert groups(by="urgent", groups=1) == ["false"]
    assert groups(by="desk", group=["desk 2", "nobody"]) == ["desk 2", "nobody"]
    assert groups(by="unheard of") == [None]


def test_periods_follow_the_streams_zone_and_clock(tangle):
    periods = {period["start"][:10]: period for period in tangle.get("/trends", interval="1d")["periods"]}
    cut = tangle.get("/trends", interval="1d", start="2021-03-11 12:00", end="2021-03-13")["periods"]

    assert (periods["2021-03-28"]["start"], periods["2021-03-28"]["end"]) == (
        "2021-03-28T00:00:00+01:00",
        "2021-03-29T00:00:00+02:00",
    )
    assert [day for day, period in periods.items() if not period["complete"]] == ["2021-04-08", "2021-04-09"]
    assert [period["complete"] for period in cut] == [False, True]


def test_the_default_interval_is_the_finest_with_at_most_400_periods(tangle):
    assert tangle.get("/trends")["interval"] == "1d"
    assert tangle.get("/trends", start="2021-03-10", end="2021-03-20")["interval"] == "1h"
    assert tangle.get("/trends", start="1790")["interval"] == "1y"


def test_top_keeps_the_prominent_topics_and_sums_the_rest(tangle):
    whole = tangle.get("/trends", interval="1w")["periods"]
    narrowed = tangle.get("/trends", interval="1w", top=1, topic=5, bands=True, smooth=1)

    assert [topic["id"] for topic in narrowed["topics"]] == [5, 2]
    for full, period in zip(whole, narrowed["periods"], strict=True):
        assert period["shares"] == {topic: full["shares"][topic] for topic in "52"}
        assert period["other"] == pytest.approx(1 - sum(period["shares"].values()))
        assert (period["unclear"], period["entropy"]) == (full["shares"]["0"], full["entropy"])
        assert period["bands"]["2"][0] < period["shares"]["2"] < period["bands"]["2"][1]
        assert period["smoothed"]["2"] == pytest.approx(1 / 3, abs=0.03)


def test_a_merged_id_reads_as_its_target(tangle):
    assert tangle.get("/trends", topic=8) == tangle.get("/trends", topic=2)


def test_divergence_compares_each_filled_period_with_the_one_before(tangle):
    filled = [period for period in tangle.get("/trends", interval="1d")["periods"] if period["documents"]]
    steps = tangle.get("/divergence", interval="1d")["divergences"]

    assert [(step["a"], step["b"]) for step in steps] == [(a["start"], b["start"]) for a, b in pairwise(filled)]
    assert [step["js"] for step in steps] == pytest.approx([js(a["shares"], b["shares"]) for a, b in pairwise(filled)])


def test_divergence_compares_each_two_groups_in_each_period(tangle):
    periods = tangle.get("/trends", interval="1w", by="desk")["periods"]
    expected = {
        (a["start"], a["group"], b["group"]): js(a["shares"], b["shares"])
        for a, b in combinations(periods, 2)
        if a["start"] == b["start"] and a["group"] and b["group"]
    }

    found = tangle.get("/divergence", interval="1w", by="desk")["divergences"]

    assert {(pair["start"], pair["a"], pair["b"]): pair["js"] for pair in found} == pytest.approx(expected)


def test_expired_documents_stay_in_the_counts_of_their_slices(client):
    documents = [Planted(str(hour), MARCH + hour * HOUR, {1 + hour % 3: TOTAL}) for hour in range(72)]
    stream = PlantedStream(client).plant(documents).edit(3, merged_into=2)
    before = stream.get("/trends", interval="1d"), stream.get("/topics")

    stream.retire(list(range(30)), "expired")

    assert (stream.get("/trends"), stream.get("/topics")) == before
    halves = stream.get("/trends", interval="12h")["periods"]
    assert [period["documents"] for period in halves] == [24, 0, 12, 12, 12, 12]


def test_an_answer_follows_each_commit(client):
    stream = PlantedStream(client).plant([Planted("a", MARCH, {1: TOTAL}, metadata={"desk": "x"})])

    def shares():
        return stream.get("/trends", interval="all", where="desk:x")["periods"][0]["shares"]

    assert shares() == {"1": 1}
    stream.plant([Planted("b", MARCH, {2: TOTAL}, metadata={"desk": "x"})])
    assert shares() == {"1": 0.5, "2": 0.5}
    stream.edit(1, merged_into=2)
    assert shares() == {"2": 1}


def test_centuries_and_long_gaps_work(client):
    times = [instant(f"{day}T12:00:00Z") for day in ("1790-01-08", "2004-01-01", "2023-12-31")]
    stream = PlantedStream(client, timezone="America/New_York")
    stream.plant([Planted(str(time), time, {1: TOTAL}) for time in times])

    years = stream.get("/trends", interval="1y")["periods"]
    days = stream.get("/trends", interval="1d", start="2004")["periods"]

    assert (len(years), sum(year["documents"] for year in years)) == (234, 3)
    assert (len(days), days[0]["documents"], days[-1]["documents"]) == (7305, 1, 1)
    assert len(stream.get("/trends", start="0001-01-02", end="9999-12-30")["periods"]) == 100
    assert "longer interval" in stream.refusal("/trends", interval="1d")


@pytest.mark.parametrize(
    ("route", "params", "remedy"),
    [
        ("/trends", {"interval": "fortnight"}, "such as 15m"),
        ("/trends", {"start": "soon"}, "'soon'"),
        ("/trends", {"start": "2021-04", "end": "2021-03"}, "later one"),
        ("/trends", {"where": "desk"}, "KEY:VALUE"),
        ("/trends", {"by": "dc:link"}, "groups=N"),
        ("/trends", {"by": "dc:link", "groups": 1000, "interval": "1h"}, "100,000 rows"),
        ("/trends", {"where": "Desk:desk 1"}, "mean 'desk'"),
        ("/trends", {"by": "desks"}, "mean 'desk'"),
        ("/trends", {"groups": 2}, "by=KEY"),
        ("/divergence", {"by": "dc:link", "groups": 1000, "interval": "all"}, "too many to compare"),
        ("/trending", {"start": "2021-03-20", "baseline_start": "2021-03-15", "baseline_end": "2021-03-21"}, "overlap"),
        ("/documents", {"cursor": "page 2"}, "`next`"),
    ],
)
def test_a_bad_or_oversized_query_is_refused_with_its_remedy(tangle, route, params, remedy):
    assert remedy in tangle.refusal(route, **params)


def test_csv_has_a_line_for_each_share_and_no_formulas(client):
    documents = [Planted(str(day), MARCH + day * DAY, {1: 7500, 2: 2500}, metadata={"k": "=1+1"}) for day in (0, 2)]
    stream = PlantedStream(client).plant(documents).edit(1, label='@cmd, "x"')

    reply = stream.request("GET", "/trends", params={"interval": "1d", "by": "k", "format": "csv"})

    lines = list(csv.DictReader(io.StringIO(reply.text)))
    assert reply.headers["content-type"].startswith("text/csv")
    assert [(line["topic"], line["share"]) for line in lines[:3]] == [("1", "0.75"), ("2", "0.25"), ("", "")]
    assert (lines[0]["group"], lines[0]["label"], lines[2]["entropy"]) == ("'=1+1", '\'@cmd, "x"', "")


def test_csv_has_the_bands_and_smoothed_shares_of_json(tangle):
    asked = {"interval": "1d", "top": 3, "bands": True, "smooth": 2}
    reply = tangle.request("GET", "/trends", params=asked | {"format": "csv"})

    lines = [line for line in csv.DictReader(io.StringIO(reply.text)) if line["topic"]]
    assert [[float(line[name]) for name in ("topic", "share", "low", "high", "smoothed")] for line in lines] == [
        [int(topic), share, *period["bands"][topic], period["smoothed"][topic]]
        for period in tangle.get("/trends", **asked)["periods"]
        for topic, share in (period["shares"] or {}).items()
    ]


def test_shuffled_venues_show_no_gap_and_no_trend_as_they_grow(client):
    draw, chances = np.random.default_rng(0), 1 / np.arange(1, 81) ** 0.6
    sizes = {"small": np.geomspace(12, 150, 30).astype(int), "large": np.geomspace(80, 600, 30).astype(int)}
    documents = [
        Planted(f"{venue} {day} {paper}", MARCH + day * DAY, {int(topic): TOTAL}, metadata={"venue": venue})
        for venue in sizes
        for day, size in enumerate(sizes[venue])
        for paper, topic in enumerate(draw.choice(80, size, p=chances / chances.sum()))
    ]
    stream = PlantedStream(client).plant(documents)

    periods = stream.get("/trends", interval="1d", by="venue")["periods"]
    pairs = stream.get("/divergence", interval="1d", by="venue")["divergences"]

    def gap(name):
        return np.mean([large[name] - small[name] for large, small in zip(periods[::2], periods[1::2], strict=True)])

    def rise(rows, name):
        return np.polyfit(np.linspace(0, 1, len(rows)), [row[name] for row in rows], 1)[0]

    assert gap("entropy") > 0.5 and rise(periods[1::2], "entropy") > 1 and rise(pairs, "js") < -0.25
    # Each bound is about three standard deviations of its figure over seeds.
    assert abs(gap("entropy_adjusted")) < 0.15 and abs(rise(periods[1::2], "entropy_adjusted")) < 0.5
    assert abs(np.mean([pair["js_adjusted"] for pair in pairs])) < 0.04 and abs(rise(pairs, "js_adjusted")) < 0.15
    widths = [period["entropy_high"] - period["entropy_low"] for period in periods]
    assert widths[1] > 5 * widths[-2]


def test_trending_reports_planted_changes_and_not_noise_or_muted_topics(client):
    draw, steady = np.random.default_rng(1), np.ones(40)
    changed = np.r_[4, 5, 0.05, 5, steady[4:]]
    documents = [
        Planted(f"{day} {number}", MARCH + day * DAY, {int(topic): TOTAL})
        for day, odds in enumerate([steady, steady, changed])
        for number, topic in enumerate(draw.choice(40, 1200, p=odds / odds.sum()))
    ]
    stream = PlantedStream(client).plant(documents).edit(3, muted=True)

    latest = stream.get("/trending")
    quiet = stream.get("/trending", start="2021-03-02", end="2021-03-03")

    assert (latest["baseline_start"], latest["start"]) == ("2021-03-02T00:00:00Z", "2021-03-03T00:00:00Z")
    assert [move["id"] for move in latest["rising"]] == [1]
    assert latest["falling"][0]["id"] == 2
    assert latest["rising"][0]["low"] < 0.1 - 0.025 < latest["rising"][0]["high"]
    assert (quiet["baseline_documents"], quiet["rising"], quiet["falling"]) == (1200, [], [])
    far = stream.get("/trending", start="2021-03-03", baseline_start="2021-03-01", baseline_end="2021-03-02")
    assert (far["documents"], far["baseline_documents"], far["rising"][0]["id"]) == (1200, 1200, 1)
