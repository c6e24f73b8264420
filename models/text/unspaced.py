"""Word boundaries in scripts that are written without spaces, from ICU's dictionaries."""

import numpy as np
from icu4py.breakers import WordBreaker

from models.text.characters import CUT, UNSPACED, Characters

_LONGEST_RUN = 500
"""ICU's time grows faster than a run's length, so a longer run is given to it in pieces."""


def cut_words(codes: Characters, characters: Characters) -> None:
    """Set CUT where a word starts. ICU sees each run of unspaced characters on a line of its own, free of context."""
    places = np.flatnonzero(characters & UNSPACED)
    order = np.arange(len(places))
    opens_run = np.diff(places, prepend=-1) > 1
    place_in_run = order - np.maximum.accumulate(np.where(opens_run, order, 0))
    moved = order + np.cumsum(place_in_run % _LONGEST_RUN == 0)
    lines = np.full(moved[-1] + 1, ord("\n"), np.uint32)
    lines[moved] = codes[places]
    # The breaker's own offsets count UTF-16 units, so the words are measured instead.
    lengths = np.fromiter(map(len, WordBreaker(lines.tobytes().decode("utf-32-le"), "und")), np.int64)
    opens_word = np.zeros(len(lines) + 1, np.bool_)
    opens_word[np.cumsum(lengths)] = True
    characters[places[opens_word[moved] | opens_run]] |= CUT
