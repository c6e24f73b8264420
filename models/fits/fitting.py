"""From documents to a finished fit, whichever the model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from models.arrays import DAY, Bools, Float32s, Int64s, offsets_of
from models.batch import Tokens
from models.coherence import coherence, diversity
from models.findings import TopicSummary
from models.fits.corpus import Corpus, FitError, gather
from models.fits.dynamic import Timing, fit_dynamic
from models.fits.labels import label_topics
from models.fits.lda import Progress, fit_lda
from models.fits.mixing import Chances, completion_perplexity, draw_topics, infer_mixes
from models.fits.placing import weights_of
from models.fits.result import Fit, FitQuality, Model, TopicWords, most_topics, probabilities_of
from models.fits.short_texts import btm_mixes, dmm_mixes, fit_btm, fit_dmm
from models.weights import WordTopics

SHOWN_WORDS = 100
_HELD_OUT_SHARE, _LEAST_HELD_OUT, _MOST_HELD_OUT = 20, 10, 500
_SAMPLES = 600_000_000
_SHORT_ALPHA = 0.02
_LADDER = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
_TRIAL_TOKENS, _TRIAL_SWEEPS, _TRIAL_GAIN = 300_000, 50, 0.02


@dataclass(frozen=True)
class FitSettings:
    model: Model
    topics: int | Literal["auto"]
    seed: int = 0
    seed_words: Tokens | None = None
    """A row of usable tokens for each of the first topics."""


class _Learned(NamedTuple):
    chances: Chances
    alpha: float
    mixes: Float32s
    """(documents, topics), each row up to a factor."""
    words: TopicWords
    drift: float | None = None


def fit_topics(
    chunks: Iterable[tuple[Tokens, Int64s]], starts: Int64s, settings: FitSettings, progress: Progress
) -> Fit:
    """Fit a model to documents, given as usable tokens and times, and report it for the periods with these `starts`.

    The same documents and settings give the same fit, however the documents are cut into chunks.
    """
    wanted = np.zeros(0, np.uint64) if settings.seed_words is None else settings.seed_words.words
    corpus, writing = gather(chunks, wanted)
    if not len(corpus.words):
        raise FitError("The documents have no words to learn from. Widen start and end, or send more documents.")
    seed_words = _find_seed_words(corpus, settings)
    filled = np.flatnonzero(corpus.lengths)
    everyone, corpus = corpus, corpus.take(filled)
    held_out = _hold_out(corpus, settings.seed, _MOST_HELD_OUT)
    if settings.topics == "auto":
        topics = _choose_topics(corpus, settings.seed, _stage(progress, 0, 0.3))
        settings, progress = replace(settings, topics=max(topics, len(seed_words) + 1)), _stage(progress, 0.3, 1)
    periods = np.maximum(np.searchsorted(starts, corpus.times, "right") - 1, 0)
    timing = Timing(corpus.times if settings.model == "cdtm" else periods, periods)
    learned = _learn(corpus, timing, ~held_out, settings, seed_words, _stage(progress, 0, 0.97))

    mixes = learned.mixes
    mixes /= mixes.sum(1, keepdims=True)
    order = np.argsort(-mixes.sum(0, np.float64), kind="stable")
    order = np.concatenate([np.arange(len(seed_words)), order[order >= len(seed_words)]])
    ids = (np.argsort(order) + 1).astype(np.int32)
    token_topics = ids[draw_topics(learned.chances, mixes, settings.seed)[0]]
    counts = np.zeros((len(order), len(corpus.vocabulary)), np.float32)
    np.add.at(counts, (token_topics - 1, corpus.words), np.float32(1))
    ranked = _rank_words(counts)
    labels = label_topics(corpus, writing, token_topics - 1, ranked)
    fit = Fit(
        corpus.vocabulary,
        corpus.spellings,
        starts,
        replace(learned.words, codes=learned.words.codes.take(order, axis=1)),
        [_summary(corpus, topic + 1, labels[topic], words, counts[topic]) for topic, words in enumerate(ranked)],
        weights_of(mixes, ids, filled, len(everyone)),
        WordTopics(everyone.offsets, corpus.vocabulary[corpus.words], token_topics),
        _quality(corpus, learned, held_out, ranked, settings.seed),
    )
    progress(1.0)
    return fit


def _stage(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + done * (end - start))


def _find_seed_words(corpus: Corpus, settings: FitSettings) -> list[Int64s]:
    if settings.seed_words is None:
        return []
    found = []
    for row in range(len(settings.seed_words)):
        tokens = settings.seed_words.rows(row, row + 1)
        found.append(np.flatnonzero(np.isin(corpus.vocabulary, tokens.words)))
        if not len(found[-1]):
            listed = ", ".join(tokens.spelling(token) for token in range(len(tokens.words))) or "only stop words"
            raise FitError(f"No seed word of topic {row + 1} ({listed}) is in the documents. Give words that they use.")
    return found


def _hold_out(corpus: Corpus, seed: int, most: int) -> Bools:
    """Documents to measure perplexity on, which get weights but teach nothing."""
    held_out, eligible = np.zeros(len(corpus), bool), np.flatnonzero(corpus.lengths > 1)
    size = min(len(eligible) // _HELD_OUT_SHARE, most)
    if size >= _LEAST_HELD_OUT:
        held_out[np.random.default_rng(seed).choice(eligible, size, replace=False)] = True
    return held_out


def _choose_topics(corpus: Corpus, seed: int, progress: Progress) -> int:
    """Climb a ladder of quick LDA fits to a sample, until two rungs in a row hardly lower its held-out perplexity."""
    shuffled = np.random.default_rng(seed).permutation(len(corpus))
    corpus = corpus.take(shuffled[offsets_of(corpus.lengths[shuffled])[:-1] < _TRIAL_TOKENS])
    held_out = _hold_out(corpus, seed, len(corpus))
    if not held_out.any():
        return max(round((len(corpus) / 2) ** 0.5), 1)
    teaching, best, lowest = corpus.take(np.flatnonzero(~held_out)), 0, np.inf
    for rung, topics in enumerate(_LADDER):
        stage = _stage(progress, rung / len(_LADDER), (rung + 1) / len(_LADDER))
        trial = fit_lda(teaching, topics, sweeps=_TRIAL_SWEEPS, seed=seed, progress=stage)
        perplexity = completion_perplexity(
            Chances.static(corpus, probabilities_of(trial.words)), trial.alpha, held_out, seed
        )
        if perplexity < lowest * (1 - _TRIAL_GAIN):
            best, lowest = rung, perplexity
        elif rung >= best + 2:
            break
    return _LADDER[best]


def _learn(
    corpus: Corpus, timing: Timing, teaching: Bools, settings: FitSettings, seed_words: list[Int64s], progress: Progress
) -> _Learned:
    model, topics, seed = settings.model, int(settings.topics), settings.seed
    most = most_topics(len(corpus))
    if not max(len(seed_words), 1) <= topics <= most:
        raise FitError(f"{topics} topics cannot be fitted here. Ask for {max(len(seed_words), 1)} to {most}.")
    teachers = corpus.take(np.flatnonzero(teaching))
    if model in ("btm", "dmm"):
        fit, mix = (fit_btm, btm_mixes) if model == "btm" else (fit_dmm, dmm_mixes)
        counts, shares = fit(teachers, topics, seed=seed, progress=progress)
        probabilities = probabilities_of(counts)
        mixes = mix(corpus, probabilities, shares)
        return _Learned(Chances.static(corpus, probabilities), _SHORT_ALPHA, mixes, TopicWords.static(probabilities))

    # A large corpus needs fewer sweeps, and a dynamic model goes on learning after them.
    most_sweeps, sampled = (1500, 0.95) if model == "lda" else (200, 0.7)
    sweeps = min(max(_SAMPLES // len(corpus.words), 60), most_sweeps)
    stage = _stage(progress, 0, sampled)
    static = fit_lda(teachers, topics, sweeps=sweeps, seed=seed, seed_words=seed_words, progress=stage)
    if model == "lda":
        probabilities = probabilities_of(static.words)
        chances = Chances.static(corpus, probabilities)
        return _Learned(chances, static.alpha, infer_mixes(chances, static.alpha, 30), TopicWords.static(probabilities))
    chances, mixes, words, drift = fit_dynamic(corpus, timing, static, teaching, _stage(progress, sampled, 1))
    moved = np.ptp(timing.times) > 0
    return _Learned(chances, static.alpha, mixes, words, drift * (DAY if model == "cdtm" else 1) if moved else None)


def _rank_words(counts: Float32s) -> list[Int64s]:
    """Each topic's words by their part in its divergence from the whole corpus, so that filler sinks."""
    usual = counts.sum(0, np.float64) / counts.sum(dtype=np.float64)
    ranked = []
    for topic in counts:
        words = np.flatnonzero(topic)
        lift = topic[words] / topic.sum(dtype=np.float64) / usual[words]
        relevance = topic[words] * np.log(np.maximum(lift, 1.001))
        ranked.append(words[np.argsort(-relevance, kind="stable")[:SHOWN_WORDS]])
    return ranked


def _summary(corpus: Corpus, topic: int, label: str, ranked: Int64s, counts: Float32s) -> TopicSummary:
    total = float(counts.sum(dtype=np.float64))
    words = [(corpus.spellings[word], float(counts[word]) / total) for word in ranked.tolist()]
    return TopicSummary(topic, "live", label, words)


def _quality(corpus: Corpus, learned: _Learned, held_out: Bools, ranked: list[Int64s], seed: int) -> FitQuality:
    perplexity = unigram = None
    if held_out.any():
        perplexity = completion_perplexity(learned.chances, learned.alpha, held_out, seed)
        counts = np.bincount(corpus.words[np.repeat(~held_out, corpus.lengths)], minlength=len(corpus.vocabulary))
        one_topic = Chances.static(corpus, probabilities_of(counts.astype(np.float32)[:, None]))
        unigram = completion_perplexity(one_topic, learned.alpha, held_out, seed)
    paired = [words[:10] for words in ranked if len(words) > 1]
    npmi = float(coherence(paired, corpus.offsets, corpus.words).npmi.mean()) if paired else None
    return FitQuality(perplexity, unigram, npmi, diversity([w[:25] for w in ranked]), learned.drift)
