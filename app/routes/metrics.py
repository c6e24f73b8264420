"""Prometheus metrics of the whole deployment."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.dependencies import OpenStorage
from models.arrays import SECOND
from models.periods import now
from store.errors import BusyError, UnavailableError
from store.leases import read_vitals
from store.log.interface import Log
from store.streams import Stream, list_streams
from store.tables.alerts import deliveries
from store.vitals import Family, Vitals, own_metrics

router = APIRouter(tags=["Service"])

_REQUESTS = Counter("topictide_requests", "Requests answered, by status.", ["status"])
_REQUEST_SECONDS = Histogram("topictide_request_seconds", "Time until a request's answer began, by route.", ["route"])


class RequestCounter:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                _REQUESTS.labels(message["status"]).inc()
                _REQUEST_SECONDS.labels(getattr(scope.get("route"), "name", None) or "none").observe(
                    time.perf_counter() - began
                )
            await send(message)

        try:
            await self._app(scope, receive, counting)
        except Exception:
            _REQUESTS.labels(500).inc()  # the answer is sent from further out
            raise


class _Receipt(msgspec.Struct):
    received: int


@dataclass
class _Scrape:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(storage: OpenStorage) -> PlainTextResponse:
    """Streams, workers and this API process, in Prometheus's text format."""
    found: list[Metric] = []
    workers: dict[str, Vitals] = {}
    streams: list[Stream] = []
    up = {"database": False, "log": False}
    with suppress(UnavailableError), storage.database.reading() as connection:
        workers, streams = read_vitals(connection), list_streams(connection)
        unsent = connection.execute(select(func.count()).where(deliveries.c.due_at.is_not(None))).scalar_one()
        found.append(GaugeMetricFamily("topictide_pending_deliveries", "Webhook calls still to be made.", unsent))
        found += [_documents(streams), *_workers(workers)]
        up["database"] = True
    with suppress(UnavailableError, BusyError):
        found += _backlogs(storage.log, streams)
        storage.log.check()
        up["log"] = True
    found.append(_gauge("topictide_up", "Whether a part of the storage can be used.", "part", up))
    found += _by_process({"api": own_metrics(), **{name: vitals.metrics for name, vitals in workers.items()}})
    return PlainTextResponse(generate_latest(_Scrape(found)), media_type="text/plain; version=0.0.4")


def _gauge(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family


def _documents(streams: list[Stream]) -> Metric:
    family = CounterMetricFamily("topictide_documents", "New and replaced documents processed.", labels=["stream"])
    for stream in streams:
        family.add_metric([stream.name], stream.next_arrival)
    return family


def _workers(workers: dict[str, Vitals]) -> Iterator[Metric]:
    stalled = sum(vitals.stalled for vitals in workers.values())
    failing = sum(vitals.failing_streams for vitals in workers.values())
    yield _gauge(
        "topictide_workers", "Living workers.", "state", {"working": len(workers) - stalled, "stalled": stalled}
    )
    yield GaugeMetricFamily("topictide_failing_streams", "Streams whose last turn failed.", failing)


def _backlogs(log: Log, streams: list[Stream]) -> list[Metric]:
    waiting = set(log.waiting())
    pending, lag = ({stream.name: 0.0 for stream in streams} for _ in range(2))
    for stream in streams:
        for oldest in log.read(stream.id, 1) if stream.id in waiting else ():
            pending[stream.name] = log.backlog(stream.id).documents
            with suppress(msgspec.DecodeError):  # the worker is about to set it aside
                lag[stream.name] = (now() - msgspec.msgpack.decode(oldest.payload, type=_Receipt).received) / SECOND
    return [
        _gauge("topictide_pending_documents", "Documents accepted and not yet processed.", "stream", pending),
        _gauge("topictide_lag_seconds", "How long the oldest pending entry has waited.", "stream", lag),
    ]


def _by_process(processes: dict[str, list[Family]]) -> list[Metric]:
    merged: dict[str, Metric] = {}
    for process, families in processes.items():
        for family in families:
            metric = merged.setdefault(family.name, Metric(family.name, family.help, family.type))
            for name, labels, value in family.samples:
                metric.add_sample(name, {**labels, "process": process}, value)
    return list(merged.values())
