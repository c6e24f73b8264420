"""What changed between two versions of a document, for the Diff model (Thomas et al. 2011)."""

import re
from collections import Counter

_PASSAGE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？।])")
_CLAUSE_OR_WORD_END = re.compile(r"\s+|(?<=[，、；])")


def _surplus(pieces: list[str], others: list[str], between: str) -> list[str]:
    """The runs of `pieces` that are left when each of `others` has cancelled one equal piece."""
    unmatched = Counter(others)
    runs: list[list[str]] = [[]]
    for piece in pieces:
        if unmatched[piece]:
            unmatched[piece] -= 1
            if runs[-1]:
                runs.append([])
        else:
            runs[-1].append(piece)
    return [between.join(run) for run in runs if run]


def _lines(text: str) -> list[str]:
    return [line for line in (" ".join(line.split()) for line in text.splitlines()) if line]


def changed_text(old: str, new: str) -> str:
    """The added passages and then the removed ones, each on a line.

    Versions are compared by line; by sentence if one is a single line, and by word if one is a single sentence.
    Pieces are counted, not aligned, so the time is linear, and moving or indenting a passage is no change.
    """
    before, after, between = _lines(old), _lines(new), "\n"
    for boundary in (_PASSAGE_END, _CLAUSE_OR_WORD_END):
        if min(len(before), len(after)) == 1:
            before, after = (list(filter(None, boundary.split(" ".join(pieces)))) for pieces in (before, after))
            between = " "
    return "\n".join(_surplus(after, before, between) + _surplus(before, after, between))
