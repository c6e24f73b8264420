"""How to show the words that alerts and bursty topics name."""

import numpy as np

from models.arrays import Float64s, Int64s, State, UInt64s
from models.batch import Tokens
from models.bursts.tables import Tables, slots_of
from models.findings import RankedWords

LONGEST_SPELLING = 60


class Spellings:
    """A recent spelling of each word that the trigger has seen at least twice."""

    def __init__(self) -> None:
        self.ignored = np.zeros(0, np.uint64)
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

    def ranked(self, words: UInt64s, weights: Float64s) -> RankedWords:
        ignored = set(words[np.isin(words, self.ignored)].tolist()) if len(self.ignored) else set()
        pairs = zip(words.tolist(), weights.tolist(), strict=True)
        known = self._spellings
        return [(known[word], weight) for word, weight in pairs if word in known and word not in ignored]

    def state(self) -> State:
        words = np.fromiter(self._spellings, np.uint64, len(self._spellings))
        return {"words": words, "spellings": list(self._spellings.values()), "ignored": self.ignored}

    def restore(self, state: State) -> None:
        self._spellings = dict(zip(state["words"].tolist(), state["spellings"], strict=True))
        self.ignored = state["ignored"]
