"""Compare the burst detector with published ones on a corpus file, and its Gibbs kernel with bitermplus.

    python -m benchmarks.bursts alerts CORPUS.jsonl.gz EVENTS.json
    python -m benchmarks.bursts speed CORPUS.jsonl.gz

EVENTS.json is a list of {"name", "not_before", "words"}. An event starts with the first document from `not_before` on
that has one of its words. It is caught if, within a day, an alert has one of them among its first five. All detectors
get the same tokens, without copies, and each baseline may raise its best alerts, as many as ours raised.
"""

import argparse
import json
import time
from pathlib import Path

import bitermplus  # type: ignore[import-untyped]
import numpy as np
from scipy.sparse import csr_matrix

from benchmarks import burst_peers, corpus
from models.arrays import DAY, HOUR, MINUTE, Float64s, Int32s, Int64s, owners, take_rows
from models.batch import Batch
from models.biterms import BitermModel, extract_biterms
from models.bursts.detector import BurstDetector
from models.kernel import new_generator
from models.pipeline import Intake
from models.settings import Settings
from models.text.tokenizer import Tokenizer

Named = list[tuple[int, set[int]]]
"""Instants, each with some word ids."""


def batch_of(texts: list[str], times: Int64s) -> Batch:
    return Intake(Settings()).take(np.arange(len(texts)), texts, times, times, np.zeros(len(texts), np.uint64))


def ids_of(words: list[str]) -> set[int]:
    return set(Tokenizer().split([" ".join(words)]).words.tolist())


def our_alerts(batch: Batch) -> tuple[Named, float]:
    """The alerts, and the seconds that they and each day's bursty topics took. No topics are given."""
    detector, events = BurstDetector(seed=0, timezone="UTC", sensitivity=1.0), []
    days = batch.clock // DAY
    starts = [0, *(np.flatnonzero(np.diff(days)) + 1).tolist()]
    began = time.perf_counter()
    for first, stop in zip(starts, [*starts[1:], len(batch)], strict=True):
        events += detector.observe(batch.rows(first, stop), np.zeros(stop - first, np.int32))
        detector.close_slice(int(days[first]) * DAY, int(days[first] + 1) * DAY)
    seconds = time.perf_counter() - began
    opened = [event for event in events if event.kind == "burst.opened"]
    return [(event.detected_at, ids_of([word for word, _ in event.words[:5]])) for event in opened], seconds


def read_events(path: Path, batch: Batch) -> Named:
    listed, events = json.loads(path.read_text(encoding="utf-8-sig")), []
    token_times = batch.times[owners(batch.tokens.offsets)]
    for event, earliest in zip(listed, corpus.times([{"timestamp": e["not_before"]} for e in listed]), strict=True):
        words = ids_of(event["words"])
        mentions = token_times[
            np.isin(batch.tokens.words, np.array(list(words), np.uint64)) & (token_times >= earliest)
        ]
        if not len(mentions):
            raise SystemExit(f"No document mentions {event['name']!r}. Check its words and its not_before.")
        events.append((int(mentions.min()), words))
    return events


def delays(alerts: Named, events: Named) -> Float64s:
    """Minutes until each event was caught, or infinity."""
    waits = [[at - start for at, said in alerts if 0 <= at - start < DAY and said & words] for start, words in events]
    return np.array([min(found, default=np.inf) / MINUTE for found in waits])


def numbered(batch: Batch) -> tuple[Int64s, Int64s, Int32s, list[int]]:
    """The times, offsets and word numbers of the documents that are no copies, and each number's word id."""
    rows = np.flatnonzero(~batch.echo)
    offsets, cells = take_rows(batch.tokens.offsets, rows)
    vocabulary, words = np.unique(batch.tokens.words[cells], return_inverse=True)
    return batch.times[rows], offsets, words.astype(np.int32), vocabulary.tolist()


def compare_alerts(rows: list[corpus.Row], events_path: Path) -> None:
    texts, all_times = [row["text"] for row in rows], corpus.times(rows)
    batch = batch_of(texts, all_times)
    events, days = read_events(events_path, batch), (all_times[-1] - all_times[0]) / DAY
    ours, _ = our_alerts(batch)

    def report(name: str, alerts: Named) -> None:
        waited = delays(alerts, events)
        caught = f"{np.isfinite(waited).sum()} of {len(events)}"
        print(f"| {name} | {caught} | {np.median(waited):.0f} | {len(alerts) / days:.1f} |", flush=True)

    print("| Detector | Events caught | Median delay, minutes | Alerts a day |\n|---|---|---|---|")
    report("Topictide", ours)
    times, offsets, words, ids = numbered(batch)
    for name, scored in (
        ("SigniTrend, by the day", burst_peers.signitrend(times, offsets, words, DAY)),
        ("SigniTrend, by the hour", burst_peers.signitrend(times, offsets, words, HOUR)),
        ("BBTM as published, by the day", burst_peers.sliced_bbtm(times, offsets, words, DAY, 5)),
        ("BBTM without its rule against rare pairs", burst_peers.sliced_bbtm(times, offsets, words, DAY, 0)),
    ):
        best = sorted(scored, key=lambda alert: -alert[0])[: len(ours)]
        report(name, [(at, {ids[word] for word in said[:5]}) for _, (at, said) in best])

    shuffled = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))]
    print(f"\nTopictide's alerts with the texts shuffled: {len(our_alerts(batch_of(shuffled, all_times))[0])}")


def compare_speed(rows: list[corpus.Row], topics: int = 20, sweeps: int = 10) -> None:
    batch = batch_of([row["text"] for row in rows], corpus.times(rows))
    our_alerts(batch.rows(0, min(len(batch), 5000)))  # loads the kernels
    print(f"Detector: {our_alerts(batch)[1] / len(batch) * 1e6:.1f} µs a document")

    _, offsets, words, ids = numbered(batch.rows(0, min(len(batch), 20_000)))
    biterms = extract_biterms(offsets, words)
    ones = np.ones(len(biterms.first), np.float32)
    model = BitermModel(biterms, ones, n_words=len(ids), n_topics=topics, alpha=50 / topics, generator=new_generator(0))
    model.sweep()
    began = time.perf_counter()
    model.sweep(sweeps)
    ours = time.perf_counter() - began

    counts = csr_matrix((np.ones(len(words), np.int64), words, offsets))
    pairs = [np.column_stack([biterms.first, biterms.second]).tolist()]

    def their_seconds(iterations: int) -> float:
        peer = bitermplus.BTM(counts, np.array(ids).astype(str), T=topics, alpha=50 / topics, beta=0.01, seed=1)
        began = time.perf_counter()
        peer.fit(pairs, iterations=iterations, verbose=False)
        return time.perf_counter() - began

    theirs = (their_seconds(1 + 3 * sweeps) - their_seconds(1)) / 3  # leaves out its setting up
    for name, seconds in (("Topictide", ours), ("bitermplus", theirs)):
        print(f"{name}: {len(ones) * sweeps / seconds / 1e6:.1f} million biterms a second at {topics} topics")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    alerts, speed = commands.add_parser("alerts"), commands.add_parser("speed")
    for command in (alerts, speed):
        command.add_argument("corpus", type=Path)
    alerts.add_argument("events", type=Path)
    options = parser.parse_args()
    if options.command == "alerts":
        compare_alerts(corpus.read(options.corpus), options.events)
    else:
        compare_speed(corpus.read(options.corpus))


if __name__ == "__main__":
    main()
