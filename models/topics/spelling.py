"""How words and phrases are usually written."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Int64s, State
from models.batch import Tokens
from models.topics.tables import FORMS

Integers = NDArray[np.integer[Any]]


def keys_of(slots: Integers, forms: Integers) -> Int64s:
    return slots.astype(np.int64) * FORMS + forms


class Spellings:
    """Keeps, for each form of each word, the spelling that leads a majority vote among sampled occurrences."""

    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._leads: dict[int, int] = {}
        self._challengers: dict[int, str] = {}

    def of(self, slots: Integers, forms: Integers) -> list[str]:
        """An answer stays the same until `settle`."""
        return list(map(self._shown.__getitem__, keys_of(slots, forms).tolist()))

    def observe(self, tokens: Tokens, sightings: Int64s) -> None:
        """Count the `sightings` that reading these tokens has gathered, and empty them."""
        slots, firsts, lasts, new = sightings[1 : sightings[0, 0] + 1].T
        sightings[0, 0] = 0
        starts, ends, source = tokens.starts[firsts], tokens.ends[lasts], tokens.source
        keys = keys_of(slots, (ends - starts) % FORMS).tolist()
        spellings = [source[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        shown, leads, challengers = self._shown, self._leads, self._challengers
        shown.update(compress(zip(keys, spellings, strict=True), new.tolist()))
        for key, spelling in compress(zip(keys, spellings, strict=True), (new == 0).tolist()):
            lead = leads.get(key, 0) + (1 if spelling == challengers.get(key, shown[key]) else -1)
            if lead < 0:
                challengers[key] = spelling
            else:
                leads[key] = lead

    def settle(self) -> Int64s:
        """Let the challengers that have won be shown, and return their words' slots."""
        changed = {key: spelling for key, spelling in self._challengers.items() if spelling != self._shown[key]}
        self._shown |= changed
        self._challengers = {}
        return np.array(list(changed), np.int64) // FORMS

    def keep(self, kept: Bools) -> None:
        """Forget the words of all other slots."""
        keys = np.array(list(self._shown), np.int64)
        for key in keys[~kept[keys // FORMS]].tolist():
            del self._shown[key]
            self._leads.pop(key, None)

    def state(self) -> State:
        return {
            "keys": np.array(list(self._shown), np.int64),
            "shown": list(self._shown.values()),
            "leads": np.array([list(self._leads), list(self._leads.values())], np.int64),
            "challengers": [list(pair) for pair in self._challengers.items()],
        }

    def restore(self, state: State) -> None:
        self._shown = dict(zip(state["keys"].tolist(), state["shown"], strict=True))
        self._leads = dict(state["leads"].T.tolist())
        self._challengers = dict(state["challengers"])
