"""Cytoscape's SIF: `source relation target [more targets]`, or a lone node."""

from collections.abc import Iterator

import polars as pl

from scigraft.tables.inputs import InputFile
from scigraft.tables.part import IsHeader, Part, row_frames
from scigraft.tables.tally import Tally

_COLUMNS = ["source", "relation", "target"]


def read(file: InputFile, is_header: IsHeader) -> Part:
    # One tab anywhere means that names may hold spaces.
    separator = "\t" if any("\t" in line for _, line in file.lines()) else None

    def rows(tally: Tally) -> Iterator[list[str]]:
        for number, line in file.lines():
            match [field.strip() for field in line.split(separator) if field.strip()]:
                case [node]:
                    yield [node, "", ""]
                case [_, _]:
                    tally.fault("a relation with no target", f"{file.name}, line {number}")
                case [source, relation, *targets]:
                    yield from ([source, relation, target] for target in targets)

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return row_frames(rows(tally), _COLUMNS)

    return Part(file.name, _COLUMNS, frames)
