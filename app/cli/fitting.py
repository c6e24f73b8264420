"""Starting a fit and watching it."""

import time
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from app.cli.client import Client, Json
from app.cli.display import say, show_topics
from app.cli.failure import Failure

_POLL_SECONDS = 0.2


def run_fit(client: Client, request: Json, output: Path | None) -> None:
    fit = client.post("/fits", request)
    path = f"/fits/{fit['id']}"
    try:
        fit = _watch(client, path)
    except KeyboardInterrupt:
        client.request("DELETE", path)
        raise Failure(f"Fit {fit['id']} was cancelled.") from None
    if fit["state"] == "failed":
        raise Failure(fit["error"])
    show_topics(client, fit["topics"], fit=fit["id"])
    say("")
    say(f"Fit {fit['id']}: {fit['model']}, {fit['topics']} topics, {fit['documents']:,} documents.")
    quality = fit["quality"]
    if quality["perplexity"] is not None:
        say(f"Held-out perplexity {quality['perplexity']:,.0f} (without topics {quality['unigram_perplexity']:,.0f}).")
    if quality["npmi"] is not None:
        say(f"Coherence (NPMI) {quality['npmi']:.3f}, diversity {quality['diversity']:.2f}.")
    if output:
        export = client.request("GET", f"{path}/export", params={"format": output.suffix[1:].lower()})
        output.write_bytes(export.content)
        say(f"Wrote {output}.")
    say(f"Next: topictide trends --stream {client.stream} --fit {fit['id']}")


def _watch(client: Client, path: str) -> Json:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Queued", total=1)
        while (fit := client.get(path))["state"] in ("queued", "running"):
            bar.update(task, description="Queued" if fit["state"] == "queued" else "Fitting", completed=fit["progress"])
            time.sleep(_POLL_SECONDS)
    return fit
