from collections import Counter

import numpy as np
import pytest
from sqlalchemy import insert

from app.querying.parameters import View
from models.arrays import DAY, HOUR
from models.weights import TOTAL
from store.reading import live
from store.reading.summing import sum_weights
from store.tables.streams import closed_slices, quality_readings
from tests.feeds import THEMES
from tests.planting import Planted, PlantedStream, instant

MARCH = instant("2021-03-01T00:00:00Z")


def days_of(texts, copies=20):
    """`texts` has, for each day, each topic's text."""
    return [
        Planted(f"{day} {topic} {copy}", MARCH + day * DAY + copy * HOUR, {topic: TOTAL}, text)
        for day, topics in enumerate(texts)
        for topic, text in topics.items()
        for copy in range(copies)
    ]


def words_of(item):
    return [word["word"] for word in item["words"]]


@pytest.mark.parametrize("params", [{}, {"where": "desk:desk 1"}, {"start": "2021-03-14T09:00:00Z"}])
def test_topics_are_ranked_by_the_documents_that_they_lead_after_merges(tangle, params):
    leads = Counter(
        int(next(iter(one.weights(tangle.merges))))
        for one in tangle.documents
        if one.amounts
        and one.state != "deleted"
        and ("where" not in params or one.metadata.get("desk") == "desk 1")
        and ("start" not in params or one.time >= instant(params["start"]))
    )

    topics = tangle.pages("topics", limit=2, **params)

    assert [(topic["id"], topic["documents"]) for topic in topics] == sorted(leads.items(), key=lambda p: (-p[1], p[0]))
    assert sum(topic["share"] for topic in topics) == pytest.approx(1)


@pytest.mark.parametrize("span", [("2021-03-12", "2021-03-30"), ("2021-03-12T09:00", "2021-03-30T17:00")])
def test_the_corrected_rollup_has_the_sums_that_the_merged_documents_give(tangle, span):
    with View(tangle.http.app.state.storage, tangle.name, None, *span).open() as (source, selection):
        cuts = np.array([selection.start, instant("2021-03-20T12:00:00Z"), selection.end])
        rough, exact = (sum_weights(source, selection, cuts, exact_leads=flag) for flag in (False, True))
        source.tallies = None
        scanned = sum_weights(source, selection, cuts)

    np.testing.assert_equal(vars(exact), vars(scanned))
    assert rough.leads.tolist() != scanned.leads.tolist()


def test_topics_are_found_by_status_id_and_text(tangle):
    def found(**params):
        return {topic["id"]: topic["merged_into"] for topic in tangle.pages("topics", **params)}

    assert found(status="merged") == {7: 2, 8: 2}
    assert found(id=[8, 3]) == {8: 2, 3: None}
    assert found(search="TOPIC 4") == {4: None}
    assert found(status="dormant") == found(q="zebra") == {}
    assert "no topic 99" in tangle.refusal("/topics/99", 404)


def test_a_topic_shows_its_lineage_and_a_merged_id_reads_as_its_target(client):
    texts = [{1: "harbour"}, {2: "ferry", 3: "cargo"}, {4: "dock"}]
    stream = PlantedStream(client).plant(days_of(texts, 1), split_from={2: 1, 4: 3}).edit(3, merged_into=2)

    topic = stream.get("/topics/3")

    assert topic == stream.get("/topics/2")
    assert [(link["id"], link["relation"]) for link in topic["predecessors"]] == [(1, "split"), (3, "merged")]
    assert [(link["id"], link["relation"]) for link in topic["successors"]] == [(4, "split")]
    assert (topic["documents"], topic["first_seen"], topic["last_seen"]) == (2, *["2021-03-02T00:00:00Z"] * 2)


def test_examples_are_typical_and_no_near_copies(client):
    story = "harbour ferry strike halts cargo"
    texts = ["tulip seedling compost", *[f"UPDATE {n} {story}" for n in range(9)], "ferry captain leaves harbour pier"]
    stream = PlantedStream(client).plant([Planted(str(n), n, {1: TOTAL}, text) for n, text in enumerate(texts)])

    examples = [example["text"] for example in stream.get("/topics/1")["examples"]]

    assert story in examples[0] and examples[1:] == [texts[-1], texts[0]]
    stream.retire([10], "deleted")
    assert len(stream.get("/topics/1")["examples"]) == 2


@pytest.fixture(scope="module")
def drifting(client):
    texts = [{1: "harbour harbour " + ("steamer" if day < 5 else "container"), 2: "bread"} for day in range(10)]
    return PlantedStream(client).plant(days_of([{2: "bread"}, *texts]), clock=MARCH + 10 * DAY + HOUR)


@pytest.fixture(scope="module")
def eras(client):
    """Topic 1 has other words each day, 2 ends on the second day, and 3 begins on the third."""
    texts = [
        {1: "harbour harbour steamer", 2: "bread bread oven"},
        {1: "harbour harbour ferry", 2: "bread flour"},
        {1: "container container container crane", 3: "violin"},
    ]
    return PlantedStream(client).plant(days_of(texts))


def weights_of(item):
    return [(word["word"], pytest.approx(word["weight"])) for word in item["words"]]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"end": "2021-03-02"}, [("harbour", 2 / 3), ("steamer", 1 / 3)]),
        ({"start": "2021-03-02", "end": "2021-03-03"}, [("harbour", 2 / 3), ("ferry", 1 / 3)]),
        (
            {"start": "2021-03-01T15:00", "end": "2021-03-03"},
            [("harbour", 2 / 3), ("ferry", 4 / 15), ("steamer", 1 / 15)],
        ),
        ({"start": "2021-03-03", "end": "2021-03-03T19:00"}, [("container", 3 / 4), ("crane", 1 / 4)]),
        ({"end": "2021-03-03", "q": "steamer", "words": 1}, [("harbour", 2 / 3)]),
    ],
)
def test_a_topic_that_went_on_has_the_words_of_the_range(eras, params, expected):
    listed = {topic["id"]: topic for topic in eras.pages("topics", limit=1, **params)}

    assert weights_of(listed[1]) == weights_of(eras.get("/topics/1", **params)) == expected
    assert listed[1]["label"] == "topic 1"


@pytest.mark.parametrize(
    ("topic", "params"),
    [
        (1, {"start": "2021-03-03"}),
        (1, {"start": "2021-03-03", "end": "2021-03-03T19:01"}),
        (1, {"start": "2021-03-03", "end": "2022"}),
        (2, {"start": "2021-03-02", "end": "2021-03-03"}),
        (3, {"end": "2021-03-02"}),
        (1, {"start": "1990", "end": "1991"}),
    ],
)
def test_a_topic_keeps_the_models_words_if_it_ends_in_the_range_or_has_none_there(eras, topic, params):
    (listed,) = eras.get("/topics", id=topic, **params)["topics"]

    assert listed["words"] == eras.get(f"/topics/{topic}", **params)["words"] == eras.get(f"/topics/{topic}")["words"]


def test_examples_are_typical_of_the_words_of_the_range(client):
    texts = ["container crane", "steamer pier", "steamer wharf", "steamer pier", *["container crane"] * 9]
    stream = PlantedStream(client).plant(days_of([{1: text} for text in texts], 1))

    assert stream.get("/topics/1", end="2021-03-05")["examples"][0]["text"] == "steamer pier"


def test_a_search_looks_in_the_words_of_the_range(eras):
    def found(text):
        return [topic["id"] for topic in eras.pages("topics", search=text, end="2021-03-02")]

    assert (found("steamer"), found("container")) == ([1], [])


def test_the_words_of_a_range_are_counted_across_merges_and_without_deleted_documents(tangle):
    start, end = "2021-03-11T13:00:00Z", "2021-03-29T07:30:00Z"
    counts = Counter(
        word
        for one in tangle.documents
        if one.amounts and one.state != "deleted" and instant(start) <= one.time < instant(end)
        if max(one.amounts, key=one.amounts.get) in (2, 7, 8)
        for word in one.text.split()
    )
    day = {"start": "2021-03-12", "end": "2021-03-13", "words": 100}
    (snapshot,) = tangle.get("/snapshots", **day)["snapshots"]

    words = tangle.get("/topics/8", start=start, end=end, words=100)["words"]

    shown = sum(counts[word["word"]] for word in words)
    assert len(words) >= 5
    assert [word["weight"] for word in words] == pytest.approx([counts[word["word"]] / shown for word in words])
    assert {topic["id"]: topic["words"] for topic in tangle.pages("topics", **day)} == {
        0: [],
        **{topic["id"]: topic["words"] for topic in snapshot["topics"]},
    }


def test_a_muted_topic_has_the_words_of_the_range_and_goes_on_in_what_was_merged_into_it(client):
    texts = [{1: "harbour"}, {1: "ferry"}, {2: "cargo"}]
    stream = PlantedStream(client).plant(days_of(texts, 1)).edit(1, muted=True).edit(2, merged_into=1)

    assert words_of(stream.get("/topics/1", start="2021-03-02", end="2021-03-03")) == ["ferry"]


def test_evolution_follows_a_change_of_words_over_the_topics_life(drifting):
    evolution = drifting.get("/topics/1/evolution", words=2, word=["Containers", "zebra"])

    periods, (path,) = evolution["periods"], evolution["paths"]
    assert (periods[0]["start"], len(periods), periods[0]["tokens"]) == ("2021-03-02T00:00:00Z", 10, 60)
    assert (words_of(periods[0]), words_of(periods[-1])) == (["harbour", "steamer"], ["harbour", "container"])
    assert (evolution["rising"][0]["word"], evolution["falling"][0]["word"]) == ("container", "steamer")
    assert path["counts"] == [0] * 5 + [20] * 5
    assert path["high"][0] < path["low"][-1] < 1 / 3 < path["high"][-1]


def test_evolution_counts_exactly_within_slices_and_across_merges(tangle, monkeypatch):
    monkeypatch.setattr(live, "_BLOCKS_IN_ONE_READ", 1)
    start = "2021-03-11T13:00:00Z"
    taught = [
        one.time
        for one in tangle.documents
        if one.amounts and one.state != "deleted" and one.time >= instant(start)
        if max(one.amounts, key=one.amounts.get) in (2, 7, 8)
    ]

    periods = tangle.get("/topics/7/evolution", interval="36h", start=start)["periods"]

    edges = [instant(periods[0]["start"]), *(instant(period["end"]) for period in periods)]
    assert [period["tokens"] for period in periods] == (5 * np.histogram(taught, edges)[0]).tolist()


def test_snapshots_are_the_closed_days_of_the_trends(tangle):
    days = [day for day in tangle.get("/trends", interval="1d")["periods"] if day["documents"] and day["complete"]]
    steps = {step["b"]: step["js"] for step in tangle.get("/divergence", interval="1d")["divergences"]}

    snapshots = tangle.pages("snapshots", limit=4)

    for name in ("start", "end", "documents", "shares", "entropy"):
        assert [snapshot[name] for snapshot in snapshots] == [day[name] for day in days]
    assert [snapshot["js"] for snapshot in snapshots] == [steps.get(day["start"]) for day in days]
    assert tangle.pages("snapshots", limit=5, order="newest") == snapshots[::-1]
    assert tangle.pages("snapshots", start="2021-03-25") == snapshots[12:]


def test_a_snapshot_has_the_words_of_its_own_slice(drifting):
    snapshots = drifting.get("/snapshots")["snapshots"]

    assert snapshots[1]["topics"][0]["words"] == [
        {"word": "harbour", "weight": pytest.approx(2 / 3)},
        {"word": "steamer", "weight": pytest.approx(1 / 3)},
    ]
    assert [words_of(topic) for topic in snapshots[-1]["topics"]] == [["harbour", "container"], ["bread"]]


def test_stop_words_and_filler_are_left_out_of_every_list_of_words(client):
    vocabulary = " ".join(THEMES.values()).split()
    texts = {1 + n: " ".join(vocabulary[5 * n : 5 * n + 5] * 2 + ["bulletin"]) for n in range(12)}
    texts[1] += " steamer container lighthouse wharf trawler buoy" * 2
    stream = PlantedStream(client, stop_words=["Ferries"]).plant(days_of([texts] * 2, 3), clock=MARCH + 2 * DAY)

    for item in (
        stream.get("/topics/1/evolution", words=50)["periods"][0],
        stream.get("/snapshots", words=50)["snapshots"][0]["topics"][0],
        stream.get("/graph", words=50)["nodes"][0],
        stream.get("/topics/1", words=50, end="2021-03-02"),
    ):
        assert set(words_of(item)) == set(texts[1].split()) - {"ferry", "bulletin"}
    assert "ferry" not in words_of(stream.get("/topics/1", words=50))


def test_much_filler_does_not_crowd_out_the_words_that_were_asked_for(client):
    filler = " ".join(f"pad{first}{last}" for first in "abc" for last in "abcdefghij")
    texts = {n: " ".join(f"theme{n}x{letter}" for letter in "abcde") + f" {filler}" * 2 for n in range(1, 13)}
    stream = PlantedStream(client).plant(days_of([texts] * 2, 3), clock=MARCH + 2 * DAY)

    shown = words_of(stream.get("/topics/1/evolution", words=15)["periods"][0])

    assert set(shown[10:]) == set(texts[1].split()[:5])  # the ten before are the model's own leading words


def test_the_graph_shows_births_splits_merges_and_ends(client):
    texts = [
        {1: "harbour ferry cargo crane", 2: "bread oven", 3: "violin cello", 9: "orbit rocket"},
        {},
        {4: "harbour ferry", 5: "cargo crane", 6: "tulip soil", 3: "violin cello", 9: "orbit rocket"},
        {7: "harbour ferry cargo crane", 6: "tulip soil", 3: "violin orbit", 9: "orbit rocket"},
    ]

    graph = PlantedStream(client).plant(days_of(texts)).get("/graph")

    events = {node["id"]: node["events"] for node in graph["nodes"] if node["events"]}
    assert events == {"0:1": ["split"], "0:2": ["end"], "2:6": ["birth"], "3:7": ["merge"]}
    edges = {(edge["source"], edge["target"]): edge for edge in graph["edges"]}
    steady = {("0:3", "2:3"), ("0:9", "2:9"), ("2:3", "3:3"), ("2:9", "3:9"), ("2:6", "3:6")}
    assert edges.keys() == steady | {("0:1", "2:4"), ("0:1", "2:5"), ("2:4", "3:7"), ("2:5", "3:7")}
    assert (edges["0:1", "2:4"]["weight"], edges["0:1", "2:4"]["flow"]) == pytest.approx((0.5**0.5, 1 / 8))


def test_a_topic_that_only_drops_out_of_the_top_has_not_ended(client):
    documents = days_of([{1: "harbour"}, {2: "bread"}]) + days_of([{2: "bread"}, {1: "harbour"}], 10)

    graph = PlantedStream(client).plant(documents).get("/graph", top=1)

    assert [(node["id"], node["events"]) for node in graph["nodes"]] == [("0:1", []), ("1:2", [])]


def test_quality_pools_the_readings_of_a_slice_by_their_tokens(client):
    def write(connection, stream, _):
        names = "time", "tokens", "log_likelihood", "unigram_log_likelihood", "npmi"
        steps = (MARCH, 100, -300, -500, 0.1), (MARCH + HOUR, 300, -500, -1500, None), (MARCH + DAY, 10, -10, -20, 0.3)
        key = {"generation": stream.generation}
        connection.execute(insert(quality_readings), [key | dict(zip(names, step, strict=True)) for step in steps])
        drift = b'{"drift": 0.02, "tokens": 10, "log_likelihood": -10, "static_log_likelihood": -30}'
        slices = [{"start": MARCH, "drift": drift}, {"start": MARCH + DAY, "drift": b"null"}]
        connection.execute(insert(closed_slices), [key | closed | {"bursts": b"[]"} for closed in slices])

    stream = PlantedStream(client).plant(days_of([{1: "harbour"}] * 2)).change(write)

    first, second = stream.get("/quality")["periods"]
    (whole,) = stream.get("/quality", interval="all")["periods"]

    names = "perplexity", "unigram_perplexity", "dynamic_perplexity", "static_perplexity"
    assert np.log([first[name] for name in names]) == pytest.approx([2, 5, 1, 3])
    assert (first["npmi"], first["drift"], first["umass"], second["drift"]) == (0.1, 0.02, None, None)
    assert (whole["tokens"], whole["npmi"]) == (410, pytest.approx(13 / 110))


def test_infer_gives_topic_0_before_the_model_has_published(client):
    placed = PlantedStream(client).post("/infer", {"texts": ["harbour storm", "the"]})["documents"]

    assert [(one["topic"], one["topics"]) for one in placed] == [(0, {"0": 1}), (None, {})]
