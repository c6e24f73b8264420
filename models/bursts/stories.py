"""An alert's life: one story is opened once, updated as it grows, resolved, and then remembered for a while."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from models.arrays import DAY, HOUR, Int64s, State, UInt64s
from models.bursts.baseline import Records
from models.bursts.explain import READ_WORDS, Telling, tell
from models.bursts.spellings import Spellings
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_STORIES, Tables, members_of, rows_of, slots_of
from models.bursts.trigger import run_documents
from models.findings import AlertEvent, RankedWords
from models.kernel import new_generator

MOST_DOCUMENTS = 100
ESCALATION = 3
"""An alert is reviewed each time its documents have grown by this factor."""
SHORTEST_LULL, LONGEST_LULL = 3 * HOUR, DAY
"""An alert resolves after a lull as long as the story has run, within these limits."""
LONGEST_STORY = 14 * DAY
"""What lasts longer than this is the new normal."""
REMEMBERED = 2 * DAY
YOUNG = 3 * HOUR
"""Whatever a story brings in its first hours is part of its beginning, not a turn."""
MOST_KEYS = 2000
NEVER = np.iinfo(np.int64).max


@dataclass
class Story:
    alert: int
    detected_at: int
    first: int
    """Its first document, as the trigger counts them."""
    words: RankedWords
    later_words: RankedWords
    documents: list[int]
    keys: list[int]
    """The terms that carry its bit."""
    score: float
    reviewed: tuple[int, int]
    """Its number of documents, and the last of them, at the last review."""
    pace: float
    """Its share of the stream's documents up to that review."""


def score_of(observed: int, expected: float) -> float:
    """How many times its usual count a story has reached, shrunk so that a few documents cannot score high."""
    return observed / (expected + 0.5)


class Stories:
    """The stories that are open or remembered. Each has a bit in the masks of `Tables`."""

    def __init__(self, spellings: Spellings, seed: int) -> None:
        self.alerts = 0
        self._spellings = spellings
        self._generator = new_generator(seed)
        self._stories: dict[int, Story] = {}

    def judge(self, tables: Tables, signals: Records, lead: int) -> list[AlertEvent]:
        """Open an alert for the newest document's hit, unless it only tells a known story again."""
        newest = tables.documents[(tables.gauges["documents"][0] - 1) % KEPT_DOCUMENTS]
        cell = int(newest["cell"])
        key = int(tables.cells[(cell + lead) % KEPT_CELLS]["key"])
        run = _run(tables, cell + lead, signals[lead]["length"])
        masks = tables.documents["stories"][run % KEPT_DOCUMENTS]
        if 2 * np.count_nonzero(masks) > len(masks):
            held = {bit: np.count_nonzero(masks >> bit & 1) for bit in _bits(int(np.bitwise_or.reduce(masks)))}
            retold = [bit for bit in held if 3 * held[bit] >= len(run) and not self._is_turn(tables, bit, key, run)]
            for bit in retold:
                self._mark(tables, bit, "known", [key])
            if retold:
                return []

        words = signals[: newest["words"]]
        others = np.flatnonzero(words["evidence"] > signals[lead]["evidence"] / 3)[:4].tolist()
        runs = [_run(tables, cell + place, words[place]["length"]) for place in others if place != lead]
        documents = np.unique(np.concatenate([run, *runs]))
        certain = np.zeros(len(documents), np.bool_)
        certain[np.searchsorted(documents, run)] = True
        rows = rows_of(tables, documents, READ_WORDS, key if lead < newest["words"] else 0)
        telling = tell(rows, certain, int(documents[-1] - documents[0]), self._generator)
        if not len(telling.words) or (lead >= newest["words"] and telling.shares.max() < 0.5):
            _calm(tables, [key])  # a topic whose documents have no words in common is no story
            return []
        rate = float(tables.cells["rate"][_first_cell(tables, int(run[0]), key)])
        return self._open(tables, documents[telling.rows], telling, key, rate)

    def _is_turn(self, tables: Tables, bit: int, key: int, run: Int64s) -> bool:
        """Whether a term's run is news although its documents belong to a story."""
        story = self._stories[bit]
        if not tables.gauges["open"][0] >> bit & 1 and key in story.keys[:1]:
            return True
        if tables.documents["time"][run[0] % KEPT_DOCUMENTS] < story.detected_at + YOUNG:
            return False
        members = members_of(tables, bit)
        before = members[members < run[0]][-MOST_DOCUMENTS:]
        had = np.count_nonzero(rows_of(tables, before, None).words == key)
        return bool(len(run) > ESCALATION * (had + 0.5) / (len(before) + 1) * np.count_nonzero(members >= run[0]))

    def _open(self, tables: Tables, documents: Int64s, telling: Telling, key: int, rate: float) -> list[AlertEvent]:
        events = []
        if len(self._stories) == MOST_STORIES:
            is_open = int(tables.gauges["open"][0])
            bit = min(self._stories, key=lambda bit: (is_open >> bit & 1, tables.stories["hot"][bit]))
            events = self._resolve(tables, bit, int(tables.gauges["latest"][0])) if is_open >> bit & 1 else []
            self._forget(tables, bit)
        bit = next(bit for bit in range(MOST_STORIES) if bit not in self._stories)
        records = tables.documents[documents % KEPT_DOCUMENTS]
        first, last = int(documents.min()), int(tables.gauges["documents"][0]) - 1
        time = int(tables.gauges["latest"][0])
        self.alerts += 1
        self._stories[bit] = Story(
            alert=self.alerts,
            detected_at=time,
            first=first,
            words=self._spellings.ranked(telling.words, telling.weights),
            later_words=[],
            documents=records["number"][:MOST_DOCUMENTS].tolist(),
            keys=[],
            score=0.0,
            reviewed=(len(documents), last),
            pace=len(documents) / (last - first + 1),
        )
        tables.stories[bit] = (len(documents), ESCALATION * len(documents), last, time, rate, 5.0)
        tables.documents["stories"][documents % KEPT_DOCUMENTS] |= np.uint32(1 << bit)
        tables.gauges["open"] |= 1 << bit
        self._mark(tables, bit, "sure", [key])
        self._adopt(tables, bit, telling)
        self._schedule(tables)
        return [*events, self._event(tables, bit, "burst.opened", time, _newest_number(tables))]

    def _adopt(self, tables: Tables, bit: int, telling: Telling) -> None:
        """Let a story's words claim later documents: rare words by themselves, others in twos."""
        story = tables.stories[bit]
        rare = (telling.shares >= 0.5) & (telling.rates <= max(story["rate"], 2e-4))
        self._mark(tables, bit, "sure", telling.words[rare].tolist())
        self._mark(tables, bit, "hint", telling.words[(telling.shares >= 0.25) & (telling.rates < 0.02)].tolist())

    def _mark(self, tables: Tables, bit: int, field: str, keys: list[int]) -> None:
        story, terms = self._stories[bit], tables.terms
        if len(story.keys) >= MOST_KEYS:
            _calm(tables, keys)
            return
        for key, slot in zip(keys, slots_of(tables, np.array(keys, np.uint64)).tolist(), strict=True):
            term = terms[slot]
            if term["key"]:
                if not term["known"] >> bit & 1:
                    story.keys.append(key)
                term["known"] |= 1 << bit
                term[field] |= 1 << bit

    def review(self, tables: Tables) -> list[AlertEvent]:
        """Update the alerts that have grown manyfold without slowing down."""
        events = []
        for bit in np.flatnonzero(tables.stories["observed"] >= tables.stories["review"]).tolist():
            story, record = self._stories[bit], tables.stories[bit]
            observed, last = int(record["observed"]), int(record["document"])
            pace = (observed - story.reviewed[0]) / (last - story.reviewed[1])
            self._adopt(tables, bit, self._retell(tables, bit))
            if pace >= story.pace / 2:
                time = int(tables.gauges["latest"][0])
                events.append(self._event(tables, bit, "burst.updated", time, _newest_number(tables)))
            record["review"] = ESCALATION * observed
            story.reviewed, story.pace = (observed, last), observed / (last - story.first + 1)
        return events

    def _retell(self, tables: Tables, bit: int) -> Telling:
        """Bring a story's later words and its documents up to date."""
        story = self._stories[bit]
        documents = members_of(tables, bit)[-MOST_DOCUMENTS:]
        span = int(tables.stories["document"][bit] - documents[0]) if len(documents) else 0
        telling = tell(rows_of(tables, documents, READ_WORDS), np.ones(len(documents), np.bool_), span, self._generator)
        story.later_words = self._spellings.ranked(telling.words, telling.weights) or story.later_words
        numbers = tables.documents["number"][documents[telling.rows] % KEPT_DOCUMENTS].tolist()
        story.documents = list(dict.fromkeys(story.documents[:5] + numbers + story.documents))[:MOST_DOCUMENTS]
        return telling

    def expire(self, tables: Tables, now: int) -> list[AlertEvent]:
        """Resolve the alerts whose lull has lasted, and forget stories long resolved."""
        events = []
        for deadline, bit in sorted(self._deadlines(tables)):
            if deadline <= now and tables.gauges["open"][0] >> bit & 1:
                events += self._resolve(tables, bit, deadline)
        for deadline, bit in self._deadlines(tables):
            if deadline <= now:
                self._forget(tables, bit)
        self._schedule(tables)
        return events

    def next_resolution(self, tables: Tables) -> int | None:
        is_open = int(tables.gauges["open"][0])
        return min((deadline for deadline, bit in self._deadlines(tables) if is_open >> bit & 1), default=None)

    def _deadlines(self, tables: Tables) -> list[tuple[int, int]]:
        """When each open story resolves, and each resolved one is forgotten, unless more of it comes."""
        hot, is_open = tables.stories["hot"].tolist(), int(tables.gauges["open"][0])
        slack = int(2 * tables.gauges["step"][0])  # coarse timestamps make every lull look longer
        deadlines = []
        for bit, story in self._stories.items():
            lull = min(max(hot[bit] - story.detected_at, SHORTEST_LULL), LONGEST_LULL)
            wait = slack + (lull if is_open >> bit & 1 else REMEMBERED)
            deadlines.append((min(hot[bit], story.detected_at + LONGEST_STORY) + wait, bit))
        return deadlines

    def _schedule(self, tables: Tables) -> None:
        tables.gauges["due"] = min(self._deadlines(tables), default=(NEVER, 0))[0]

    def _resolve(self, tables: Tables, bit: int, time: int) -> list[AlertEvent]:
        story = self._stories[bit]
        if tables.stories["observed"][bit] > story.reviewed[0]:
            self._retell(tables, bit)
        tables.gauges["open"] &= ~(1 << bit)
        tables.stories["review"][bit] = NEVER
        _calm(tables, story.keys)
        return [self._event(tables, bit, "burst.resolved", time, None)]

    def _forget(self, tables: Tables, bit: int) -> None:
        others = np.uint32(~(1 << bit) & 0xFFFFFFFF)
        slots = slots_of(tables, np.array(self._stories.pop(bit).keys, np.uint64))
        for field in ("sure", "hint", "known"):
            tables.terms[field][slots] &= others
        tables.documents["stories"] &= others

    def _event(
        self,
        tables: Tables,
        bit: int,
        kind: Literal["burst.opened", "burst.updated", "burst.resolved"],
        time: int,
        cause: int | None,
    ) -> AlertEvent:
        story, record = self._stories[bit], tables.stories[bit]
        observed, expected = int(record["observed"]), float(record["rate"] * (record["document"] - story.first + 1))
        story.score = max(story.score, score_of(observed, expected))
        return AlertEvent(
            kind=kind,
            alert=story.alert,
            time=time,
            cause=cause,
            detected_at=story.detected_at,
            words=story.words,
            later_words=story.later_words,
            observed=observed,
            expected=expected,
            score=story.score,
            documents=story.documents,
        )

    def state(self) -> State:
        stories = [
            asdict(story) | {"bit": bit, "keys": list(map(str, story.keys))} for bit, story in self._stories.items()
        ]
        return {"alerts": self.alerts, "generator": self._generator.copy(), "stories": stories}

    def restore(self, state: State) -> None:
        self.alerts, self._generator = state["alerts"], state["generator"]
        for saved in state["stories"]:
            fields = saved | {"keys": list(map(int, saved["keys"])), "reviewed": tuple(saved["reviewed"])}
            for name in ("words", "later_words"):
                fields[name] = [(word, weight) for word, weight in fields[name]]
            bit = fields.pop("bit")
            self._stories[bit] = Story(**fields)


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(MOST_STORIES) if mask >> bit & 1]


def _run(tables: Tables, cell: int, length: int) -> Int64s:
    documents = np.empty(length, np.int64)
    run_documents(tables.cells, cell, documents)
    return documents


def _first_cell(tables: Tables, document: int, key: int) -> int:
    cell = int(tables.documents["cell"][document % KEPT_DOCUMENTS])
    while tables.cells["key"][cell % KEPT_CELLS] != key:
        cell += 1
    return cell % KEPT_CELLS


def _newest_number(tables: Tables) -> int:
    return int(tables.documents["number"][(tables.gauges["documents"][0] - 1) % KEPT_DOCUMENTS])


def _calm(tables: Tables, keys: list[int] | UInt64s) -> None:
    """End these terms' runs, so that only new documents can make them burst again."""
    slots = slots_of(tables, np.array(keys, np.uint64))
    tables.terms["charge"][slots] = 0
