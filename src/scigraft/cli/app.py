"""The root command, and how failures reach the user."""

import logging
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from scigraft.cli.options import flag
from scigraft.errors import ScigraftError
from scigraft.files import is_main_process

app = typer.Typer(
    name="scigraft",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
graph_app = typer.Typer(no_args_is_help=True, help="Build, embed and look into knowledge graphs.")
app.add_typer(graph_app, name="graph")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("scigraft"))
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, flag("--version", "Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Graft a knowledge graph onto a language model to check and classify scientific claims."""


class _ConsoleHandler(logging.Handler):
    """Writes through the progress bar's console, so that neither garbles the other."""

    def emit(self, record: logging.LogRecord) -> None:
        from scigraft.progress import console

        console.print(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Bad input exits with 2 and one message."""
    log = logging.getLogger("scigraft")
    log.handlers = [_ConsoleHandler()]
    log.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    # Unwinding, unlike the default action, removes half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="scigraft")
    except ScigraftError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("Error: %s%s", place, error.strerror or error)
        sys.exit(2)
