from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app
from scigraft.cli.data import Mirror


@app.command()
def check(
    files: options.Files,
    out: options.OutTable = None,
    review: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write a review page too.")
    ] = None,
    graph: options.GraphOption = None,
    labelled: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Learn from this, not INDRA's curations. Repeatable."),
    ] = None,
    aliases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use these, not HGNC's and FamPlex's.")
    ] = None,
    mirror: Mirror = None,
    encoder: options.Encoder = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Say which claims are likely wrong, and how, with no labels of your own.

    The first run downloads public curations, gene names and an encoder, and trains a model.
    """
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.check import check

    check(
        scan(files, columns=options.assignments(column)),
        out,
        review=review,
        overwrite=overwrite,
        labelled=labelled or None,
        aliases=aliases,
        graph=graph,
        mirror=mirror,
        encoder=encoder,
    )
    if written := [str(path) for path in (out, review) if path]:
        log.info("Wrote %s.", " and ".join(written))
