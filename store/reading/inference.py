"""Topic weights for texts, from a fit or from the scorer that the worker has published."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select

from models.arrays import offsets_of
from models.formulas.remover import Formulas
from models.merging import merged
from models.topic_ids import TopicIds
from models.topics.scorer import Scorer
from models.weights import NO_TOPIC, TOTAL, Weights
from store.packing import unseal
from store.reading.fitted import FitSource
from store.reading.source import Source
from store.tables.streams import scorers

_UNSEALED_GROWTH = 20
"""A scorer's tables against its stored bytes, generously."""


def infer(source: Source, texts: Sequence[str]) -> Weights:
    tokens = source.stopping_tokenizer.split(texts).usable()
    if isinstance(source, FitSource):
        return source.place(tokens)
    published = scorers.c.generation == source.stream.generation
    revision = source.connection.scalar(select(scorers.c.revision).where(published))
    if revision is None:
        offsets = offsets_of(np.diff(tokens.offsets) > 0)
        return Weights(offsets, np.full(offsets[-1], NO_TOPIC, np.int32), np.full(offsets[-1], TOTAL, np.int32))

    def load() -> tuple[Formulas, Scorer, TopicIds, int]:
        data = source.connection.execute(select(scorers.c.data).where(published)).scalar_one()
        state, formulas = unseal(data), Formulas()
        formulas.restore(state["formulas"])
        size = _UNSEALED_GROWTH * len(data) + formulas.size
        return formulas, Scorer(state["scorer"]), TopicIds.from_state(state["ids"]), size

    formulas, scorer, ids, _ = source.remember("scorer", revision, load, lambda loaded: loaded[3])
    weights = scorer.weights(formulas.remove(tokens))
    return merged(Weights(weights.offsets, ids.public(weights.topics), weights.amounts), source.catalogue.targets)
