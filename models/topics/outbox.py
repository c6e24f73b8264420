"""What the model has to tell, gathered until it is asked."""

from dataclasses import replace

import numpy as np

from models.arrays import Int64s
from models.findings import QualityReading, TopicChanges, TopicSummary
from models.topics.reporting import assignments_of, find_revised, new_report, report_documents
from models.topics.spelling import Spellings
from models.topics.tables import LIVE, Tables
from models.weights import NO_TOPIC, Assignments, Weights, WordTopics

SHOWN_WORDS = 50
LABEL_WORDS = 3
LABEL_CHOICES = 20


class Outbox:
    """Most news waits in the tables as flags. It is collected here when it is about to leave them, or asked for."""

    def __init__(self, spellings: Spellings) -> None:
        self._spellings = spellings
        self._assignments: list[Assignments] = []
        self._topics: dict[int, TopicSummary] = {}
        self._words: dict[int, str] = {}
        self._introduced = False
        self.quality: list[QualityReading] = []

    def collect_documents(self, model: Tables, stop: int) -> None:
        """Take the news of the window's documents before `stop`."""
        found = np.empty(stop, np.int64)
        documents, cells = find_revised(model, stop, found)
        report = new_report(documents, cells)
        report_documents(model, found[:documents], report)
        assignments = assignments_of(report)
        self._assignments.append(assignments)
        slots = report.word_slots[: len(assignments.words.words)]
        self.collect_words(model, np.unique(slots[~model.words["reported"][slots]]).astype(np.int64))

    def collect_words(self, model: Tables, slots: Int64s) -> None:
        model.words["reported"][slots] = True
        spelt = self._spellings.of(slots, model.words["form"][slots])
        self._words.update(zip(model.words["id"][slots].tolist(), spelt, strict=True))

    def collect_respelt(self, model: Tables) -> None:
        """Take the spellings that have changed, and mark the topics that show them."""
        if len(slots := self._spellings.take_respelt()):
            self.collect_words(model, slots[model.words["reported"][slots]])
            respelt, named = np.zeros(len(model.words), bool), np.flatnonzero(model.topics["id"])
            respelt[slots] = True
            model.topics["changed"][named] |= respelt[model.profiles["word"][named]].any(axis=1)

    def collect_topics(self, model: Tables, slots: Int64s) -> None:
        """Summarise these topics as they stand."""
        model.topics["changed"][slots] = False
        profiles, topics = model.profiles[slots, :SHOWN_WORDS], model.topics[slots]
        visible = profiles["shown"]
        spelt = self._spellings.of(profiles["word"][visible], profiles["form"][visible])
        pairs = list(zip(spelt, profiles["share"][visible].astype(float).round(6).tolist(), strict=True))
        # A label names the topic's whole life, so it prefers the words that the topic had in youth.
        preferred = (profiles["anchored"] & visible)[:, :LABEL_CHOICES]
        choices = np.argsort(~preferred, kind="stable")[:, :LABEL_WORDS]
        columns = topics["id"], topics["status"], topics["split_from"], visible.sum(axis=1), np.sort(choices)
        start = 0
        for topic, status, parent, length, places in zip(*(column.tolist() for column in columns), strict=True):
            words = pairs[start : start + length]
            start += length
            label = ", ".join([words[place][0] for place in places if place < length]) or "No words left"
            self._topics[topic] = TopicSummary(
                topic, "live" if status == LIVE else "dormant", label, words, parent or None
            )

    def note_merge(self, source: int, target: int) -> None:
        """Report `source` as merged: with its words if they were just collected, else with none."""
        summary = self._topics.get(source, TopicSummary(source, "merged", "", []))
        self._topics[source] = replace(summary, status="merged", merged_into=target)

    def take(self, model: Tables) -> TopicChanges:
        self.collect_respelt(model)
        self.collect_documents(model, int(model.now[0]["seen"] - model.now[0]["dropped"]))
        self.collect_topics(model, np.flatnonzero(model.topics["changed"] & (model.topics["id"] > 0)))
        if not self._introduced:
            self._topics[NO_TOPIC], self._introduced = TopicSummary(NO_TOPIC, "live", "No clear topic", []), True
        parts = self._assignments
        assignments = Assignments(
            np.concatenate([part.numbers for part in parts]),
            Weights.join([part.weights for part in parts]),
            WordTopics.join([part.words for part in parts]),
        )
        changes = TopicChanges(assignments, list(self._topics.values()), self._words, self.quality)
        self._assignments, self._topics, self._words, self.quality = [], {}, {}, []
        return changes
