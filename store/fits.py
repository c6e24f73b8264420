"""Fits: their requests, the queue that workers claim them from, and their results."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import Connection, Row, and_, delete, func, insert, or_, select, update

from models.arrays import Int32s, Int64s, UInt64s
from models.findings import TopicSummary
from models.fits.result import FitQuality, Model, TopicWords
from models.periods import now
from models.settings import Settings
from models.weights import Weights
from store.errors import BusyError, ConflictError, NotFoundError
from store.packing import seal, unseal
from store.streams import Stream
from store.tables.fits import fit_parts, fits
from store.tables.streams import workers

MOST_FITS = 100
MOST_WAITING = 10
MOST_CRASHES = 3
FitState = Literal["queued", "running", "done", "failed"]
_UNFINISHED = fits.c.state.in_(["queued", "running"])


@dataclass(frozen=True)
class Plan:
    """All that a fit depends on besides the documents, settled when it is asked for, so that a restart repeats it."""

    model: Model
    topics: int | Literal["auto"]
    seed: int
    seed_words: list[list[str]]
    labels: list[str]
    """For the seeded topics, or none."""
    interval: str
    interval_given: bool
    start: int | None
    end: int | None
    edges: list[int]
    """Each period's start, and the last one's end."""
    before_arrival: int
    settings: str
    """The stream's, as JSON."""

    @property
    def stream_settings(self) -> Settings:
        return Settings.model_validate_json(self.settings)


@dataclass(frozen=True)
class Summary:
    topics: int
    documents: int
    words: int
    quality: FitQuality


@dataclass(frozen=True)
class Job:
    id: int
    stream: str
    plan: Plan
    state: FitState
    progress: float
    fence: int
    error: str | None
    summary: Summary | None
    created_at: int
    finished_at: int | None


class WordCounts(NamedTuple):
    """The tokens of each word in each topic and period. Parallel arrays, sorted by topic."""

    periods: Int32s
    topics: Int32s
    words: Int32s
    """Places in the vocabulary."""
    counts: Int32s


@dataclass(frozen=True)
class FitResult:
    arrivals: Int64s
    """The modelled documents, rising."""
    weights: Weights
    topics: list[TopicSummary]
    interval: str
    edges: Int64s
    continuous: bool
    word_ids: UInt64s
    vocabulary: list[str]
    counts: WordCounts


def _job(row: Row[Any]) -> Job:
    plan = msgspec.json.decode(row.plan, type=Plan)
    summary = None if row.summary is None else msgspec.json.decode(row.summary, type=Summary)
    times = row.created_at, row.finished_at
    return Job(row.id, row.stream, plan, row.state, row.progress, row.fence, row.error, summary, *times)


def create_fit(connection: Connection, stream: Stream, plan: Plan) -> Job:
    counting = select(func.count(), func.count().filter(_UNFINISHED)).where(fits.c.stream == stream.id)
    kept, waiting = connection.execute(counting).one()
    if kept >= MOST_FITS:
        raise ConflictError(f"This stream has {kept} fits, which is the most. DELETE one that is no longer needed.")
    if waiting >= MOST_WAITING:
        raise BusyError(f"This stream has {waiting} unfinished fits. Wait for one, or DELETE it.")
    values = {"stream": stream.id, "plan": msgspec.json.encode(plan), "state": "queued", "created_at": now()}
    return _job(connection.execute(insert(fits).values(values).returning(fits)).one())


def list_fits(connection: Connection, stream: Stream, after: int, limit: int) -> list[Job]:
    query = select(fits).where(fits.c.stream == stream.id, fits.c.id > after).order_by(fits.c.id).limit(limit)
    return [_job(row) for row in connection.execute(query)]


def get_fit(connection: Connection, stream: Stream, fit_id: str) -> Job:
    number = int(fit_id) if fit_id.isascii() and fit_id.isdecimal() and len(fit_id) < 19 else 0
    row = connection.execute(select(fits).where(fits.c.id == number, fits.c.stream == stream.id)).first()
    if row is None:
        raise NotFoundError(f"This stream has no fit {fit_id!r}. GET /fits lists its fits.")
    return _job(row)


def require_done(connection: Connection, stream: Stream, fit_id: str) -> Job:
    job = get_fit(connection, stream, fit_id)
    if job.state == "failed":
        raise ConflictError(f"Fit {job.id} failed. {job.error}")
    if job.state != "done":
        raise ConflictError(f"Fit {job.id} is {job.state}, at {job.progress:.0%}. Ask again once it is done.")
    return job


def delete_fit(connection: Connection, job: Job) -> None:
    """A worker that is running it notices when it next reports progress."""
    connection.execute(delete(fits).where(fits.c.id == job.id))
    connection.execute(delete(fit_parts).where(fit_parts.c.fit == job.id))


def read_fit(connection: Connection, stream: Stream, fit_id: str) -> FitResult:
    job = require_done(connection, stream, fit_id)
    found = _read_part(connection, job, "result")
    return FitResult(
        found["arrivals"],
        Weights(**found["weights"]),
        msgspec.convert(found["topics"], list[TopicSummary]),
        job.plan.interval,
        np.array(job.plan.edges, np.int64),
        job.plan.model == "cdtm",
        found["word_ids"],
        found["vocabulary"],
        WordCounts(*found["counts"]),
    )


def read_topic_words(connection: Connection, job: Job) -> TopicWords:
    return TopicWords(**_read_part(connection, job, "topic_words"))


def _read_part(connection: Connection, job: Job, part: str) -> dict[str, Any]:
    query = select(fit_parts.c.data).where(fit_parts.c.fit == job.id, fit_parts.c.part == part)
    return unseal(connection.execute(query).scalar_one())


def seal_parts(result: FitResult, topic_words: TopicWords) -> dict[str, bytes]:
    """Slow enough to be done before the transaction that stores them."""
    kept = {name: value for name, value in vars(result).items() if name not in ("interval", "edges", "continuous")}
    return {"result": seal(kept), "topic_words": seal(vars(topic_words))}


def next_fit(connection: Connection, worker: str) -> Job | None:
    """The oldest fit that nobody is running. A worker runs one at a time, so any under its own name is left over."""
    orphaned = or_(fits.c.worker == worker, fits.c.worker.not_in(select(workers.c.name)))
    free = or_(fits.c.state == "queued", and_(fits.c.state == "running", orphaned))
    row = connection.execute(select(fits).where(free).order_by(fits.c.id).limit(1)).first()
    return None if row is None else _job(row)


def claim_fit(connection: Connection, job: Job, worker: str) -> Job | None:
    """The job under a new fence. None if another worker was quicker, or if it has been cut short too often."""
    taking = update(fits).where(fits.c.id == job.id, fits.c.fence == job.fence, _UNFINISHED)
    crashes = fits.c.crashes + int(job.state == "running")
    taking = taking.values(state="running", worker=worker, progress=0, fence=job.fence + 1, crashes=crashes)
    row = connection.execute(taking.returning(fits)).first()
    if row is None:
        return None
    if row.crashes < MOST_CRASHES:
        return _job(row)
    reason = f"Its worker died {row.crashes} times, perhaps for lack of memory. Try fewer topics or documents."
    fail_fit(connection, _job(row), reason)
    return None


def report_progress(connection: Connection, job: Job, progress: float) -> bool:
    """False if the job was deleted, or is another worker's now."""
    return _change(connection, job, progress=progress)


def release_fit(connection: Connection, job: Job) -> None:
    _change(connection, job, state="queued", worker=None, progress=0)


def fail_fit(connection: Connection, job: Job, reason: str) -> None:
    _change(connection, job, state="failed", error=reason, finished_at=now())


def finish_fit(connection: Connection, job: Job, summary: Summary, parts: dict[str, bytes]) -> None:
    if _change(connection, job, state="done", progress=1, summary=msgspec.json.encode(summary), finished_at=now()):
        rows = [{"fit": job.id, "part": part, "stream": job.stream, "data": data} for part, data in parts.items()]
        connection.execute(insert(fit_parts), rows)


def _change(connection: Connection, job: Job, **values: Any) -> bool:
    held = fits.c.id == job.id, fits.c.fence == job.fence, fits.c.state == "running"
    return bool(connection.execute(update(fits).where(*held).values(values)).rowcount)
