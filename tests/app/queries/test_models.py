"""The read routes on topics that the real models have learned."""

import json
from collections import Counter

import pytest
from pydantic import TypeAdapter

from app.routes import divergence, documents, evolution, graph, metadata, quality, snapshots, topics, trending, trends
from tests.feeds import THEMES, themed
from tests.servers import wait_until


@pytest.fixture(scope="module")
def learned(service):
    stream = service.stream().load(themed(1500))
    stream.fit = stream.post("/fits", {"model": "lda", "topics": 6, "end": "2021-03-09"})["id"]
    wait_until(lambda: stream.get(f"/fits/{stream.fit}")["state"] == "done", 300)
    return stream


def test_infer_places_a_text_with_its_theme_and_changes_nothing(learned):
    usual = Counter(one["topic"] for one in learned.listing("documents", where="theme:orbit")).most_common(1)[0][0]
    before, text = learned.get("/trends"), THEMES["orbit"] + " \ud83d"
    shapes = {"texts": [text]}, [text], {"text": text}, [{"id": 1, "text": text}]

    for shape in shapes:
        (placed,) = learned.call("POST", "/infer", content=json.dumps(shape))["documents"]
        assert placed["topic"] == usual and sum(placed["topics"].values()) == pytest.approx(1)
    assert learned.get("/trends") == before


@pytest.mark.parametrize("body", ['{"texts": "one"}', '{"texts": [1]}', '{"texts": [', '{"txt": "a"}', ""])
def test_infer_refuses_what_is_no_text(learned, body):
    assert learned.request("POST", "/infer", content=body).status_code == 422


@pytest.mark.parametrize("fitted", [False, True])
def test_every_answer_has_the_type_that_its_route_declares(learned, fitted):
    params = {"fit": learned.fit if fitted else "", "top": 3, "bands": True, "smooth": 1, "by": "desk"}
    topic = max(learned.listing("topics", **params), key=lambda topic: (topic["id"] > 0, topic["documents"]))["id"]
    modules = divergence, documents, evolution, graph, metadata, quality, snapshots, topics, trending, trends

    for route in (route for module in modules for route in module.router.routes):
        path = route.path.partition("{stream}")[2].replace("{id:text}", "d000001").replace("{id}", str(topic))
        reply = learned.request("GET", path, params=params)
        assert reply.status_code == 200, reply.text
        TypeAdapter(route.response_model).validate_json(reply.content, strict=True, extra="forbid")


def test_a_fit_is_read_through_the_same_routes(learned):
    fit = learned.fit
    listed = learned.listing("documents", fit=fit)
    fitted = [one for one in listed if one["topic"] is not None]
    topic = learned.get("/documents/d000000", fit=fit)["topic"]
    theme = set(THEMES[listed[-1]["metadata"]["theme"]].split())

    days = learned.get("/trends", fit=fit, interval="1d")["periods"]

    assert (len(listed), len(fitted), [day["documents"] for day in days]) == (1500, 8 * 144, [144] * 8)
    first = [one["topics"].get(str(topic), 0) for one in fitted[-144:]]
    assert days[0]["shares"][str(topic)] == pytest.approx(sum(first) / 144)
    detail = learned.get(f"/topics/{topic}", fit=fit, words=3)
    assert detail["documents"] == len(learned.listing("documents", fit=fit, topic=topic)) > 0
    snapshot = learned.get("/snapshots", fit=fit, words=3)["snapshots"][0]
    for item in (
        detail,
        learned.get(f"/topics/{topic}/evolution", fit=fit, words=3)["periods"][0],
        next(one for one in snapshot["topics"] if one["id"] == topic),
        next(node for node in learned.get("/graph", fit=fit, words=3)["nodes"] if node["topic"] == topic),
    ):
        assert {word["word"] for word in item["words"]} & theme
    then = learned.get(f"/topics/{topic}", fit=fit, words=3, end=snapshot["end"])["words"]
    assert then == next(one["words"] for one in snapshot["topics"] if one["id"] == topic) != detail["words"]
    assert learned.request("GET", "/trends", params={"fit": "nothing"}).status_code == 404
    assert learned.request("GET", "/graph", params={"fit": fit, "interval": "15m"}).status_code == 422


def test_a_fit_outlives_a_rebuild_and_loses_deleted_documents(service):
    stream = service.stream().load(themed(300)[::-1])
    fit = stream.post("/fits", {"model": "lda", "topics": 6})["id"]
    wait_until(lambda: stream.get(f"/fits/{fit}")["state"] == "done", 300)
    before = stream.listing("documents", fit=fit)

    stream.post("/rebuild")
    stream.call("DELETE", f"/documents/{before[0]['id']}")

    assert stream.listing("documents", fit=fit) == before[1:]
    assert stream.get("/trends", fit=fit, interval="all")["periods"][0]["documents"] == 299
