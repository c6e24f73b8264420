"""What a stream can be filtered and split by."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from app import limits
from app.dependencies import STREAM_PATH
from app.querying.answers import ALSO_CSV, as_csv, as_json
from app.querying.parameters import Filtered, Format
from models.periods import rfc3339
from store.reading.metadata import count_all_values

router = APIRouter(prefix=STREAM_PATH, tags=["Documents"])


class MetadataValue(TypedDict):
    value: str
    documents: int


class MetadataKey(TypedDict):
    """`distinct` is null past 10,000 values, and the values' counts are then lower bounds."""

    key: str
    documents: int
    distinct: int | None
    values: list[MetadataValue]


class MetadataKeys(TypedDict):
    """`first` and `last` are the times of the earliest and the latest document, whatever the selection."""

    keys: list[MetadataKey]
    first: str | None
    last: str | None


@router.get("/metadata", response_model=MetadataKeys, responses=ALSO_CSV)
def get_metadata(
    view: Filtered,
    limit: Annotated[int, Query(ge=0, le=limits.PAGE_ITEMS, description="The most values for each key.")] = 20,
    format: Format = "json",
) -> Response:
    """The documents' metadata keys, each with its commonest values as `where` and `by` spell them."""
    with view.open() as (source, selection):
        counted, extent = count_all_values(source, selection), source.extent()
    keys: list[MetadataKey] = [
        {
            "key": key,
            "documents": values.present,
            "distinct": len(values.counts) if values.exact else None,
            "values": [{"value": value, "documents": count} for value, count in values.commonest(limit)],
        }
        for key, values in sorted(counted.items())
    ]
    if format == "csv":
        return as_csv(["key", "value", "documents"], ({**key, **value} for key in keys for value in key["values"]))
    first, last = [rfc3339(time, source.zone) for time in extent] if extent else (None, None)
    return as_json(MetadataKeys(keys=keys, first=first, last=last))
