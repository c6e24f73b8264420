"""Texts in, tokens out."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Literal

import numpy as np
from icu4py.breakers import WordBreaker
from stopwordsiso import stopwords

from models.arrays import UInt64s
from models.batch import JOINED, USABLE, Tokens

_WORD = re.compile(r"https?://\S+|[@&]\w+|(?:[A-Za-z]\.){2,}|[\w\u0900-\u0dff]+(?:[-.]\d\w*|['’]\w+)*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_ENGLISH = """a about after again against all also am an and any are as at be because been before being between both but
by can could did do does down during each few for from had has have having he her here him his how i if in into is it
its just may me more most must my no nor not now of off on once only or other our out over own rt said say says shall
she should so some such than that the their them then there these they this those through to too under until up upon us
very via was we were what when where which while who whom why will with would you your"""
_STOP = set(_ENGLISH.split()) | {word for word in stopwords(["de", "es", "it", "zh"]) if len(word) < 4} - {"ai", "war"}


@lru_cache(1 << 18)
def _judge(word: str) -> tuple[int, bool]:
    word = word.lower().replace("’", "'").removesuffix("'s")
    usable = len(word) > 1 and word[0].isalpha() and "/" not in word and word not in _STOP
    if len(word) > 3 and word[-1] == "s" and word[-2] not in "siu":
        word = word[:-1]
    return int.from_bytes(blake2b(word.encode(errors="replace"), digest_size=8).digest()), usable


class Tokenizer:
    """Splits texts into tokens."""

    def __init__(
        self,
        *,
        mode: Literal["standard", "whitespace"] = "standard",
        language: str = "auto",
        stop_words: Sequence[str] = (),
    ) -> None:
        self._standard = mode == "standard"
        self._stop = {_judge(word)[0] for word in stop_words}

    def split(self, texts: Sequence[str]) -> Tokens:
        texts = [unicodedata.normalize("NFKC", text) for text in texts]
        offsets, words, marks, starts, ends, base = [0], [], [], [], [], 0
        for text in texts:
            last = -2
            spans = [match.span() for match in (_WORD if self._standard else re.compile(r"\S+")).finditer(text)]
            if self._standard and _UNSPACED.search(text):
                spans = list(WordBreaker(text, "zh").segments())
            for start, end in spans:
                word, usable = _judge(text[start:end])
                usable = (usable or not self._standard) and word not in self._stop
                words.append(word)
                marks.append(usable * (USABLE + JOINED * (self._standard and start - last <= 1)))
                starts.append(base + start)
                ends.append(base + end)
                last = end if usable else -2
            offsets.append(len(words))
            base += len(text)
        return Tokens(
            np.array(offsets, np.int64),
            np.array(words, np.uint64),
            np.array(marks, np.uint8),
            np.array(starts, np.int64),
            np.array(ends, np.int64),
            "".join(texts),
        )

    def query(self, text: str) -> UInt64s:
        return np.unique(self.split([text]).words)
