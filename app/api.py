"""The HTTP service."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI

from app.access.guard import Guard
from app.access.rules import declare_keys
from app.dashboard.pages import add_pages
from app.ingest.bodies import Bodies
from app.ingest.inlet import Inlet
from app.problems import MEDIA_TYPE, Problem, answer_with_problems
from app.routes import (
    alerts,
    bursts,
    deliveries,
    divergence,
    documents,
    evolution,
    fits,
    graph,
    health,
    infer,
    ingest,
    metadata,
    metrics,
    quality,
    snapshots,
    streams,
    topic_edits,
    topics,
    trending,
    trends,
    webhooks,
)
from store.storage import Storage

_ROUTES = [
    streams,
    ingest,
    documents,
    metadata,
    topics,
    topic_edits,
    evolution,
    infer,
    quality,
    trends,
    divergence,
    trending,
    snapshots,
    graph,
    alerts,
    bursts,
    webhooks,
    deliveries,
    fits,
    health,
    metrics,
]


def create_api(storage: Storage, allowed_webhook_hosts: Sequence[str], *, exposed: bool) -> FastAPI:
    """`exposed` says that it will listen beyond loopback."""
    problem = {"model": Problem, "description": "What is wrong, and the remedy.", "content": {MEDIA_TYPE: {}}}
    api = FastAPI(
        title="Topictide",
        summary="Topics, trends and burst alerts for text streams.",
        version=version("topictide"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": problem, "5XX": problem},
    )
    api.state.storage = storage
    api.state.bodies = Bodies()
    api.state.inlet = Inlet(storage)
    api.state.allowed_webhook_hosts = allowed_webhook_hosts
    answer_with_problems(api)
    for module in _ROUTES:
        api.include_router(module.router)
    add_pages(api)
    api.add_middleware(Guard, storage.database, exposed)
    api.add_middleware(metrics.RequestCounter)
    describe = api.openapi
    api.openapi = lambda: declare_keys(describe())  # type: ignore[method-assign]
    return api
