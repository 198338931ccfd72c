from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def convert(
    files: options.Files,
    out: options.OutTable = None,
    column: options.Columns = None,
    label: options.Label = None,
    curations: options.Curations = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Convert any readable format to one table, and count the rows kept and skipped."""
    from scigraft import tables
    from scigraft.progress import log

    columns = options.assignments(column)
    table = tables.scan(files, columns=columns, label=label, curations=curations, edges=None)
    log.info("%s", tables.convert(table, out, overwrite=overwrite))
