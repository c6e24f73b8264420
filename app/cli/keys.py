"""`topictide keys`. These work on the storage itself, so they need no running service and no key."""

import re
import sys
from contextlib import closing
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option, Typer

from app.cli.failure import Failure, one_line_failures, printable
from app.cli.services import DEFAULT_DATA, Data, Database
from app.cli.setup import Setup, reporting_errors

commands = Typer(help="Make, list and revoke bearer keys.", no_args_is_help=True)


class Scope(StrEnum):
    ingest = "ingest"
    read = "read"
    admin = "admin"


@commands.command("create")
@one_line_failures
def create(
    scope: Annotated[list[Scope], Option(envvar="TOPICTIDE_SCOPE", help="What the key may do. Repeatable.")],
    stream: Annotated[str | None, Option(envvar="TOPICTIDE_STREAM", help="Only this stream.")] = None,
    name: Annotated[str, Option(envvar="TOPICTIDE_NAME", help="Who or what it is for.")] = "",
    data: Data = DEFAULT_DATA,
    database: Database = None,
) -> None:
    """Make a key and print it, this once. From then on the service asks every request for a key."""
    from app.dependencies import STREAM_NAME
    from store.keys import create_key

    if stream is not None and not re.fullmatch(STREAM_NAME, stream):
        raise Failure(f"{stream!r} is not a stream's name. Use up to 64 letters, digits, _, . and -.")
    if not name.isprintable():
        raise Failure(f"The name {name!r} has characters that cannot be shown. Leave them out.")
    setup = Setup(data, None, database, [])
    with reporting_errors(), closing(setup.open_database()) as opened, opened.writing() as connection:
        token = create_key(connection, scope, stream, name)
    print(token)
    opens = f"the stream {stream}" if stream else "all streams"
    print(f"This key opens {opens} in {setup.place}. Keep it now: it is not shown again.", file=sys.stderr)


@commands.command("list")
@one_line_failures
def show(data: Data = DEFAULT_DATA, database: Database = None) -> None:
    """List the keys, without their secrets."""
    from datetime import UTC, datetime

    from store.keys import list_keys

    setup = Setup(data, None, database, []).existing()
    with reporting_errors(), closing(setup.open_database()) as opened, opened.reading() as connection:
        keys = list_keys(connection)
    rows = [("id", "scopes", "stream", "made", "state", "name")]
    for key in keys:
        made = datetime.fromtimestamp(key.created_at / 1e6, UTC).date().isoformat()
        state = "active" if key.revoked_at is None else "revoked"
        rows.append((key.id, ",".join(sorted(key.scopes)), key.stream_name or "(all)", made, state, key.name))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))


@commands.command("revoke")
@one_line_failures
def revoke(
    key: Annotated[str, Argument(help="The key's id, or the key itself.")],
    data: Data = DEFAULT_DATA,
    database: Database = None,
) -> None:
    """Revoke a key. A running service refuses it within a second."""
    from store.keys import revoke_key

    setup = Setup(data, None, database, []).existing()
    with reporting_errors(), closing(setup.open_database()) as opened, opened.writing() as connection:
        identifier = revoke_key(connection, key)
    print(f"The key {identifier} is revoked.")
