"""data list and data get."""

from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app

data_app = typer.Typer(no_args_is_help=True, help="Download public data.")
app.add_typer(data_app, name="data")

Mirror = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A base address or a folder to fetch the files from."),
]


@data_app.command("list")
def list_datasets() -> None:
    """List the data sets, with their licences and credits."""
    from scigraft.workflows.datasets import DATASETS, cached_paths

    for name, dataset in DATASETS.items():
        state = " (downloaded)" if all(path.exists() for path in cached_paths(name)) else ""
        typer.echo(f"{name}{state}: {dataset.about}.")
        typer.echo(f"  Licence: {dataset.licence}\n  Credit: {dataset.credit}")


@data_app.command()
def get(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="Names from data list.")],
    out: options.OutTable = None,
    mirror: Mirror = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Download data sets and print where their files are. With -o, write them as one table."""
    from scigraft.progress import log
    from scigraft.tables import writer
    from scigraft.workflows import datasets

    if out is None:
        for name in names:
            typer.echo("\n".join(map(str, datasets.fetch(name, mirror))))
        return
    with writer(out, overwrite=overwrite) as output:
        table = datasets.table(names, mirror)
        output.write(table)
    log.info("Wrote %s rows to %s.", f"{len(table):,}", out)
