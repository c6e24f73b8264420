"""Where each microsecond of a document goes: processor time by stage, on embedded storage.

python -m benchmarks.stages CORPUS.jsonl.gz [--limit N]
"""

import argparse
import functools
import gc
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from app.ingest.items import Posted, read_documents
from benchmarks import corpus
from models import pipeline
from models.bursts.detector import BurstDetector
from models.dynamics.live import LiveDynamics
from models.settings import Settings
from models.text.tokenizer import Tokenizer
from models.topics.online import OnlineTopics
from store import documents, entries, findings, ledger
from store.leases import Lease
from store.storage import Location, Storage
from store.streams import create_stream
from workers import recorder
from workers.runner import Runner
from workers.trouble import Trouble
from workers.warmup import warm_up

API_STAGE = "API: parse, check, append to the log"
STAGES = {
    "Look up ids": [(recorder, "judge")],
    "Tokenise": [(Tokenizer, "split")],
    "Clock and copies": [(pipeline.Intake, "admit")],
    "Learn topics": [(OnlineTopics, "learn")],
    "Collect weights and topic words": [(OnlineTopics, "take_changes")],
    "Burst trigger and alerts": [(BurstDetector, "observe")],
    "BBTM for each slice": [(BurstDetector, "close_slice")],
    "Kalman filter": [(LiveDynamics, "observe"), (LiveDynamics, "close_slice")],
    "Insert rows": [(documents.DocumentTable, "insert")],
    "Search index and metadata": [(ledger.Ledger, "append")],
    "Write blocks and tallies": [
        *((ledger.Ledger, name) for name in ("assign", "write_search_index", "_write_blocks")),
        (ledger, "_sum_changes"),
        (ledger.Tallies, "add"),
    ],
    "Write topics and spellings": [(findings, "write_topics"), (findings, "write_spellings")],
}
seconds: Counter[str] = Counter()


def watch(stage, owner, name):
    original = getattr(owner, name)

    @functools.wraps(original)
    def timed(*args, **kwargs):
        began = time.thread_time()
        try:
            return original(*args, **kwargs)
        finally:
            seconds[stage] += time.thread_time() - began

    setattr(owner, name, timed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--limit", type=int, default=150_000)
    arguments = parser.parse_args()
    rows = corpus.read(arguments.corpus, arguments.limit)
    posted = [{key: row[key] for key in ("id", "text", "timestamp")} for row in rows]
    count, size = len(posted), 2000 if len(posted) > 50_000 else 200
    bodies = [json.dumps(posted[first : first + size]).encode() for first in range(0, count, size)]
    del rows, posted

    warm_up()
    gc.freeze()
    for stage, places in STAGES.items():
        for owner, name in places:
            watch(stage, owner, name)
    with tempfile.TemporaryDirectory() as folder:
        storage = Storage.open(Location(Path(folder)))
        stream = create_stream(storage.database, "stages", Settings())
        began = time.process_time()
        for body in bodies:
            batch, _ = read_documents(Posted(body, by_line=False, skip_errors=False), stream.settings.zone)
            entries.send(storage.log, stream.id, batch)
        seconds[API_STAGE] = time.process_time() - began

        sys.setswitchinterval(0.0002)
        lease = Lease.claim(storage.database, stream.id, "stages")
        runner, began_working = Runner(lease, storage.log, Trouble()), time.perf_counter()
        while storage.log.waiting():
            runner.step()
        elapsed, total = time.perf_counter() - began_working, time.process_time() - began
        storage.close()
        disk = sum(file.stat().st_size for file in Path(folder).glob("database*"))

    seconds["Read the log, commit, and the rest"] = total - seconds.total()
    for stage, spent in [*seconds.items(), ("All processor time", total), ("The worker's elapsed time", elapsed)]:
        print(f"{stage:40} {1e6 * spent / count:7.2f} µs")
    print(f"{'Database':40} {disk / count:7.0f} bytes")


if __name__ == "__main__":
    main()
