"""Kill the parts of a deployment at random while documents flow, then compare it with an unbroken run.

    python -m benchmarks.faults --kills 100

Needs redis-server and PostgreSQL's programs; it starts servers of its own.
"""

import argparse
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cluster import Cluster, batches_with_replacements, insist, results, send
from tests.servers import Stream

_BATCH_DOCUMENTS = 20
_PAUSE = 0.1
_BATCHES_PER_KILL = 150


def send_until(stream: Stream, batches: list[list[dict[str, object]]], stop: threading.Event) -> int:
    """Returns how many batches were acknowledged."""
    for count, batch in enumerate(batches):
        if stop.wait(_PAUSE):
            return count
        insist(stream, "/documents", batch)
    raise RuntimeError("The documents ran out before the kills did.")


def kill_one(cluster: Cluster, stream: Stream, part: str) -> float:
    """Returns the seconds from the kill until the stream commits again. A worker is not replaced before that."""
    victim = cluster.owner(stream) if part == "worker" else getattr(cluster, part)
    time.sleep(random.random() / 2)
    began = time.monotonic()
    victim.kill()
    if part != "worker":
        victim.start()
    insist(stream, "/flush")
    seconds = time.monotonic() - began
    if part == "worker":
        victim.start()
    return seconds


def silence_owner(cluster: Cluster, stream: Stream) -> float:
    """The takeover from a worker whose sessions stay open, as when its machine is unplugged."""
    owner = cluster.owner(stream)
    began = time.monotonic()
    owner.pause()
    insist(stream, "/flush")
    seconds = time.monotonic() - began
    owner.resume()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    parts = random.choices(["worker", "api", "redis", "postgres"], [2, 1, 1, 1], k=options.kills)
    batches = batches_with_replacements(_BATCHES_PER_KILL * (options.kills + 2), _BATCH_DOCUMENTS, options.seed)
    waits: dict[str, list[float]] = {part: [] for part in parts}

    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster, ThreadPoolExecutor(1) as sender:
        broken, stop = cluster.stream(), threading.Event()
        sending = sender.submit(send_until, broken, batches, stop)
        try:
            for part in parts:
                waits[part].append(kill_one(cluster, broken, part))
            waits["paused worker"] = [silence_owner(cluster, broken)]
        finally:
            stop.set()
        sent = batches[: sending.result()]
        send(unbroken := cluster.stream(), sent)
        found, expected = results(broken), results(unbroken)

    acknowledged = {document["id"] for batch in sent for document in batch}
    stored = Counter(document["id"] for document in found["documents"])
    doubled = stored.total() - len(stored) + found["account"]["replaced"] - (len(sent) - 1)
    print(f"{options.kills} kills, {len(acknowledged):,} documents acknowledged")
    print(f"lost {len(acknowledged - stored.keys())}, doubled {doubled}")
    print(
        "differs from an unbroken run in:", ", ".join(key for key in found if found[key] != expected[key]) or "nothing"
    )
    for part, seconds in waits.items():
        median, most = statistics.median(seconds), max(seconds)
        print(f"{part:14}{len(seconds):4} times, next commit after {median:.1f} s (at most {most:.1f} s)")
    raise SystemExit(found != expected)


if __name__ == "__main__":
    main()
