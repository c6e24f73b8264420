"""The commands that run the service."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli.failure import one_line_failures
from app.cli.setup import Setup

DEFAULT_DATA = Path("topictide-data")

Host = Annotated[str, Option(envvar="TOPICTIDE_HOST", help="The address to listen on.")]
Port = Annotated[int, Option(envvar="TOPICTIDE_PORT", min=0, max=65535, help="The port to listen on.")]
Data = Annotated[Path, Option(envvar="TOPICTIDE_DATA", help="The folder of embedded storage.")]
Redis = Annotated[str | None, Option(envvar="TOPICTIDE_REDIS", help="A Redis URL, to keep the log there.")]
Database = Annotated[str | None, Option(envvar="TOPICTIDE_DATABASE", help="A PostgreSQL URL, to keep the data there.")]
WebhookHosts = Annotated[
    list[str] | None,
    Option(envvar="TOPICTIDE_ALLOW_WEBHOOK_HOST", help="Admit a private host as a webhook's receiver. Repeatable."),
]


@one_line_failures
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
    allow_webhook_host: WebhookHosts = None,
) -> None:
    """Run the API, the dashboard and a worker."""
    from app.cli.serving import run_all

    run_all(Setup(data, redis, database, allow_webhook_host or []), host, port)


@one_line_failures
def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
    allow_webhook_host: WebhookHosts = None,
) -> None:
    """Serve, with the State of the Union addresses and a simulated live feed."""
    from app.cli.demo import require_data, run_demo
    from app.cli.serving import run_all

    require_data()
    run_all(Setup(data, redis, database, allow_webhook_host or []), host, port, run_demo)


@one_line_failures
def api(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
    allow_webhook_host: WebhookHosts = None,
) -> None:
    """Run the API and the dashboard alone."""
    from app.cli.serving import run_api

    run_api(Setup(data, redis, database, allow_webhook_host or []), host, port)


@one_line_failures
def worker(
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
    allow_webhook_host: WebhookHosts = None,
    check: Annotated[bool, Option("--check", help="Only test that a worker on this host is at work.")] = False,
    child_name: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Run a worker alone."""
    from app.cli.working import check_worker, run_worker

    setup = Setup(data, redis, database, allow_webhook_host or [])
    if check:
        check_worker(setup)
    else:
        run_worker(setup, child_name)
