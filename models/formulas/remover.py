"""Takes a stream's formulas out of its texts."""

from dataclasses import replace

import numpy as np

from models.arrays import DAY, Int64s, State
from models.batch import Tokens
from models.formulas.evidence import FILLED, PRINT_BITS, Company, Memory, learn
from models.formulas.pieces import ENTRY, KINDS, PLACE, SAMPLE, Parts, Records, Texts, cut, divide
from models.kernel import flag, table_kernel
from models.text.characters import code_points

LEAST_SLOTS, MOST_SLOTS = 1024, 8192


@table_kernel
def _take(memory: Memory, texts: Texts, days: Int64s, first: int, parts: Parts, company: Company, learns: bool) -> int:
    """Cut the texts from `first` on, until the table has to grow. Returns where it stopped."""
    for row in range(first, len(texts.offsets) - 1):
        if learns and len(memory.entries) < min(4 * memory.counts[FILLED], MOST_SLOTS):
            return row
        count = divide(texts, row, parts)
        if count and (not learns or learn(memory, texts, row, days[row], parts, count, company)):
            cut(memory.entries, texts, row, parts, count)
    return len(texts.offsets) - 1


def _doubled(entries: Records) -> Records:
    slots = np.flatnonzero(entries["texts"])
    wider = np.zeros(2 * len(entries), ENTRY)
    wider[slots + ((entries["key"][slots] >> np.uint64(40)).astype(np.int64) & len(entries))] = entries[slots]
    return wider


class Formulas:
    """Learns the runs of words that many otherwise different texts begin or end with. No text is left empty."""

    def __init__(self) -> None:
        self._memory = Memory(
            np.zeros(3, np.int64), np.zeros(LEAST_SLOTS, ENTRY), np.zeros(1 << PRINT_BITS, np.float32)
        )

    def observe(self, tokens: Tokens, clock: Int64s) -> Tokens:
        """Learn from the next rows of usable tokens, and return them without the formulas known by then."""
        return self._without(tokens, clock // DAY, learns=True)

    def remove(self, tokens: Tokens) -> Tokens:
        """Rows of usable tokens without their formulas. It learns nothing, so threads may share it."""
        return self._without(tokens, np.zeros(0, np.int64), learns=False)

    @property
    def size(self) -> int:
        """Bytes of memory."""
        return sum(table.nbytes for table in self._memory)

    def state(self) -> State:
        return self._state(self._memory.entries["texts"], self._memory.holders.copy())

    def known(self) -> State:
        """The part of the state that `remove` needs."""
        return self._state(self._memory.entries["grade"], np.zeros(0, np.float32))

    def restore(self, state: State) -> None:
        entries = np.zeros(state["size"], ENTRY)
        entries[state["slots"]] = state["entries"].view(ENTRY)
        self._memory = Memory(state["counts"], entries, state["holders"])

    def _state(self, wanted: Records, holders: Records) -> State:
        counts, entries, _ = self._memory
        slots = np.flatnonzero(wanted).astype(np.int32)
        held = entries[slots].view(np.uint8)
        return {"counts": counts.copy(), "size": len(entries), "slots": slots, "entries": held, "holders": holders}

    def _without(self, tokens: Tokens, days: Int64s, *, learns: bool) -> Tokens:
        marks, longest = tokens.marks.copy(), int(np.diff(tokens.offsets).max(initial=0))
        texts = Texts(
            tokens.offsets, tokens.words, marks, tokens.starts, tokens.ends, code_points(tokens.source), KINDS
        )
        parts = Parts(np.empty(longest, PLACE), np.empty(longest, np.int32), np.empty(longest, np.int32))
        company, row = Company(np.zeros(1 << PRINT_BITS, np.int32), np.zeros(SAMPLE, np.uint16)), 0
        while (row := _take(self._memory, texts, days, row, parts, company, flag(learns))) < len(tokens):
            self._memory = self._memory._replace(entries=_doubled(self._memory.entries))
        return tokens if marks.all() else replace(tokens, marks=marks).usable()
