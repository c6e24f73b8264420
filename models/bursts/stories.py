"""An alert's life: one story is opened once, updated as it grows, resolved, and then remembered for a while."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import xlogy

from models.arrays import HOUR, Float64s, Int64s, State, UInt8s, UInt64s
from models.bursts import bar, claims
from models.bursts.baseline import Records
from models.bursts.explain import Rows, Telling, rows_of, tell
from models.bursts.spellings import Spellings
from models.bursts.tables import KEPT_CELLS, KEPT_DOCUMENTS, MOST_STORIES, Tables, slots_of
from models.findings import AlertEvent, RankedWords
from models.kernel import new_generator

MOST_DOCUMENTS = 100
MOST_KEYS = 500
GROWTH = 3
"""An alert is reviewed each time its documents have grown by this factor."""
YOUNG = 6 * HOUR
"""What a story brings in its first hours is mostly other words for its beginning, and seldom a turn."""
SPECIFIC = 0.01
"""A word that is more frequent than this says little about which story a document is in."""
ALIKE, AKIN = 0.4, 0.14
"""A hit with this share of its documents or its words in a story is that story; if the story is young, the lesser."""
NAMED = 8
"""A story's name is the rarest word that all its documents have, once it has this many."""
CONTRAST = 9.0
"""The evidence, in nats, that a turn needs for one of its words having become commoner within the story."""
BUSY = 30
"""More alerts than this in about a month make a busy stream. On a calmer one, a flood of forms may be the incident."""
FORM_ROUTINE, FORM_WEIGHT = 0.08, 0.5
"""A form's words repeat earlier documents this much more than others do, and its documents count for less than this."""
GLANCE = 4
"""How many of an alert's words a reader is sure to take in. The others may still raise an alert of their own."""
_BITS = np.arange(MOST_STORIES, dtype=np.uint32)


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
    reviewed_count: int
    reviewed_document: int


@dataclass(frozen=True)
class Hit:
    """A term's run, which has cleared the bar."""

    key: int
    documents: Int64s
    rate: float
    strong: bool
    """It has evidence enough to be news about a known story."""


def score_of(observed: float, expected: float) -> float:
    """How many times its usual count a story has reached, shrunk so that a few documents cannot score high."""
    return observed / (expected + 0.5)


class Stories:
    """The stories that are open or remembered, each under its bit."""

    def __init__(self, spellings: Spellings, seed: int) -> None:
        self.alerts = 0
        self._spellings = spellings
        self._generator = new_generator(seed)
        self._stories: dict[int, Story] = {}

    def judge(self, tables: Tables, signals: Records, lead: int) -> list[AlertEvent]:
        """Open an alert for the newest document's hit, unless it only tells a known story again."""
        newest = tables.documents[_newest(tables) % KEPT_DOCUMENTS]
        cell, signal = int(newest["cell"]), signals[lead]
        key = int(tables.cells["key"][(cell + lead) % KEPT_CELLS])
        hit = Hit(key, _run(tables, cell + lead, signal), float(signal["rate"]), signal["strength"] >= bar.TURN)
        masks = tables.documents["stories"][hit.documents % KEPT_DOCUMENTS]
        held = (masks[:, None] >> _BITS & 1).sum(axis=0, dtype=np.int64)
        if 2 * held.max() > len(masks) and not hit.strong:
            return self._absorb(tables, int(held.argmax()), hit)

        # Other words that run high may be the same story: for certain if they rival the hit and share its documents.
        core = set(hit.documents.tolist())
        certain, possible = set(core), set(core)
        evidence = signals["evidence"][: newest["words"]] / signal["evidence"]
        rare = signals["rate"][: len(evidence)] < SPECIFIC
        for place in (rare & (evidence > 1 / 3)).nonzero()[0][:GLANCE].tolist():
            run = set(_run(tables, cell + place, signals[place]).tolist())
            possible |= run
            if evidence[place] >= 0.7 and len(run & core) >= 2:
                certain |= run
        documents = sorted(possible)
        flags = np.array([document in certain for document in documents])
        telling = tell(tables, np.array(documents), flags, key, self._generator)
        words = self._spellings.ranked(telling.ranked())
        if not words or _is_form(tables, telling):
            tables.terms["charge"][slots_of(tables, np.array([key], np.uint64))] = 0
            return []

        hints = tables.terms["hint"][slots_of(tables, telling.words)]
        # How alike each known story is, by the documents that it holds or by the words that it has.
        alike = np.maximum((held - 1) / len(masks), telling.weights @ (hints[:, None] >> _BITS & 1))
        for bit in sorted((alike > AKIN).nonzero()[0].tolist(), key=lambda bit: -alike[bit]):
            if alike[bit] > ALIKE or self._is_young(tables, bit, hit):
                evidence_of_turn = self._turn(tables, bit, hit, telling)
                if evidence_of_turn < CONTRAST:
                    # A turn that is likely but unproven is treated as a weak hit, and so judged again.
                    settled = hit.strong and evidence_of_turn < bar.NOTABLE
                    return self._absorb(tables, bit, replace(hit, strong=settled))
        return self._open(tables, hit, telling, words)

    def _is_young(self, tables: Tables, bit: int, hit: Hit) -> bool:
        began = tables.documents["time"][hit.documents[0] % KEPT_DOCUMENTS]
        return bool(began < self._stories[bit].detected_at + YOUNG + 1.5 * tables.gauges["step"][0])

    def _turn(self, tables: Tables, bit: int, hit: Hit, telling: Telling) -> float:
        """The evidence that a hit is news although it concerns a known story: the story is back, or has new words."""
        if not hit.strong or not _is_open(tables, bit):
            return np.inf if hit.strong else 0.0
        before = claims.members_of(tables, bit, self._stories[bit].first, hit.documents[0], MOST_DOCUMENTS)
        said = rows_of(tables, before, hit.key)
        had = (said.words == telling.words[:, None]).sum(axis=1)
        rise = telling.shares * (len(before) + 1) / (had + 0.5)
        # In a young story one new word may be just another name.
        if self._is_young(tables, bit, hit) and not _lacks_name(said, rows_of(tables, hit.documents, hit.key)):
            news = np.count_nonzero(rise > 20) >= 2 and telling.weights @ (rise > 20) > 0.5
        else:
            news = telling.weights @ (rise > 3) > 0.25
        if not news:
            return 0.0
        # A story has many wordings, each rare in the stream. Only one that gains within the story is a turn.
        since = claims.members_of(tables, bit, hit.documents[0], _newest(tables) + 1, KEPT_DOCUMENTS)
        has, among = telling.shares * len(telling.documents), len(np.union1d(since, telling.documents))
        gained = has * len(before) > had * among
        return float((gained * _contrast(had, len(before), has, among)).max())

    def _absorb(self, tables: Tables, bit: int, hit: Hit) -> list[AlertEvent]:
        """Put a hit down to a known story. A surge in one of its own terms is an escalation."""
        keys = np.array([hit.key], np.uint64)
        term = tables.terms[slots_of(tables, keys)[0]]
        if not hit.strong:  # it is judged again soon: with more documents it may prove a story of its own
            term["pause"] = min(len(hit.documents) // 2, 5)
            return []
        surge = term["known"] >> bit & 1
        self._claim(tables, bit, keys, np.zeros(1, np.uint8))
        term["since"], term["count_then"] = hit.documents[0], max(int(term["count"]) - len(hit.documents), 0)
        if not surge or tables.stories["observed"][bit] - self._stories[bit].reviewed_count < len(hit.documents) / 2:
            return []
        self._retell(tables, bit)
        return [self._event(tables, bit, "burst.updated")]

    def _open(self, tables: Tables, hit: Hit, telling: Telling, words: RankedWords) -> list[AlertEvent]:
        events, gauges = [], tables.gauges[0]
        time, last, size = int(gauges["latest"]), _newest(tables), len(telling.documents)
        if len(self._stories) == MOST_STORIES:
            bit = min(self._stories, key=lambda bit: (_is_open(tables, bit), tables.stories["hot"][bit], bit))
            if _is_open(tables, bit):
                events.append(self._resolve(tables, bit, time))
            self._forget(tables, bit)
        bit = next(bit for bit in range(MOST_STORIES) if bit not in self._stories)
        places = telling.documents % KEPT_DOCUMENTS
        self.alerts += 1
        self._stories[bit] = Story(
            alert=self.alerts,
            detected_at=time,
            first=int(telling.documents.min()),
            words=words,
            later_words=[],
            documents=tables.documents["number"][places[:MOST_DOCUMENTS]].tolist(),
            keys=[],
            score=0.0,
            reviewed_count=size,
            reviewed_document=last,
        )
        # The story is taken to be as far above its baseline as the term that gave it away.
        expected = hit.rate * (last - hit.documents[0] + 1) * size / len(hit.documents)
        rate = expected / (last - self._stories[bit].first + 1)
        tables.stories[bit] = (size, GROWTH * size, last, size, last, time, time, rate, claims.FULL_HEAT)
        tables.documents["stories"][places] |= np.uint32(1 << bit)
        self._claim(tables, bit, np.array([hit.key], np.uint64), np.array([claims.SURE], np.uint8))
        self._adopt(tables, bit, telling)
        gauges["open"] |= 1 << bit
        gauges["kept"] |= 1 << bit
        gauges["due"] = min(gauges["due"], time)
        bar.adjust(tables.gauges, 1.0, 0.0)
        return [*events, self._event(tables, bit, "burst.opened")]

    def _adopt(self, tables: Tables, bit: int, telling: Telling) -> None:
        """Let a story's words claim later documents: rare words by themselves, others in twos."""
        sure = (telling.shares >= 0.5) & (telling.rates <= max(tables.stories["rate"][bit] / 2, 2e-4))
        hint = (telling.shares >= 0.25) & (telling.rates < 2 * SPECIFIC)
        hint[:2] = True
        roles = (sure * claims.SURE + hint * claims.HINT).astype(np.uint8)
        chosen = sure | hint
        chosen[:GLANCE] = True
        self._claim(tables, bit, telling.words[chosen], roles[chosen])

    def _claim(self, tables: Tables, bit: int, keys: UInt64s, roles: UInt8s) -> None:
        story = self._stories[bit]
        if len(story.keys) < MOST_KEYS:
            story.keys += [key for key in keys.tolist() if key not in story.keys]
            claims.claim(tables, bit, keys, roles)

    def review(self, tables: Tables) -> list[AlertEvent]:
        """Catch up with the stories that have grown manyfold. Those that have not slowed down have escalated."""
        events, records = [], tables.stories
        for bit in sorted(self._stories.keys() & (records["observed"] >= records["review"]).nonzero()[0].tolist()):
            story, record = self._stories[bit], records[bit]
            before = story.reviewed_count / (story.reviewed_document - story.first + 1)
            since = (record["observed"] - story.reviewed_count) / max(record["document"] - story.reviewed_document, 1)
            self._retell(tables, bit)
            if since >= before / 3:
                events.append(self._event(tables, bit, "burst.updated"))
        return events

    def _retell(self, tables: Tables, bit: int) -> None:
        """Bring a story's later words and its documents up to date."""
        story, record = self._stories[bit], tables.stories[bit]
        story.reviewed_count, story.reviewed_document = int(record["observed"]), int(record["document"])
        record["review"] = GROWTH * story.reviewed_count
        documents = claims.members_of(tables, bit, story.first, _newest(tables) + 1, MOST_DOCUMENTS)
        if len(documents):
            telling = tell(tables, documents, np.ones(len(documents), np.bool_), story.keys[0], self._generator)
            story.later_words = self._spellings.ranked(telling.ranked())
            self._adopt(tables, bit, telling)
            story.documents = _joined(story.documents[:5], _numbers(tables, telling.documents), story.documents)

    def expire(self, tables: Tables, now: int, *, forget: bool) -> list[AlertEvent]:
        """Resolve the alerts whose lull has lasted and, if asked, forget the stories that are long resolved."""
        events: list[AlertEvent] = []
        while True:
            deadline, bit = claims.next_deadline(tables, tables.gauges["kept" if forget else "open"][0])
            if deadline > now:
                return events
            if _is_open(tables, bit):
                events.append(self._resolve(tables, bit, deadline))
            else:
                self._forget(tables, bit)

    def _resolve(self, tables: Tables, bit: int, time: int) -> AlertEvent:
        story, observed = self._stories[bit], tables.stories["observed"][bit]
        if observed >= 2 * story.reviewed_count:
            self._retell(tables, bit)
        elif observed > story.reviewed_count:
            later = claims.members_of(tables, bit, story.reviewed_document + 1, _newest(tables) + 1, MOST_DOCUMENTS)
            story.documents = _joined(story.documents, _numbers(tables, later))
        claims.release(tables, bit, np.array(story.keys, np.uint64), False)
        return self._event(tables, bit, "burst.resolved", time)

    def _forget(self, tables: Tables, bit: int) -> None:
        claims.release(tables, bit, np.array(self._stories.pop(bit).keys, np.uint64), True)

    def _event(
        self,
        tables: Tables,
        bit: int,
        kind: Literal["burst.opened", "burst.updated", "burst.resolved"],
        time: int | None = None,
    ) -> AlertEvent:
        """With no `time`, the newest document is the cause."""
        story, record = self._stories[bit], tables.stories[bit]
        newest = tables.documents[_newest(tables) % KEPT_DOCUMENTS]
        observed = int(record["crest_observed"])
        expected = float(record["rate"] * (record["crest_document"] - story.first + 1))
        story.score = max(story.score, score_of(observed, expected))
        return AlertEvent(
            kind=kind,
            alert=story.alert,
            time=int(newest["time"]) if time is None else time,
            cause=int(newest["number"]) if time is None else None,
            detected_at=story.detected_at,
            words=story.words,
            later_words=story.later_words,
            observed=observed,
            expected=expected,
            score=story.score,
            documents=story.documents,
        )

    def state(self) -> State:
        stories = {
            str(bit): asdict(story) | {"keys": np.array(story.keys, np.uint64)} for bit, story in self._stories.items()
        }
        return {"alerts": self.alerts, "generator": self._generator.copy(), "stories": stories}

    def restore(self, state: State) -> None:
        self.alerts, self._generator = state["alerts"], state["generator"]
        for bit, saved in state["stories"].items():
            words = {name: [tuple(pair) for pair in saved[name]] for name in ("words", "later_words")}
            self._stories[int(bit)] = Story(**saved | words | {"keys": saved["keys"].tolist()})


def _is_form(tables: Tables, telling: Telling) -> bool:
    """Whether these documents only fill in a familiar form, on a stream that has alerts enough without them."""
    terms = tables.terms[slots_of(tables, telling.words)]
    familiar = terms["count"] > 20 + len(telling.documents)
    if (telling.shares[~familiar] * len(telling.documents) >= NAMED).any():  # the form carries news
        return False
    routine = telling.weights @ (terms["routine"] * familiar)
    weight = tables.documents["weight"][telling.documents % KEPT_DOCUMENTS].mean()
    return bool(tables.gauges["recent"][0] > BUSY and routine > FORM_ROUTINE and weight < FORM_WEIGHT)


def _lacks_name(story: Rows, hit: Rows) -> bool:
    """Whether a story has a name, and no document of a hit has it."""
    words, firsts, counts = np.unique(story.words, return_index=True, return_counts=True)
    in_all, kept, rates = counts >= max(len(story.offsets) - 1, NAMED), np.isin(words, hit.words), story.rates[firsts]
    return bool(rates[in_all & ~kept].min(initial=1) < rates[in_all & kept].min(initial=1))


def _contrast(had: Int64s, before: int, has: Float64s, since: int) -> Float64s:
    """For each word, the log likelihood ratio of its having a different share in two sets of documents."""

    def fit(count: Int64s | Float64s, total: int) -> Float64s:
        rest = np.maximum(total - count, 0)
        return np.asarray(xlogy(count, count) + xlogy(rest, rest) - xlogy(total, total))

    return fit(had, before) + fit(has, since) - fit(had + has, before + since)


def _newest(tables: Tables) -> int:
    return int(tables.gauges["documents"][0]) - 1


def _is_open(tables: Tables, bit: int) -> bool:
    return bool(int(tables.gauges["open"][0]) >> bit & 1)


def _numbers(tables: Tables, documents: Int64s) -> list[int]:
    return list(tables.documents["number"][documents % KEPT_DOCUMENTS].tolist())


def _joined(*parts: list[int]) -> list[int]:
    return list(dict.fromkeys(number for part in parts for number in part))[:MOST_DOCUMENTS]


def _run(tables: Tables, cell: int, signal: np.void) -> Int64s:
    documents = np.empty(signal["length"], np.int64)
    claims.trace_run(tables, cell, documents)
    return documents
