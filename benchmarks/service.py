"""Time every route, every command and the dashboard, on a small and a large stream of each corpus.

python -m benchmarks.service CORPUS.jsonl.gz... [--deployed]
"""

import argparse
import json
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks import corpus
from benchmarks.dashboard import time_views
from tests.servers import PostgresServer, RedisServer, Service, Stream, topictide, wait_until

SMALL = 2000
_ROUNDS = 5
_JSON = {"content-type": "application/json"}
Timings = dict[str, float]


@contextmanager
def running(deployed: bool) -> Iterator[tuple[Service, list[str]]]:
    """A private service, and the options that name its storage."""
    with ExitStack() as stack:
        folder, urls = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        if deployed:
            redis, postgres = RedisServer(folder).start(), PostgresServer().start()
            stack.callback(redis.kill)
            stack.callback(postgres.remove)
            urls = ["--redis", redis.url, "--database", postgres.new_database()]
        service = stack.enter_context(Service(folder / "data", *urls, "--allow-webhook-host", "127.0.0.1"))
        yield service, ["--data", str(service.data), *urls]


def as_documents(rows: list[corpus.Row]) -> list[corpus.Row]:
    return [
        {key: row[key] for key in ("id", "text", "timestamp")} | {"metadata": {"source": row.get("source", "none")}}
        for row in rows
    ]


def as_bodies(documents: list[corpus.Row]) -> list[bytes]:
    size = 2000 if len(documents) > 50_000 else 200
    return [json.dumps(documents[first : first + size]).encode() for first in range(0, len(documents), size)]


def send(stream: Stream, bodies: list[bytes]) -> None:
    for body in bodies:
        while (reply := stream.request("POST", "/documents", content=body, headers=_JSON)).status_code == 429:
            time.sleep(0.05)
        reply.raise_for_status()
    stream.post("/flush")


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    taken = []
    for _ in range(rounds):
        began = time.perf_counter()
        work()
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def time_reads(stream: Stream, sample: corpus.Row) -> Timings:
    topic = next(topic for topic in stream.get("/topics")["topics"] if topic["id"])
    word, source = topic["words"][0]["word"], sample["metadata"]["source"]
    values = {"topic": topic["id"], "word": word, "source": source, "document": sample["id"]}
    routes = [
        *("", "/documents", "/documents?topic={topic}", "/documents?q={word}", "/documents/{document}", "/metadata"),
        *("/topics", "/topics?q={word}", "/topics/{topic}", "/topics/{topic}/evolution"),
        *("/trends", "/trends?top=20", "/trends?where=source:{source}", "/trends?q={word}", "/trends?format=csv"),
        *("/divergence", "/trending", "/snapshots", "/graph", "/quality", "/alerts", "/bursts", "/fits"),
    ]
    for alert in stream.get("/alerts", limit=1)["alerts"]:
        values["alert"] = alert["id"]
        routes.append("/alerts/{alert}")

    def get(route: str) -> None:
        stream.request("GET", route.format(**values)).raise_for_status()

    timings = {f"GET {route or 'the stream'}": seconds(partial(get, route), _ROUNDS) for route in routes}
    return timings | {"GET /alerts/preview": seconds(lambda: get("/alerts/preview?sensitivity=2"))}


def time_writes(stream: Stream, sample: corpus.Row, receiver: str) -> Timings:
    first, second, *_ = [topic["id"] for topic in stream.get("/topics")["topics"] if topic["id"]] * 2
    hook, fit = {}, {}
    steps = {
        "POST /infer": lambda: stream.post("/infer", {"texts": [sample["text"]]}),
        "POST /documents, /flush": lambda: stream.load([sample | {"id": "one more"}]),
        "DELETE /documents/{id}": lambda: stream.call("DELETE", "/documents/one more"),
        "PUT the stream": lambda: stream.put(stop_words=sample["text"].split()[:1]),
        "PATCH /topics/{id}": lambda: stream.call("PATCH", f"/topics/{first}", json={"label": "Renamed"}),
        "POST /topics/{id}/merge": lambda: stream.post(f"/topics/{second}/merge", {"into": first}),
        "POST /topics": lambda: stream.post("/topics", {"words": ["zebra", "giraffe"]}),
        "POST /webhooks": lambda: hook.update(stream.post("/webhooks", {"url": receiver})),
        "POST /webhooks/{id}/test": lambda: stream.post(f"/webhooks/{hook['id']}/test"),
        "GET /webhooks, /deliveries": lambda: (stream.get("/webhooks"), stream.get("/deliveries")),
        "POST /fits, until done": lambda: (
            fit.update(stream.post("/fits", {"model": "ddtm", "topics": 20})),
            wait_until(lambda: stream.get(f"/fits/{fit['id']}")["state"] == "done", 900),
        ),
        "GET /trends?fit=": lambda: stream.get("/trends", fit=fit["id"]),
        "GET /fits/{id}/export": lambda: stream.request("GET", f"/fits/{fit['id']}/export"),
        "POST /rebuild": lambda: stream.post("/rebuild"),
        "GET /health, /metrics": lambda: (stream.http.get("/health"), stream.http.get("/metrics")),
    }
    return {name: seconds(step) for name, step in steps.items()}


def time_commands(service: Service, storage: list[str], documents: list[corpus.Row]) -> Timings:
    copy = Stream(service.http)
    client = ["--url", service.url, "--stream", copy.name]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.jsonl").write_text("\n".join(map(json.dumps, documents)))
        commands = {
            "--help": [],
            "load": [folder / "in.jsonl", *client],
            **dict.fromkeys(("topics", "trends", "alerts"), client),
            "export documents": ["--output", folder / "out.parquet", *client],
            "fit lda": ["--topics", "20", *client],
            "keys list": storage[:2] + storage[4:],
            "backup": [folder / "backup", *storage],
            "restore": [folder / "backup", "--data", folder / "restored"],
        }
        timings = {
            f"topictide {command}": seconds(partial(topictide, *command.split(), *options, check=True))
            for command, options in commands.items()
        }
        upload = (folder / "in.jsonl").read_bytes()[: 2**20].rpartition(b"\n")[0]
    timings["DELETE the stream"] = seconds(lambda: copy.call("DELETE"))
    timings["POST /files (up to 1 MB)"] = seconds(lambda: copy.call("POST", "/files", content=upload))
    copy.call("DELETE")
    return timings


def time_everything(service: Service, storage: list[str], documents: list[corpus.Row], receiver: str) -> Timings:
    stream, bodies = service.stream(), as_bodies(documents)
    timings = {"POST all documents, /flush": seconds(lambda: send(stream, bodies))}
    timings |= time_reads(stream, documents[-1])
    timings |= {f"dashboard: {view}": taken for view, taken in time_views(service.url, stream.name, 1).items()}
    timings |= time_writes(stream, documents[-1], receiver)
    stream.call("DELETE")
    return timings | time_commands(service, storage, documents)


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None: ...


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--deployed", action="store_true", help="use private Redis and PostgreSQL servers")
    arguments = parser.parse_args()
    columns: dict[str, Timings] = {}
    with (
        running(arguments.deployed) as (service, storage),
        ThreadingHTTPServer(("127.0.0.1", 0), _Receiver) as receiver,
    ):
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        for path in arguments.corpora:
            documents = as_documents(corpus.read(path))
            for some in (documents[:SMALL], documents):
                title = f"{path.name.partition('.')[0]} {len(some):,}"
                columns[title] = time_everything(service, storage, some, f"http://127.0.0.1:{receiver.server_port}/")
        receiver.shutdown()
    print("| Milliseconds |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name in dict.fromkeys(name for timings in reversed(columns.values()) for name in timings):
        cells = (f"{1000 * timings[name]:,.0f}" if name in timings else "" for timings in columns.values())
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
