"""A fit as a file."""

import math
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from app.cells import Each
from models.arrays import SECOND, Float32s, Int64s, owners
from models.periods import rfc3339
from models.weights import TOTAL
from store.documents import DocumentTable
from store.errors import TooLargeError
from store.fit_documents import covered_documents
from store.fits import read_fit, read_topic_words, require_done
from store.streams import Stream

CSV_COLUMNS = ["start", "topic", "label", "rank", "word", "probability"]
MOST_BYTES = 4 * 2**30
MOST_ROWS = 1_000_000
_ROWS_AT_ONCE = 2000


class _Array(NamedTuple):
    """An array that is made piece by piece as it is sent."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Iterable[NDArray[Any]]

    @classmethod
    def whole(cls, array: NDArray[Any]) -> "_Array":
        return cls(array.dtype, array.shape, [array])

    @classmethod
    def of_texts(cls, texts: list[str]) -> "_Array":
        dtype = np.dtype(f"U{max(map(len, texts), default=1)}")
        step = max(2**22 // dtype.itemsize, 1)
        return cls(dtype, (len(texts),), (np.array(texts[i : i + step], dtype) for i in range(0, len(texts), step)))


class _Outlet(list[bytes]):
    """Where the archive is written, until it is sent."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        """Asked of every file. `take` does the work."""

    def take(self) -> bytes:
        data = b"".join(self)
        self.clear()
        return data


class Export:
    def __init__(self, connection: Connection, stream: Stream, fit_id: str) -> None:
        job = require_done(connection, stream, fit_id)
        self._stream, self._plan = stream, job.plan
        self._result, self._words = read_fit(connection, stream, fit_id), read_topic_words(connection, job)
        # A static model's words are the same in every period: they are repeated only if periods were asked for.
        by_period = job.plan.interval_given or job.plan.model in ("ddtm", "cdtm")
        self._starts = self._result.edges[: -1 if by_period else 1]

    def top_words(self, limit: int) -> Iterator[dict[str, object]]:
        result = self._result
        limit = min(limit, len(result.vocabulary))
        if (rows := len(self._starts) * len(result.topics) * limit) > MOST_ROWS:
            raise TooLargeError(f"This table has {rows:,} rows, and the most is {MOST_ROWS:,}. Ask for fewer words.")
        ranks = Each(range(1, limit + 1))
        for start, table in zip(self._starts.tolist(), self._words.by_period(len(self._starts)), strict=True):
            stamp = rfc3339(start, self._stream.settings.zone)
            for topic, probabilities in zip(result.topics, table, strict=True):
                best = np.argpartition(-probabilities, limit - 1)[:limit]
                best = best[np.lexsort((best, -probabilities[best]))]
                words = Each(result.vocabulary[word] for word in best.tolist())
                lines = stamp, topic.id, topic.label, ranks, words, Each(probabilities[best].tolist())
                yield dict(zip(CSV_COLUMNS, lines, strict=True))

    def npz(self, connection: Connection) -> Iterator[bytes]:
        """The archive's bytes. The connection is needed only for this call, not while they are read."""
        result, topics = self._result, len(self._result.topics)
        ids, times, rows = self._documents(connection)
        shape, single = (len(self._starts), topics, len(result.vocabulary)), np.dtype(np.float32)
        arrays = {
            "vocabulary": _Array.of_texts(result.vocabulary),
            "times": _Array.whole(self._starts // SECOND),
            "topic_words": _Array(single, shape, self._words.by_period(len(self._starts))),
            "topic_ids": _Array.whole(np.arange(1, topics + 1)),
            "labels": _Array.of_texts([topic.label for topic in result.topics]),
            "document_ids": _Array.of_texts(ids),
            "document_times": _Array.whole(times / SECOND),
            "document_weights": _Array(single, (len(rows), topics), self._dense_weights(rows)),
        }
        size = sum(math.prod(array.shape) * array.dtype.itemsize for array in arrays.values())
        if size > MOST_BYTES:
            raise TooLargeError(
                f"This export would take {size / 2**30:.1f} GiB, and the most is {MOST_BYTES // 2**30}. "
                "Fit again with a longer interval or fewer topics, or ask for format=csv."
            )
        return _archive(arrays)

    def _documents(self, connection: Connection) -> tuple[list[str], Int64s, Int64s]:
        """The ids and times of the fit's documents that are still stored, and their rows in its weights."""
        plan, table = self._plan, DocumentTable(connection, self._stream.generation)
        covered = covered_documents(connection, self._stream, plan.start, plan.end, plan.before_arrival)
        _, stored, rows = np.intersect1d(covered.arrivals, self._result.arrivals, return_indices=True)
        numbers = covered.numbers[stored].tolist()
        firsts = range(0, len(numbers), _ROWS_AT_ONCE)
        ids = [name for first in firsts for name in table.ids_at(numbers[first : first + _ROWS_AT_ONCE])]
        return ids, covered.times[stored], rows

    def _dense_weights(self, rows: Int64s) -> Iterator[Float32s]:
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            weights = self._result.weights.take(rows[first : first + _ROWS_AT_ONCE])
            table = np.zeros((len(weights), len(self._result.topics) + 1), np.float32)
            table[owners(weights.offsets), weights.topics] = weights.amounts / TOTAL
            yield table[:, 1:]


def _archive(arrays: dict[str, _Array]) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:  # type: ignore[call-overload]
        for name, (dtype, shape, pieces) in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(
                    member, {"descr": dtype.str, "fortran_order": False, "shape": shape}
                )
                for piece in pieces:
                    member.write(piece.tobytes())
                    yield outlet.take()
    yield outlet.take()
