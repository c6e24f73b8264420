"""Keeping a worker's memory level when it has many streams."""

import resource
import sys

_COMFORTABLE = 1536 * 2**20
_SMALL_STREAM = 8 * 2**20


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class MemoryMark:
    """Freed memory is reused but seldom given back, so streams are let go for growth, and not for size."""

    def __init__(self) -> None:
        self._mark = _COMFORTABLE

    def calls_for_a_stream(self) -> bool:
        """True once for each small stream's worth by which the process has outgrown a comfortable size."""
        outgrown = peak_memory() > self._mark
        self._mark += _SMALL_STREAM * outgrown
        return outgrown
