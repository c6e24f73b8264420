import csv
import io
import subprocess
from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.querying import fit_export
from store.errors import TooLargeError
from store.storage import Location, Storage
from store.streams import get_stream
from tests.feeds import START, THEMES, themed
from tests.servers import COMMAND, Service, clean_environment, wait_until

SLOW = {"model": "lda", "topics": 500}


def finished(stream, fit):
    def ended():
        body = stream.get(f"/fits/{fit}")
        return body["state"] in ("done", "failed") and body

    return wait_until(ended, 180)


def fitted(stream, **request):
    body = finished(stream, stream.post("/fits", request)["id"])
    assert (body["state"], body["progress"], body["error"]) == ("done", 1, None)
    return body


def export(stream, fit):
    return np.load(io.BytesIO(stream.request("GET", f"/fits/{fit}/export").raise_for_status().content))


@pytest.fixture(scope="module")
def stream(service):
    return service.stream().load(themed(600))


def test_a_fit_covers_what_was_accepted_and_reads_like_the_live_model(either_service):
    stream = either_service.stream()
    stream.post("/documents", [*themed(600), {"id": "skipped", "text": "!", "timestamp": START.isoformat()}])
    fit = fitted(stream, model="ddtm", topics=6)
    arrays = export(stream, fit["id"])

    assert (fit["documents"], fit["vocabulary"], fit["interval"]) == (600, 60, "1d")
    assert fit["quality"]["perplexity"] < fit["quality"]["unigram_perplexity"] / 3
    topics = [topic for topic in stream.listing("topics", fit=fit["id"]) if topic["id"]]
    assert {frozenset(w["word"] for w in t["words"]) for t in topics} == {frozenset(t.split()) for t in THEMES.values()}
    assert arrays["times"].tolist() == [(START + timedelta(days)).timestamp() for days in range(5)]
    assert arrays["topic_words"].shape == (5, 6, 60)
    assert_allclose(arrays["topic_words"].sum(2), 1, rtol=1e-5)
    for topic in topics:
        likeliest = arrays["vocabulary"][np.argsort(-arrays["topic_words"][2, topic["id"] - 1])[:10]]
        assert set(likeliest) == {word["word"] for word in topic["words"]}
    leading = {document["id"]: document["topic"] for document in stream.listing("documents", fit=fit["id"])}
    assert leading.pop("skipped") is None
    assert dict(zip(arrays["document_ids"], arrays["document_weights"].argmax(1) + 1, strict=True)) == leading


@pytest.mark.parametrize("model", ["lda", "cdtm", "btm", "dmm"])
def test_every_model_repeats_from_its_seed_within_its_range(stream, model):
    request = {"model": model, "topics": 6, "seed": 5, "start": "2021-03-02", "end": "2021-03-04", "interval": "12h"}
    one, other = fitted(stream, **request), fitted(stream, **request)
    arrays = export(stream, one["id"])

    assert (one["documents"], len(arrays["times"])) == (288, 4)
    assert one["quality"] == other["quality"]
    for name, array in export(stream, other["id"]).items():
        assert_array_equal(array, arrays[name])


def test_seeded_topics_come_first_under_their_labels_and_export_as_text(stream):
    fit = fitted(stream, model="lda", topics=6, seed_words={"=Music": ["Violin", "piano"], "Space": ["rockets"]})
    table = stream.request("GET", f"/fits/{fit['id']}/export", params={"format": "csv", "words": 10}).text
    rows = list(csv.DictReader(io.StringIO(table)))

    assert len(rows) == 60
    assert {(row["topic"], row["label"]) for row in rows[:20]} == {("1", "'=Music"), ("2", "Space")}
    assert {row["word"] for row in rows[10:20]} == set(THEMES["orbit"].split())


def test_a_fit_places_new_texts_and_reports_its_quality(stream):
    fit = fitted(stream, model="lda", topics=6, interval="all", seed_words=[["violin"], ["rockets"]])

    def placed(*texts):
        reply = stream.request("POST", "/infer", params={"fit": fit["id"]}, json={"texts": texts})
        return [document["topics"] for document in reply.raise_for_status().json()["documents"]]

    none, music, unknown, both = placed("!", "piano violin zebra", "zebra", "piano violin rocket rocket")
    assert (none, music, unknown) == ({}, {"1": 1}, {"0": 1})
    assert both == pytest.approx({"1": 0.5, "2": 0.5}, abs=0.02)
    assert (placed("!"), placed("zebra")) == ([{}], [{"0": 1}])
    (reading,) = stream.get("/quality", fit=fit["id"])["periods"]
    assert {name: reading[name] for name in fit["quality"]} == fit["quality"]
    assert len(export(stream, fit["id"])["times"]) == 1


def test_the_graph_takes_a_multiple_of_a_fits_years(service):
    stream = service.stream().load(themed(60, start=START.replace(year=1950), minutes=60 * 24 * 365))
    fit = fitted(stream, model="lda", topics=2, interval="3y")["id"]

    assert (stream.get("/graph", fit=fit)["interval"], stream.get("/graph")["interval"]) == ("6y", "5y")


def test_a_fit_outlives_a_rebuild_and_forgets_deleted_documents(service):
    stream = service.stream().load(themed(300)[::-1])
    fit = fitted(stream, model="lda", topics=6)["id"]
    before = export(stream, fit)
    stream.post("/rebuild")
    assert_array_equal(
        export(stream, fitted(stream, model="lda", topics=6)["id"])["topic_words"], before["topic_words"]
    )
    stream.call("DELETE", "/documents/d000299")
    stream.load(themed(5, prefix="later"))
    after = export(stream, fit)

    assert_array_equal(after["document_ids"], before["document_ids"][1:])
    assert_array_equal(after["document_weights"], before["document_weights"][1:])


def test_the_default_interval_lengthens_to_fit_the_range(service):
    stream = service.stream().load(themed(40, start=START.replace(year=1950), minutes=60 * 24 * 400))

    assert fitted(stream, model="ddtm", topics=2)["interval"] == "1mo"


def test_deleting_a_running_fit_cancels_it_and_ingest_goes_on_meanwhile(service):
    stream = service.stream().load(themed(2000, words=200))
    slow, waiting = stream.post("/fits", SLOW)["id"], stream.post("/fits", {"model": "dmm", "topics": 6})["id"]
    wait_until(lambda: stream.get(f"/fits/{slow}")["progress"] > 0, 180)

    assert stream.load(themed(50, prefix="more")).get()["documents"]["stored"] == 2050
    assert [fit["state"] for fit in stream.listing("fits")] == ["running", "queued"]
    assert stream.get("/fits", limit=1)["next"] == slow
    assert stream.request("GET", f"/fits/{slow}/export").status_code == 409
    stream.call("DELETE", f"/fits/{slow}")
    assert finished(stream, waiting)["documents"] == 2000
    assert stream.request("GET", f"/fits/{slow}").status_code == 404


def test_a_fit_survives_a_kill_with_the_same_result(tmp_path):
    with Service(tmp_path) as service:
        stream, request = service.stream().load(themed(1500, words=40)), {"model": "lda", "topics": 6}
        whole, cut = fitted(stream, **request)["id"], stream.post("/fits", request)["id"]
        wait_until(lambda: stream.get(f"/fits/{cut}")["state"] == "running")
        service.kill()
        service.start()

        assert finished(stream, cut)["state"] == "done"
        assert_array_equal(export(stream, cut)["topic_words"], export(stream, whole)["topic_words"])


@pytest.mark.parametrize(
    ("request_body", "said"),
    [
        ({"model": "nmf"}, "'ddtm'"),
        ({"model": "lda", "topics": 513}, "512"),
        ({"model": "lda", "topics": "3"}, "whole number"),
        ({"model": "lda", "seed_words": ["oven"]}, "a list for each topic"),
        ({"model": "ddtm", "interval": "all"}, "needs periods"),
        ({"model": "lda", "interval": "1m"}, "longer interval"),
        ({"model": "lda", "interval": "weekly"}, "not an interval"),
        ({"model": "lda", "start": "soon"}, "soon"),
        ({"model": "lda", "end": "2020"}, "Widen the range"),
        ({"model": "btm", "seed_words": [["oven"]]}, "no seed_words"),
        ({"model": "lda", "topics": 1, "seed_words": [["oven"], ["pier"]]}, "2 lists"),
    ],
)
def test_a_bad_request_is_refused_at_once(stream, request_body, said):
    reply = stream.request("POST", "/fits", json=request_body)

    assert reply.status_code == 422
    assert said in reply.json()["detail"]


def test_an_export_past_the_limit_is_refused_before_it_starts(service, stream, monkeypatch):
    fit = fitted(stream, model="ddtm", topics=6)["id"]
    monkeypatch.setattr(fit_export, "MOST_BYTES", 5 * 6 * 60 * 4)
    monkeypatch.setattr(fit_export, "MOST_ROWS", 5 * 6 * 10)
    with closing(Storage.open(Location(service.data))) as storage, storage.database.reading() as connection:
        files = fit_export.Export(connection, get_stream(connection, stream.name), fit)

        assert sum(len(row["word"]) for row in files.top_words(10)) == 300
        with pytest.raises(TooLargeError, match="fewer words"):
            next(files.top_words(11))
        with pytest.raises(TooLargeError, match="longer interval"):
            files.npz(connection)


def test_a_failed_fit_says_why(stream):
    fit = finished(stream, stream.post("/fits", {"model": "lda", "seed_words": [["zebra"]]})["id"])

    assert (fit["state"], fit["quality"]) == ("failed", None)
    assert "zebra" in fit["error"]
    assert "zebra" in stream.request("GET", "/topics", params={"fit": fit["id"]}).json()["detail"]


def test_a_fit_belongs_to_its_stream(service, stream):
    fit, other = fitted(stream, model="dmm", topics=2)["id"], service.stream()

    for route in (f"/fits/{fit}", f"/fits/{fit}/export", "/fits/²", f"/fits/{'9' * 30}"):
        assert other.request("GET", route).status_code == 404
    assert other.request("DELETE", f"/fits/{fit}").status_code == 404


def test_the_command_shows_the_topics_and_saves_the_fit(service, stream, tmp_path):
    def run(*options):
        command = [*COMMAND, "fit", *options, "--stream", stream.name, "--url", service.url]
        return subprocess.run(command, capture_output=True, text=True, env=clean_environment(), check=False)

    done = run("cdtm", "--topics", "6", "--seed-words", "oven, flour", "-o", tmp_path / "fit.npz")
    failed = run("--seed-words", "zebra")

    assert done.returncode == 0, done.stderr
    assert "cdtm, 6 topics, 600 documents" in done.stdout
    assert np.load(tmp_path / "fit.npz")["labels"][0].split(",")[0] in THEMES["bakery"]
    assert failed.returncode == 1
    assert "zebra" in failed.stderr
