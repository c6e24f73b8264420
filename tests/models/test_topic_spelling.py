"""The vote on how a word is written."""

import numpy as np
import pytest

from models.batch import Tokens
from models.topics import spelling
from models.topics.spelling import Spellings
from models.topics.tables import FORMS


def show(spellings, samples):
    """Put (word slot, spelling) samples to the vote."""
    lengths = np.array([len(text) for _, text in samples])
    rows = np.column_stack([[slot for slot, _ in samples], lengths.cumsum() - lengths, lengths.cumsum()])
    source = "".join(text for _, text in samples)
    spellings.observe(Tokens(*[None] * 5, source), np.vstack([[len(samples), 0, 0], rows]))


def leader(spellings, slot, text):
    return spellings.of(np.array([slot]), np.array([len(text) % FORMS]))[0]


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (["Model"] * 30 + ["Model", "Model", "model"] * 30, "model"),
        (["obama"] + (["Obama"] * 9 + ["obama"]) * 9 + ["Obama"], "Obama"),
        (["OPEC"] * 9, "OPEC"),
        (["interest\nrates"], "interest rates"),
        (["a\x02b"], "a\ufffdb"),
        (["新冠😷"], "新冠😷"),
    ],
)
def test_small_letters_win_once_they_are_common(samples, expected):
    spellings = Spellings()
    show(spellings, [(1, text) for text in samples])
    assert leader(spellings, 1, expected) == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_vote_matches_a_dictionary_through_forgetting_and_restarts(seed):
    draw, spellings, known = np.random.default_rng(seed), Spellings(), {}
    for _ in range(20):
        samples = [(draw.integers(1, 40), "".join(draw.choice(list("aAé"), draw.integers(1, 4)))) for _ in range(300)]
        respelt = set()
        for slot, text in samples:
            shown, lead = known.get((slot, len(text)), (None, None))
            if shown == text:
                known[slot, len(text)] = text, min(lead + spelling.AGREEMENT, spelling.MOST_LEAD)
            elif shown and (lead := lead - spelling.AGREEMENT * spelling.QUIETNESS ** (1 if text > shown else -1)) >= 0:
                known[slot, len(text)] = shown, lead
            else:
                known[slot, len(text)] = text, spelling.AGREEMENT
                respelt |= {slot} if shown else set()
        show(spellings, samples)
        assert set(spellings.take_respelt().tolist()) == respelt
        kept = draw.random(40) < 0.8
        spellings.keep(kept)
        known = {key: value for key, value in known.items() if kept[key[0]]}
        state, spellings = spellings.state(), Spellings()
        spellings.restore(state)
        assert spellings.of(*np.array(list(known)).T) == [text for text, _ in known.values()]
