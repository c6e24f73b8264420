from collections import Counter, defaultdict

import pytest
from sqlalchemy import func, select

from store import entries
from store.streams import sweep
from store.tables.streams import documents
from store.topics import edit_topic, read_topics
from tests.feeds import themed
from tests.workers.harness import Bench


def topics_of_themes(bench):
    known, counts = bench.read(read_topics), defaultdict(Counter)
    for document, weights in bench.documents().values():
        topic = known[next(iter(weights))]
        counts[document.metadata["theme"]][topic.merged_into or topic.id] += 1
    return {theme: count.most_common(1)[0][0] for theme, count in counts.items()}


def clusters(bench):
    members = defaultdict(set)
    for name, (_, weights) in bench.documents().items():
        members[next(iter(weights))].add(name)
    return sorted(map(sorted, members.values()))


def test_the_order_of_feed_and_archive_does_not_matter_after_a_rebuild(storage):
    stream = themed(3000)
    in_order = Bench(storage, "ordered").post(stream)
    mixed = Bench(storage, "mixed").post(stream[2000:]).post(stream[:2000])
    before = topics_of_themes(mixed)

    mixed.ask(entries.Rebuild())

    assert clusters(mixed) == clusters(in_order)
    assert topics_of_themes(mixed) == before
    assert mixed.tallies() == mixed.recount()


@pytest.mark.parametrize("size", [1, 6])
def test_new_documents_behind_a_later_slice_are_counted_until_a_rebuild(storage, size):
    sent = [("a", "02T12"), ("same slice", "02T01"), ("b", "01T23"), ("c", "03T00"), ("d", "02T23"), ("a", "01T00")]
    posted = [{"id": name, "text": "harbour storm", "timestamp": f"2021-03-{time}:00"} for name, time in sent]
    bench = Bench(storage)
    for first in range(0, len(posted), size):
        bench.post(posted[first : first + size]).restart()
    assert bench.post(posted).stream.out_of_order == 2

    bench.ask(entries.Rebuild())
    assert bench.stream.out_of_order == 0
    assert bench.post([posted[2] | {"id": "e"}]).stream.out_of_order == 1


def test_names_merges_and_seeds_outlive_a_rebuild_and_a_restart(storage):
    bench = Bench(storage).post(themed(1500))
    ids = topics_of_themes(bench)
    with storage.database.writing() as connection:
        edit_topic(connection, bench.stream, ids["orbit"], label="Space")
    bench.ask(entries.Merge(ids["bakery"], ids["garden"]))
    seeded = bench.ask(entries.Seed(["zebra", "giraffe", "savanna"]))["topic"]

    bench.ask(entries.Configure({"slice": "1w"}))
    bench.restart()
    bench.post([{"id": "z", "text": "zebra giraffe savanna", "timestamp": "2021-03-12", "metadata": {"theme": "zoo"}}])

    assert bench.stream.settings.slice == "1w"
    assert topics_of_themes(bench) == ids | {"bakery": ids["garden"], "zoo": seeded}
    known = bench.read(read_topics)
    assert (known[ids["orbit"]].label, known[ids["bakery"]].merged_into) == ("Space", ids["garden"])


def test_a_rebuild_that_is_cut_short_starts_again_and_leaves_nothing_behind(storage):
    bench = Bench(storage).post(themed(1200))
    before = bench.results()
    entries.send(storage.log, bench.id, entries.Rebuild())

    for _ in range(2):  # one step of each pass, short of the switch
        bench.runner.step()
    assert bench.results() == before
    bench.restart()
    bench.drain()
    sweep(storage.database)

    assert bench.results()[0] == before[0]
    assert bench.read(lambda connection, _: connection.scalar(select(func.count()).select_from(documents))) == 1200
