"""Timed jobs. They run on other threads, so they only append to the log or tidy the database: none touches a model."""

import logging
import os
from collections.abc import Callable
from datetime import UTC

from apscheduler.schedulers.background import BackgroundScheduler

from models.arrays import HOUR
from models.periods import Interval, now
from store import entries
from store.blocks import summarise_blocks
from store.errors import BusyError, UnavailableError
from store.receipts import prune_receipts
from store.storage import Storage
from store.streams import list_streams, sweep
from store.vitals import Vitals
from workers.membership import Membership

_SECONDS_UNTIL_HUNG = 600
_logger = logging.getLogger("topictide.scheduler")


def send_due_commands(storage: Storage, membership: Membership) -> None:
    """Only streams that have something due are woken, so that idle ones can stay out of memory."""
    present = now()
    due: list[tuple[str, entries.Command]] = []
    with storage.database.reading() as connection:
        for stream in list_streams(connection):
            if not membership.is_mine(stream.number):
                continue
            if stream.tick_at is not None and stream.tick_at <= present:
                due.append((stream.id, entries.Tick(present)))
            if stream.scrub_at is not None and stream.scrub_at <= present:
                due.append((stream.id, entries.Scrub()))
            if stream.settings.retention is not None:
                kept = Interval.parse(stream.settings.retention).length
                horizon = present - kept
                horizon -= horizon % min(kept // 10, HOUR)  # in steps, or a steady feed would expire all the time
                first = summarise_blocks(connection, stream.generation).first
                if first is not None and first < horizon:
                    due.append((stream.id, entries.Expire(horizon)))
    for identifier, command in due:
        entries.send(storage.log, identifier, command)


def tidy(storage: Storage) -> None:
    sweep(storage.database)
    with storage.database.writing() as connection:
        prune_receipts(connection)


def end_if_hung(vitals: Vitals) -> None:
    """A thread cannot be stopped. As a death, a step that never ends leads to a restart and to the entry at fault."""
    if vitals.step_seconds > _SECONDS_UNTIL_HUNG:
        _logger.error("A step has hung, so the worker ends.", extra={"seconds": round(vitals.step_seconds)})
        os._exit(1)


def start_scheduler(storage: Storage, membership: Membership, vitals: Callable[[], Vitals]) -> BackgroundScheduler:
    # A job that still waits for the database when it is next due is skipped, which needs no warning.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    jobs: list[tuple[float, Callable[[], None]]] = [
        (1, lambda: membership.renew(vitals())),
        (5, lambda: end_if_hung(vitals())),
        (3, lambda: send_due_commands(storage, membership)),
        (30, lambda: tidy(storage)),
    ]
    for seconds, job in jobs:
        scheduler.add_job(_through_outages, "interval", [job], seconds=seconds)
    scheduler.start()
    return scheduler


def _through_outages(job: Callable[[], None]) -> None:
    try:
        job()
    except (UnavailableError, BusyError) as outage:
        _logger.warning(str(outage))
