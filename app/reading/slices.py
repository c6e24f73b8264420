"""A slice length that suits a set of dates."""

from collections import Counter
from itertools import accumulate, pairwise
from statistics import median_low

_YEAR = 365
# Each length, with the longest span and the widest usual gap between dates that it serves, in days.
_LENGTHS = (
    ("1d", 4 * _YEAR, 6),
    ("1w", 10 * _YEAR, 27),
    ("1mo", 25 * _YEAR, 88),
    ("3mo", 25 * _YEAR, 300),
    ("1y", 500 * _YEAR, 9 * _YEAR),
)


def suggest_slice(hours: Counter[int]) -> str:
    """`hours` counts the documents in each hour since 1970."""
    total, ordered = hours.total(), sorted(hours)
    # The outer hundredths are left out, so that one mistyped year changes nothing.
    running = zip(ordered, accumulate(hours[hour] for hour in ordered), strict=True)
    usual = [hour for hour, so_far in running if so_far > total / 100 and so_far - hours[hour] < total * 0.99]
    if len(usual) < 2:
        return "1d"
    span = usual[-1] - usual[0] + 1
    if span <= 7 * 24 and total >= 100 * span and 2 * len(usual) > span:
        return "1h"
    days = sorted({hour // 24 for hour in usual})
    gap = median_low([later - earlier for earlier, later in pairwise(days)] or [1])
    return next((length for length, longest, widest in _LENGTHS if span <= 24 * longest and gap <= widest), "10y")
