"""Fingerprints of the documents that retention removed. Their counts stay, so sending one again must add nothing.

They stand beside those counts, on a sheet of the tallies of their own, in a row for each hour.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, literal, select

from models.arrays import HOUR
from store.database import among, upsert
from store.tables.streams import tallies

_SHEET = -1


def _fingerprint(identifier: str, time: int) -> bytes:
    return blake2b(f"{time} {identifier}".encode(), digest_size=8).digest()


def _hour(time: int) -> int:
    return time - time % HOUR


class ExpiredDocuments:
    """One generation's, within a transaction. A document is known by its id and time."""

    def __init__(self, connection: Connection, generation: int) -> None:
        self._connection = connection
        self._generation = generation

    def add(self, ids: Sequence[str], times: Sequence[int]) -> None:
        by_hour = {hour: bytearray(packed) for hour, packed in self._read(times).items()}
        for identifier, time in zip(ids, times, strict=True):
            by_hour.setdefault(_hour(time), bytearray()).extend(_fingerprint(identifier, time))
        key = {"generation": self._generation, "sheet": _SHEET, "expired": True}
        rows = [key | {"start": hour, "cells": bytes(packed)} for hour, packed in by_hour.items()]
        upsert(self._connection, tallies, rows)

    def find(self, ids: Sequence[str], times: Sequence[int | None]) -> set[int]:
        """The places of those among these documents that have expired."""
        by_hour = self._read(time for time in times if time is not None)
        asked = {
            place: _fingerprint(identifier, time)
            for place, (identifier, time) in enumerate(zip(ids, times, strict=True))
            if time is not None and _hour(time) in by_hour
        }
        wanted, known = (np.frombuffer(b"".join(packed.values()), np.uint64) for packed in (asked, by_hour))
        return {place for place, found in zip(asked, np.isin(wanted, known), strict=True) if found}

    def copy_to(self, generation: int) -> None:
        names = ["sheet", "start", "expired", "cells"]
        rows = select(literal(generation), *(tallies.c[name] for name in names)).where(self._own())
        self._connection.execute(insert(tallies).from_select(["generation", *names], rows))

    def _own(self) -> Any:
        return (tallies.c.generation == self._generation) & (tallies.c.sheet == _SHEET)

    def _read(self, times: Iterable[int]) -> dict[int, bytes]:
        chosen = among(self._connection, tallies.c.start, list(set(map(_hour, times))))
        return dict(self._connection.execute(select(tallies.c.start, tallies.c.cells).where(self._own(), chosen)).all())
