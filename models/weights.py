"""What a topic model says of documents."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Int32s, Int64s, UInt64s, join_offsets, take_rows

TOTAL = 10_000
"""A document's weights are whole numbers with this sum, so that sums over documents are exact in any order."""
NO_TOPIC = 0


@dataclass(frozen=True)
class Weights:
    """A ragged row for each document: its distinct topics, heaviest first. An unmodelled document's row is empty."""

    offsets: Int64s
    topics: Int32s
    amounts: Int32s

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def empty(cls, rows: int) -> "Weights":
        return cls(np.zeros(rows + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))

    @classmethod
    def join(cls, parts: list["Weights"]) -> "Weights":
        return cls(
            join_offsets([part.offsets for part in parts]),
            np.concatenate([part.topics for part in parts]),
            np.concatenate([part.amounts for part in parts]),
        )

    def take(self, rows: Int64s) -> "Weights":
        offsets, cells = take_rows(self.offsets, rows)
        return Weights(offsets, self.topics[cells], self.amounts[cells])

    def leading(self) -> Int32s:
        """Each document's heaviest topic, or -1 if it has none."""
        leading = np.full(len(self), -1, np.int32)
        filled = np.diff(self.offsets) > 0
        leading[filled] = self.topics[self.offsets[:-1][filled]]
        return leading


@dataclass(frozen=True)
class WordTopics:
    """A ragged row for each document: the words and phrases that it gave to a topic, once for each occurrence."""

    offsets: Int64s
    words: UInt64s
    topics: Int32s

    @classmethod
    def empty(cls, rows: int) -> "WordTopics":
        return cls(np.zeros(rows + 1, np.int64), np.zeros(0, np.uint64), np.zeros(0, np.int32))

    @classmethod
    def join(cls, parts: list["WordTopics"]) -> "WordTopics":
        return cls(
            join_offsets([part.offsets for part in parts]),
            np.concatenate([part.words for part in parts]),
            np.concatenate([part.topics for part in parts]),
        )

    def take(self, rows: Int64s) -> "WordTopics":
        offsets, cells = take_rows(self.offsets, rows)
        return WordTopics(offsets, self.words[cells], self.topics[cells])


@dataclass(frozen=True)
class Assignments:
    """The topics of some documents. `numbers` are their places in the journal, rising."""

    numbers: Int64s
    weights: Weights
    words: WordTopics
