"""The live topic model."""

import numpy as np

from models.arrays import State, UInt64s
from models.batch import Batch, Tokens
from models.findings import TopicChanges
from models.kernel import new_generator
from models.topics import upkeep
from models.topics.counts import add_count, set_all_odds
from models.topics.describing import describe
from models.topics.learning import learn_until_step, step_is_due, sweep
from models.topics.outbox import Outbox
from models.topics.reporting import assignments_of, new_report
from models.topics.scorer import scorer_state
from models.topics.spelling import Spellings
from models.topics.tables import ANCHORS, KEPT, LIVE, PROFILE, as_bytes, empty_tables
from models.topics.vocabulary import Arrivals, slot_of
from models.weights import Assignments

MOST_LIVE = 2000
"""The limit on live topics when the user sets none, or a higher one."""
WARM_UP = 3000
"""Until this many documents have come, each step places all of them again."""
SEED_COUNT = 10.0
REMEMBERED_MERGES = 10_000


class OnlineTopics:
    """Learns topics from a stream, one document at a time. Results depend on the order of calls alone."""

    def __init__(self, *, seed: int, most_topics: int | None, mixture: bool, phrases: bool) -> None:
        self._phrases = phrases
        self._spellings = Spellings()
        self._outbox = Outbox(self._spellings)
        self._merged: dict[int, int] = {}
        model = empty_tables(new_generator(seed))
        model.now["trust"] = 0.8, 0.15, 0.05
        model.now["most_live"], model.now["mixture"] = min(most_topics or MOST_LIVE, MOST_LIVE), mixture
        upkeep.schedule(model)
        self._model = upkeep.make_room(model, self._spellings)

    def learn(self, batch: Batch) -> Assignments:
        """Learn from the next documents, and return the topics that each had on arrival."""
        tokens = batch.tokens
        cells = len(tokens.words) * 3 // 2
        sightings = np.empty((cells + 1, 3), np.int64)
        columns = batch.numbers, batch.clock, batch.copy, tokens.offsets, tokens.words, tokens.marks
        arrivals = Arrivals(*map(np.ascontiguousarray, columns), sightings)  # type: ignore[call-arg]
        report = new_report(len(batch), cells)
        row = 0
        while row < len(batch):
            sightings[0, 0] = 0
            row = learn_until_step(self._model, arrivals, row, self._phrases, report)
            self._spellings.observe(tokens, sightings[1 : sightings[0, 0] + 1])
            if step_is_due(self._model):
                self._step([])
        return assignments_of(report)

    def take_changes(self) -> TopicChanges:
        """All that has changed since the last call. Learning is not affected."""
        return self._outbox.take(self._model)

    def configure(self, *, most_topics: int | None, mixture: bool) -> None:
        now = self._model.now[0]
        now["most_live"], now["mixture"] = min(most_topics or MOST_LIVE, MOST_LIVE), mixture
        upkeep.retire(self._model)
        set_all_odds(self._model)

    def merge(self, source: int, target: int) -> None:
        """Make `source` a part of `target`. An id that was merged before stands for the topic that took it in."""
        source, target = self._current(source), self._current(target)
        if source == target:
            return
        giver, taker = self._slot(source), self._slot(target)
        if giver and taker:
            self._step([(giver, taker)])
            return
        if giver:  # the target is forgotten, so the source's words carry on under its id
            self._outbox.collect_topics(self._model, np.array([giver]))
            topic = self._model.topics[giver]
            topic["id"], topic["split_from"], topic["changed"] = target, 0, True
            self._model.documents["changed"] = True
        self._outbox.note_merge(source, target)
        self._remember_merge(source, target)

    def seed_topic(self, words: Tokens) -> int:
        """Start a live topic from these words, and return its id."""
        self._step([])
        model = self._model
        now = model.now[0]
        now["free_topics"] -= 1
        now["last_id"] += 1
        slot = int(model.free_topics[now["free_topics"]])
        topic = model.topics[slot]
        topic["id"], topic["status"], topic["seeded"], topic["mass"] = now["last_id"], LIVE, True, SEED_COUNT
        topic["last_seen"], topic["last_time"], topic["popularity"] = now["seen"], now["clock"], 0.02
        tokens = np.sort(np.unique(words.words, return_index=True)[1])[:PROFILE]
        seeds = np.array([slot_of(model, word) for word in words.words[tokens]], np.int64)
        self._spellings.observe(words, np.column_stack([seeds, tokens, tokens]))
        for word in seeds.tolist():
            add_count(model, word, slot, SEED_COUNT)
        topic["anchors"][: len(seeds)] = seeds[:ANCHORS]
        model.profiles["word"][slot, : len(seeds)] = seeds
        describe(model, slot)
        self._step([])
        return int(topic["id"])

    def ignore_words(self, words: UInt64s) -> None:
        """Take these words, and the phrases that hold them, out of all topics for good."""
        for start in range(0, len(words), 1000):
            self._step([])  # makes room for words that are new
            slots = [slot_of(self._model, word) for word in words[start : start + 1000]]
            self._model.words["ignored"][slots] = True
        model = self._model
        ignored = model.words["ignored"]
        ignored |= ignored[model.words["parts"]].any(axis=1)
        model.words["length"][ignored] = 0
        for slot in np.flatnonzero(ignored[model.profiles["word"]].any(axis=1)).tolist():
            model.topics["anchors"][slot] *= ~ignored[model.topics["anchors"][slot]]
            describe(model, slot)

    def scorer(self) -> State:
        """What `Scorer` needs to place texts as this model would now."""
        return scorer_state(self._model)

    def state(self) -> State:
        """All that learning depends on. Changes that have not been taken are no part of it."""
        model = self._model._replace(entries=self._model.entries[: self._model.now[0]["entries"]])
        return {
            "tables": {name: as_bytes(getattr(model, name)).copy() for name in KEPT},
            "spellings": self._spellings.state(),
            "merged": list(self._merged.items()),
        }

    def restore(self, state: State) -> None:
        tables = {}
        for name in KEPT:
            empty = getattr(self._model, name)
            tables[name] = state["tables"][name].view(empty.dtype).reshape(-1, *empty.shape[1:])
        self._model = self._model._replace(touched=np.zeros(len(tables["topics"]) + 1, np.int32), **tables)
        self._model = upkeep.with_spare_entries(self._model)
        self._spellings.restore(state["spellings"])
        self._merged = dict(state["merged"])
        self._outbox.clear()

    def _step(self, merges: list[tuple[int, int]]) -> None:
        model, now = self._model, self._model.now[0]
        if now["stepped"] < now["seen"] <= WARM_UP:
            sweep(model)
        upkeep.retire(model)
        merges = merges or upkeep.twins(model)
        for source, target in merges:
            self._remember_merge(int(model.topics["id"][source]), int(model.topics["id"][target]))
        model = upkeep.reshape(model, self._outbox, merges)
        upkeep.slide_window(model, self._outbox)
        upkeep.respell(model, self._spellings, self._outbox)
        upkeep.forget_words(model, self._spellings)
        upkeep.schedule(model)
        self._model = upkeep.make_room(model, self._spellings)

    def _slot(self, topic: int) -> int:
        """Where the topic is, or 0 if it is forgotten."""
        return int(np.argmax(self._model.topics["id"] == topic))

    def _current(self, topic: int) -> int:
        while topic in self._merged:
            topic = self._merged[topic]
        return topic

    def _remember_merge(self, source: int, target: int) -> None:
        self._merged[source] = target
        if len(self._merged) > REMEMBERED_MERGES:
            del self._merged[next(iter(self._merged))]
