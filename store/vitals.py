"""What a worker tells of itself. It shares no disk or port with the API, so this travels with its lease."""

import msgspec
from prometheus_client import REGISTRY

# Far above any step's normal length, which is under a second, or a few for a recovery.
_SECONDS_UNTIL_STUCK = 30


class Family(msgspec.Struct, array_like=True):
    """A Prometheus metric. Each sample has a name, labels and a value."""

    name: str
    help: str
    type: str
    samples: list[tuple[str, dict[str, str], float]]


class Vitals(msgspec.Struct):
    step_seconds: float = 0.0
    """How long the stream loop has been in its present step."""
    cannot_store: bool = False
    """Storage keeps refusing its work, as when the database's disk is full."""
    failing_streams: int = 0
    metrics: list[Family] = []

    @property
    def stuck(self) -> bool:
        return self.step_seconds > _SECONDS_UNTIL_STUCK

    @property
    def stalled(self) -> bool:
        return self.stuck or self.cannot_store


def own_metrics() -> list[Family]:
    """All that this process has counted."""
    return [
        Family(
            metric.name,
            metric.documentation,
            metric.type,
            [(each.name, each.labels, each.value) for each in metric.samples if not each.name.endswith("_created")],
        )
        for metric in REGISTRY.collect()
        if metric.name.startswith(("topictide_", "process_"))
    ]
