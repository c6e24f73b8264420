"""All the live models of one stream, fed in journal order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Int64s, State, UInt64s
from models.batch import Batch, Tokens
from models.bursts.detector import BurstDetector
from models.clock import Clock
from models.copies import Copies
from models.dynamics.live import DriftReading, LiveDynamics
from models.findings import AlertEvent, BurstyTopic, TopicChanges
from models.formulas.remover import Formulas
from models.periods import EARLIEST
from models.settings import Settings
from models.text.tokenizer import Tokenizer
from models.topic_ids import TopicIds
from models.topics.online import OnlineTopics
from models.weights import Assignments


@dataclass(frozen=True)
class ClosedSlice:
    start: int
    drift: DriftReading | None
    bursts: list[BurstyTopic]


@dataclass(frozen=True)
class Findings:
    topics: TopicChanges
    alerts: list[AlertEvent]
    slices: list[ClosedSlice]


def tokenizer_for(settings: Settings) -> Tokenizer:
    return Tokenizer(mode=settings.tokenizer, language=settings.language, stop_words=settings.stop_words)


class Intake:
    """Turns documents into what the models take."""

    def __init__(self, settings: Settings) -> None:
        self.tokenizer = tokenizer_for(settings)
        self.clock = Clock()
        self.formulas = Formulas()
        self.copies = Copies()
        self._interval, self._zone = settings.interval, settings.zone

    def take(self, numbers: Int64s, lessons: Sequence[str], times: Int64s, received: Int64s, authors: UInt64s) -> Batch:
        return self.admit(numbers, self.tokenizer.split(lessons), times, received, authors)

    def admit(self, numbers: Int64s, tokens: Tokens, times: Int64s, received: Int64s, authors: UInt64s) -> Batch:
        """The documents that have a usable word, without their formulas."""
        usable = tokens.usable()
        kept = np.flatnonzero(np.diff(usable.offsets))
        usable, times = usable.without_empty_rows(), times[kept]
        clock = self.clock.advance(times, received[kept])
        usable = self.formulas.observe(usable, clock)
        copy, echo = self.copies.observe(usable, times, authors[kept])
        slices = self.slices(clock)
        return Batch(numbers[kept], times, clock, slices, times < slices, copy, echo, usable)

    def slices(self, times: Int64s) -> Int64s:
        return self._interval.floor(times, self._zone)


class Pipeline:
    """A batch passes three stages: `intake`, `topics.learn` and `watch`.

    The stages share no state, so each may run in a thread of its own, if it takes batches in order. Every other
    method needs all three at rest.
    """

    def __init__(self, settings: Settings, ids: TopicIds | None = None) -> None:
        self.settings = settings
        self.ids = ids or TopicIds()
        self.intake = Intake(settings)
        self.topics = OnlineTopics(
            seed=settings.seed,
            most_topics=_most_topics(settings),
            mixture=settings.model == "lda",
            phrases=settings.tokenizer == "standard",
        )
        self._bursts = BurstDetector(seed=settings.seed, timezone=settings.timezone, sensitivity=settings.sensitivity)
        self._dynamics = LiveDynamics(continuous=settings.dynamics == "continuous")
        self._open = EARLIEST  # the start of the clock's slice
        self._closed_until = EARLIEST
        self._latest = EARLIEST
        self._alerts: list[AlertEvent] = []
        self._slices: list[ClosedSlice] = []

    def watch(self, batch: Batch, arrival: Assignments) -> None:
        """Look for bursts and follow drift, closing each slice as the clock leaves it."""
        if not len(batch):
            return
        own_slices, leading = self.intake.slices(batch.times), arrival.weights.leading()
        moves = np.flatnonzero(np.diff(batch.slices, prepend=self._open)).tolist()
        first = 0
        for stop in [*moves, len(batch)]:
            if stop > first:
                self._alerts += self._bursts.observe(batch.rows(first, stop), leading[first:stop])
                timely = first + np.flatnonzero(~batch.late[first:stop])
                self._dynamics.observe(own_slices[timely], arrival.words.take(timely))
            if stop < len(batch):
                if batch.slices[stop] > self._open:
                    self._close(self._open)
                self._open = int(batch.slices[stop])
            first = stop
        self._latest = max(self._latest, int(batch.times.max()))

    def tick(self, now: int) -> None:
        """Let the wall clock close the slices of a live stream, and resolve its alerts."""
        clock = self.intake.clock
        if clock.lag is None:
            return
        present, _ = self.settings.interval.span(now - clock.lag, self.settings.zone)
        for start in np.unique(self.intake.slices(clock.recent)).tolist():
            if self._open <= start < present and start <= self._latest:
                self._close(start)
        self._open = max(self._open, present)
        clock.raise_to(present)
        self._alerts += self._bursts.tick(now - clock.lag)

    def tick_at(self) -> int | None:
        """When a tick would next do something."""
        lag, alerts_due = self.intake.clock.lag, self._bursts.wake_at()
        due = [] if alerts_due is None else [alerts_due]
        if self._latest >= self._open > EARLIEST:
            due.append(self.settings.interval.span(self._open, self.settings.zone)[1])
        return min(due) + lag if due and lag is not None else None

    def configure(self, settings: Settings) -> None:
        """Change the settings that need no rebuild."""
        if settings.stop_words != self.settings.stop_words:
            words = np.unique(Tokenizer(mode=settings.tokenizer).split(settings.stop_words).usable().words)
            self.topics.ignore_words(words)
            self._bursts.ignore_words(words)
        self.settings = settings
        self.intake.tokenizer = tokenizer_for(settings)
        self.topics.configure(most_topics=_most_topics(settings), mixture=settings.model == "lda")
        self._bursts.sensitivity = settings.sensitivity
        self._dynamics.continuous = settings.dynamics == "continuous"

    def merge(self, source: int, target: int) -> None:
        merged, kept = self.ids.internal(source), self.ids.internal(target)
        if merged is not None and kept is not None:
            self.topics.merge(merged, kept)

    def seed_topic(self, words: Sequence[str]) -> int | None:
        """The new topic's id, or None if none of the words is usable."""
        tokens = self.intake.tokenizer.split([" ".join(words)]).usable()
        return self.ids.one(self.topics.seed_topic(tokens)) if len(tokens.words) else None

    def take_findings(self) -> Findings:
        """What has changed since the last call. Calling it changes no result."""
        findings = Findings(self.ids.translate(self.topics.take_changes()), self._alerts, self._slices)
        self._alerts, self._slices = [], []
        return findings

    @property
    def clock(self) -> int | None:
        time = self.intake.clock.time
        return None if time is None else max(time, self._closed_until)

    def scorer(self) -> State:
        return {"scorer": self.topics.scorer(), "formulas": self.intake.formulas.known(), "ids": self.ids.state()}

    def state(self) -> State:
        """To be called right after `take_findings`."""
        return {
            "settings": self.settings.model_dump(),
            "ids": self.ids.state(),
            "times": [self._open, self._closed_until, self._latest],
            **{name: part.state() for name, part in self._parts().items()},
        }

    @classmethod
    def from_state(cls, state: State) -> "Pipeline":
        pipeline = cls(Settings(**state["settings"]), TopicIds.from_state(state["ids"]))
        pipeline._open, pipeline._closed_until, pipeline._latest = state["times"]
        for name, part in pipeline._parts().items():
            part.restore(state[name])
        return pipeline

    def _parts(self) -> dict[str, Clock | Formulas | Copies | OnlineTopics | BurstDetector | LiveDynamics]:
        return {
            "clock": self.intake.clock,
            "formulas": self.intake.formulas,
            "copies": self.intake.copies,
            "topics": self.topics,
            "bursts": self._bursts,
            "dynamics": self._dynamics,
        }

    def _close(self, start: int) -> None:
        # The clock of an unsorted stream goes to and fro, but a slice closes once.
        if start > EARLIEST and start >= self._closed_until:
            _, end = self.settings.interval.span(start, self.settings.zone)
            drift, bursts = self._dynamics.close_slice(start, end), self._bursts.close_slice(start, end)
            self._slices.append(ClosedSlice(start, drift, bursts))
            self._closed_until = end


def _most_topics(settings: Settings) -> int | None:
    return None if settings.topics == "auto" else settings.topics
