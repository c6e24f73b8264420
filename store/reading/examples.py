"""A topic's documents: when it had them, and which show it best."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.examples import choose_examples
from store.documents import Document
from store.reading.listing import leading_amounts
from store.reading.scanning import Selection, scan
from store.reading.source import Source
from store.reading.themes import words_in_range

_CANDIDATES = 200
_TOP_WORDS = 15
_CHARACTERS_READ = 1500


class Sightings(NamedTuple):
    first: int | None
    last: int | None
    examples: list[Document]


def sight_topic(source: Source, selection: Selection, topic: int, examples: int) -> Sightings:
    """Of the selected documents in which the topic is the heaviest."""
    columns = [np.zeros((3, 0), np.int64)]
    for found in scan(source, replace(selection, topic=topic, listed=True)):
        columns.append(np.stack([found.times, found.numbers, leading_amounts(found.weights)]))
    times, numbers, amounts = np.concatenate(columns, axis=1)
    if not len(times):
        return Sightings(None, None, [])
    chosen: list[Document] = []
    if examples:
        # The heaviest document of each stretch of the journal, so that the candidates span the topic's life.
        stretches = np.array_split(np.arange(len(times)), min(len(times), _CANDIDATES))
        candidates = source.documents.at([int(numbers[some[amounts[some].argmax()]]) for some in stretches])
        words = words_in_range(source, selection, [topic], _TOP_WORDS)[topic]
        texts = source.tokenizer.split([document.text[:_CHARACTERS_READ] for document in candidates]).usable()
        ranked = source.tokenizer.split([word for word, _ in words]).usable()
        chosen = [candidates[index] for index in choose_examples(texts, ranked, examples)]
    return Sightings(int(times.min()), int(times.max()), chosen)
