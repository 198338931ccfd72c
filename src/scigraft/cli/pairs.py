"""pairs."""

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def pairs(
    files: options.Files,
    out: options.OutTable = None,
    seed: options.Seed = 0,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make labelled sentence pairs from papers, by their linking phrases."""
    from scigraft.tables import scan
    from scigraft.workflows.pairs import write_pairs

    table = scan(files, columns=options.assignments(column))
    write_pairs(table, out, seed=seed, overwrite=overwrite)
