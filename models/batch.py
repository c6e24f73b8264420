"""Documents as the models receive them."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Int64s, UInt8s, UInt64s, offsets_of

USABLE = 1
"""Mark of a token that may be a topic word. The others (stop words, links, numbers) serve search alone."""
JOINED = 2
"""Mark of a usable token that directly follows the usable token before it, so that the two may be a phrase."""


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, a ragged row for each text."""

    offsets: Int64s
    words: UInt64s
    """Permanent word ids: a hash of the folded form, never 0."""
    marks: UInt8s
    starts: Int64s
    ends: Int64s
    """Where each token stands in `source`."""
    source: str

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def spelling(self, token: int) -> str:
        """A token as its author wrote it."""
        return self.source[self.starts[token] : self.ends[token]]

    def usable(self) -> "Tokens":
        """The same rows with only the tokens that may be topic words."""
        keep = (self.marks & USABLE).astype(bool)
        cells = np.flatnonzero(keep)
        offsets = offsets_of(keep)[self.offsets]
        return Tokens(offsets, self.words[cells], self.marks[cells], self.starts[cells], self.ends[cells], self.source)

    def without_empty_rows(self) -> "Tokens":
        offsets = np.concatenate([self.offsets[:1], self.offsets[1:][np.diff(self.offsets) > 0]])
        return Tokens(offsets, self.words, self.marks, self.starts, self.ends, self.source)

    def rows(self, first: int, stop: int) -> "Tokens":
        cells = slice(self.offsets[first], self.offsets[stop])
        offsets = self.offsets[first : stop + 1] - self.offsets[first]
        return Tokens(offsets, self.words[cells], self.marks[cells], self.starts[cells], self.ends[cells], self.source)


@dataclass(frozen=True)
class Batch:
    """Consecutive documents of the journal, each with at least one token, and every token usable."""

    numbers: Int64s
    """Places in the journal: rising, with gaps."""
    times: Int64s
    """The documents' own timestamps, in no promised order."""
    clock: Int64s
    """The stream's clock at each document: a median of recent timestamps."""
    slices: Int64s
    """The start of the slice that the clock is in."""
    late: Bools
    """The document's slice had closed when it came."""
    copy: Bools
    """A copy or near-copy of a recent document."""
    echo: Bools
    """A copy that is not known to come from another author."""
    tokens: Tokens

    def __len__(self) -> int:
        return len(self.numbers)

    def rows(self, first: int, stop: int) -> "Batch":
        columns = {name: column[first:stop] for name, column in vars(self).items() if name != "tokens"}
        return Batch(**columns, tokens=self.tokens.rows(first, stop))
