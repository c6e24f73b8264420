import csv
import io
from collections import Counter

import pytest

from app.routes import documents as routes
from models.weights import TOTAL
from store.reading import metadata
from tests.planting import Planted, PlantedStream, instant


def listed(stream):
    """By time, and then arrival."""
    return sorted((one for one in stream.documents if one.state == "current"), key=lambda one: one.time)


def ids(documents):
    return [one["id"] if isinstance(one, dict) else one.id for one in documents]


def test_pages_list_each_document_once_in_time_order(tangle):
    assert ids(tangle.pages("documents", limit=170, order="oldest")) == ids(listed(tangle))
    assert ids(tangle.pages("documents", limit=1000)) == ids(listed(tangle))[::-1]


def test_a_document_has_its_weights_after_merges(tangle):
    for shown, planted in zip(tangle.pages("documents", limit=1000, order="oldest"), listed(tangle), strict=True):
        weights = planted.weights(tangle.merges)
        assert shown["topics"] == weights
        assert shown["topics"].get(str(shown["topic"])) == max(weights.values(), default=None)
        assert (instant(shown["timestamp"]), shown["metadata"] or {}) == (planted.time, planted.metadata)


def test_filters_combine(tangle):
    start, end = "2021-03-12T05:00:00Z", "2021-04-02T00:00:00Z"
    led = [one for one in listed(tangle) if next(iter(one.weights(tangle.merges)), None) == "2"]
    wanted = [
        one
        for one in led
        if instant(start) <= one.time < instant(end) and one.metadata.get("urgent") is False and "ferry" in one.text
    ]

    found = tangle.pages(
        "documents", order="oldest", limit=7, topic=8, start=start, end=end, where="urgent:false", q="ferry"
    )
    heaviest = tangle.pages("documents", order="heaviest", limit=200, topic=2)

    assert ids(found) == ids(wanted) and len(wanted) > 14
    assert [one["topics"]["2"] for one in heaviest] == sorted(one.weights(tangle.merges)["2"] for one in led)[::-1]


def test_search_needs_every_word_and_takes_punctuation_as_text(tangle):
    wanted = [one for one in listed(tangle) if {"bread", "oven"} <= set(one.text.split())]

    assert ids(tangle.pages("documents", order="oldest", q='"Bread" -ovens*')) == ids(wanted) != []
    assert tangle.pages("documents", q="%") == tangle.pages("documents", q="bread zebra") == []


def test_a_key_and_a_value_may_both_hold_colons(tangle):
    wanted = next(one for one in listed(tangle) if "dc:link" in one.metadata)

    assert ids(tangle.pages("documents", where=f"dc:link:{wanted.metadata['dc:link']}")) == [wanted.id]


def test_one_document_is_found_by_an_id_with_slashes_unless_it_is_gone(tangle):
    assert tangle.get("/documents/d/4")["text"] == tangle.documents[4].text
    for gone in ("d/5", "d/6", "nothing", "%00"):
        assert "no document" in tangle.refusal(f"/documents/{gone}", 404)


def test_an_id_may_hold_a_line_break_and_a_whole_number_has_two_spellings(client):
    amounts = {"a": 20, "a\n": 20.0, "b": 20.5}
    stream = PlantedStream(client).plant([Planted(name, 0, {}, metadata={"n": n}) for name, n in amounts.items()])

    assert stream.get("/documents/a%0A")["id"] == "a\n"
    for where in ("n:20", "n:20.0"):
        assert ids(stream.pages("documents", where=where, order="oldest")) == ["a", "a\n"]


def test_a_whole_number_is_one_group(client):
    planted = [Planted(str(place), 0, {1: TOTAL}, metadata={"n": n}) for place, n in enumerate([20, 20.0, 20.5])]
    stream = PlantedStream(client).plant(planted)

    def groups(**parameters):
        periods = stream.get("/trends", interval="all", by="n", **parameters)["periods"]
        return {period["group"]: period["documents"] for period in periods}

    assert (groups(), groups(group="20.0")) == ({"20": 2, "20.5": 1}, {"20.0": 2})


def test_a_cursor_holds_its_place_while_documents_come_and_go(client):
    stream = PlantedStream(client).plant([Planted(f"old {number}", 0, {1: TOTAL}) for number in range(4)])
    first = stream.get("/documents", limit=2)

    stream.plant([Planted("new", 0, {1: TOTAL})]).retire([2], "deleted")

    assert ids(first["documents"]) == ["old 3", "old 2"]
    assert ids(stream.get("/documents", cursor=first["next"])["documents"]) == ["old 1", "old 0"]


def test_a_page_of_long_texts_is_cut_short_without_losing_any(tangle, monkeypatch):
    monkeypatch.setattr(routes, "_PAGE_CHARACTERS", 20_000)

    assert len(tangle.get("/documents", limit=1000)["documents"]) < 1000
    assert ids(tangle.pages("documents", limit=1000, order="oldest")) == ids(listed(tangle))


def test_csv_has_metadata_columns_a_cursor_and_no_formulas(client):
    documents = [Planted(name, 0, {1: TOTAL}, "=HYPERLINK(1)\nx", {"id": -3, "+k": "-k"}) for name in "ab"]

    reply = PlantedStream(client).plant(documents).request("GET", "/documents", params={"format": "csv", "limit": 1})

    (line,) = csv.DictReader(io.StringIO(reply.text))
    assert (line["id"], line["text"], line["topics"]) == ("b", "'=HYPERLINK(1)\nx", '{"1":1.0}')
    assert (line["metadata.id"], line["metadata.+k"]) == ("-3", "'-k")
    assert reply.headers["next-cursor"]


def test_metadata_lists_keys_with_their_commonest_values(tangle):
    desks = Counter(one.metadata.get("desk") for one in tangle.documents if one.state != "deleted")
    del desks[None]

    keys = {key["key"]: key for key in tangle.get("/metadata", limit=2)["keys"]}

    assert list(keys) == ["dc:link", "desk", "urgent"]
    assert (keys["desk"]["documents"], keys["desk"]["distinct"]) == (desks.total(), 3)
    assert [(value["value"], value["documents"]) for value in keys["desk"]["values"]] == desks.most_common(2)


def test_a_key_with_countless_values_still_shows_its_common_one(client, monkeypatch):
    monkeypatch.setattr(metadata, "MOST_VALUES", 50)
    documents = [Planted(str(n), 0, {1: TOTAL}, metadata={"user": n if n % 10 else "bot"}) for n in range(300)]

    (key,) = PlantedStream(client).plant(documents).get("/metadata")["keys"]

    assert (key["distinct"], key["documents"], key["values"][0]) == (None, 300, {"value": "bot", "documents": 30})


ROUTES = [
    "documents",
    "metadata",
    "topics",
    "topics/0/evolution",
    "trends",
    "divergence",
    "trending",
    "snapshots",
    "graph",
    "quality",
]


@pytest.mark.parametrize("route", ROUTES)
def test_every_table_answers_on_a_stream_without_topics_and_outside_its_range(client, route):
    empty, wordless = PlantedStream(client), PlantedStream(client).plant([Planted("a", 0, {}, "")])
    lone = PlantedStream(client).plant([Planted("a", 0, {0: TOTAL})], clock=10**12)
    ranges = {}, {"start": "2020"}, {"end": "1960"}, {"start": "2020", "end": "2020-02"}
    extras = {"format": "csv"}, {"interval": "all", "by": "k"}, {"top": 2, "smooth": 1, "bands": True, "q": "x"}

    for stream in (empty, wordless, lone):
        for params in [limits | extra for limits in ranges for extra in extras]:
            reply = stream.request("GET", f"/{route}", params=params)
            assert reply.status_code == 200, (params, reply.text)
