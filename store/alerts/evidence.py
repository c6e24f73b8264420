"""What a story's documents say now: their topic, their metadata, and which of them are left."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy
from sqlalchemy import Connection

from models.arrays import Int32s
from models.weights import NO_TOPIC, Weights
from store.blocks import BLOCK_SIZE, Facts, Labels, read_parts
from store.documents import CURRENT, REMOVED
from store.streams import Stream
from store.topics import Topic, read_topics, redirects
from store.where import parse_where

NOTABLE_SHARE = 0.25
"""A metadata value is the story's if this share of its documents has it."""
_STANDS_OUT = 6.0
"""The log-likelihood ratio, in nats, of a value's share in the story over its usual share."""
_MOST_STANDOUTS = 5


class Standout(NamedTuple):
    key: str
    value: str
    share: float
    usual_share: float


class Evidence:
    """Answers for some stories, each a list of document numbers, from one read of the blocks that they touch."""

    def __init__(self, connection: Connection, stream: Stream, stories: Iterable[Sequence[int]]) -> None:
        self._connection, self._stream = connection, stream
        touched = {number // BLOCK_SIZE for number in chain.from_iterable(stories)}
        self._touched = sorted(touched)
        self._with_earlier = sorted(touched | {block - 1 for block in touched if block})
        facts = read_parts(connection, stream.generation, Facts, self._with_earlier)
        self._states = {block: part.states.tobytes() for block, part in facts.items()}

    def listed(self, story: Sequence[int]) -> list[int]:
        """The documents that may serve as examples."""
        return [number for number in story if self._state(number) == CURRENT]

    def leading(self, numbers: Sequence[int]) -> list[int]:
        """The heaviest topic of each of these stored documents."""
        leading = self._leading
        return [leading[number // BLOCK_SIZE][number % BLOCK_SIZE] for number in numbers]

    def topic(self, story: Sequence[int]) -> Topic | None:
        """The commonest leading topic. Documents without a clear one do not vote."""
        votes = Counter(self.leading(self._counted(story)))
        clear = [topic for topic in votes if topic != NO_TOPIC and topic in self._topics]
        return self._topics[max(clear, key=lambda topic: (votes[topic], -topic))] if clear else None

    def topic_id(self, story: Sequence[int]) -> int | None:
        """None if no document is left."""
        topic = self.topic(story)
        return topic.id if topic else NO_TOPIC if self._counted(story) else None

    def meets(self, story: Sequence[int], where: list[str]) -> bool:
        """Whether, for each key of these `KEY:VALUE` items, a notable share of the story has a listed value."""
        counted = self._counted(story)
        counts = self._count_values(counted)
        return bool(counted) and all(
            sum(counts[key, value] for value in wanted) >= NOTABLE_SHARE * len(counted)
            for key, wanted in parse_where(where, lambda: {key for key, _ in counts}).items()
        )

    def standouts(self, story: Sequence[int]) -> list[Standout]:
        """Values far commoner in the story than in the documents just before it, the most telling first."""
        counted, found = self._counted(story), []
        for (key, value), count in self._count_values(counted).items():
            if (share := count / len(counted)) < NOTABLE_SHARE:
                continue
            having, total = self._usage_before(min(counted), key, value)
            usual = (having + 1) / (total + 2)
            ratio = len(counted) * (xlogy(share, share / usual) + xlogy(1 - share, (1 - share) / (1 - usual)))
            if total >= len(counted) and count >= 3 and share > usual and ratio >= _STANDS_OUT:
                found.append((-ratio, Standout(key, value, share, having / total)))
        return [standout for _, standout in sorted(found)[:_MOST_STANDOUTS]]

    def _count_values(self, numbers: list[int]) -> Counter[tuple[str, str]]:
        """How many of these documents have each metadata key and value."""
        rows: dict[int, list[int]] = {}
        for number in numbers:
            rows.setdefault(number // BLOCK_SIZE, []).append(number % BLOCK_SIZE)
        counts: Counter[tuple[str, str]] = Counter()
        for block, places in rows.items():
            for key, (values, codes) in self._labels[block].items():
                counts.update((key, values[code]) for code in codes[places].tolist() if code >= 0)
        return counts

    def _usage_before(self, number: int, key: str, value: str) -> tuple[int, int]:
        """How many documents had a value, of how many, from the start of the block before this document's."""
        having = total = 0
        for block, stop in ((number // BLOCK_SIZE - 1, BLOCK_SIZE), divmod(number, BLOCK_SIZE)):
            states = self._states.get(block, b"")[:stop]
            total += len(states) - states.count(REMOVED)
            values, codes = self._labels.get(block, {}).get(key, ([], None))
            if codes is not None and value in values:
                having += int(np.count_nonzero(codes[:stop] == values.index(value)))
        return having, total

    def _state(self, number: int) -> int:
        states, row = self._states.get(number // BLOCK_SIZE, b""), number % BLOCK_SIZE
        return states[row] if row < len(states) else REMOVED

    def _counted(self, story: Sequence[int]) -> list[int]:
        return [number for number in story if self._state(number) != REMOVED]

    @cached_property
    def _topics(self) -> dict[int, Topic]:
        return read_topics(self._connection, self._stream)

    @cached_property
    def _leading(self) -> dict[int, list[int]]:
        targets = np.append(redirects(self._topics), NO_TOPIC)
        parts = read_parts(self._connection, self._stream.generation, Weights, self._touched)
        return {block: targets.take(part.leading(), mode="clip").tolist() for block, part in parts.items()}

    @cached_property
    def _labels(self) -> dict[int, dict[str, tuple[list[str], Int32s]]]:
        """For each block and key: the values, and each row's code, which is -1 without the key."""
        parts = read_parts(self._connection, self._stream.generation, Labels, self._with_earlier)
        return {
            block: {key: (values, _spread(rows, codes)) for key, (values, rows, codes) in part.keys.items()}
            for block, part in parts.items()
        }


def _spread(rows: Int32s, codes: Int32s) -> Int32s:
    spread = np.full(BLOCK_SIZE, -1, np.int32)
    spread[rows] = codes
    return spread
