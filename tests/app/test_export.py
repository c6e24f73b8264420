"""`topictide export` and the printed tables against a running service."""

import csv
import io
import json
from datetime import UTC, datetime

import pyarrow.parquet
import pytest
from typer.testing import CliRunner

from app.cli.main import commands
from tests.feeds import themed
from tests.servers import Stream

ODD = {"id": "=id", "text": "=cmd|x café", "timestamp": "2021-02-27T00:00:00Z", "metadata": {"text": 5, "@k": "+v"}}


@pytest.fixture(scope="module")
def stream(service):
    documents = themed(1200)
    for number, document in enumerate(documents):
        document["metadata"] = {"desk": ["[red]a", "b\x1b[2J"][number % 2]}
    for number, document in enumerate(documents[1100:1140]):
        document["text"] = f"volcano eruption {document['text']} report{number}"
    return service.stream().load([ODD, *documents])


@pytest.fixture
def run(service, stream):
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(commands, [*map(str, arguments), "--stream", stream.name, "--url", service.url])
        assert result.exit_code == status, result.output
        return result.output

    return invoke


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_documents_come_out_with_their_weights_in_every_format(run, stream, tmp_path):
    expected = [(item["text"], item["topics"]) for item in stream.listing("documents", order="oldest")]
    assert len(expected) == 1201
    run("export", "-o", tmp_path / "a.parquet")
    run("export", "-o", tmp_path / "a.JSONL")

    lines = [json.loads(line) for line in (tmp_path / "a.JSONL").read_bytes().splitlines()]
    assert [(row["text"], row["topics"]) for row in lines] == expected
    assert lines[0]["metadata"] == ODD["metadata"]
    rows = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist(maps_as_pydicts="strict")
    assert [(row["text"], row["topics"]) for row in rows] == expected
    assert (rows[0]["timestamp"], rows[0]["metadata.text"]) == (datetime(2021, 2, 27, tzinfo=UTC), "5")
    assert [(row["text"], json.loads(row["topics"])) for row in table(run("export"))[1:]] == expected[1:]


def contents(stream):
    """As JSON, which tells 1 from 1.0 and from true."""
    fields = ("id", "timestamp", "text", "metadata")
    return sorted(json.dumps([each[name] for name in fields], sort_keys=True) for each in stream.listing("documents"))


@pytest.fixture(scope="module")
def awkward(service):
    texts = ["=1+1", "'=1", " spaces ", "a\r\nb\rc\n", 'a "b", c;d', "cafe\u0301", "", "TRUE", "20", "1.0", "null", "-"]
    values = [*texts, 20, 20.0, -0.5, 1e300, 2**62 + 1, 0, True, False]
    keys = [
        "user",
        "text",
        "label",
        "typed",
        "id_str",
        "topics.1",
        " two  spaces",
        "=k",
        "metadata.user",
        "metadata",
        "",
    ]
    documents = [
        {
            "id": texts[number] if number < len(texts) and texts[number] else f"{number}.0",
            "text": texts[number % len(texts)],
            "timestamp": f"2021-03-{number + 1:02}T12:00:00.000{number:03}Z",
            "metadata": {key: values[(number + place) % len(values)] for place, key in enumerate(keys) if number},
        }
        for number in range(len(values) + 1)
    ]
    return service.stream(timezone="Asia/Kolkata").load(documents)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_an_export_loads_as_the_same_documents(service, awkward, tmp_path, name):
    copy, path = Stream(service.http), str(tmp_path / name)
    for arguments in (
        ["export", "-o", path, "--stream", awkward.name],
        ["load", path, "--stream", copy.name, "--timezone", "Asia/Kolkata"],
    ):
        result = CliRunner().invoke(commands, [*arguments, "--url", service.url])
        assert result.exit_code == 0, result.output

    assert contents(copy) == contents(awkward)
    assert copy.get()["settings"]["author_key"] == "user"


def test_a_page_of_csv_uploads_as_the_same_documents(service, awkward):
    copy = service.stream(timezone="Asia/Kolkata")
    copy.call("POST", "/files", content=awkward.request("GET", "/documents", params={"format": "csv"}).content)
    assert contents(copy.load([])) == contents(awkward)


def test_an_export_that_was_edited_in_a_spreadsheet_loads_with_the_edits(service):
    saved = (
        "id,timestamp,text,topic,label,topics,typed,metadata.n,metadata.paid,code\n"
        'a,2021-03-01,\'=storm,1,Storm,,"[""n"",""paid""]",many,TRUE,weather\n'
    )
    copy = service.stream()
    copy.call("POST", "/files", content=saved)
    (document,) = copy.load([]).listing("documents")
    assert (document["text"], document["metadata"]) == ("=storm", {"n": "many", "paid": True, "code": "weather"})


def test_no_csv_cell_is_a_formula(run):
    (row,) = table(run("export", "--end", "2021-03"))
    assert (row["id"], row["text"], row["metadata.@k"]) == ("'=id", "'=cmd|x café", "'+v")


def test_trends_have_a_row_for_each_share_and_each_empty_period(run, stream):
    periods = stream.get("/trends", interval="1d")["periods"]
    rows = table(run("export", "trends", "--interval", "1d"))

    shares = {(row["start"], row["topic"]): float(row["share"]) for row in rows if row["topic"]}
    assert shares == {(p["start"], topic): share for p in periods for topic, share in (p["shares"] or {}).items()}
    assert "2021-02-28" in [row["start"][:10] for row in rows if not row["topic"]]


def test_topics_come_out_with_their_words(run, stream):
    expected = [(topic["id"], [word["word"] for word in topic["words"]]) for topic in stream.listing("topics")]
    assert [(int(row["id"]), list(json.loads(row["words"]))) for row in table(run("export", "topics"))] == expected


def test_a_failed_export_leaves_the_old_file(run, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    assert "'soon'" in run("export", "--start", "soon", "-o", tmp_path / "a.csv", status=1)
    assert (tmp_path / "a.csv").read_text() == "old"


def test_topics_are_printed_largest_first(run, stream):
    largest = max((topic for topic in stream.listing("topics") if topic["id"]), key=lambda topic: topic["documents"])
    first = run("topics", "--limit", 1).splitlines()[2]
    assert first.split()[:2] == [str(largest["id"]), f"{largest['documents']:,}"]
    assert largest["words"][0]["word"] in first


def test_trends_are_printed_with_groups_as_plain_text(run, stream):
    period = stream.get("/trends", interval="1mo", start="2021-03", where="desk:[red]a", top=1)["periods"][0]
    printed = run("trends", "--interval", "1mo", "--start", "2021-03", "--by", "desk", "--topic", *period["shares"])

    (share,) = period["shares"].values()
    assert ["2021-03-01", "[red]a", "600", f"{share:.1%}"] in [line.split() for line in printed.splitlines()]
    assert "\x1b" not in printed


def test_alerts_are_printed_newest_first(run, stream):
    newest = stream.listing("alerts")[0]
    first = run("alerts").splitlines()[2]
    assert first.split()[:2] == [str(newest["id"]), newest["detected_at"][:10]]
    assert "volcano" in first
