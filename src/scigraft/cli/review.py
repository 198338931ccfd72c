from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def review(
    model: options.ModelFolder,
    files: options.Files,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="PAGE.html", help="The page.")],
    order: Annotated[
        str | None,
        typer.Option(
            metavar="wrong|uncertain",
            help="What comes first. By default, wrong for a model with the label 'correct'.",
        ),
    ] = None,
    limit: Annotated[int, typer.Option(help="The most rows that the page holds.")] = 10_000,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write one offline page on which to read scored rows and label them."""
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.review import review

    table = scan(files, columns=options.assignments(column))
    review(model, table, out, order=order, limit=limit, overwrite=overwrite)
    log.info("%s\nWrote %s. Open it in a browser.", table.tally, out)
