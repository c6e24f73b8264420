"""`topictide load` against a running service."""

import csv
import gzip
import random
import uuid

import pytest
from typer.testing import CliRunner

from app.cli.client import Client
from app.cli.main import commands
from tests.feeds import START, themed
from tests.servers import Service, Stream


def rows(count, month=3):
    documents = themed(count, start=START.replace(month=month), prefix=f"m{month}-")
    return [[document["id"], document["timestamp"][:19], document["text"]] for document in documents]


@pytest.fixture
def stream(service):
    return Stream(service.http)


@pytest.fixture
def load(service, stream, tmp_path):
    def run(table, *options, header=("ID", "Date", "Message"), into=stream):
        path = tmp_path / f"{uuid.uuid4().hex}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *table])
        return CliRunner().invoke(commands, ["load", str(path), "--stream", into.name, "--url", service.url, *options])

    return run


def topics_of(stream):
    return [(document["id"], document["topics"]) for document in stream.listing("documents")]


def post_then_interrupt(client, body, post=Client.post_documents):
    post(client, body)
    raise KeyboardInterrupt


def test_a_new_stream_gets_its_settings_from_the_file(load, stream):
    table = [[year, "harbour storm", f"user{year}"] for year in range(2000, 2010)]
    result = load(table, "--timezone", "asia/tokyo", header=["Year", "Text", "Author"])

    assert result.exit_code == 0
    assert "time      Year" in result.stdout
    assert "slice 1y, time zone Asia/Tokyo" in result.stdout
    described = stream.get()
    assert (described["first"], described["settings"]["author_key"]) == ("2000-01-01T00:00:00+09:00", "Author")


def test_an_existing_stream_keeps_its_settings_and_lends_its_zone(load, stream):
    stream.put(timezone="Europe/Berlin", slice="1w")
    load(rows(1))
    assert (stream.get()["first"], stream.get()["settings"]["slice"]) == ("2021-03-01T00:00:00+01:00", "1w")


def test_loading_again_changes_only_what_changed(load):
    table = rows(300)
    first = load(table).stdout
    assert "300 new, 0 replaced, 0 unchanged" in first
    assert "harbour" in first

    table[0][2] = "another text"
    again = load(table).stdout
    assert "0 new, 1 replaced, 299 unchanged" in again
    assert "relearned" not in again


def test_an_interrupted_load_of_a_shuffled_file_ends_as_a_plain_one(load, service, stream, monkeypatch):
    table, plain = rows(2500), Stream(service.http)
    load(table, into=plain)
    random.Random(1).shuffle(table)

    with monkeypatch.context() as patch:
        patch.setattr(Client, "post_documents", post_then_interrupt)
        interrupted = load(table)
    assert (interrupted.exit_code, "Run the same command" in interrupted.stderr) == (1, True)

    assert "500 new, 0 replaced, 2,000 unchanged" in load(table).stdout
    assert topics_of(stream) == topics_of(plain)


@pytest.mark.parametrize("interrupted", [False, True])
def test_older_documents_are_learned_in_time_order(load, service, stream, monkeypatch, interrupted):
    march, april, plain = rows(300), rows(300, month=4), Stream(service.http)
    load(march + april, into=plain)
    load(april)
    if interrupted:
        with monkeypatch.context() as patch:
            patch.setattr(Client, "post_documents", post_then_interrupt)
            assert load(march).exit_code == 1
        assert stream.post("/flush")["out_of_order"] == 300

    assert "relearned" in load(march).stdout
    assert "relearned" not in load(march).stdout
    # A rebuild keeps the ids of the topics that it finds again, so only the weights can be compared.
    assert [sorted(weights.values()) for _, weights in topics_of(stream)] == [
        sorted(weights.values()) for _, weights in topics_of(plain)
    ]


def test_a_load_of_later_documents_alone_rebuilds_nothing(load, stream):
    stream.load([{"text": "harbour storm", "timestamp": day} for day in ("2021-02-02", "2021-02-01")])

    assert "relearned" not in load(rows(5)).stdout
    assert stream.get()["out_of_order"] == 1


def test_refused_rows_are_all_listed_and_set_the_status(load, stream):
    result = load([*rows(2), *([n, "soon", "text"] for n in range(22))])

    assert (result.exit_code, stream.get()["documents"]["stored"]) == (3, 2)
    assert "line 4: In Date, 'soon'" in result.stderr
    assert "lines 24, 25." in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "Body"], "'ID', 'Date', 'Message'"),
        (["--timezone", "Mars"], "'Mars' is not a time zone"),
        (["--slice", "daily"], "'daily' is not an interval"),
        (["--encoding", "hex"], "'hex' is not an encoding"),
        (["missing.csv"], "missing.csv: No such file"),
    ],
)
def test_a_failure_is_one_line_and_creates_no_stream(load, stream, options, message):
    result = load(rows(2), *options)

    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
    assert stream.request("GET").status_code == 404


def test_standard_input_and_variables(service, stream):
    variables = {"TOPICTIDE_URL": service.url, "TOPICTIDE_STREAM": stream.name, "TOPICTIDE_TEXT": "what happened"}
    content = gzip.compress(b'{"what happened": "harbour storm"}\n')
    result = CliRunner().invoke(commands, ["load", "-"], input=content, env=variables)

    assert result.exit_code == 0
    assert [document["text"] for document in stream.listing("documents")] == ["harbour storm"]


def test_an_ingest_key_loads_without_rebuilding_or_reading(load, tmp_path):
    data = tmp_path / "data"
    key = CliRunner().invoke(commands, ["keys", "create", "--scope", "ingest", "--data", str(data)]).stdout.strip()
    with Service(data) as guarded:
        assert "--key" in load(rows(5), "--url", guarded.url).stderr
        load(rows(5, month=4), "--url", guarded.url, "--key", key)
        result = load(rows(5), "--url", guarded.url, "--key", key)

    assert result.exit_code == 0
    assert "The stream holds 10" in result.stdout
    assert "admin key" in result.stderr
