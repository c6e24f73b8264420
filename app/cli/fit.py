"""The `fit` command's options. The work is in `fitting`, which is slow to import."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.failure import Failure, one_line_failures
from app.cli.options import DEFAULT_URL, End, Interval, Key, Start, Stream, Url


class Model(StrEnum):
    LDA = "lda"
    DDTM = "ddtm"
    CDTM = "cdtm"
    BTM = "btm"
    DMM = "dmm"


Which = Annotated[Model, Argument(help="lda is static, ddtm and cdtm drift, btm and dmm are for short texts.")]
Topics = Annotated[str, Option(envvar="TOPICTIDE_TOPICS", help="How many topics, or auto.")]
Seed = Annotated[int | None, Option(envvar="TOPICTIDE_SEED", help="Seeds every random draw. Default: the stream's.")]
SeedWords = Annotated[
    list[str] | None, Option(envvar="TOPICTIDE_SEED_WORDS", help="One topic's words: parser,grammar,tree. Repeatable.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", envvar="TOPICTIDE_OUTPUT", help="Also save the fit, as .npz or .csv.")
]


@one_line_failures
def fit(
    model: Which = Model.LDA,
    *,
    stream: Stream,
    topics: Topics = "auto",
    interval: Interval = None,
    start: Start = None,
    end: End = None,
    seed: Seed = None,
    seed_words: SeedWords = None,
    output: Output = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Fit a batch model to a stream's documents, and show its topics. Ctrl-C cancels it."""
    from app.cli.client import Client
    from app.cli.fitting import run_fit

    if topics != "auto" and not topics.isdecimal():
        raise Failure(f"--topics takes a whole number or auto, not {topics!r}.")
    if output and output.suffix.lower() not in (".npz", ".csv"):
        raise Failure(f"End the name {output} in .npz or .csv.")
    if output and not output.parent.is_dir():
        raise Failure(f"There is no folder {output.parent}. Create it first.")
    request = {
        "model": model.value,
        "topics": topics if topics == "auto" else int(topics),
        "interval": interval,
        "start": start,
        "end": end,
        "seed": seed,
        "seed_words": [words.replace(",", " ").split() for words in seed_words or []],
    }
    with Client(url, key, stream) as client:
        run_fit(client, request, output)
