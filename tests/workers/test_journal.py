"""Results are a function of the journal."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from models.arrays import DAY
from models.periods import now
from models.weights import TOTAL
from store import entries
from store.blocks import BLOCK_SIZE, list_blocks
from store.tables.streams import closed_slices
from store.tallies import LEADS
from tests.feeds import START, THEMES, themed
from tests.workers.harness import Bench


def leads(bench):
    return sum(count for (_, _, item), count in bench.tallies()[0].items() if item == LEADS)


def eventful_journal(seed):
    """Runs of documents, some late, long, empty or replacing others, with commands between the runs."""
    draw = np.random.default_rng(seed)
    documents = themed(5000, seed=seed)
    for place in draw.integers(100, len(documents), 300):
        other = documents[draw.integers(place)]
        changes = [
            {"id": other["id"]},
            {"timestamp": other["timestamp"]},
            {"text": "the"},
            {"text": other["text"] * 9},
            other,
        ]
        documents[place] = documents[place] | changes[draw.integers(len(changes))]
    commands = [
        entries.Delete("d000700"),
        entries.Configure({"stop_words": ["ferry"], "sensitivity": 2.0}),
        entries.Merge(2, 1),
        entries.Seed(["tulip", "hedge"]),
        entries.Delete("d004990"),
    ]
    return list(zip(np.array_split(np.array(documents), len(commands)), commands, strict=True))


@pytest.mark.parametrize("seed", [0, 1])
def test_batching_checkpoints_and_crashes_change_no_result(storage, seed):
    draw = np.random.default_rng(seed)
    steady, shaken = Bench(storage, "steady"), Bench(storage, "shaken")

    for documents, command in eventful_journal(seed):
        steady.post(documents).ask(command)
        for batch in np.split(documents, sorted([1, 2, *draw.integers(len(documents), size=5)])):
            shaken.post(batch)
            if draw.random() < 0.3:
                shaken.ask(entries.Scrub())
            if draw.random() < 0.4:
                shaken.restart()
        shaken.ask(command)

    assert shaken.results() == steady.results()
    assert shaken.tallies() == shaken.recount()
    assert {sum(weights.values()) for _, weights in shaken.documents().values()} == {0, TOTAL}


def test_an_entry_that_is_read_twice_counts_once(storage):
    bench = Bench(storage)
    bench.queue([{"id": "a", "text": "harbour ferry"}])
    [first] = storage.log.read(bench.id, 1)
    bench.post([{"id": "a", "text": "bakery bread"}])

    storage.log.append(bench.id, first.payload, 1)
    bench.drain()

    assert bench.documents()["a"][0].text == "bakery bread"


def test_repeats_relabellings_and_replacements_are_told_apart(storage):
    first = {"id": "a", "text": "harbour ferry", "timestamp": "2020-01-01", "metadata": {"paid": 1}}
    bench = Bench(storage).post([first, first])
    original, _ = bench.documents()["a"]

    bench.post([first | {"metadata": {"paid": True}}])
    relabelled, _ = bench.documents()["a"]
    bench.post([{"id": "a", "text": "bakery bread"}])
    replacement, _ = bench.documents()["a"]

    assert (relabelled.number, relabelled.metadata["paid"] is True) == (original.number, True)
    assert (replacement.text, replacement.time, replacement.metadata) == ("bakery bread", original.time, None)
    assert (bench.stream.next_document, bench.stream.replaced, leads(bench)) == (2, 1, 1)


def test_deleting_every_document_leaves_no_count_and_after_a_scrub_no_text(storage):
    documents = themed(40)
    bench = Bench(storage).post(documents)

    outcomes = [bench.ask(entries.Delete(document["id"])) for document in [*documents, documents[0]]]

    assert outcomes[-1]["status"] == 404
    assert bench.tallies() == ({}, {})
    assert bench.stream.scrub_at is not None
    bench.ask(entries.Scrub())
    assert (bench.rows(), bench.stream.scrub_at) == ([], None)
    bench.restart()
    assert len(bench.post(themed(300, prefix="e")).documents()) == leads(bench) == 300
    assert bench.tallies() == bench.recount()


def test_the_first_documents_end_up_with_the_topics_of_their_themes(storage):
    bench = Bench(storage)
    for document in themed(200):
        bench.queue([document])
    bench.drain()

    earliest = [bench.documents()[f"d{number:06}"] for number in range(20)]

    pairs = {(document.metadata["theme"], next(iter(weights))) for document, weights in earliest}
    assert len({topic for _, topic in pairs} - {0}) == len({theme for theme, _ in pairs}) == len(pairs)


def test_a_new_version_teaches_and_counts_only_its_changes(storage):
    bench = Bench(storage, versions="diff").post(themed(600))
    first = {"id": "page", "text": "\n".join([THEMES["harbour"]] * 3), "timestamp": "2021-03-03"}
    second = first | {"text": f"{first['text']}\n{THEMES['orbit']}", "timestamp": "2021-03-04"}

    bench.post([first, second, first, second])

    found = bench.documents()
    orbit = next(weights for document, weights in found.values() if document.metadata["theme"] == "orbit")
    assert (found["page"][0].text, found["page"][1].keys()) == (second["text"], orbit.keys())
    assert leads(bench) == 602
    bench.ask(entries.Delete("page"))
    assert leads(bench) == 600


def test_retention_removes_texts_and_keeps_counts_also_through_a_rebuild(storage):
    bench = Bench(storage).post(themed(3000))
    before = bench.tallies()
    horizon = int((START + timedelta(days=10)).timestamp()) * 1_000_000

    bench.ask(entries.Expire(horizon))
    bench.ask(entries.Scrub())

    assert bench.tallies() == before
    assert len(bench.rows()) == 3000 - bench.stream.expired == 3000 - 1440
    assert (
        bench.read(lambda connection, stream: list_blocks(connection, stream.generation))[0].block == 1440 // BLOCK_SIZE
    )
    bench.ask(entries.Rebuild())
    for kept, was in zip(bench.tallies(), before, strict=True):
        assert {key: n for key, n in kept.items() if key[0] < horizon} == {
            key: n for key, n in was.items() if key[0] < horizon
        }
    assert leads(bench) == 3000


def test_expired_documents_that_are_sent_again_count_once(storage):
    posted = themed(1500)
    bench = Bench(storage).post(posted[1:])
    for hours in (100.5, 200):
        bench.ask(entries.Expire(int((START + timedelta(hours=hours)).timestamp()) * 1_000_000))

    assert leads(bench.post(posted[1:100]).post(posted[1:])) == 1499
    bench.ask(entries.Configure({"slice": "1w", "timezone": "Asia/Tokyo"}))
    assert leads(bench.post(posted)) == 1500  # the first is as old as the others, but was never sent
    assert leads(bench.post([posted[5] | {"timestamp": "2021-04-01"}])) == 1501


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_expired_counts_stay_in_their_month_when_the_zone_changes(storage, zone):
    bench = Bench(storage, slice="1mo").post(themed(300, start=START.replace(day=10)))
    bench.ask(entries.Expire(now()))

    bench.ask(entries.Configure({"timezone": zone}))

    march = int(START.replace(tzinfo=bench.stream.settings.zone).timestamp()) * 1_000_000
    assert ({start for start, _, _ in bench.tallies()[0]}, leads(bench)) == ({march}, 300)


def test_a_merge_sees_the_topics_of_the_documents_just_before_it(storage):
    hurried, patient = Bench(storage, "hurried"), Bench(storage, "patient")
    hurried.queue(themed(300))
    patient.post(themed(300))

    assert hurried.ask(entries.Merge(1, 2)) == patient.ask(entries.Merge(1, 2)) == {"topic": 2}
    assert hurried.results() == patient.results()


def test_a_turn_that_is_out_of_time_leaves_the_other_entries_for_the_next(storage, monkeypatch):
    monkeypatch.setattr("workers.turn._SECONDS_FOR_ONE_READ", -1)
    bench = Bench(storage)
    for prefix in "abc":
        bench.queue(themed(10, prefix=prefix))

    bench.runner.step()
    assert leads(bench) == 10
    bench.drain()
    assert leads(bench) == 30


def test_a_tick_closes_the_slice_of_a_live_stream_only(storage):
    today = datetime.now(UTC).replace(microsecond=0)
    live = Bench(storage, "live").post(themed(30, start=today, minutes=0))
    archive = Bench(storage, "archive").post(themed(30))

    assert (archive.stream.tick_at, live.stream.tick_at < now() + 2 * DAY) == (None, True)
    for bench in (live, archive):
        bench.ask(entries.Tick(now() + 3 * DAY))

    closed = live.read(lambda connection, _: connection.execute(closed_slices.select()).all())
    assert [(row.generation, row.start) for row in closed] == [
        (live.stream.generation, int(today.timestamp()) // 86_400 * DAY)
    ]
    assert live.stream.clock > now() + DAY


def test_an_unreadable_entry_does_not_block_its_stream(storage):
    bench = Bench(storage)
    storage.log.append(bench.id, b"\xc1 not an entry", 0)

    assert len(bench.post(themed(5)).documents()) == 5
