"""Faults inside the stream loop, which runs in the test's own process so that they can be planted."""

import time

import pytest
from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from models.text.tokenizer import Tokenizer
from store import entries
from store.documents import DocumentTable
from store.errors import LeaseLostError
from store.leases import Lease, forget_worker, renew
from store.packing import seal, unseal
from store.tables.streams import checkpoints, streams
from store.vitals import Vitals
from tests.feeds import themed
from tests.servers import wait_until
from tests.workers.harness import Bench
from workers import loop as loop_module
from workers import memory
from workers.loop import StreamLoop
from workers.membership import Membership


class Death(BaseException):
    """Passes every handler and leaves nothing saved, as a segmentation fault would."""


def new_loop(storage):
    return StreamLoop(storage, Membership(storage.database, "worker"))


def drain(bench, loop=None):
    """Run until the inbox is empty, starting afresh after each death. Returns the number of deaths."""
    loop, deaths, deadline = loop or new_loop(bench.storage), 0, time.monotonic() + 60
    while bench.storage.log.read(bench.id, 1):
        assert time.monotonic() < deadline
        try:
            loop.go_round()
        except Death:
            loop, deaths = new_loop(bench.storage), deaths + 1
    loop.close()
    return deaths


def queue(bench, documents):
    for first in range(0, len(documents), 50):
        bench.queue(documents[first : first + 50])
    return bench


def plant(monkeypatch, failure):
    split = Tokenizer.split

    def failing(self, texts):
        if any("poison" in text for text in texts):
            raise failure
        return split(self, texts)

    monkeypatch.setattr(Tokenizer, "split", failing)


@pytest.mark.parametrize("failure", [RuntimeError, Death])
def test_only_the_document_at_fault_is_set_aside(storage, monkeypatch, failure):
    documents = themed(400)
    wordless, poisoned = (
        [*documents[:170], {**documents[170], "text": text}, *documents[171:]] for text in ("", "poison")
    )
    unbroken = Bench(storage, "unbroken").post(wordless)
    plant(monkeypatch, failure)
    bench = queue(Bench(storage), poisoned)

    deaths = drain(bench)

    assert deaths in (range(3, 7) if failure is Death else [0])
    assert bench.documents()["d000170"][0].text == "poison"
    assert bench.results() == unbroken.results()


def test_deaths_that_are_no_entrys_doing_set_nothing_aside(storage, monkeypatch):
    documents = themed(400)
    unbroken = Bench(storage, "unbroken").post(documents)
    split, calls = Tokenizer.split, iter(range(10**6))

    def dying_often(self, texts):
        if next(calls) in (0, 1, 2, 5, 9, 14, 20, 27):
            raise Death
        return split(self, texts)

    monkeypatch.setattr(Tokenizer, "split", dying_often)
    bench = queue(Bench(storage), documents)

    assert drain(bench) == 8
    assert bench.results() == unbroken.results()


def test_entries_committed_just_before_a_death_are_not_taken_again(storage, monkeypatch):
    documents = [*themed(100), {**themed(1)[0], "text": "rewritten harbour ferry"}]
    bench, remove = queue(Bench(storage), documents), storage.log.remove

    def dying_once(*_):
        monkeypatch.setattr(storage.log, "remove", remove)
        raise Death

    monkeypatch.setattr(storage.log, "remove", dying_once)

    assert drain(bench) == 1
    assert (bench.stream.next_document, bench.stream.replaced) == (101, 1)


def flip_a_bit(data):
    return data[:500] + bytes([data[500] ^ 1]) + data[501:]


def seal_half_the_state(data):
    state = unseal(data)
    return seal(dict(list(state.items())[: len(state) // 2]))


@pytest.mark.parametrize("damage", [flip_a_bit, seal_half_the_state])
@pytest.mark.parametrize("damaged", [1, 2])
def test_damaged_checkpoints(storage, damaged, damage):
    """With one sound, the journal is replayed from it; with none, the stream is rebuilt."""
    documents = themed(1500)
    unbroken, bench = Bench(storage, "unbroken").post(documents), Bench(storage)
    for part in (documents[:500], documents[500:1000]):
        drain(queue(bench, part))
    with storage.database.writing() as connection:
        newest_first = select(checkpoints.c.serial, checkpoints.c.data).order_by(checkpoints.c.serial.desc())
        for serial, data in connection.execute(newest_first.limit(damaged)).all():
            connection.execute(update(checkpoints).filter_by(serial=serial).values(data=damage(data)))
    generation = bench.stream.generation

    drain(queue(bench, documents[1000:]))

    assert (bench.stream.generation != generation) == (damaged == 2)
    assert bench.results() == unbroken.results()


@pytest.mark.parametrize(
    ("failure", "rebuilt"),
    [(IndexError(), True), (MemoryError(), False), (OperationalError("", None, OSError()), False)],
)
def test_a_failing_replay_leads_to_a_rebuild_unless_the_cause_may_pass(storage, monkeypatch, failure, rebuilt):
    documents, bench = themed(300), Bench(storage)
    bench.post(documents[:100]).runner.save()
    generation = bench.post(documents[100:200]).stream.generation
    between, failures = DocumentTable.between, [failure] * 2

    def failing_twice(*arguments):
        if failures:
            raise failures.pop()
        return between(*arguments)

    monkeypatch.setattr(DocumentTable, "between", failing_twice)

    drain(queue(bench, documents[200:]))

    assert (bench.stream.generation != generation) == rebuilt
    assert len(bench.documents()) == 300


def test_an_old_owner_cannot_commit(storage):
    bench = Bench(storage).post(themed(50))
    renew(storage.database, "worker", Vitals())
    assert Lease.claim(storage.database, bench.id, "other") is None
    forget_worker(storage.database, "worker")

    assert Lease.claim(storage.database, bench.id, "other").abandoned
    with pytest.raises(LeaseLostError):
        bench.post(themed(50, prefix="late"))

    assert bench.stream.next_document == 50
    assert storage.log.backlog(bench.id).documents == 50


def test_a_lease_left_in_a_workers_name_is_released_when_the_stream_is_anothers(storage, monkeypatch):
    bench = Bench(storage)
    entries.send(storage.log, bench.id, entries.Flush())
    monkeypatch.setattr(Membership, "is_mine", lambda *_: False)
    monkeypatch.setattr(StreamLoop, "_upkeep", lambda *_: None)  # as in most rounds, it is not due

    new_loop(storage).go_round()

    assert bench.read(lambda connection, _: connection.scalar(select(streams.c.owner))) is None


def test_growing_memory_sends_the_longest_resting_streams_away_and_they_carry_on(storage, monkeypatch):
    documents, benches, loop = themed(200), [Bench(storage, name) for name in "abcd"], new_loop(storage)
    for bench in benches:
        bench.queue(documents[:100])
        wait_until(loop.go_round)
    monkeypatch.setattr(loop_module, "_IDLE_SECONDS_WHEN_CROWDED", 0)
    monkeypatch.setattr(memory, "peak_memory", lambda: 1281 * 2**20)

    def held():
        loop.go_round()
        query = select(streams.c.name).where(streams.c.owner.is_not(None))
        return sorted(benches[0].read(lambda connection, _: connection.scalars(query).all()))

    wait_until(lambda: held() == ["c", "d"])
    for bench in (benches[3], benches[0]):
        bench.queue(documents[100:])
        wait_until(loop.go_round)
    assert benches[0].results() == benches[3].results()
