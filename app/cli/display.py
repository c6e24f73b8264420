"""Topics, trends and alerts as tables for a terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from app.cli.client import Client, Json
from app.cli.failure import printable

_BARS = "▁▂▃▄▅▆▇█"
_PIPED_WIDTH = 200


def say(line: object) -> None:
    print(printable(line), flush=True)


def show_topics(client: Client, limit: int, words: int = 8, **selection: Any) -> None:
    listed = client.pages("/topics", words=words, **selection)
    topics = sorted((topic for topic in listed if topic["id"] and topic["documents"]), key=lambda t: -t["documents"])
    rows = [(topic["id"], f"{topic['documents']:,}", topic["status"], _described(topic)) for topic in topics[:limit]]
    _show([_figures("Topic"), _figures("Documents"), Column("Status"), Column("Words")], rows, "No topics.")
    if len(topics) > limit:
        say(f"The largest {limit:,} of {len(topics):,} topics.")


def show_trends(client: Client, limit: int, topic: Sequence[int] | None, **selection: Any) -> None:
    """A row for each period and a column for each leading topic, over a key to the topics."""
    trends = client.get("/trends", topic=topic, top=None if topic else limit, **selection)
    periods = trends["periods"]
    shown = [item["id"] for item in trends["topics"]]
    grouped = bool(selection.get("by"))
    by_clock = trends["interval"].endswith(("m", "h"))

    def row(period: Json) -> list[str]:
        shares = period["shares"]
        return [
            _minute(period["start"]) if by_clock else period["start"][:10],
            *([period["group"] if period["group"] is not None else "(none)"] if grouped else []),
            f"{period['documents']:,}",
            *("" if shares is None else f"{shares.get(str(name), 0):.1%}" for name in shown),
        ]

    columns = [Column(f"Period ({trends['interval']})", no_wrap=True), *([Column("Group")] if grouped else [])]
    _show([*columns, _figures("Documents"), *(_figures(f"#{name}") for name in shown)], map(row, periods), "No trends.")
    if shown and periods:
        described = client.pages("/topics", id=shown, words=5, fit=selection.get("fit"))
        labels = {item["id"]: _described(item) for item in described}
        key = [(f"#{name}", _sparkline(periods, name), labels.get(name, "")) for name in shown]
        say("")
        _show([_figures("Topic"), Column("Share over time", no_wrap=True), Column("Words")], key, "")


def show_alerts(client: Client, limit: int, **selection: Any) -> None:
    alerts = list(islice(client.pages("/alerts", examples=0, **selection), limit + 1))
    rows = [
        (a["id"], _minute(a["detected_at"]), a["state"], f"{a['observed']:,}", f"{a['expected']:,.2f}", _words(a, 6))
        for a in alerts[:limit]
    ]
    columns = [_figures("Alert"), Column("Detected", no_wrap=True), Column("State"), _figures("Seen")]
    _show([*columns, _figures("Expected"), Column("Words")], rows, "No alerts.")
    if len(alerts) > limit:
        say(f"The latest {limit:,}. --limit shows more.")


def _show(columns: list[Column], rows: Iterable[Sequence[object]], if_empty: str) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))  # Text, so that no "[red]" is taken as markup
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    console.print(table if table.row_count else if_empty)


def _figures(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def _minute(instant: str) -> str:
    return instant[:16].replace("T", " ")


def _words(item: Json, limit: int | None = None) -> str:
    return ", ".join(word["word"] for word in item["words"][:limit])


def _described(topic: Json) -> str:
    """The words, after the label if that is a name given by someone and not just the first words."""
    words, label = _words(topic), topic["label"] or ""
    if all(part.strip(",·") in words for part in label.split()):
        return words
    return f"{label}: {words}" if words else label


def _sparkline(periods: Sequence[Json], topic: int, width: int = 24) -> str:
    shares = []
    for _, group in groupby(enumerate(periods), lambda item: item[0] * width // len(periods)):
        filled = [period for _, period in group if period["shares"] is not None]
        weight = sum(period["shares"].get(str(topic), 0) * period["documents"] for period in filled)
        shares.append(weight / sum(period["documents"] for period in filled) if filled else None)
    top = max(filter(None, shares), default=1)
    return "".join(" " if share is None else _BARS[round(share / top * (len(_BARS) - 1))] for share in shares)
