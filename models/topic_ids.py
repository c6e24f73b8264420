"""The ids that users see for a model's topics, and keeping them through a rebuild."""

from dataclasses import dataclass, field, replace

import numpy as np

from models.arrays import Int32s, State
from models.findings import TopicChanges, TopicSummary
from models.weights import NO_TOPIC, Assignments

# Two topics are the same theme if the documents they share are most of one of them, and a fair part of the other.
_MOST, _FAIR_PART = 0.5, 0.2


@dataclass(frozen=True)
class TopicIds:
    """A model counts its topics from 1. Those in `table` have the id given there; later ones follow `last`."""

    table: Int32s = field(default_factory=lambda: np.zeros(1, np.int32))
    last: int = 0

    def public(self, topics: Int32s) -> Int32s:
        if not self.last:
            return topics
        later = topics - np.int32(len(self.table) - 1 - self.last)
        return np.where(topics < len(self.table), self.table.take(topics, mode="clip"), later)

    def internal(self, topic: int) -> int | None:
        """None for a topic that only an earlier model had."""
        if topic > self.last:
            return topic - self.last + len(self.table) - 1
        places = np.flatnonzero(self.table == topic)
        return int(places[0]) if len(places) else None

    def one(self, topic: int) -> int:
        return int(self.public(np.array([topic], np.int32))[0])

    def translate(self, changes: TopicChanges) -> TopicChanges:
        if not self.last:
            return changes
        weights, words = changes.assignments.weights, changes.assignments.words
        assignments = Assignments(
            changes.assignments.numbers,
            replace(weights, topics=self.public(weights.topics)),
            replace(words, topics=self.public(words.topics)),
        )
        return replace(changes, assignments=assignments, topics=[self._summary(topic) for topic in changes.topics])

    def _summary(self, topic: TopicSummary) -> TopicSummary:
        parent, heir = (other and self.one(other) for other in (topic.split_from, topic.merged_into))
        return replace(topic, id=self.one(topic.id), split_from=parent, merged_into=heir)

    def state(self) -> State:
        return {"table": self.table, "last": self.last}

    @classmethod
    def from_state(cls, state: State) -> "TopicIds":
        return cls(state["table"], state["last"])


def match_topics(before: Int32s, after: Int32s, *, topics: int, last: int, fixed: dict[int, int]) -> TopicIds:
    """Ids for a new model's `topics` topics, given each document's leading topic under the old model and the new.

    A topic takes the id of the old one that led the same documents, or else a fresh id after `last`.
    """
    table = np.full(topics + 1, -1, np.int32)
    table[NO_TOPIC] = NO_TOPIC
    table[list(fixed)] = list(fixed.values())
    # A document that one model left without a topic says nothing of which topics are the same.
    both = (before > NO_TOPIC) & (after > NO_TOPIC)
    before, after = before[both], after[both]
    pairs, shared = np.unique(before.astype(np.int64) << 32 | after, return_counts=True)
    old, new = pairs >> 32, pairs & 0xFFFFFFFF
    parts = np.sort([shared / np.bincount(before)[old], shared / np.bincount(after)[new]], axis=0)
    alike = np.flatnonzero((parts[0] >= _FAIR_PART) & (parts[1] >= _MOST))
    taken = set(fixed.values())
    for pair in alike[np.argsort(-shared[alike], kind="stable")]:
        if table[new[pair]] < 0 and old[pair] not in taken:
            table[new[pair]] = old[pair]
            taken.add(int(old[pair]))
    unmatched = np.flatnonzero(table < 0)
    table[unmatched] = last + 1 + np.arange(len(unmatched))
    return TopicIds(table, last + len(unmatched))


def parts_of(heir: int, before: Int32s, after: Int32s) -> list[int]:
    """The new topics that lie mostly within one old topic."""
    both = (before > NO_TOPIC) & (after > NO_TOPIC)
    sizes = np.bincount(after[both])
    within = np.bincount(after[both & (before == heir)], minlength=len(sizes))
    return list(np.flatnonzero(within > _MOST * sizes).tolist())
