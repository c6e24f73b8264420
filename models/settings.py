"""A stream's settings."""

from functools import cache
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, Field, field_validator

from models.periods import Interval
from models.text.languages import LANGUAGES

Word = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00]+$")]


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone_name(name: str) -> str:
    if name.lower() not in _zones():
        raise ValueError(f"{name!r} is not a time zone. Use an IANA name, such as Europe/Berlin or UTC.")
    return _zones()[name.lower()]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, strict=True)

    slice: str = "1d"
    """The period of a snapshot, such as 1h, 1d or 1y."""
    timezone: str = "UTC"
    """The IANA zone of calendar periods, and of timestamps that name no zone."""
    topics: Literal["auto"] | Annotated[int, Field(ge=2, le=2000)] = "auto"
    """The most live topics."""
    model: Literal["auto", "lda"] = "auto"
    """`auto` gives a short text one topic; `lda` gives every text a mixture."""
    language: str = "auto"
    """Whose stop words to drop: a two-letter code, or `auto` to judge each text."""
    stop_words: list[Word] = Field(default=[], max_length=10_000)
    """Further words that never become topic words."""
    tokenizer: Literal["standard", "whitespace"] = "standard"
    """`whitespace` takes tokens as given, with nothing removed or joined."""
    dynamics: Literal["continuous", "discrete"] = "continuous"
    """Whether topics drift with real time (cDTM) or by one step a slice (dDTM)."""
    sensitivity: float = Field(default=1.0, ge=0.1, le=10)
    """Higher values raise more alerts."""
    author_key: Word | None = None
    """The metadata key that names a document's author. Copies from different authors count towards a burst."""
    versions: Literal["replace", "diff"] = "replace"
    """With `diff`, a new version of a document teaches and counts only what changed."""
    retention: str | None = None
    """How long after its timestamp a document is kept, such as 90d. Null keeps everything."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds every random draw."""

    @field_validator("slice", "retention")
    @classmethod
    def _is_interval(cls, text: str | None) -> str | None:
        return None if text is None else str(Interval.parse(text))

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        return zone_name(name)

    @field_validator("language")
    @classmethod
    def _is_language(cls, code: str) -> str:
        if code.lower() not in LANGUAGES:
            raise ValueError(f"{code!r} is not a known language. Use one of {', '.join(LANGUAGES)}.")
        return code.lower()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def interval(self) -> Interval:
        return Interval.parse(self.slice)

    def needs_rebuild_for(self, other: "Settings") -> bool:
        return any(getattr(self, name) != getattr(other, name) for name in ("slice", "timezone", "tokenizer", "seed"))
