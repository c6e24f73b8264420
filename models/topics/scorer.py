"""Topic weights for texts, from a published copy of the live model."""

from threading import Lock

import numpy as np

from models.arrays import Int64s, State, UInt64s, offsets_of
from models.batch import Tokens
from models.kernel import integer, new_generator, table_kernel
from models.topics.counts import entries_of
from models.topics.learning import SECOND_NOVELTY, bar
from models.topics.placing import place_document
from models.topics.reporting import Report, assignments_of, new_report, report_document
from models.topics.tables import (
    CELL,
    DOCUMENT,
    ENTRY,
    MOST_TOKENS,
    NOW,
    ODDS,
    TOPIC,
    WORD,
    Tables,
    as_bytes,
    empty_tables,
)
from models.topics.vocabulary import fill_lookup, position
from models.weights import Weights


def scorer_state(model: Tables) -> State:
    """The topics that have ids and the words that they know, renumbered."""
    named = np.flatnonzero(model.topics["id"])
    topic_slots = np.zeros(len(model.topics), np.int32)
    topic_slots[named] = np.arange(1, len(named) + 1)
    words = np.flatnonzero((model.words["length"] > 0) & (model.words["parts"][:, 0] == 0))
    places, entries = entries_of(model, words)
    topics = topic_slots[entries["topic"]]
    words, lengths = np.unique(words[places[topics > 0]], return_counts=True)
    word_slots = np.zeros(len(model.words), np.int32)
    word_slots[words] = np.arange(1, len(words) + 1)
    named = np.concatenate([[0], named])
    return {
        "now": as_bytes(model.now).copy(),
        "word_ids": model.words["id"][words],
        "word_counts": model.words["count"][words],
        "boilerplate": model.words["boilerplate"][words],
        "lengths": lengths.astype(np.int32),
        "entry_topics": topics[topics > 0].astype(np.int16),
        "entry_counts": entries["count"][topics > 0],
        "topic_ids": model.topics["id"][named],
        "seeds": model.topics["seeds"][named],
        "topic_tokens": model.topics["tokens"][named],
        "anchors": word_slots[model.topics["anchors"][named]],
        "odds": as_bytes(model.odds[named]),
    }


@table_kernel
def _weigh(model: Tables, offsets: Int64s, words: UInt64s, report: Report) -> None:
    document, unknown = model.documents[0], len(model.words) - 1
    for row in range(len(offsets) - 1):
        document["stop"] = min(offsets[row + 1] - offsets[row], MOST_TOKENS)
        for at in range(document["stop"]):
            cell = model.cells[at]
            cell["topic"] = 0
            cell["word"], cell["span"] = model.lookup[position(model, words[offsets[row] + at])] or unknown - at, 1
        model.generator[0] = 0
        place_document(model, integer(0), bar(model, SECOND_NOVELTY), integer(0), integer(1))
        report_document(model, integer(0), report)


class Scorer:
    """Places texts among the topics without learning. It may be shared between threads."""

    def __init__(self, state: State) -> None:
        known = len(state["word_ids"])
        words = np.zeros(1 + known + MOST_TOKENS, WORD)  # the last slots stand in for a text's unknown words
        rows = words[1 : known + 1]
        rows["id"], rows["count"], rows["length"] = state["word_ids"], state["word_counts"], state["lengths"]
        rows["start"] = state["lengths"].cumsum() - state["lengths"]
        rows["boilerplate"] = state["boilerplate"]
        entries = np.zeros(len(state["entry_topics"]), ENTRY)
        entries["topic"], entries["count"] = state["entry_topics"], state["entry_counts"]
        topics = np.zeros(len(state["topic_ids"]), TOPIC)
        topics["id"], topics["tokens"], topics["anchors"] = state["topic_ids"], state["topic_tokens"], state["anchors"]
        topics["seeds"] = state["seeds"]
        self._model = empty_tables(new_generator(0))._replace(
            now=state["now"].copy().view(NOW),
            lookup=np.zeros(2 << known.bit_length(), np.int32),
            words=words,
            entries=entries,
            topics=topics,
            odds=state["odds"].copy().view(ODDS),
            documents=np.zeros(1, DOCUMENT),
            cells=np.zeros(MOST_TOKENS, CELL),
            touched=np.zeros(len(topics) + 1, np.int32),
        )
        fill_lookup(self._model)
        self._scratch = Lock()

    def weights(self, tokens: Tokens) -> Weights:
        """The topics of each row of usable tokens. An empty row gets none."""
        filled = tokens.without_empty_rows()
        report = new_report(len(filled), len(tokens.words))
        with self._scratch:
            _weigh(self._model, filled.offsets, np.ascontiguousarray(filled.words), report)
        weights = assignments_of(report).weights
        return Weights(weights.offsets[offsets_of(np.diff(tokens.offsets) > 0)], weights.topics, weights.amounts)
