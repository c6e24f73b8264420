"""One contract for both logs."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from store.storage import Storage


@pytest.fixture
def stream(storage):
    name = uuid.uuid4().hex
    yield name
    storage.log.drop(name)


def test_entries_come_in_order_and_stay_until_removed(storage, stream):
    log = storage.log
    positions = [log.append(stream, bytes([n]) * (n + 1), n) for n in range(12)]

    assert [entry.position for entry in log.read(stream, 100)] == positions
    assert [entry.payload for entry in log.read(stream, 2)] == [b"\0", b"\1\1"]
    assert [entry.position for entry in log.read(stream, 2, after=positions[8])] == positions[9:11]
    assert log.backlog(stream) == (66, 78)


def test_removal_takes_exactly_the_named_entries_and_may_be_repeated(storage, stream):
    log = storage.log
    first, second, third = (log.append(stream, b"abc", 10) for _ in range(3))

    for _ in range(2):
        log.remove(stream, [first, third])

    assert [log.holds(stream, position) for position in (first, second, third)] == [False, True, False]
    assert log.backlog(stream) == (10, 3)


def test_a_position_is_not_used_again_after_the_inbox_empties(storage, stream):
    first = storage.log.append(stream, b"a", 0)
    storage.log.remove(stream, [first])

    assert stream not in storage.log.waiting()
    assert storage.log.append(stream, b"b", 0) != first
    assert stream in storage.log.waiting()


def test_dropping_a_stream_leaves_the_others(storage, stream):
    other = uuid.uuid4().hex
    for name in (stream, other):
        storage.log.append(name, b"a", 1)

    storage.log.drop(other)

    assert (storage.log.read(other, 5), storage.log.backlog(other)) == ([], (0, 0))
    assert set(storage.log.waiting()) & {stream, other} == {stream}


def test_concurrent_appends_are_all_seen_by_another_client(storage, location, stream):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: storage.log.append(stream, str(n).encode(), 1), range(80)))

    other = Storage.open(location)
    assert sorted(int(entry.payload) for entry in other.log.read(stream, 100)) == list(range(80))
    other.close()


def test_a_note_lasts_until_it_is_replaced_or_the_stream_is_dropped(storage, stream):
    log, seen = storage.log, []
    for note in (b"\0first", b"", b"second"):
        log.write_note(stream, note)
        seen.append(log.read_note(stream))
    log.drop(stream)

    assert [*seen, log.read_note(stream)] == [b"\0first", b"", b"second", b""]


@pytest.mark.parametrize("location", ["deployed"], indirect=True)
def test_a_full_redis_still_takes_notes_and_removals(storage, stream, redis_server):
    position = storage.log.append(stream, b"a", 1)
    redis_server.client.config_set("maxmemory", 1)
    try:
        storage.log.write_note(stream, b"note")
        storage.log.remove(stream, [position])
    finally:
        redis_server.client.config_set("maxmemory", 0)

    assert (storage.log.read_note(stream), storage.log.backlog(stream)) == (b"note", (0, 0))
