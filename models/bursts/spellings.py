"""How to show the words that alerts and bursty topics name."""

from collections.abc import Iterable

import numpy as np

from models.arrays import Int64s, State
from models.batch import Tokens
from models.bursts.tables import Tables, slots_of
from models.findings import RankedWords

LONGEST_SPELLING = 60


class Spellings:
    """A recent spelling of each word that the trigger has seen at least twice."""

    def __init__(self) -> None:
        self.ignored: set[int] = set()
        self._spellings: dict[int, str] = {}

    def note(self, tokens: Tokens, cells: Int64s) -> None:
        """Take these tokens' spellings, except for capitals where another spelling is known: titles shout."""
        known, source = self._spellings, tokens.source
        columns = (tokens.words[cells].tolist(), tokens.starts[cells].tolist(), tokens.ends[cells].tolist())
        for word, start, end in zip(*columns, strict=True):
            spelling = source[start:end][:LONGEST_SPELLING]
            if word not in known or not spelling.isupper():
                known[word] = spelling

    def forget_unknown(self, tables: Tables) -> None:
        words = np.fromiter(self._spellings, np.uint64, len(self._spellings))
        for word in words[tables.terms["key"][slots_of(tables, words)] == 0].tolist():
            del self._spellings[word]

    def ranked(self, words: Iterable[tuple[int, float]]) -> RankedWords:
        known, ignored = self._spellings, self.ignored
        return [(known[word], weight) for word, weight in words if word in known and word not in ignored]

    def state(self) -> State:
        words = np.fromiter(self._spellings, np.uint64, len(self._spellings))
        ignored = np.array(sorted(self.ignored), np.uint64)
        return {"words": words, "spellings": list(self._spellings.values()), "ignored": ignored}

    def restore(self, state: State) -> None:
        self._spellings = dict(zip(state["words"].tolist(), state["spellings"], strict=True))
        self.ignored = set(state["ignored"].tolist())
