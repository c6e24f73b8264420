"""How well the models did, period by period."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

import msgspec
import numpy as np
from sqlalchemy import select

from models.arrays import Float64s, Int64s
from models.dynamics.live import DriftReading
from store.reading.fitted import FitSource
from store.reading.scanning import Selection
from store.reading.source import Source
from store.tables.streams import closed_slices, quality_readings

_decode_drift = msgspec.json.Decoder(DriftReading | None).decode


class Quality(NamedTuple):
    """An item for each period that has a reading. NaN means unknown."""

    starts: Int64s
    tokens: Float64s
    perplexity: Float64s
    unigram_perplexity: Float64s
    npmi: Float64s
    umass: Float64s
    diversity: Float64s
    drift: Float64s
    dynamic_perplexity: Float64s
    static_perplexity: Float64s


def fit_quality(source: FitSource) -> Quality:
    """One period, with what the fit measured as it finished."""
    measured = asdict(source.job.summary.quality) if source.job.summary else {}
    readings = np.array([[measured.get(name)] for name in Quality._fields[1:]], np.float64)
    return Quality(np.array(source.job.plan.edges[:1]), *readings)


def read_quality(source: Source, selection: Selection, floor: Callable[[Int64s], Int64s]) -> Quality:
    """Readings weigh by their tokens. `floor` gives each instant's period."""
    generation, first, last = source.stream.generation, selection.start, selection.end - 1
    steps = source.connection.execute(
        select(quality_readings)
        .where(quality_readings.c.generation == generation, quality_readings.c.time.between(first, last))
        .order_by(quality_readings.c.id)
    ).all()
    closed = source.connection.execute(
        select(closed_slices.c.start, closed_slices.c.drift)
        .where(closed_slices.c.generation == generation, closed_slices.c.start.between(first, last))
        .order_by(closed_slices.c.start)
    )
    slices = [(start, reading) for start, data in closed if (reading := _decode_drift(data)) and reading.tokens]
    times = np.array([step.time for step in steps] + [start for start, _ in slices], np.int64)
    starts, places = np.unique(floor(times), return_inverse=True)
    of_steps, of_slices = places[: len(steps)], places[len(steps) :]

    def per_token(periods: Int64s, totals: Float64s, tokens: Float64s) -> Float64s:
        known = ~np.isnan(totals)
        weight = np.bincount(periods[known], tokens[known], len(starts))
        return np.bincount(periods[known], totals[known], len(starts)) / np.where(weight > 0, weight, np.nan)

    tokens, model, unigram, npmi, umass, diversity = np.array([step[3:] for step in steps], float).reshape(-1, 6).T
    readings = [(one.drift, one.tokens, one.log_likelihood, one.static_log_likelihood) for _, one in slices]
    drift, foreseen, dynamic, static = np.array(readings, float).reshape(-1, 4).T
    weights = np.maximum(tokens, 1)
    return Quality(
        starts=starts,
        tokens=np.bincount(of_steps, tokens, len(starts)).astype(np.float64),
        perplexity=np.exp(-per_token(of_steps, model, tokens)),
        unigram_perplexity=np.exp(-per_token(of_steps, unigram, tokens)),
        npmi=per_token(of_steps, npmi * weights, weights),
        umass=per_token(of_steps, umass * weights, weights),
        diversity=per_token(of_steps, diversity * weights, weights),
        drift=per_token(of_slices, drift * foreseen, foreseen),
        dynamic_perplexity=np.exp(-per_token(of_slices, dynamic, foreseen)),
        static_perplexity=np.exp(-per_token(of_slices, static, foreseen)),
    )
