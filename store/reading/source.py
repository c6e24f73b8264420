"""The seam between queries and what they read: a stream's live model, or one of its fits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from sqlalchemy import Connection

from models.arrays import Int32s, Int64s, UInt64s
from models.filler import find_filler
from models.findings import RankedWords
from models.periods import Interval
from models.pipeline import tokenizer_for
from models.text.tokenizer import Tokenizer
from models.weights import NO_TOPIC, Weights
from store.blocks import BlockInfo, Labels, Part, list_blocks, read_parts
from store.documents import DocumentTable
from store.reading.cache import array_bytes, cache
from store.streams import Stream
from store.tallies import Cells, Tallies
from store.topics import Topic, get_topic, redirects

Value = TypeVar("Value")

NO_CELLS = Cells(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.uint64), np.zeros(0, np.int64))
UNCLEAR = Topic(NO_TOPIC, "live", "No clear topic", None, None, False, None)


class Catalogue:
    """Every topic by id, topic 0 included, and what merges make of them."""

    def __init__(self, topics: dict[int, Topic]) -> None:
        self.topics = {**topics, NO_TOPIC: UNCLEAR}
        self.targets: Int32s = redirects(self.topics)
        self.has_merges = any(topic.merged_into is not None for topic in topics.values())
        self.unranked = [NO_TOPIC, *(topic.id for topic in topics.values() if topic.muted)]
        """Topics that keep their shares, but stand in no ranking."""

    def resolve(self, topic: int) -> Topic:
        """The topic that an id reads as."""
        return self.topics[int(self.targets[get_topic(self.topics, topic).id])]

    def members(self, topics: Sequence[int]) -> list[int]:
        """The stored ids that read as one of these topics."""
        return np.flatnonzero(np.isin(self.targets, topics)).tolist()


class Source(ABC):
    """A stream's documents, as one transaction sees them, with one model's topics."""

    fit: str | None = None
    interval: Interval
    """The periods for which the model keeps its topics' words."""
    continuous: bool
    """Whether words drift with real time, or by a step each period."""
    tallies: Tallies | None = None
    """Sums kept for each slice, if the model has them. They also hold the documents that have expired."""

    def __init__(self, connection: Connection, stream: Stream) -> None:
        self.connection = connection
        self.stream = stream
        self.zone = stream.settings.zone
        self.documents = DocumentTable(connection, stream.generation)

    @property
    @abstractmethod
    def catalogue(self) -> Catalogue: ...

    @abstractmethod
    def extent(self) -> tuple[int, int] | None:
        """The first and last instant of the model's documents."""

    @abstractmethod
    def filled_periods(self, start: int, end: int, topic: int | None = None) -> Int64s:
        """The starts, within a range, of the periods of `interval` that have weight: of one topic, or of any."""

    @abstractmethod
    def weights(self, blocks: Sequence[BlockInfo], arrivals: Int64s) -> Weights:
        """The stored weights of every row of these blocks. `arrivals` are those of the same rows."""

    @abstractmethod
    def word_counts(self, cuts: Int64s, topics: Sequence[int]) -> Cells:
        """The words of some topics between each two cuts, after merges. `starts` holds the index of the first cut."""

    @abstractmethod
    def _word_sample(self) -> tuple[UInt64s, Int32s, Int64s]:
        """Words, their topics and counts: enough of them to know the common ones."""

    @abstractmethod
    def _ranked_words(self, topics: Sequence[int]) -> dict[int, RankedWords]: ...

    @abstractmethod
    def _spellings(self, words: UInt64s) -> dict[int, str]: ...

    def ranked_words(self, topics: Sequence[int], limit: int) -> dict[int, RankedWords]:
        """The first words of each of these topics, in display order."""
        ranked = self._ranked_words(topics) if limit else {}
        ignored = self._ignored(word for words in ranked.values() for word, _ in words)
        return {topic: [pair for pair in ranked.get(topic, []) if pair[0] not in ignored][:limit] for topic in topics}

    @cached_property
    def filler(self) -> UInt64s:
        """Words that would top many topics by their counts alone, such as "says" in news."""
        return self.remember("filler", self.stream.revision, lambda: find_filler(*self._word_sample()), len)

    def spellings(self, words: UInt64s) -> dict[int, str]:
        """How to show word ids. The stream's stop words are left out."""
        spelled = self._spellings(np.unique(words))
        ignored = self._ignored(spelled.values())
        return {word: spelling for word, spelling in spelled.items() if spelling not in ignored}

    def _ignored(self, spellings: Iterable[str]) -> set[str]:
        """What was counted before a word became a stop word is still stored."""
        if not self.stream.settings.stop_words:
            return set()
        distinct = list(set(spellings))
        plain, stopping = self.tokenizer, self.stopping_tokenizer
        before, after = (np.diff(tokenizer.split(distinct).usable().offsets) for tokenizer in (plain, stopping))
        return {distinct[index] for index in np.flatnonzero(after < before)}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(mode=self.stream.settings.tokenizer, language=self.stream.settings.language)

    @cached_property
    def stopping_tokenizer(self) -> Tokenizer:
        """The tokenizer as the model has it, with the stream's own stop words."""
        return tokenizer_for(self.stream.settings)

    @cached_property
    def blocks(self) -> list[BlockInfo]:
        return self.remember("blocks", self.stream.revision, self._list_blocks, lambda blocks: 250 * len(blocks))

    def _list_blocks(self) -> list[BlockInfo]:
        return list_blocks(self.connection, self.stream.generation)

    def parts(self, kind: type[Part], blocks: Sequence[BlockInfo]) -> list[Part]:
        """One part of each of these blocks."""
        return self._cached_parts(kind, blocks, kind.__name__, lambda part: part)

    def labels(self, blocks: Sequence[BlockInfo], keys: Iterable[str]) -> list[Labels]:
        """Only some keys of each block's metadata, so that a key with countless values does not crowd the cache."""
        wanted = frozenset(keys)
        return self._cached_parts(
            Labels, blocks, wanted, lambda labels: Labels({key: labels.keys[key] for key in wanted & set(labels.keys)})
        )

    def _cached_parts(
        self, kind: type[Part], blocks: Sequence[BlockInfo], name: Hashable, trim: Callable[[Part], Part]
    ) -> list[Part]:
        keys = [(self.stream.id, self.stream.generation, name, info.block) for info in blocks]
        parts: list[Part] = [cache.get(key, info.revision) for key, info in zip(keys, blocks, strict=True)]
        missing = {blocks[place].block: place for place, part in enumerate(parts) if part is None}
        if missing:
            for block, part in read_parts(self.connection, self.stream.generation, kind, list(missing)).items():
                place = missing[block]
                parts[place] = trim(part)
                cache.put(keys[place], blocks[place].revision, parts[place], _size(parts[place]))
        return parts

    def remember(
        self, name: Hashable, version: object, load: Callable[[], Value], size: Callable[[Value], int]
    ) -> Value:
        """Something of this stream and model, from the cache if it is there in this version."""
        return cache.through((self.stream.id, self.stream.generation, self.fit, name), version, load, size)


def _size(part: object) -> int:
    if isinstance(part, Labels):
        return sum(
            500 + 60 * len(values) + sum(map(len, values)) + rows.nbytes + codes.nbytes
            for values, rows, codes in part.keys.values()
        )
    return array_bytes(part)
