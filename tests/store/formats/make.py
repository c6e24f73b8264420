"""Store a data folder of the current format, once for each release that changes it.

python -m tests.store.formats.make
"""

import json
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from store import entries
from store.migrations import FORMAT
from store.storage import Location, Storage
from store.streams import get_stream
from tests.feeds import themed
from tests.servers import Service, Stream, wait_until


def answers(stream):
    """What must read the same in every later release."""
    periods = stream.get("/trends", interval="1d", end="2021-03-20")["periods"]
    return {
        "settings": {name: stream.get()["settings"][name] for name in ("timezone", "stop_words")},
        "documents": [
            [each[key] for key in ("id", "text", "timestamp", "metadata")]
            for each in stream.listing("documents", end="2021-03-20")
        ],
        "counts": [[period["start"], period["documents"]] for period in periods],
        "search": [each["id"] for each in stream.listing("documents", q="E4012", end="2021-03-20")],
        "named": [topic["id"] for topic in stream.listing("topics") if topic["label"] == "Space"],
        "alerts": [
            [alert["id"], alert["detected_at"], alert["words"]] for alert in stream.listing("alerts", end="2021-03-20")
        ],
        "fit": [
            period["shares"] for period in stream.get("/trends", interval="1w", fit=1, end="2021-03-15")["periods"]
        ],
        "webhooks": [hook["id"] for hook in stream.listing("webhooks")],
    }


def fill(stream):
    documents = themed(1200, minutes=15)
    for number, document in enumerate(documents[1000:1020]):
        document["text"] = f"login E4012 {document['text'].split()[0]} {themed(1, seed=number, words=2)[0]['text']}"
    stream.put(timezone="Europe/Berlin", stop_words=["anchor"]).load(documents)
    stream.call("PATCH", f"/topics/{stream.get('/topics', q='rocket')['topics'][0]['id']}", json={"label": "Space"})
    hook = stream.post("/webhooks", {"url": "http://127.0.0.1:9/"})
    stream.call("PATCH", f"/webhooks/{hook['id']}", json={"paused": True})
    stream.post("/fits", {"model": "ddtm", "topics": 4, "interval": "1w"})
    wait_until(lambda: stream.get("/fits/1")["state"] == "done", 120)
    stream.call("DELETE", "/documents/d000005")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Service(folder, "--allow-webhook-host", "127.0.0.1") as service:
            fill(Stream(service.http, "kept"))
            service.process.terminate()  # which writes a checkpoint
            service.process.wait()
            service.start()
            stream = Stream(service.http, "kept").load(themed(1230, minutes=15)[1200:])  # left to be replayed
            (folder / "answers.json").write_text(json.dumps(answers(stream)))
        storage = Storage.open(Location(folder))
        with storage.database.reading() as connection:
            identifier = get_stream(connection, "kept").id
        entries.send(
            storage.log, identifier, entries.Documents(["pending"], ["rocket launch"], [1617235200000000], [None])
        )
        storage.close()
        with closing(sqlite3.connect(folder / "database.sqlite")) as database:
            database.executescript("DELETE FROM workers; UPDATE streams SET owner = NULL; VACUUM")
        for file in ("database.sqlite", "log.sqlite"):  # closing does this only once the killed worker has let go
            with closing(sqlite3.connect(folder / file)) as database:
                assert database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
        with tarfile.open(Path(__file__).with_name(f"{FORMAT}.tar.xz"), "w:xz") as archive:
            for file in ("database.sqlite", "log.sqlite", "answers.json"):
                archive.add(folder / file, file)


if __name__ == "__main__":
    main()
