"""`topictide backup` and `topictide restore`."""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Annotated

from typer import Argument

from app.cli.failure import Failure, one_line_failures
from app.cli.services import DEFAULT_DATA, Data, Database, Redis
from app.cli.setup import Setup, reporting_errors


@one_line_failures
def backup(
    file: Annotated[Path, Argument(help="The archive to make, or - for standard output.")],
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
) -> None:
    """Write all streams, keys and pending documents to one file. The service may be running."""
    from store.backup import back_up

    setup = Setup(data, redis, database, []).existing()
    if not redis and not setup.location.log_file.exists():  # its pending documents would be left out unnoticed
        raise Failure(f"There is no log in {data}. Give the service's --redis or --data.")
    with reporting_errors(), closing(setup.open()) as storage, _new_file(file) as target:
        counts = back_up(storage, target)
    print(f"Backed up {_summary(counts)}.", file=sys.stderr)


@one_line_failures
def restore(
    file: Annotated[Path, Argument(help="The archive to read, or - for standard input.")],
    data: Data = DEFAULT_DATA,
    redis: Redis = None,
    database: Database = None,
) -> None:
    """Restore a backup into a new data folder or an empty database, of either kind."""
    from store import backup as archives

    setup = Setup(data, redis, database, [])
    with (
        nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source,
        reporting_errors(),
        closing(setup.open()) as storage,
    ):
        counts = archives.restore(storage, source)
    print(f"Restored to {setup.place}: {_summary(counts)}.", file=sys.stderr)


def _summary(counts: Counter[str]) -> str:
    return f"streams {counts['streams']:,}, documents {counts['documents']:,}, pending batches {counts['entries']:,}"


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner may read it, and it gets its name only once it is whole."""
    if str(path) == "-":
        if sys.stdout.isatty():
            raise Failure("A backup cannot go to a terminal. Name a file, or redirect the output.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists():
        raise Failure(f"{path} already exists. Choose another name.")
    if not path.parent.is_dir():
        raise Failure(f"There is no folder {path.parent}. Make it, or choose another.")
    descriptor, name = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as partial:
            yield partial
            partial.flush()
            os.fsync(descriptor)
        Path(name).rename(path)
    finally:
        Path(name).unlink(missing_ok=True)
