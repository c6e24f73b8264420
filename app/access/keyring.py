"""The keys, held in memory so that a request costs no query."""

import asyncio
import time

from starlette.concurrency import run_in_threadpool

from store.database import Database
from store.keys import Key, digest_of, list_keys

_SECONDS_TRUSTED = 1.0
_SECONDS_TRUSTED_ON_A_MISS = 0.02  # a key works as soon as it is made, and guessing cannot flood the database


class Keyring:
    """Lives on the event loop. While the database is away it raises, and so lets nobody in."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._keys: dict[str, Key] = {}
        self._read_at = -_SECONDS_TRUSTED
        self._reading: asyncio.Future[None] | None = None

    async def has_keys(self) -> bool:
        """Whether one was ever made."""
        await self._refresh(_SECONDS_TRUSTED)
        return bool(self._keys)

    async def find(self, token: str) -> Key | None:
        digest = digest_of(token)
        await self._refresh(_SECONDS_TRUSTED if digest in self._keys else _SECONDS_TRUSTED_ON_A_MISS)
        key = self._keys.get(digest)
        return key if key and key.revoked_at is None else None

    async def _refresh(self, oldest: float) -> None:
        if time.monotonic() - self._read_at > oldest:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.ensure_future(run_in_threadpool(self._read))
            await asyncio.shield(self._reading)

    def _read(self) -> None:
        began = time.monotonic()
        with self._database.reading() as connection:
            self._keys = {key.digest: key for key in list_keys(connection)}
        self._read_at = began
