"""Write a table in the format that its file name asks for."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol, cast

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, staged
from scigraft.tables.formats import delimited, json, parquet
from scigraft.tables.table import Table

SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")


class Writer(Protocol):
    def write(self, frame: pl.DataFrame) -> None:
        """Append rows. Every frame has the same columns."""

    def finish(self) -> None: ...


@contextmanager
def writer(
    path: StrPath | None, *, overwrite: bool = False, origin: Table | None = None
) -> Iterator[Writer]:
    """Write batches to a file that appears when it is whole, or as TSV to standard output.

    A .json file whose `origin` is INDRA statements gets those statements, with the scores added.
    """
    if path is None or str(path) == "-":
        sys.stdout.flush()
        # A notebook's standard output takes only text.
        stdout = cast(IO[bytes], getattr(sys.stdout, "buffer", None) or _TextOutput())
        output = delimited.Writer(stdout, "\t")
        yield output
        output.finish()
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in SUFFIXES or name.endswith((".parquet.gz", ".xlsx.gz")):
        raise ScigraftError(
            f"Cannot tell what to write to {Path(path).name}. End its name in one of "
            f"{', '.join(SUFFIXES)}. The text formats may add .gz."
        )
    with (
        staged(path, overwrite) as draft,
        gzip.open(draft, "wb", 4) if name.endswith(".gz") else draft.open("wb") as stream,
    ):
        chosen = _writer_for(suffix, cast(IO[bytes], stream), draft.parent, origin)
        yield chosen
        chosen.finish()


def write(frame: pl.DataFrame, path: StrPath | None, overwrite: bool = False) -> None:
    with writer(path, overwrite=overwrite) as output:
        output.write(frame)


class _TextOutput:
    def write(self, data: bytes) -> None:
        sys.stdout.write(data.decode())

    def flush(self) -> None:
        sys.stdout.flush()


def _writer_for(suffix: str, stream: IO[bytes], scratch: Path, origin: Table | None) -> Writer:
    match suffix:
        case ".tsv" | ".csv":
            return delimited.Writer(stream, "\t" if suffix == ".tsv" else ",")
        case ".parquet":
            return parquet.Writer(stream, scratch)
        case ".xlsx":
            from scigraft.tables.formats import xlsx

            return xlsx.Writer(stream, scratch)
        case ".json" if origin is not None and origin.holds_statements:
            from scigraft.tables.formats import indra_scores

            return indra_scores.Writer(stream, origin)
        case ".json":
            return json.ListWriter(stream)
        case _:
            return json.LinesWriter(stream)
