import pytest
from sqlalchemy import func, insert, select

from models.fits.result import FitQuality
from models.settings import Settings
from store import fits
from store.errors import BusyError, ConflictError
from store.fits import Plan, Summary
from store.leases import forget_worker
from store.streams import create_stream, delete_stream
from store.tables.fits import fit_parts
from store.tables.streams import workers

PLAN = Plan("lda", 5, 0, [], [], "1d", False, None, None, [0, 1], 10, Settings().model_dump_json())
SUMMARY = Summary(5, 10, 20, FitQuality(None, None, 0.1, 1.0, None))


@pytest.fixture
def stream(storage):
    with storage.database.writing() as connection:
        connection.execute(insert(workers), [{"name": name, "seen_at": 0, "counters": {}} for name in ("one", "other")])
    return create_stream(storage.database, "news", Settings())


@pytest.fixture
def write(storage):
    def in_transaction(step, *arguments):
        with storage.database.writing() as connection:
            return step(connection, *arguments)

    return in_transaction


def claim(connection, worker):
    job = fits.next_fit(connection, worker)
    return job and fits.claim_fit(connection, job, worker)


def count_parts(connection):
    return connection.scalar(select(func.count()).select_from(fit_parts))


def test_a_fit_is_one_workers_until_that_worker_is_gone(storage, stream, write):
    queued = write(fits.create_fit, stream, PLAN)
    first = write(claim, "one")
    assert first.plan == PLAN
    assert write(claim, "other") is None
    assert write(fits.claim_fit, queued, "other") is None

    forget_worker(storage.database, "one")
    second = write(claim, "other")
    write(fits.finish_fit, first, SUMMARY, {"result": b"stale"})

    assert not write(fits.report_progress, first, 0.5)
    assert (write(fits.get_fit, stream, str(queued.id)).state, write(count_parts)) == ("running", 0)
    write(fits.finish_fit, second, SUMMARY, {"result": b"fresh"})
    assert write(fits.require_done, stream, str(queued.id)).summary == SUMMARY


def test_a_fit_that_keeps_killing_its_worker_fails_but_clean_stops_do_not_count(stream, write):
    job = write(fits.create_fit, stream, PLAN)
    for _ in range(5):
        write(fits.release_fit, write(claim, "one"))

    assert [write(claim, "one") is not None for _ in range(4)] == [True, True, True, False]
    with pytest.raises(ConflictError, match="died 3 times"):
        write(fits.require_done, stream, str(job.id))


def test_nothing_is_left_of_a_deleted_fit_or_stream(storage, stream, write):
    write(fits.create_fit, stream, PLAN)
    cancelled = write(claim, "one")
    write(fits.delete_fit, cancelled)
    write(fits.finish_fit, cancelled, SUMMARY, {"result": b"late"})
    assert write(fits.create_fit, stream, PLAN).id > cancelled.id
    write(fits.finish_fit, write(claim, "one"), SUMMARY, {"result": b"kept"})
    assert write(count_parts) == 1

    delete_stream(storage.database, stream)

    assert (write(fits.list_fits, stream, 0, 10), write(count_parts)) == ([], 0)


def test_the_queue_and_the_shelf_are_bounded(stream, write, monkeypatch):
    for _ in range(fits.MOST_WAITING):
        write(fits.create_fit, stream, PLAN)
    with pytest.raises(BusyError, match="unfinished"):
        write(fits.create_fit, stream, PLAN)
    write(fits.fail_fit, write(claim, "one"), "No words.")
    monkeypatch.setattr(fits, "MOST_FITS", fits.MOST_WAITING)
    with pytest.raises(ConflictError, match="DELETE one"):
        write(fits.create_fit, stream, PLAN)
