"""Whether the service can take and process documents."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from app.dependencies import OpenStorage
from store.errors import BusyError, UnavailableError
from store.leases import read_vitals
from store.log.interface import LogFullError

router = APIRouter(tags=["Service"])


class Health(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    status: Literal["ok", "degraded"]
    """Degraded while the documents of some streams have to wait."""
    workers: int
    """Those that are alive and working."""
    stalled_workers: int
    """Those that are stuck in one step, or cannot store their results."""
    failing_streams: int


@router.get("/health")
def health(storage: OpenStorage) -> Health:
    """200 once documents can be accepted and processed; otherwise 503, naming the part at fault. Needs no key."""
    # The errors' own messages may name servers, so they are left to the workers' logs.
    try:
        storage.log.check()
    except (BusyError, LogFullError) as full:
        raise UnavailableError("The log is full: its disk, or Redis's memory. Make room, or add workers.") from full
    except UnavailableError as outage:
        raise UnavailableError("The log cannot be used. Check Redis, or the data folder's disk.") from outage
    try:
        with storage.database.reading() as connection:
            workers = read_vitals(connection).values()
    except UnavailableError as outage:
        raise UnavailableError("The database cannot be used. Check PostgreSQL, or the data folder's disk.") from outage
    if not workers:
        raise UnavailableError("No worker is running. Start one, or wait while it compiles the models.")
    stalled = sum(vitals.stalled for vitals in workers)
    if stalled == len(workers):
        cause = "is stuck in one step" if any(vitals.stuck for vitals in workers) else "cannot store its results"
        raise UnavailableError(f"The worker {cause}. Check its log, and that the database's disk has room.")
    failing = sum(vitals.failing_streams for vitals in workers)
    return Health(
        status="degraded" if stalled or failing else "ok",
        workers=len(workers) - stalled,
        stalled_workers=stalled,
        failing_streams=failing,
    )
