"""The live topic model."""

import numpy as np

from models.arrays import Float64s, Int64s, State, UInt64s, offsets_of
from models.batch import Batch, Tokens
from models.findings import TopicChanges
from models.kernel import new_generator
from models.topics import housekeeping, lifecycle, priors
from models.topics.counts import DISCOUNT, FAINT, SMOOTHING, add_counts, entries_of, set_all_odds
from models.topics.describing import describe_topics
from models.topics.learning import learn_until_step, review, revisit
from models.topics.outbox import Outbox
from models.topics.quality import closed_readings, judge, open_reading
from models.topics.reporting import assignments_of, new_report
from models.topics.resampling import resample
from models.topics.scorer import scorer_state
from models.topics.spelling import Spellings
from models.topics.tables import ANCHORS, KEPT, LIVE, LONGEST_PHRASE, MOST_TOKENS, PROFILE, as_bytes, empty_tables
from models.topics.vocabulary import arrivals_of, find_slots, read_document
from models.weights import Assignments

MOST_LIVE = 2000
"""The limit on live topics when the user sets none, or a higher one."""
WARM_UP = 2500
MIXTURES_WARM_UP = 600
"""Until this many documents have come, each step places all of them again. Mixtures are soon left to resampling."""
SEED_COUNT = 10.0
REMEMBERED_MERGES = 10_000


class OnlineTopics:
    """Learns topics from a stream, one document at a time. Results depend on the order of calls alone.

    Each document is placed and counted as it comes. Every so many documents a step tidies up.
    """

    def __init__(self, *, seed: int, most_topics: int | None, mixture: bool, phrases: bool) -> None:
        self._phrases = phrases
        self._spellings = Spellings()
        self._outbox = Outbox(self._spellings)
        self._merged: dict[int, int] = {}
        model = empty_tables(new_generator(seed))
        model.now["most_live"], model.now["mixture"] = min(most_topics or MOST_LIVE, MOST_LIVE), mixture
        self._spare_entries = model.entries
        priors.start_priors(model)
        self._model = housekeeping.plan_step(model)

    def learn(self, batch: Batch) -> Assignments:
        """Learn from the next documents, and return the topics that each had on arrival."""
        arrivals, row = arrivals_of(batch), 0
        report = new_report(len(batch), len(batch.tokens.words) * LONGEST_PHRASE)
        while row < len(batch):
            row, due = learn_until_step(self._model, arrivals, row, self._phrases, report)
            self._spellings.observe(batch.tokens, arrivals.sightings)
            self._outbox.quality += closed_readings(self._model, arrivals)
            if due:
                self._step()
        return assignments_of(report)

    def take_changes(self) -> TopicChanges:
        """All that has changed since the last call. Learning is not affected."""
        return self._outbox.take(self._model)

    def configure(self, *, most_topics: int | None, mixture: bool) -> None:
        now = self._model.now[0]
        now["most_live"], now["mixture"] = min(most_topics or MOST_LIVE, MOST_LIVE), mixture
        lifecycle.retire(self._model)
        set_all_odds(self._model)

    def merge(self, source: int, target: int) -> None:
        """Make `source` a part of `target`. An id that was merged before stands for the topic that took it in."""
        source, target = self._current(source), self._current(target)
        if source == target:
            return
        giver, taker = self._slot(source), self._slot(target)
        if giver and taker:
            self._model.topics["united"][taker] = True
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
        """Start a live topic from one row of words, give it the latest documents that have them, and return its id."""
        self._step()
        model, now = self._model, self._model.now[0]
        now["free_topics"] -= 1
        now["last_id"] += 1
        slot, topic_id = int(model.free_topics[now["free_topics"]]), int(now["last_id"])
        seeds, forms = self._read_seeds(words)
        topic = model.topics[slot]
        topic["id"], topic["status"], topic["seeds"] = topic_id, LIVE, len(seeds)
        topic["first_seen"], topic["last_seen"], topic["last_time"] = now["seen"], now["seen"], now["clock"]
        topic["anchors"][: len(seeds)] = seeds[:ANCHORS]
        model.profiles["word"][slot, : len(seeds)], model.profiles["form"][slot, : len(seeds)] = seeds, forms
        model.words["boilerplate"][seeds] = False
        add_counts(model, seeds, slot, SEED_COUNT)
        lifecycle.retire(model)
        set_all_odds(model)
        documents = model.documents[: now["seen"] - now["dropped"]]
        seen_before = offsets_of(np.isin(model.cells["word"][: now["cells"]], seeds))
        hits = seen_before[documents["stop"]] - seen_before[documents["start"]]
        found = np.flatnonzero(hits)
        matches = hits[found] / np.sqrt((documents["stop"] - documents["start"])[found])
        revisit(model, found[np.argsort(-matches, kind="stable")])  # the first recruits set the theme
        describe_topics(model, np.array([slot]))
        self._step([])
        return topic_id

    def ignore_words(self, words: UInt64s) -> None:
        """Take these words, and the phrases that hold them, out of all topics. Words ignored before may come back."""
        self._model.words["ignored"] &= np.isin(self._model.words["id"], words)
        for start in range(0, len(words), MOST_TOKENS):
            slots = self._word_slots(words[start : start + MOST_TOKENS], admit=True)
            self._model.words["ignored"][slots] = True
            self._step()  # makes up for the slots that new words took
        model = self._model
        ignored = model.words["ignored"]
        ignored |= ignored[model.words["parts"]].any(axis=1)
        model.words["length"][ignored] = 0
        model.topics["anchors"] *= ~ignored[model.topics["anchors"]]
        describe_topics(model, np.flatnonzero(ignored[model.profiles["word"]].any(axis=1)))

    def scorer(self) -> State:
        """What `Scorer` needs to place texts as this model would now."""
        return scorer_state(self._model)

    def distributions(self, words: UInt64s) -> Float64s:
        """The chances of these words: a row for the background, then one for each live topic."""
        model, slots = self._model, self._word_slots(words, admit=False)
        live = np.flatnonzero(model.topics["status"] == LIVE)
        rows = np.zeros(len(model.topics), np.int64)
        rows[live] = np.arange(1, len(live) + 1)
        columns, entries = entries_of(model, slots)
        counts = np.zeros((len(live) + 1, len(words)))
        counts[rows[entries["topic"]], columns] = entries["count"]
        counts[0] = 0
        discounts = DISCOUNT * np.minimum(counts, 1)  # shared out as by Kneser and Ney
        spread = discounts.sum(axis=0) + FAINT
        counts += (discounts.sum(axis=1, keepdims=True) + SMOOTHING) * spread / spread.sum() - discounts
        counts[0] = model.words["count"][slots] + 1.0
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def state(self) -> State:
        """All that learning depends on. Changes that have not been taken are no part of it."""
        model = self._model._replace(entries=self._model.entries[: self._model.now[0]["entries"]])
        return {
            "tables": {name: as_bytes(getattr(model, name)).copy() for name in KEPT},
            "spellings": self._spellings.state(),
            "merged": [list(pair) for pair in self._merged.items()],
        }

    def restore(self, state: State) -> None:
        tables = {}
        for name in KEPT:
            empty = getattr(self._model, name)
            tables[name] = state["tables"][name].view(empty.dtype).reshape(-1, *empty.shape[1:])
        model = self._model._replace(touched=np.zeros(len(tables["topics"]) + 1, np.int32), **tables)
        self._model = housekeeping.with_spare_entries(model)
        self._spellings.restore(state["spellings"])
        self._merged = dict(state["merged"])

    def _step(self, merges: list[tuple[int, int]] | None = None) -> None:
        """Tidy up. `merges` are pairs of slots; without them, topics that have become twins are merged."""
        model, now, outbox = self._model, self._model.now[0], self._outbox
        housekeeping.find_boilerplate(model)
        if max(now["stepped"], housekeeping.FIRST_STEPS - 1) < now["seen"] <= WARM_UP:
            window = model.documents[: now["seen"] - now["dropped"]]
            resampled = window["mixed"] & ~window["copy"] & (model.topics["id"][window["home"]] > 0)
            revisit(model, np.flatnonzero(~resampled | (now["seen"] <= MIXTURES_WARM_UP)))
            review(model)
        resample(model)
        judge(model)
        outbox.quality += open_reading(model)
        lifecycle.retire(model)
        merges = lifecycle.twins(model) if merges is None else merges
        for source, target in merges:
            self._remember_merge(int(model.topics["id"][source]), int(model.topics["id"][target]))
        fresh, self._spare_entries = housekeeping.spare_entries(model, self._spare_entries), model.entries
        model = lifecycle.reshape(model, merges, fresh, outbox)
        priors.learn_popularity(model)
        priors.learn_novelty(model)
        housekeeping.slide_window(model, outbox)
        housekeeping.age_vocabulary(model, outbox)
        housekeeping.forget_words(model, self._spellings, outbox)
        self._model = housekeeping.plan_step(model)

    def _read_seeds(self, words: Tokens) -> tuple[Int64s, Int64s]:
        """The slots and forms of the distinct words, which are read like a copy and then taken out of the window."""
        model, now = self._model, self._model.now[0]
        zero, yes, start = np.zeros(1, np.int64), np.ones(1, bool), int(now["cells"])
        arrivals = arrivals_of(Batch(zero, zero, zero, zero, yes, yes, yes, words))
        read_document(model, arrivals, 0, False)
        self._spellings.observe(words, arrivals.sightings)
        cells, now["cells"] = model.cells[start : now["cells"]], start
        cells = cells[np.sort(np.unique(cells["word"], return_index=True)[1])[:PROFILE]]
        return cells["word"].astype(np.int64), cells["form"].astype(np.int64)

    def _word_slots(self, words: UInt64s, *, admit: bool) -> Int64s:
        slots = np.empty(len(words), np.int64)
        find_slots(self._model, words.copy(), slots, admit)
        return slots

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
