"""Running fits, one at a time. Every worker process does this in a thread; the kernels leave the stream loop free."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from models.arrays import Int64s, owners
from models.batch import Tokens
from models.fits.corpus import FitError
from models.fits.fitting import FitSettings, fit_topics
from models.fits.result import Fit
from models.pipeline import tokenizer_for
from store import fits
from store.database import Database
from store.documents import DocumentTable, Rows
from store.errors import UnavailableError
from store.fit_documents import covered_documents
from store.fits import FitResult, Job, Summary, WordCounts
from store.streams import stream_by_id

_POLL_SECONDS, _REPORT_SECONDS, _PAUSE_AFTER_FAULT = 0.1, 0.5, 1.0
_CHUNK_DOCUMENTS, _CHUNK_CHARACTERS = 2000, 2_000_000
_READING = 0.05
"""The part of the progress bar that reading the documents takes."""

_logger = logging.getLogger("topictide.fits")


class _InterruptedError(Exception):
    """The fit was deleted or taken over, its stream was rebuilt, or the worker is stopping."""


def run_fits(database: Database, worker: str, stop: threading.Event) -> None:
    """Claim and run fits until `stop` is set. One that is under way then goes back to the queue."""
    unreleased: Job | None = None
    while not stop.is_set():
        pause = _PAUSE_AFTER_FAULT
        try:
            if unreleased is None:
                unreleased = _claim(database, worker)
                if unreleased is not None:
                    _attempt(database, unreleased, stop)
            pause = _POLL_SECONDS if unreleased is None else 0
            if unreleased is not None:  # this does nothing to a fit that has ended
                with database.writing() as connection:
                    fits.release_fit(connection, unreleased)
                unreleased = None
        except UnavailableError as outage:
            pause = _PAUSE_AFTER_FAULT
            _logger.debug("Fits are waiting. %s", outage)  # the stream loop reports the outage itself
        except Exception:
            pause = _PAUSE_AFTER_FAULT
            _logger.exception("Running fits failed, and will be tried again.")
        stop.wait(pause)


def _claim(database: Database, worker: str) -> Job | None:
    with database.reading() as connection:
        job = fits.next_fit(connection, worker)
    if job is None:
        return None
    with database.writing() as connection:
        return fits.claim_fit(connection, job, worker)


def _attempt(database: Database, job: Job, stop: threading.Event) -> None:
    try:
        _Run(database, job, stop).complete()
        return
    except _InterruptedError:
        return
    except UnavailableError:
        raise
    except FitError as error:
        reason = str(error)
    except MemoryError:
        reason = "The worker ran out of memory. Try fewer topics, or fewer documents with start and end."
    except Exception:
        _logger.exception("Fit %d failed.", job.id)
        reason = "The service failed on this fit. The worker's log says where."
    with database.writing() as connection:
        fits.fail_fit(connection, job, reason)


class _Run:
    def __init__(self, database: Database, job: Job, stop: threading.Event) -> None:
        self._database, self._job, self._stop = database, job, stop
        self._tokenizer = tokenizer_for(job.plan.stream_settings)
        self._report_at = time.monotonic() + _REPORT_SECONDS
        self._arrivals: list[Int64s] = []
        self._times: list[Int64s] = []

    def complete(self) -> None:
        plan = self._job.plan
        seed_words = self._tokenizer.split([" ".join(words) for words in plan.seed_words]).usable()
        fit = fit_topics(
            self._chunks(),
            np.array(plan.edges[:-1], np.int64),
            FitSettings(plan.model, plan.topics, plan.seed, seed_words),
            lambda done: self._report(_READING + (1 - _READING) * done),
        )
        labels = dict(enumerate(plan.labels, start=1))
        result = FitResult(
            np.concatenate(self._arrivals),
            fit.weights,
            [replace(topic, label=labels.get(topic.id, topic.label)) for topic in fit.topics],
            plan.interval,
            np.array(plan.edges, np.int64),
            plan.model == "cdtm",
            fit.vocabulary,
            fit.spellings,
            _count_words(fit, np.concatenate(self._times)),
        )
        summary = Summary(len(fit.topics), len(fit.weights), len(fit.vocabulary), fit.quality)
        parts = fits.seal_parts(result, fit.topic_words)
        with self._database.writing() as connection:
            fits.finish_fit(connection, self._job, summary, parts)

    def _chunks(self) -> Iterator[tuple[Tokens, Int64s]]:
        """The documents that have a usable word, read in short transactions."""
        plan = self._job.plan
        with self._database.reading() as connection:
            stream = stream_by_id(connection, self._job.stream)
            if stream is None:
                raise FitError("The stream was deleted.")
            numbers = covered_documents(connection, stream, plan.start, plan.end, plan.before_arrival).numbers
        done, size = 0, 20
        while done < len(numbers):
            with self._database.reading() as connection:
                latest = stream_by_id(connection, stream.id)
                if latest is None or latest.generation != stream.generation:
                    raise _InterruptedError
                rows = Rows.of(DocumentTable(connection, stream.generation).at(numbers[done : done + size].tolist()))
            tokens = self._tokenizer.split(rows.lessons()).usable()
            modelled = np.diff(tokens.offsets) > 0
            self._arrivals.append(np.array(rows.arrivals, np.int64)[modelled])
            self._times.append(np.array(rows.times, np.int64)[modelled])
            yield tokens.without_empty_rows(), self._times[-1]
            done += size
            size = min(size * _CHUNK_CHARACTERS // (len(tokens.source) + 1) + 1, _CHUNK_DOCUMENTS)
            self._report(_READING * min(done / len(numbers), 1))

    def _report(self, progress: float) -> None:
        if self._stop.is_set():
            raise _InterruptedError
        if time.monotonic() >= self._report_at:
            # The work is worth keeping through an outage; whether it is still wanted is seen afterwards.
            with suppress(UnavailableError), self._database.writing() as connection:
                if not fits.report_progress(connection, self._job, min(progress, 0.99)):
                    raise _InterruptedError
            self._report_at = time.monotonic() + _REPORT_SECONDS


def _count_words(fit: Fit, times: Int64s) -> WordCounts:
    periods = (np.searchsorted(fit.starts, times, "right") - 1)[owners(fit.words.offsets)]
    shape = len(fit.topics) + 1, len(fit.starts), len(fit.vocabulary)
    cells = np.ravel_multi_index((fit.words.topics, periods, np.searchsorted(fit.vocabulary, fit.words.words)), shape)
    cells, counts = np.unique(cells, return_counts=True)
    topics, periods, words = np.unravel_index(cells, shape)
    return WordCounts(*(column.astype(np.int32) for column in (periods, topics, words, counts)))
