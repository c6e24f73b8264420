"""Whether the service can take and process documents."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.dependencies import OpenStorage
from store.errors import UnavailableError
from store.leases import live_workers

router = APIRouter(tags=["Service"])


class Health(BaseModel):
    workers: int


@router.get("/health")
def health(storage: OpenStorage) -> Health:
    """200 once documents can be accepted and processed."""
    storage.log.waiting()
    with storage.database.reading() as connection:
        workers = live_workers(connection)
    if not workers:
        raise UnavailableError("No worker is running.")
    return Health(workers=len(workers))
