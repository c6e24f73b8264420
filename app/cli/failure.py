"""How a command ends when it cannot do its job: one line, and a status of 1."""

import functools
import io
import re
import sys
from collections.abc import Callable
from typing import ParamSpec

import typer

Parameters = ParamSpec("Parameters")

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


class Failure(Exception):
    """Its message names the cause and the remedy."""


def printable(text: object) -> str:
    """One line without control characters, so that users' text cannot steer a terminal."""
    return _CONTROLS.sub(" ", str(text))


def one_line_failures(command: Callable[Parameters, None]) -> Callable[Parameters, None]:
    @functools.wraps(command)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack a topic's script
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise  # as after `| head`, which typer ends quietly
        except (Failure, OSError) as error:
            print(f"Error: {printable(error)}", file=sys.stderr)
            raise typer.Exit(1) from None

    return guarded
