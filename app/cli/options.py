"""Options that the client commands share."""

import os
from typing import Annotated, Any

from typer import Option

DEFAULT_URL = "http://127.0.0.1:8000"


def repeatable(envvar: str, help: str) -> Any:
    """An option that takes a list. Its variable is one item: typer would cut "Ticket Body" in two."""

    def whole(items: list[str] | None) -> list[str] | None:
        variable = os.environ.get(envvar, "")
        return [variable] if items and list(items) == variable.split() else items

    return Option(envvar=envvar, help=help, callback=whole)


Url = Annotated[str, Option(envvar="TOPICTIDE_URL", help="The service's address.")]
Stream = Annotated[str, Option(envvar="TOPICTIDE_STREAM", help="The stream's name.")]
Key = Annotated[str | None, Option(envvar="TOPICTIDE_KEY", help="A bearer key, if the service asks for one.")]
Fit = Annotated[str | None, Option(envvar="TOPICTIDE_FIT", help="Read this fit instead of the live model.")]
Start = Annotated[str | None, Option(envvar="TOPICTIDE_START", help="From this time on, such as 2020-03.")]
End = Annotated[str | None, Option(envvar="TOPICTIDE_END", help="Before this time.")]
Where = Annotated[list[str] | None, repeatable("TOPICTIDE_WHERE", "KEY:VALUE in the metadata. Repeatable.")]
Search = Annotated[str | None, Option(envvar="TOPICTIDE_SEARCH", help="Only documents with these words.")]
Topic = Annotated[list[int] | None, Option(envvar="TOPICTIDE_TOPIC", help="Only this topic. Repeatable.")]
Interval = Annotated[str | None, Option(envvar="TOPICTIDE_INTERVAL", help="A period's length, such as 1d or 3mo.")]
By = Annotated[str | None, Option(envvar="TOPICTIDE_BY", help="Split the trends by this metadata key.")]
