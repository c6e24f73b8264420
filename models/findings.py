"""What the live models report, besides documents' weights."""

from dataclasses import dataclass
from typing import Literal

from models.weights import Assignments

RankedWords = list[tuple[str, float]]
"""Words as people write them, in display order, each with its weight."""


@dataclass(frozen=True)
class TopicSummary:
    id: int
    status: Literal["live", "dormant", "merged"]
    label: str
    words: RankedWords
    split_from: int | None = None
    merged_into: int | None = None
    """Set with the status "merged": every count under this id then reads as the other's."""


@dataclass(frozen=True)
class QualityReading:
    """How well the model did on some documents of one slice, scored before it learned from them."""

    time: int
    """The start of the slice."""
    tokens: int
    log_likelihood: float
    unigram_log_likelihood: float
    npmi: float | None = None
    umass: float | None = None
    diversity: float | None = None


@dataclass(frozen=True)
class TopicChanges:
    """All that has changed since the model was last asked."""

    assignments: Assignments
    """The current topics of each document that is new or was revised."""
    topics: list[TopicSummary]
    spellings: dict[int, str]
    """How to show word ids that are new in `assignments`, or whose usual spelling has changed."""
    quality: list[QualityReading]


@dataclass(frozen=True)
class AlertEvent:
    """A turn in an alert's life, with all that is known of the alert at that moment."""

    kind: Literal["burst.opened", "burst.updated", "burst.resolved", "feed.silent"]
    alert: int
    """The alert's number in its stream, from 1."""
    time: int
    cause: int | None
    """The journal number of the document that brought this turn about; None if the clock did."""
    detected_at: int
    words: RankedWords
    """As known when the alert opened."""
    later_words: RankedWords
    observed: int
    expected: float
    score: float
    documents: list[int]
    """Journal numbers of up to 100 of the story's documents, the most telling first."""


@dataclass(frozen=True)
class BurstyTopic:
    """One of BBTM's topics for a slice."""

    share: float
    words: RankedWords
    documents: list[int]
