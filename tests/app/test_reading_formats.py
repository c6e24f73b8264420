"""Every format, as people save it, gives the same documents or a message that names the cause."""

import csv
import gzip
import io
import json
import os
import random
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from app.reading.documents import read, read_upload
from app.reading.records import ReadError, ReadOptions, TooLargeError

HEADER = ["id", "date", "text", "team"]
ROWS = [[2, "2020-03-02 09:30", 'Café, "closed";\nagain', "b"], [1, "2020-03-01 12:00", "Storm", "a"]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [
    {"id": "1", "text": "Storm", "timestamp": "2020-03-01T12:00:00Z", "metadata": {"team": "a"}},
    {"id": "2", "text": 'Café, "closed";\nagain', "timestamp": "2020-03-02T09:30:00Z", "metadata": {"team": "b"}},
]
DATED = [[id, datetime.fromisoformat(date), *rest] for id, date, *rest in ROWS]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


def documents_of(reading):
    return [json.loads(line) for batch in reading.batches() for line in batch.body.split(b"\n")]


def upload(content, name="upload", max_bytes=1 << 24, **options):
    with read_upload(content, name, ReadOptions(**options), max_bytes=max_bytes) as reading:
        return documents_of(reading), reading


LINES = "\n".join(map(json.dumps, OBJECTS)).encode()
SAME = {
    "csv": table(),
    "windows": b"\xef\xbb\xbf" + table().replace(b"\n", b"\r\n"),
    "old mac": table().replace(b"\n", b"\r"),
    "semicolons": b"sep=;\n" + table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "title": b'"Comments" export, 5" wide\nExported,2020-04-01\n\n' + table(),
    "empty rows": table([HEADER, [], ROWS[0], [""] * 4, ["  "], ["---"] * 4, ROWS[1], []]),
    "joined files": table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "trailing delimiter": table([HEADER, *([*row, ""] for row in ROWS)]),
    "decomposed accents": table().replace("é".encode(), "e\u0301".encode()),
    "gzip": gzip.compress(table()),
    "json lines": LINES + b"\n \n",
    "json array": json.dumps(OBJECTS, indent=1).encode(),
    "json answer": json.dumps({"users": [{"name": "u"}], "count": 2, "tickets": OBJECTS}).encode(),
    "json objects": "\n".join(json.dumps(item, indent=1) for item in OBJECTS).encode(),
    "api documents": json.dumps(EXPECTED).encode(),
    "xlsx": workbook(data=[HEADER, *DATED]),
    "xlsx with notes": workbook(
        notes=[["Read me"]], data=[["Export"], [], *([None, *row] for row in [HEADER, *DATED])]
    ),
    "parquet": parquet(
        dict(zip(HEADER, map(list, zip(*DATED, strict=True)), strict=True))
        | {"date": pyarrow.array([row[1] for row in DATED], pyarrow.timestamp("ns")), "vector": [[0.5], [0.5]]}
    ),
}


@pytest.mark.parametrize("kind", SAME)
def test_every_form_gives_the_same_documents(kind):
    found, reading = upload(SAME[kind])
    assert (found, reading.refused) == (EXPECTED, [])


@pytest.mark.parametrize("kind", SAME)
def test_a_damaged_file_is_read_or_explained(kind):
    draw, refusals = random.Random(kind), 0
    for _ in range(20):
        content = bytearray(SAME[kind])
        content[draw.randrange(len(content))] = draw.randrange(256)
        try:
            upload(bytes(content[: draw.choice([None, draw.randrange(len(content))])]))
        except ReadError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("text", [table().decode(), json.dumps(OBJECTS, ensure_ascii=False)], ids=["csv", "json"])
def test_another_encoding_must_be_named(text, encoding):
    with pytest.raises(ReadError, match="--encoding"):
        upload(text.encode(encoding))
    assert upload(text.encode(encoding), encoding=encoding)[0] == EXPECTED


def test_broken_csv_rows_are_refused_by_their_lines():
    content = b'date,text,team\n2020,"two\nlines",a\n2020,one, too many,\n\n2020,"a" b,c\n2020,fine,a\n2020,"cut\nshort'
    found, reading = upload(content, "text/csv; charset=utf-8")
    assert sorted(document["text"] for document in found) == ["fine", "two\nlines"]
    assert [refusal.line for refusal in reading.refused] == [4, 6, 8]
    assert "up to 9" in reading.refused[2].reason


def test_quotation_marks_in_unquoted_tsv_are_text():
    texts = ['"Never" again', '"Open', 'shut"', "plain"]
    found, _ = upload("\n".join(["id\ttext", *(f"{n}\t{text}" for n, text in enumerate(texts))]).encode())
    assert [document["text"] for document in found] == texts


def test_a_single_column_keeps_its_commas():
    assert {d["text"] for d in upload(b"text\nyes, please\nno\n")[0]} == {"yes, please", "no"}


def test_a_broken_json_line_costs_only_itself():
    found, reading = upload(b'{"text": "cut\n' + LINES + b"\n[1]")
    assert (found, [refusal.line for refusal in reading.refused]) == (EXPECTED, [1, 4])


@pytest.mark.parametrize("form", ["%s", "[%s]"])
def test_half_an_emoji_and_long_numbers_survive_json(form):
    (document,), _ = upload(
        (form % r'{"id": 123456789012345678901, "text": "storm \ud83d", "tags": ["a", 1]}').encode()
    )
    assert (document["id"], document["metadata"]) == ("123456789012345678901", {"tags": "a, 1"})
    assert document["text"].startswith("storm ")


def test_one_document_with_a_list_is_not_taken_for_a_wrapper():
    (document,), _ = upload(json.dumps({"replies": [{"text": "b"}], "text": "a"}, indent=1).encode())
    assert document["text"] == "a"


def test_equally_likely_sheets_must_be_chosen_between():
    content = workbook(March=[HEADER, *DATED], April=[HEADER, DATED[0]])
    with pytest.raises(ReadError, match=r"'March', 'April'.*--sheet"):
        upload(content)
    assert upload(content, sheet="April")[0] == EXPECTED[1:]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "a.csv: It is empty"),
        (b"id,text\n", "a.csv", "no rows"),
        (b"1,2020-03-01,Storm\n2,2020-03-02,Calm\n", "a.csv", "--text one of '1', '2020-03-01', 'Storm'"),
        (SAME["gzip"][:-9], "a.csv.gz", "damaged or incomplete"),
        (SAME["json array"][:-30], "a.json", "not valid JSON at item 2"),
        (b"Storm\nCalm\n", "a.txt", "--format lines"),
        (b"text" + b",a" * 20_000 + b"\nStorm", "a.csv", "10,000 columns"),
        (b'[{"text": "a", "b": ' + b"[" * 5000 + b"]" * 5000 + b"}]", "a.json", "nested too deeply"),
        (b'{"a": ' * 100 + b"1" + b"}" * 100, "a.json", "past 32 levels"),
        (b'[{"' + b"k" * 2000 + b'": [1, 2]}]', "a.json", "a key of over"),
        (b'[{"text": "a", "date": 1e999999999}]', "a.json", "In date"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_explained(content, name, message):
    with pytest.raises(ReadError, match=message):
        upload(content, name)


@pytest.mark.parametrize("form", [b'text\nfine\n"%s', b'{"text": "a"}\n{"text": "%s"}', b'[{"text": "%s"}]'])
def test_an_endless_row_stops_the_file(form):
    with pytest.raises(ReadError, match="one row runs on"):
        upload(form % (b"word " * 3_300_000), max_bytes=1 << 25)


def test_a_long_decimal_id_keeps_its_digits():
    (document,), _ = upload(parquet({"id": [Decimal("1234567890123456789")], "text": ["a"]}))
    assert document["id"] == "1234567890123456789"


def test_a_text_file_is_read_as_told():
    assert len(upload(b"Storm\n\nCalm\n", "a.txt", format="lines")[0]) == 2
    assert upload(b"Storm\nCalm\n", "a.txt", format="text")[0][0]["text"] == "Storm\nCalm"


BOMBS = {
    "gzip": lambda: gzip.compress(b"text\n" + b"\n" * 2_000_000),
    "xlsx": lambda: workbook(data=[["text"], *[["a" * 30_000]] * 50]),
    "parquet": lambda: parquet({"text": ["a" * 30_000] * 50}),
    "long header": lambda: table([["text", "k" * 250], *[["a", "b"]] * 5000]),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_cannot_unpack_past_the_limit(kind):
    content = BOMBS[kind]()
    assert len(content) < 50_000
    with pytest.raises(TooLargeError, match="1,000,000 bytes"):
        upload(content, max_bytes=1_000_000)


def test_a_folder_is_dated_by_its_names_or_else_by_its_changes(tmp_path):
    def loaded():
        with read([tmp_path], ReadOptions()) as reading:
            return [(d["id"], d["timestamp"][:10], d.get("metadata")) for d in documents_of(reading)], reading

    (tmp_path / "talks").mkdir()
    for name in ["talks/2020-03-01 storm.txt", "1999-calm.md", ".hidden.txt", "photo.png"]:
        (tmp_path / name).write_text("words")
    (tmp_path / "2001.txt").write_bytes(b"caf\xe9")
    found, reading = loaded()
    assert found == [
        ("1999-calm.md", "1999-01-01", None),
        ("talks/2020-03-01 storm.txt", "2020-03-01", {"folder": "talks"}),
    ]
    assert "2001.txt: It is not utf-8" in str(reading.refused[0])

    (tmp_path / "undated.txt").write_text("words")
    os.utime(tmp_path / "undated.txt", (0, datetime(2005, 6, 7, tzinfo=UTC).timestamp()))
    found, reading = loaded()
    assert (found[0][:2], reading.files[0].columns.time) == (("undated.txt", "2005-06-07"), ("date modified",))
