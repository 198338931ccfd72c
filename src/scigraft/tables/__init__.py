"""The table of claims, pairs or texts, with its readers and writers."""

from scigraft.tables.cells import merge_label_spellings
from scigraft.tables.columns import COLUMNS, REQUIRED, Kind
from scigraft.tables.converting import convert
from scigraft.tables.curations import label_of_tag, merge_curations
from scigraft.tables.reading import Source, read, read_aliases, read_raw, scan, scan_raw
from scigraft.tables.table import Batch, Table
from scigraft.tables.tally import Tally
from scigraft.tables.writing import Writer, write, writer

__all__ = [
    "COLUMNS",
    "REQUIRED",
    "Batch",
    "Kind",
    "Source",
    "Table",
    "Tally",
    "Writer",
    "convert",
    "label_of_tag",
    "merge_curations",
    "merge_label_spellings",
    "read",
    "read_aliases",
    "read_raw",
    "scan",
    "scan_raw",
    "write",
    "writer",
]
