"""Memory and rate at scale, through `topictide serve` on embedded storage. Linux only.

    python -m benchmarks.scale streams CORPUS     200 small streams in one worker
    python -m benchmarks.scale long CORPUS        3 million documents in one stream

The long stream repeats the corpus with new ids and later dates, and respells its rare words in each round, so that
the vocabulary keeps growing as a real one does.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

import msgspec

from benchmarks import corpus
from benchmarks.corpus import Row
from models.arrays import DAY, SECOND
from tests.servers import Service, Stream

_BATCH_DOCUMENTS = 2000
_RARE = 3


def megabytes(process: int, measure: str = "VmRSS") -> int:
    found = re.search(rf"{measure}:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    assert found
    return int(found[1]) // 1024


def endless(rows: list[Row]) -> Iterator[Row]:
    times = corpus.times(rows)
    span = (int(times.max() - times.min()) // DAY + 1) * DAY
    start = int(datetime(1800, 1, 1, tzinfo=UTC).timestamp()) * SECOND  # leaves room for the rounds before today
    counts = Counter(word for row in rows for word in row["text"].split())
    for turn in count():
        ending = "".join(chr(ord("a") + int(digit)) for digit in str(turn))
        for number, (row, offset) in enumerate(zip(rows, (times - times.min()).tolist(), strict=True)):
            words = (word + ending if counts[word] <= _RARE else word for word in row["text"].split())
            instant = datetime.fromtimestamp((start + turn * span + offset) // SECOND, UTC)
            yield {"id": f"{turn}-{number}", "text": " ".join(words), "timestamp": instant.isoformat()}


def load(stream: Stream, documents: Iterator[Row]) -> float:
    """Returns the seconds until all are processed. The bodies are made before the clock starts."""
    bodies = list(map(msgspec.json.encode, iter(lambda: list(islice(documents, _BATCH_DOCUMENTS)), [])))
    began = time.perf_counter()
    for body in bodies:
        while (reply := stream.request("POST", "/documents", content=body)).status_code == 429:
            time.sleep(0.1)
        reply.raise_for_status()
    stream.post("/flush")
    return time.perf_counter() - began


def many_streams(service: Service, documents: Iterator[Row], streams: int, each: int) -> None:
    (worker,) = service.children()
    print(f"idle worker {megabytes(worker)} MB")
    for _ in range(streams):
        load(service.stream(), islice(documents, each))
    time.sleep(2)  # until the worker has next reported
    held = re.findall(r"^topictide_streams_in_memory\S+ (\d+)", service.http.get("/metrics").text, re.MULTILINE)
    print(f"{streams} streams of {each:,} documents, {held[0]} in memory: peak {megabytes(worker, 'VmHWM')} MB")


def long_stream(service: Service, documents: Iterator[Row], total: int) -> None:
    (worker,), stream, rates = service.children(), service.stream(), []
    print("tenth  documents/s  worker MB  API MB  disk MB")
    for tenth in range(1, 11):
        rates.append(total // 10 / load(stream, islice(documents, total // 10)))
        disk = sum(file.stat().st_size for file in service.data.iterdir()) // 2**20
        print(
            f"{tenth:5}{rates[-1]:13,.0f}{megabytes(worker):11}{megabytes(service.process.pid):8}{disk:9}", flush=True
        )
    stored = stream.get()["documents"]["stored"]
    print(f"{stored:,} stored; the last tenth ran at {rates[-1] / rates[1]:.0%} of the second's rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["streams", "long"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, help="In each stream: 2,000 for streams, 3 million for long.")
    options = parser.parse_args()
    documents = endless(corpus.read(options.corpus))
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        if options.case == "streams":
            many_streams(service, documents, 200, options.documents or 2000)
        else:
            long_stream(service, documents, options.documents or 3_000_000)


if __name__ == "__main__":
    main()
