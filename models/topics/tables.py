"""The arrays that hold the live model.

Words and topics sit in numbered slots, which are reused; their ids are permanent. Slot 0 of either kind is never
handed out: it stands for "none", and among topics for the background.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Float32s, Int32s, Int64s, UInt64s

Records = NDArray[Any]

MOST_TOKENS = 2000
"""A document is read up to this many usable tokens."""
LONGEST_PHRASE = 3
PROFILE = 64
ANCHORS = 12
RECENT = 64
MIXED = 16
"""A mixture is drawn from this many topics, the background among them."""
HALF_LIVES = (400.0, 4_000.0, 40_000.0)
"""The spans, in documents, over which a topic's popularity is measured."""
SPANS = len(HALF_LIVES)

# A candidate is a cluster of documents that is still too small to have an id.
FREE, CANDIDATE, LIVE, DORMANT = range(4)


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


WORD = _record(
    id="u8",
    count="f4",  # in the whole stream, decayed
    seen="i4",
    start="i4",  # the word's row of `entries`
    length="i4",
    room="i4",
    follower="u4",  # the low half of the id of the word that usually comes next
    leader="u4",
    follower_votes="f4",
    leader_votes="f4",
    parts=("i4", LONGEST_PHRASE),  # a phrase's words; zeros for a word
    place="i4",  # scratch: where the word stands in the list at hand, from 1
    ignored="?",
    reported="?",
)
ENTRY = _record(topic="i4", count="f4")
TOPIC = _record(
    id="i4",
    status="i4",
    tokens="f8",  # the sum of its words' counts
    mass="f8",  # documents in those counts
    size="f8",  # documents ever
    popularity=("f8", SPANS),
    last_seen="i8",
    last_time="i8",
    joined="i8",  # entries ever made in `recent`
    described="i8",  # `joined` when the profile was last made
    split_from="i4",
    twin="i4",  # a topic found to be the same theme, to be merged at the next step
    anchors=("i4", ANCHORS),
    seeded="?",
    changed="?",
)
ODDS = _record(score="f4", gain="f4", discount="f4", miss="f4", prior="f4", column="i4")
"""What scoring needs of a topic, apart from TOPIC so that it stays in the processor's cache."""
TERM = _record(word="i4", share="f4", shown="?")
DOCUMENT = _record(number="i8", start="i4", stop="i4", home="i4", reported="i4", copy="?", mixed="?", changed="?")
CELL = _record(word="i4", topic="i2", span="i1", covered="?")
"""A token, or a phrase of `span` tokens, which follows them. A token within a phrase is `covered`."""
NOW = _record(
    seen="i8",
    dropped="i8",  # documents that have left the window
    stepped="i8",  # `seen` at the last step
    clock="i8",
    step_seen="i8",  # the next step is due at this count, at `step_cells`, or at `step_clock`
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
    worth=("f8", SPANS),  # what a document adds to popularity: it rises between steps in place of a decay
    trust=("f8", SPANS),  # the prior's weight on each span
    credit=("f8", SPANS),  # how well each span has foretold the documents' topics
    tested="i8",
    log_likelihood="f8",
    unigram_log_likelihood="f8",
)
ITEM = _record(word="i4", amount="f4", mask="u8", relevance="f4", rank="f4")


class Tables(NamedTuple):
    now: Records
    """One record."""
    generator: UInt64s
    index: Int32s
    """An open-addressed hash table from word ids to slots."""
    words: Records
    free_words: Int32s
    entries: Records
    """Each word's counts in topics, as rows with room to grow."""
    topics: Records
    free_topics: Int32s
    odds: Records
    profiles: Records
    """(topics, PROFILE): the most telling words and phrases, best first."""
    recent: Int64s
    """(topics, RECENT): a ring of the latest documents, by their count from the stream's start."""
    documents: Records
    """The window: the latest documents, whose topics can still be revised."""
    cells: Records
    # The rest is scratch.
    touched: Int32s
    items: Records
    chances: Float32s
    """(distinct words of a document + 3, MIXED)"""
    columns: Int32s


KEPT = Tables._fields[: Tables._fields.index("touched")]


def empty_tables(generator: UInt64s) -> Tables:
    """A model that has seen nothing and has no room yet."""
    return Tables(
        now=np.zeros(1, NOW),
        generator=generator,
        index=np.zeros(2, np.int32),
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
        touched=np.zeros(1, np.int32),
        items=np.zeros(2 * MOST_TOKENS, ITEM),
        chances=np.zeros((MOST_TOKENS + 3, MIXED), np.float32),
        columns=np.zeros(MIXED, np.int32),
    )


def extended(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array, padded with zeros to at least this length."""
    if length <= len(array):
        return array
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    as_bytes(longer)[: array.nbytes] = as_bytes(array)
    return longer


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A flat view. numpy copies records field by field, which is many times slower."""
    return array.reshape(-1).view(np.uint8)
