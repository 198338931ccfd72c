"""Any readable input, as the table."""

import polars as pl

from scigraft.files import StrPath
from scigraft.progress import progress
from scigraft.tables.cells import column_text
from scigraft.tables.columns import COLUMNS, REQUIRED
from scigraft.tables.reading import Source, scan
from scigraft.tables.sentences import clean_text
from scigraft.tables.tally import Tally
from scigraft.tables.writing import writer


def convert(source: Source, out: StrPath | None = None, *, overwrite: bool = False) -> Tally:
    """Write the canonical columns, then the input's other columns, and count the rows."""
    table = scan(source, edges=None)
    columns = COLUMNS[table.kind]
    others = [name for name in table.other_columns if name not in columns]
    gaps = {f"no {name}": pl.col(name) == "" for name in REQUIRED[table.kind]}
    if table.kind == "claim":
        gaps["no evidence"] = clean_text(pl.col("evidence")) == ""
    written = 0
    with writer(out, overwrite=overwrite) as output, progress("Converting") as advance:
        output.write(pl.DataFrame(schema=dict.fromkeys([*columns, *others], pl.String)))
        for batch in table.batches(16_384):
            output.write(batch.rows.with_columns(column_text(batch.given[c]) for c in others))
            for gap in batch.rows.select(**gaps):
                for row in gap.arg_true():
                    table.tally.note(gap.name, f"row {written + row + 1}")
            written += len(batch)
            advance(len(batch))
    return table.tally
