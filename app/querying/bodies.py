"""Parts that several answers have."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from typing_extensions import TypedDict

from models.measures.sums import Sums
from models.periods import rfc3339
from models.weights import TOTAL, Weights
from store import documents
from store.entries import Metadata
from store.reading.listing import weights_at
from store.reading.source import Source


class Word(TypedDict):
    word: str
    weight: float


class Placement(TypedDict):
    """`topics` has a text's weights, which sum to 1. `topic` is the heaviest, or null if no word was usable."""

    topic: int | None
    label: str | None
    topics: dict[int, float]


class Document(Placement):
    """A stored document with its topics."""

    id: str
    text: str
    timestamp: str
    metadata: Metadata | None


def word_list(words: Iterable[tuple[str, float]]) -> list[Word]:
    return [{"word": word, "weight": weight} for word, weight in words]


def joined_words(words: Iterable[Word]) -> str:
    return ", ".join(word["word"] for word in words)


def label_of(source: Source, topic: int) -> str:
    known = source.catalogue.topics.get(topic)
    return known.label if known else ""


def placements(source: Source, weights: Weights) -> list[Placement]:
    topics, shares = weights.topics.tolist(), (weights.amounts / TOTAL).tolist()
    return [
        {
            "topic": topics[first] if stop > first else None,
            "label": label_of(source, topics[first]) if stop > first else None,
            "topics": dict(zip(topics[first:stop], shares[first:stop], strict=True)),
        }
        for first, stop in pairwise(weights.offsets.tolist())
    ]


def document_list(source: Source, stored: Sequence[documents.Document]) -> list[Document]:
    placed = placements(source, weights_at(source, [document.number for document in stored]))
    return [
        {
            "id": document.id,
            "text": document.text,
            "timestamp": rfc3339(document.time, source.zone),
            "metadata": document.metadata,
            **placement,
        }
        for document, placement in zip(stored, placed, strict=True)
    ]


def share_maps(sums: Sums) -> list[dict[int, float]]:
    """For each row, the topics that have a share in it."""
    topics, shares = sums.topics.tolist(), sums.shares.tolist()
    return [
        dict(zip(topics[first:stop], shares[first:stop], strict=True))
        for first, stop in pairwise(sums.offsets.tolist())
    ]
