"""What the model learns about the stream as a whole, in steps."""

import numpy as np
from scipy.special import digamma

from models.arrays import Float32s
from models.topics.tables import BUCKETS, HALF_LIVES, Tables

FIRST_TRUST = (0.8, 0.15, 0.05)
TRUST_DOCUMENTS = 50.0
USUAL_NOVELTY = 0.2
USUAL_UNPLACED = 0.25
NOVELTY_RANGE = 4.0
"""Novelty is usual when this share of the documents has no topic, and moves by up to this factor either way."""
MEMORY_HALF_LIVES = (1000.0, 4000.0, 16_000.0)
MEMORY_SAMPLE = 1500
MEMORY_ROUNDS = 3
FIRST_ALPHA = 0.2
ALPHA_RANGE = (0.02, 0.5)
ALPHA_TOKENS = 20.0
"""The weight of the present alpha against new evidence."""


def start_priors(model: Tables) -> None:
    now = model.now[0]
    now["alpha"], now["recall"] = FIRST_ALPHA, 1 / len(MEMORY_HALF_LIVES)
    learn_popularity(model)
    learn_novelty(model)


def learn_popularity(model: Tables) -> None:
    """Bring popularity back to the unit of the present, and fit how far back it looks."""
    now, half_lives = model.now[0], np.array(HALF_LIVES)
    unit = np.log(2) / half_lives
    if now["seen"]:
        model.topics["popularity"] *= unit / now["worth"]
    now["worth"], now["filled"] = unit, half_lives * (1 - 0.5 ** ((now["seen"] + 1) / half_lives))
    credit = now["credit"] + TRUST_DOCUMENTS * np.array(FIRST_TRUST)
    now["trust"], now["credit"] = credit / credit.sum(), now["credit"] / 2


def learn_novelty(model: Tables) -> None:
    """Fit how likely a new theme is.

    Where nearly all documents find a topic, the model can afford to be choosy, and finer themes come apart. Where
    few do, it settles for looser ones.
    """
    now = model.now[0]
    homes = model.documents["home"][: now["seen"] - now["dropped"]]
    unplaced = (np.count_nonzero(model.topics["id"][homes] == 0) + 100 * USUAL_UNPLACED) / (len(homes) + 100)
    now["novelty"] = USUAL_NOVELTY * min(max(USUAL_UNPLACED / unplaced, 1 / NOVELTY_RANGE), NOVELTY_RANGE)


def learn_half_life(model: Tables) -> float:
    """After how many documents a count should have halved, by which memory of words foretold the latest ones best.

    Topics play no part. They are fitted to the latest documents, and so would always favour the shortest memory.
    """
    now, half_lives = model.now[0], np.array(MEMORY_HALF_LIVES)
    if coming := int(now["seen"] - now["stepped"]):
        words = model.cells["word"][model.documents["start"][now["stepped"] - now["dropped"]] : now["cells"]]
        buckets = words & (BUCKETS - 1)
        totals = model.memories.sum(axis=1, keepdims=True) + 1
        chances = model.memories.take(buckets[:: 1 + len(buckets) // MEMORY_SAMPLE], axis=1) / totals + 0.05 / BUCKETS
        for _ in range(MEMORY_ROUNDS if now["stepped"] > half_lives[0] else 0):  # the memories are alike at first
            shares = now["recall"][:, None] * chances
            now["recall"] = 0.99 * (shares / shares.sum(axis=0)).mean(axis=1) + 0.01 / len(half_lives)
        model.memories[:] *= (0.5 ** (coming / half_lives[:, None])).astype(np.float32)
        model.memories[:] += np.bincount(buckets, minlength=BUCKETS).astype(np.float32)
    return float(np.prod(half_lives ** now["recall"]))


def learn_alpha(model: Tables, held: Float32s, admitted: Float32s) -> None:
    """One round of Minka's fixed point for a symmetric Dirichlet, over the topics that admit each document.

    Both arrays are (documents, topics): tokens, and 1 or 0.
    """
    now, held = model.now[0], held * admitted
    alpha, whole = now["alpha"], now["alpha"] * np.maximum(admitted.sum(axis=1, dtype=float), 1)
    observed = alpha * (digamma(held[held > 0] + alpha) - digamma(alpha)).sum()
    expected = (whole * (digamma(held.sum(axis=1) + whole) - digamma(whole))).sum()
    now["alpha"] = np.clip(alpha * (observed + ALPHA_TOKENS) / (expected + ALPHA_TOKENS), *ALPHA_RANGE)
