"""Texts in, tokens out."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from models.arrays import Int32s, Int64s, UInt64s, offsets_of
from models.batch import USABLE, Tokens
from models.text.characters import END, Characters, code_points, describe, normalised
from models.text.hiding import hide
from models.text.languages import CODES, LANGUAGES
from models.text.marks import DETECT, mark_joined, mark_usable
from models.text.spans import ASKED, WORD, Spans, find_spans
from models.text.words import exact_ids, identify, lexicon

_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
"""Unicode has no white space past U+3000, so the last cell serves every higher code point."""


def _joined(texts: Sequence[str], between: str) -> tuple[str, Int64s]:
    """The texts in one string, with a margin for the rules that look two characters around, and where each starts."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return between.join([between, *texts, between]), offsets_of(lengths + 1) + 2


def _read(texts: Sequence[str]) -> tuple[str, Characters, Spans, UInt64s, Int32s]:
    """The normalised texts, their characters, their tokens, and each token's id and row in the lexicon."""
    source, bounds = _joined([text if text.isascii() and "&" not in text else normalised(text) for text in texts], END)
    codes = code_points(source)
    characters = describe(codes)
    hide(source, characters)
    spans = find_spans(codes, characters, bounds)
    words, rows = np.empty(len(spans.starts), np.uint64), np.empty(len(spans.starts), np.int32)
    identify(characters, spans.starts, spans.ends, lexicon(), words, rows)
    return source, characters, spans, words, rows


def _split_at_spaces(texts: Sequence[str]) -> Tokens:
    source, bounds = _joined(texts, " ")
    codes = code_points(source)
    edges = np.flatnonzero(np.diff(_IS_SPACE.take(codes, mode="clip"))) + 1
    starts, ends = edges[::2].copy(), edges[1::2].copy()
    words = np.empty(len(starts), np.uint64)
    exact_ids(codes, starts, ends, words)
    return Tokens(np.searchsorted(starts, bounds), words, np.full(len(words), USABLE, np.uint8), starts, ends, source)


class Tokenizer:
    """Splits texts into tokens. A text's tokens depend on that text and these settings alone.

    `mode` "whitespace" takes tokens exactly as given. `language` is one of `LANGUAGES`; "auto" judges each text by
    itself. Every word in `stop_words` is made unusable, in all the spellings that share its id.
    """

    def __init__(
        self,
        *,
        mode: Literal["standard", "whitespace"] = "standard",
        language: str = "auto",
        stop_words: Sequence[str] = (),
    ) -> None:
        if language not in LANGUAGES:
            raise ValueError(f"There are no stop words for language {language!r}. Use one of {', '.join(LANGUAGES)}.")
        self._as_given = mode == "whitespace"
        self._language = DETECT if language == "auto" else 1 << CODES.index(language)
        self._stopped = self._ids(stop_words, WORD) if stop_words else np.zeros(0, np.uint64)

    def split(self, texts: Sequence[str]) -> Tokens:
        """A row for each text, of all the tokens that it can be found by. `Tokens.usable` keeps the topic words."""
        if self._as_given:
            tokens = _split_at_spaces(texts)
            self._stop(tokens)
            return tokens
        source, characters, spans, words, rows = _read(texts)
        tokens = Tokens(spans.offsets, words, np.empty(len(words), np.uint8), spans.starts, spans.ends, source)
        mark_usable(characters, spans, rows, lexicon(), self._language, tokens.marks)
        self._stop(tokens)
        mark_joined(characters, spans, tokens.marks)
        return tokens

    def query(self, text: str) -> UInt64s:
        """The ids that a row must all contain to match this search, sorted. There are none if it has no words."""
        return self._ids([text], ASKED)

    def _ids(self, texts: Sequence[str], role: np.uint8) -> UInt64s:
        if self._as_given:
            return np.unique(_split_at_spaces(texts).words)
        _, _, spans, words, _ = _read(texts)
        return np.unique(words[spans.roles & role != 0])

    def _stop(self, tokens: Tokens) -> None:
        if len(self._stopped):
            nearest = self._stopped.take(np.searchsorted(self._stopped, tokens.words), mode="clip")
            tokens.marks[nearest == tokens.words] = 0
