"""Fits: batch models over the stored documents, made in the background."""

import asyncio
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from app.commands import ask
from app.dependencies import STREAM_PATH, ExistingStream, Limit, OpenStorage, StreamName, reading
from app.problems import shown
from app.querying.answers import as_csv
from app.querying.fit_export import CSV_COLUMNS, Export
from app.querying.paging import Cursor, next_cursor, parse_cursor
from app.reading.times import parse_time
from models.fits.result import MOST_DOCUMENTS, MOST_TOPICS, FitQuality, Model, most_topics
from models.periods import Interval, finest_edges, rfc3339, upwards_of
from models.settings import Word
from store import entries, fits
from store.errors import InvalidError, TooLargeError
from store.fit_documents import covered_documents
from store.fits import FitState, Job, Plan
from store.storage import Storage
from store.streams import Stream, get_stream

MOST_PERIODS = 1000

router = APIRouter(prefix=STREAM_PATH, tags=["Fits"])
FitId = Annotated[str, Path(max_length=100)]
SeedList = Annotated[list[Word], Field(min_length=1, max_length=100)]


class NewFit(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, strict=True)

    model: Model
    """`lda` is static, `ddtm` drifts by period, `cdtm` in real time; `btm` and `dmm` are for short texts."""
    topics: Literal["auto"] | Annotated[int, Field(ge=1, le=MOST_TOPICS)] = "auto"
    interval: str | None = None
    """The periods that words are reported for, and dDTM's steps. Default: the stream's slice, or longer if need be."""
    start: str | int | float | None = None
    end: str | int | float | None = None
    """Exclusive."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """Default: the stream's."""
    seed_words: list[SeedList] | dict[Word, SeedList] | None = None
    """A list of words for each of the first topics; as an object, under the topic's label."""

    @field_validator("topics", mode="before")
    @classmethod
    def _is_a_count(cls, topics: object) -> object:
        if topics != "auto" and not (type(topics) is int and 1 <= topics <= MOST_TOPICS):
            raise ValueError(f'Give a whole number from 1 to {MOST_TOPICS}, or "auto", not {shown(topics)}.')
        return topics

    @field_validator("seed_words", mode="before")
    @classmethod
    def _has_a_list_for_each_topic(cls, seeds: object) -> object:
        if isinstance(seeds, str) or (isinstance(seeds, list) and any(isinstance(one, str) for one in seeds)):
            raise ValueError(f'Give a list for each topic, as in [["parser", "tree"], ["speech"]], not {shown(seeds)}.')
        return seeds

    @model_validator(mode="after")
    def _has_periods_to_drift_in(self) -> Self:
        if self.interval == "all":
            if self.model in ("ddtm", "cdtm"):
                raise ValueError(
                    f"{self.model} needs periods. Give an interval such as 1y in place of all, or use lda."
                )
            self.interval = None  # a static model is then reported for one period
        return self

    @model_validator(mode="after")
    def _can_be_seeded(self) -> Self:
        seeded = len(self.seed_words or ())
        if seeded and self.model in ("btm", "dmm"):
            raise ValueError(f"{self.model} takes no seed_words. Leave them out, or use lda, ddtm or cdtm.")
        if seeded > (MOST_TOPICS - 1 if self.topics == "auto" else self.topics):
            raise ValueError(f"seed_words has {seeded} lists, too many for topics={self.topics}. Give fewer.")
        return self


class FitBody(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    state: FitState
    progress: float
    """From 0 to 1."""
    model: Model
    topics: int | Literal["auto"]
    """As asked for; once done, as found."""
    interval: str
    start: str | None
    end: str | None
    seed: int
    seed_words: list[list[str]]
    documents: int | None
    vocabulary: int | None
    """The number of distinct words in the model."""
    quality: FitQuality | None
    error: str | None
    created_at: str
    finished_at: str | None


class Fits(BaseModel):
    fits: list[FitBody]
    next: str | None


def _shown(job: Job, stream: Stream) -> FitBody:
    def stamp(time: int | None) -> str | None:
        return None if time is None else rfc3339(time, stream.settings.zone)

    plan, summary = job.plan, job.summary
    return FitBody(
        id=str(job.id),
        state=job.state,
        progress=job.progress,
        model=plan.model,
        topics=summary.topics if summary else plan.topics,
        interval=plan.interval,
        start=stamp(plan.start),
        end=stamp(plan.end),
        seed=plan.seed,
        seed_words=plan.seed_words,
        documents=summary.documents if summary else None,
        vocabulary=summary.words if summary else None,
        quality=summary.quality if summary else None,
        error=job.error,
        created_at=rfc3339(job.created_at, stream.settings.zone),
        finished_at=stamp(job.finished_at),
    )


@router.post("/fits", status_code=202)
async def create_fit(storage: OpenStorage, stream: ExistingStream, body: NewFit) -> FitBody:
    """Start a fit to the documents accepted so far. It runs beside the live model and never changes it."""
    await ask(storage, stream, entries.Flush())
    return await asyncio.to_thread(_queue, storage, stream.name, body)


def _queue(storage: Storage, name: str, body: NewFit) -> FitBody:
    with reading(storage, name) as (connection, stream):
        zone = stream.settings.zone
        start, end = (None if at in (None, "") else parse_time(at, zone) for at in (body.start, body.end))
        times = covered_documents(connection, stream, start, end, stream.next_arrival).times
    _check_size(len(times), body)
    interval, edges = _periods(stream, body.interval, int(times.min()), int(times.max()))
    seeds = body.seed_words or []
    plan = Plan(
        model=body.model,
        topics=body.topics,
        seed=stream.settings.seed if body.seed is None else body.seed,
        seed_words=list(seeds.values()) if isinstance(seeds, dict) else seeds,
        labels=list(seeds) if isinstance(seeds, dict) else [],
        interval=str(interval),
        interval_given=bool(body.interval),
        start=start,
        end=end,
        edges=edges,
        before_arrival=stream.next_arrival,
        settings=stream.settings.model_dump_json(),
    )
    with storage.database.writing() as connection:
        return _shown(fits.create_fit(connection, get_stream(connection, name), plan), stream)


def _check_size(documents: int, body: NewFit) -> None:
    if not documents:
        ranged = body.start is not None or body.end is not None
        raise InvalidError(
            "No document lies between start and end. Widen the range; its end is exclusive."
            if ranged
            else "This stream has no documents to fit. POST some first."
        )
    if documents > MOST_DOCUMENTS:
        raise TooLargeError(
            f"A fit takes up to {MOST_DOCUMENTS:,} documents, not {documents:,}. Fit a part with start and end."
        )
    if body.topics != "auto" and body.topics > most_topics(documents):
        raise TooLargeError(
            f"A fit to {documents:,} documents takes up to {most_topics(documents)} topics, not {body.topics}. "
            "Ask for fewer, or fit a part with start and end."
        )


def _periods(stream: Stream, asked: str | None, first: int, last: int) -> tuple[Interval, list[int]]:
    intervals = [Interval.parse(asked)] if asked else upwards_of(stream.settings.interval)
    interval, edges = finest_edges(intervals, first, last, stream.settings.zone, usual=MOST_PERIODS, most=MOST_PERIODS)
    return interval, edges.tolist()


@router.get("/fits")
def list_fits(storage: OpenStorage, stream: StreamName, limit: Limit = 100, cursor: Cursor = None) -> Fits:
    """The stream's fits, oldest first."""
    (after,) = parse_cursor(cursor, tuple[int]) or (0,)
    with reading(storage, stream) as (connection, found):
        jobs = fits.list_fits(connection, found, after, limit + 1)
    following = next_cursor(jobs, limit, lambda job: (job.id,))
    return Fits(fits=[_shown(job, found) for job in jobs[:limit]], next=following)


@router.get("/fits/{fit}")
def get_fit(storage: OpenStorage, stream: StreamName, fit: FitId) -> FitBody:
    """A fit's state and progress and, once it is done, its quality. `fit=ID` on the read routes shows its topics."""
    with reading(storage, stream) as (connection, found):
        return _shown(fits.get_fit(connection, found, fit), found)


@router.delete("/fits/{fit}", status_code=204)
def delete_fit(storage: OpenStorage, stream: ExistingStream, fit: FitId) -> None:
    """Remove a fit, and cancel it if it has not finished."""
    with storage.database.writing() as connection:
        fits.delete_fit(connection, fits.get_fit(connection, stream, fit))


_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}, "text/csv": {}}}}


@router.get("/fits/{fit}/export", response_class=Response, responses=_FILES)
def export_fit(
    storage: OpenStorage,
    stream: StreamName,
    fit: FitId,
    format: Literal["npz", "csv"] = "npz",
    words: Annotated[int, Query(ge=1, le=1000, description="For CSV: the words of each topic and period.")] = 25,
) -> Response:
    """The whole fit as NumPy arrays, or each topic's likeliest words in each period as CSV.

    The arrays are `vocabulary` (V), `times` (T period starts, in epoch seconds), `topic_words` (T×K×V), `topic_ids`
    and `labels` (K), `document_ids` and `document_times` (D), and `document_weights` (D×K).
    """
    with reading(storage, stream) as (connection, found):
        export = Export(connection, found, fit)
        if format == "csv":
            answer = as_csv(CSV_COLUMNS, export.top_words(words))
        else:
            answer = StreamingResponse(export.npz(connection), media_type="application/octet-stream")
    answer.headers["Content-Disposition"] = f'attachment; filename="{stream}-fit-{fit}.{format}"'
    return answer
