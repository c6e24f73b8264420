"""Keeping a worker's memory level when it has many streams."""

import resource
import sys

_COMFORTABLE = 1280 * 2**20
# Far less than a stream takes, so that the room made outlasts the growth that called for it.
_GROWTH_PER_STREAM = 2**19


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class MemoryMark:
    """Freed memory is reused but seldom given back, so streams are let go for growth, and not for size."""

    def __init__(self) -> None:
        self._mark = _COMFORTABLE

    def calls_for_a_stream(self) -> bool:
        """True once for each half megabyte by which the process has outgrown a comfortable size."""
        outgrown = peak_memory() > self._mark
        self._mark += _GROWTH_PER_STREAM * outgrown
        return outgrown
