"""The arrays that hold the live model.

Words and topics sit in numbered slots, which are reused; their ids are permanent. Slot 0 of either kind is never
handed out: it stands for "none".
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float32s, Int32s, Int64s, UInt8s, UInt64s

Records = NDArray[Any]

MOST_TOKENS = 2000
"""A document is read up to this many usable tokens."""
LONGEST_PHRASE = 3
MOST_CELLS = MOST_TOKENS * LONGEST_PHRASE
FORMS = 32
"""Spellings that share a word id, such as a singular and a plural, are told apart by their length modulo this."""
PROFILE = 64
ANCHORS = 12
RECENT = 64
RECRUITS = 20
"""Until a seeded topic has this many documents, it takes all that have its seed words."""
MIXED = 10
"""A mixture is drawn from this many topics when it comes, and is reported with no more."""
HALF_LIVES = (400.0, 4_000.0, 40_000.0)
"""The spans, in documents, over which a topic's popularity is measured."""
SPANS = len(HALF_LIVES)
BUCKETS = 8192

# A candidate is a cluster of documents that is still too small to have an id.
FREE, CANDIDATE, LIVE, DORMANT = range(4)


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


WORD = _record(
    id="u8",
    count="f4",  # in the whole stream, decayed
    start="i4",  # the word's row of `entries`
    length="i2",
    room="u2",
    place="i2",  # scratch: where the word stands in `items`, from 1
    seen="i2",
    follower="u4",  # the low half of the id of the word that usually comes next
    leader="u4",
    follower_votes="f4",
    leader_votes="f4",
    parts=("i4", LONGEST_PHRASE),  # a phrase's words; zeros for a word
    forms="u4",  # a bit for each form seen
    form_votes="u1",
    voted_form="u1",
    form="u1",  # the usual form as of the last step
    ignored="?",
    reported="?",
    boilerplate="?",  # in nearly every document, as of the last step
)
ENTRY = _record(topic="i4", count="f4")
TOPIC = _record(
    id="i4",
    status="i4",
    tokens="f8",  # all that was added to its words' counts, decayed like them
    size="i8",  # documents whose home it is or was
    popularity=("f8", SPANS),
    joined="i8",  # entries ever made in `recent`
    last_seen="i8",
    last_time="i8",
    first_seen="i8",
    described="i8",  # `joined` when the profile was last made
    described_at="i8",
    split_from="i4",
    twin="i4",  # a topic found to be the same theme, to be merged with at the next step
    seeds="i4",  # how many words the user gave
    united="?",  # the user merged another topic into it, so it never splits
    changed="?",
    anchors=("i4", ANCHORS),  # its key words when it was young
    keys=("i4", ANCHORS),  # its key words now
    key_shares=("f4", ANCHORS),
)
ODDS = _record(score="f4", gain="f4", discount="f4", miss="f4", prior="f4", column="u2", live="?")
"""What scoring needs of a topic, apart from TOPIC so that it stays in the processor's cache."""
TERM = _record(mask="u8", word="i4", share="f4", form="u1", shown="?", anchored="?")
"""A bit of `mask` is set for each document in the topic's `recent` ring that has the word in this form."""
DOCUMENT = _record(number="i8", start="i4", stop="i4", home="i4", reported="i4", copy="?", mixed="?", changed="?")
CELL = _record(word="i4", weight="f4", topic="i2", span="i1", covered="?", column="i1", form="u1")
"""A token, or a phrase of `span` tokens. `weight` is what decay has left of its count."""
ITEM = _record(masks=("u8", 2), word="i4", amount="f4", relevance="f4", company="f4", spread="f4", forms=("u1", 2))
NOW = _record(
    seen="i8",
    dropped="i8",  # documents that have left the window
    clock="i8",
    stepped="i8",  # `seen` at the last step
    step_seen="i8",  # the next step is due at this count, at `step_cells`, at `step_clock`, or when words run out
    step_cells="i8",
    step_clock="i8",
    cells="i8",
    entries="i8",
    free_words="i8",
    kept_words="i8",  # how many stayed when words were last forgotten
    free_topics="i8",
    last_id="i8",
    live="i8",
    most_live="i8",
    mixture="?",
    tokens="f8",  # the sum of all words' counts
    documents="f8",  # how many documents those came from
    alpha="f8",  # LDA's prior on each topic in a mixture
    recall=("f8", SPANS),  # the weight on each of `memories`
    novelty="f8",  # the prior weight of a new theme, where all known topics together have about 1
    worth=("f8", SPANS),  # what a document adds to popularity: it rises between steps, in place of a decay
    trust=("f8", SPANS),  # the prior's weight on each span
    filled=("f8", SPANS),  # how many documents each span holds
    credit=("f8", SPANS),  # how well each span has foretold the documents' topics
    tested="i8",  # tokens foretold since the last reading
    tested_slice="i8",
    slice_tested="i8",  # tokens foretold in that slice
    log_likelihood="f8",
    unigram_log_likelihood="f8",
    judged_seen="i8",  # when coherence was last measured
    judged_clock="i8",
    judged=("f8", 3),  # NPMI, UMass and diversity
)


class Tables(NamedTuple):
    now: Records
    """One record."""
    generator: UInt64s
    lookup: Int32s
    """An open-addressed hash table from word ids to slots."""
    words: Records
    free_words: Int32s
    entries: Records
    """Each word's counts in topics, as rows with room to grow."""
    topics: Records
    free_topics: Int32s
    odds: Records
    profiles: Records
    """(topics, PROFILE): the most telling words and phrases, those that are shown first."""
    recent: Int64s
    """(topics, RECENT): a ring of the latest documents, by their count from the stream's start."""
    documents: Records
    """The window: the latest documents, whose topics can still be revised."""
    cells: Records
    memories: Float32s
    """(SPANS, BUCKETS): the stream's words, hashed, and counted with a short, a middling and a long half-life."""
    # The rest is scratch.
    touched: Int32s
    items: Records
    chances: Float32s
    """(distinct words of a document + 3, MIXED + 1)"""
    columns: Int32s


KEPT = Tables._fields[: Tables._fields.index("touched")]


def empty_tables(generator: UInt64s) -> Tables:
    """A model that has seen nothing and has no room yet."""
    return Tables(
        now=np.zeros(1, NOW),
        generator=generator,
        lookup=np.zeros(2, np.int32),
        words=np.zeros(1, WORD),
        free_words=np.zeros(1, np.int32),
        entries=np.zeros(0, ENTRY),
        topics=np.zeros(1, TOPIC),
        free_topics=np.zeros(1, np.int32),
        odds=np.zeros(1, ODDS),
        profiles=np.zeros((1, PROFILE), TERM),
        recent=np.zeros((1, RECENT), np.int64),
        documents=np.zeros(0, DOCUMENT),
        cells=np.zeros(0, CELL),
        memories=np.zeros((SPANS, BUCKETS), np.float32),
        touched=np.zeros(1, np.int32),
        items=np.zeros(2 * MOST_TOKENS, ITEM),
        chances=np.zeros((MOST_TOKENS + 3, MIXED + 1), np.float32),
        columns=np.zeros(MIXED, np.int32),
    )


def extended(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array, padded with zeros to at least this length."""
    if length <= len(array):
        return array
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    as_bytes(longer)[: array.nbytes] = as_bytes(array)
    return longer


def wipe(table: Records, slots: Int64s) -> None:
    as_bytes(table).reshape(len(table), -1)[slots] = 0


def as_bytes(array: NDArray[Any]) -> UInt8s:
    """A flat view. numpy copies records field by field, which is many times slower."""
    return array.reshape(-1).view(np.uint8)
