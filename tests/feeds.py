"""Made-up documents with planted themes."""

from datetime import UTC, datetime, timedelta

import numpy as np

THEMES = {
    "harbour": "harbour ferry cargo dock crane tide vessel anchor pier captain",
    "bakery": "bakery bread flour oven yeast dough pastry crust loaf butter",
    "orbit": "orbit rocket satellite launch booster capsule lunar telescope comet astronaut",
    "garden": "garden tulip compost seedling hedge orchard pollen weed soil blossom",
    "violin": "violin concert melody orchestra piano rhythm chorus tempo cello sonata",
    "invoice": "invoice refund payment receipt billing discount coupon credit tax wallet",
}
START = datetime(2021, 3, 1, tzinfo=UTC)


def themed(count, *, seed=0, start=START, minutes=10, themes=tuple(THEMES), words=6, prefix="d"):
    """Documents in time order. Each has its theme and one of two desks as metadata."""
    draw = np.random.default_rng(seed)
    documents = []
    for number in range(count):
        theme = themes[draw.integers(len(themes))]
        documents.append(
            {
                "id": f"{prefix}{number:06}",
                "text": " ".join(draw.choice(THEMES[theme].split(), words, replace=words > 10)),
                "timestamp": (start + timedelta(minutes=minutes * number)).isoformat(),
                "metadata": {"theme": theme, "desk": "north" if draw.random() < 0.5 else "south"},
            }
        )
    return documents
