"""The service under load: single-document POSTs from many clients, and queries while ingest runs flat out.

python -m benchmarks.load CORPUS.jsonl.gz [--deployed]
"""

import argparse
import asyncio
import json
import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.service import as_bodies, as_documents, running, seconds, send
from tests.servers import Service, Stream

_CLIENTS = 32
_SINGLE_POSTS = 20_000


async def _post_singly(service: Service, stream: Stream, documents: list[corpus.Row]) -> None:
    """Over bare sockets, because a full HTTP client would take more of the cores than the service does."""
    head = f"POST {stream.path}/documents HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n".encode()
    bodies = (json.dumps(document).encode() for document in documents)

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", service.http.base_url.port)
        for body in bodies:
            writer.write(head % len(body) + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            if not answer.startswith(b"HTTP/1.1 202"):
                raise RuntimeError(answer)
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", answer)[0]))
        writer.close()

    await asyncio.gather(*(client() for _ in range(_CLIENTS)))


def single_posts_a_second(service: Service, documents: list[corpus.Row]) -> float:
    stream = service.stream()
    taken = seconds(lambda: (asyncio.run(_post_singly(service, stream, documents)), stream.post("/flush")))
    if stream.get()["documents"]["stored"] != len(documents):
        raise RuntimeError("Documents were lost.")
    return len(documents) / taken


def queries_during_ingest(service: Service, documents: list[corpus.Row]) -> dict[str, list[float]]:
    """Seconds for each query, asked in turn while the last two thirds of the corpus go in."""
    stream, bodies, taken = service.stream(), as_bodies(documents), defaultdict(list)
    send(stream, bodies[: len(bodies) // 3])
    topic = next(topic for topic in stream.get("/topics")["topics"] if topic["id"])
    queries = {
        "trends": ("/trends", {"interval": "1w"}),
        "divergence": ("/divergence", {"interval": "1w"}),
        "topics": ("/topics", {"status": "live"}),
        "evolution": (f"/topics/{topic['id']}/evolution", {}),
        "documents": ("/documents", {"topic": topic["id"], "limit": 50}),
        "search": ("/documents", {"q": topic["words"][0]["word"], "limit": 50}),
    }
    with ThreadPoolExecutor(1) as sender:
        sending = sender.submit(send, stream, bodies[len(bodies) // 3 :])
        while not sending.done():
            for name, (route, parameters) in queries.items():
                began = time.perf_counter()
                stream.request("GET", route, params=parameters).raise_for_status()
                taken[name].append(time.perf_counter() - began)
        sending.result()
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--deployed", action="store_true", help="use private Redis and PostgreSQL servers")
    arguments = parser.parse_args()
    documents = as_documents(corpus.read(arguments.corpus))
    with running(arguments.deployed) as (service, _):
        rate = single_posts_a_second(service, documents[:_SINGLE_POSTS])
        print(f"Single documents from {_CLIENTS} clients: {rate:,.0f} a second")
        for name, taken in queries_during_ingest(service, documents).items():
            print(f"{name:12} p95 {1000 * np.percentile(taken, 95):4.0f} ms of {len(taken)} queries during ingest")


if __name__ == "__main__":
    main()
