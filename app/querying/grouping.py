"""Splitting an answer by a metadata key."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from app.problems import shown
from app.querying.parameters import check_keys
from app.querying.timeline import Timeline
from models.measures.sums import Sums
from store.errors import InvalidError
from store.reading.metadata import count_values
from store.reading.scanning import Selection
from store.reading.source import Source
from store.reading.summing import Grouping, sum_weights

MOST_GROUPS = 1000
MOST_ROWS = 100_000


@dataclass(frozen=True)
class Split:
    key: str | None
    named: list[str] | None
    largest: int | None

    def grouping(self, source: Source, selection: Selection) -> Grouping | None:
        """The groups as named, or else by name, with the documents that lack the key last."""
        if not self.key:
            if self.named or self.largest:
                raise InvalidError("group and groups choose among the values of a metadata key. Name it with by=KEY.")
            return None
        check_keys(source, [self.key])
        if self.named:
            return Grouping(self.key, list(dict.fromkeys(self.named)))
        values = count_values(source, selection, self.key)
        if self.largest:
            return Grouping(self.key, [*sorted(value for value, _ in values.commonest(self.largest))] or [None])
        if len(values.counts) > MOST_GROUPS:
            raise InvalidError(
                f"by={shown(self.key)} makes more than {MOST_GROUPS:,} groups. "
                "Keep the largest with groups=N, or name some with group=VALUE."
            )
        return Grouping(self.key, [*sorted(values.counts), *([None] if values.absent or not values.counts else [])])


async def _split(
    by: Annotated[str | None, Query(description="A metadata key to split by.")] = None,
    group: Annotated[list[str] | None, Query(max_length=MOST_GROUPS, description="Keep only these values.")] = None,
    groups: Annotated[int | None, Query(ge=1, le=MOST_GROUPS, description="Keep only the largest groups.")] = None,
) -> Split:
    return Split(by, group, groups)


Splitting = Annotated[Split, Depends(_split)]


def sum_by_period(
    source: Source, selection: Selection, periods: Timeline, split: Split
) -> tuple[Sums, list[str | None]]:
    """A row for each period and group, and the groups. Without a split there is one, with no name."""
    grouping = split.grouping(source, selection)
    groups: list[str | None] = grouping.values if grouping else [None]
    if len(periods) * len(groups) > MOST_ROWS:
        raise InvalidError(
            f"{len(periods):,} periods of {len(groups):,} groups make more than {MOST_ROWS:,} rows. "
            "Keep the largest groups with groups=N, or choose a longer interval."
        )
    return sum_weights(source, selection, periods.cuts, grouping), groups
