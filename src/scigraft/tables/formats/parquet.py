"""Parquet, which keeps its columns' types."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.inputs import InputFile
from scigraft.tables.part import IsHeader, Part
from scigraft.tables.tally import Tally

_ROWS_PER_READ = 65_536


def read(file: InputFile, is_header: IsHeader) -> Part:
    def rows(start: int, count: int) -> pl.DataFrame:
        try:
            with file.bytes() as stream:
                source = stream.read() if file.gzipped else stream
                return pl.scan_parquet(source).slice(start, count).collect()
        except pl.exceptions.PolarsError as error:
            raise ScigraftError(f"{file.name} is not a whole Parquet file.") from error

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        start = 0
        while (frame := rows(start, _ROWS_PER_READ)).height:
            start += frame.height
            yield frame

    return Part(file.name, rows(0, 0).columns, frames)


class Writer:
    """Polars cannot append to a Parquet file, so batches wait on disk until the end."""

    def __init__(self, stream: IO[bytes], scratch: Path) -> None:
        self.stream = stream
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.pieces: list[Path] = []

    def write(self, frame: pl.DataFrame) -> None:
        self.pieces.append(self.folder / f"{len(self.pieces)}.parquet")
        frame.write_parquet(self.pieces[-1], compression="lz4", statistics=False)

    def finish(self) -> None:
        table = pl.scan_parquet(self.pieces, glob=False) if self.pieces else pl.LazyFrame()
        table.sink_parquet(self.stream, row_group_size=_ROWS_PER_READ)
