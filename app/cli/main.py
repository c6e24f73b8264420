"""The `topictide` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import typer

from app.cli import backup, export, fit, keys, load, services, tables

commands = typer.Typer(
    help="Topics, trends and burst alerts for text streams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    services.serve,
    services.demo,
    load.load,
    fit.fit,
    tables.topics,
    tables.trends,
    tables.alerts,
    export.export,
    services.api,
    services.worker,
    backup.backup,
    backup.restore,
):
    commands.command()(command)
commands.add_typer(keys.commands, name="keys")


def main() -> None:
    commands(prog_name="topictide")


if __name__ == "__main__":
    main()
