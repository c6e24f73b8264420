"""The options of `topics`, `trends` and `alerts`. The work is in `display`, which is slow to import."""

from typing import Annotated

from typer import Option

from app.cli.failure import one_line_failures
from app.cli.options import DEFAULT_URL, By, End, Fit, Interval, Key, Search, Start, Stream, Topic, Url, Where

Limit = Annotated[int, Option(envvar="TOPICTIDE_LIMIT", min=1, help="How many to show.")]
Words = Annotated[int, Option(envvar="TOPICTIDE_WORDS", min=1, help="Words for each topic.")]


@one_line_failures
def topics(
    *,
    stream: Stream,
    limit: Limit = 30,
    words: Words = 8,
    start: Start = None,
    end: End = None,
    where: Where = None,
    search: Search = None,
    fit: Fit = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show a stream's topics, the largest first."""
    from app.cli.client import Client
    from app.cli.display import show_topics

    with Client(url, key, stream) as client:
        show_topics(client, limit, words, start=start, end=end, where=where, q=search, fit=fit)


@one_line_failures
def trends(
    *,
    stream: Stream,
    limit: Limit = 6,
    topic: Topic = None,
    interval: Interval = None,
    by: By = None,
    start: Start = None,
    end: End = None,
    where: Where = None,
    search: Search = None,
    fit: Fit = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Show the leading topics' shares in each period."""
    from app.cli.client import Client
    from app.cli.display import show_trends

    with Client(url, key, stream) as client:
        show_trends(
            client, limit, topic, interval=interval, by=by, start=start, end=end, where=where, q=search, fit=fit
        )


@one_line_failures
def alerts(
    *, stream: Stream, limit: Limit = 30, start: Start = None, end: End = None, url: Url = DEFAULT_URL, key: Key = None
) -> None:
    """Show a stream's latest alerts."""
    from app.cli.client import Client
    from app.cli.display import show_alerts

    with Client(url, key, stream) as client:
        show_alerts(client, limit, start=start, end=end)
