"""A paper as a plain text or Markdown file."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.formats import delimited
from scigraft.tables.inputs import InputFile
from scigraft.tables.limits import MAX_CELL
from scigraft.tables.part import IsHeader, Part
from scigraft.tables.tally import Tally


def read(file: InputFile, is_header: IsHeader) -> Part:
    with file.text() as stream:
        start = stream.read(8192)
    # Excel saves a tab-separated table as .txt.
    if any(is_header(line.split("\t")) for line in start.splitlines() if "\t" in line):
        return delimited.read(file, is_header)

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        with file.text() as stream:
            text = stream.read(MAX_CELL + 1)
        if len(text) > MAX_CELL:
            raise ScigraftError(
                f"{file.name} is longer than the limit of {MAX_CELL:,} characters for one text. "
                "Split it into a file for each paper."
            )
        yield pl.DataFrame({"paper": [Path(file.name.removesuffix(".gz")).stem], "text": [text]})

    return Part(file.name, ["paper", "text"], frames)
