"""Open any source as a table."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.tables import formats, kgx, sheets
from scigraft.tables.cells import as_text, cell_text
from scigraft.tables.columns import find_column, listing
from scigraft.tables.curations import join_curations, labelled_by_tags
from scigraft.tables.formats.json import items_part
from scigraft.tables.inputs import InputFile
from scigraft.tables.layout import Wanted
from scigraft.tables.part import IsHeader, Part, column_names
from scigraft.tables.table import Table, checked_frames
from scigraft.tables.tally import Tally

# The iterable is a pandas frame, or holds paths, dicts or INDRA Statement objects.
Source: TypeAlias = StrPath | pl.DataFrame | pl.LazyFrame | Table | Iterable[Any]


def scan(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    label: str | None = None,
    curations: Source | None = None,
    edges: bool | None = False,
) -> Table:
    """Open a source and check its columns. A `Table` comes back as it is.

    `columns` maps canonical names to the source's own, `label` picks the column of labels, and
    `curations` joins INDRA's curation records as labels. With `edges`, evidence may be absent;
    `None` allows that only of an input that is plainly an edge list.
    """
    if isinstance(source, Table):
        return source
    wanted = Wanted(columns or {}, label, edges)
    parts, paths = _open(source, lambda row: wanted.fits(row) or kgx.lists_nodes(row))
    parts, nodes = kgx.split_off_nodes(parts, _open_beside)
    parts = [sheets.labelled_by_marks(part, _open_beside) for part in parts]
    parts = [kgx.with_names(labelled_by_tags(part), nodes, bool(edges)) for part in parts]
    if curations is not None:
        unlabelled = Wanted(wanted.columns, None, edges)
        parts = join_curations(
            [(part, unlabelled.layout(part)) for part in parts], scan_raw(curations, ["tag"])
        )
    return Table([(part, wanted.layout(part)) for part in parts], paths, nodes)


def read(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    label: str | None = None,
    curations: Source | None = None,
    edges: bool = False,
) -> pl.DataFrame:
    """All of a source's rows, under the canonical names. The options are those of `scan`."""
    return scan(source, columns=columns, label=label, curations=curations, edges=edges).collect()


def scan_raw(source: Source, required: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
    """Stream any table as text under its own names, with the `required` ones spelled as asked."""
    if isinstance(source, Table):
        yield from (as_text(batch.given) for batch in source.batches())
        return

    def is_header(row: Sequence[str]) -> bool:
        return bool(required) and all(find_column(row, name) for name in required)

    for part in _open(source, is_header)[0]:
        spellings = {}
        for name in required:
            if (column := find_column(part.columns, name)) is None:
                raise ScigraftError(
                    f"{part.name} has no '{name}' column. Its columns are {listing(part.columns)}."
                )
            spellings[column] = name
        yield pl.DataFrame(schema=dict.fromkeys(part.columns, pl.String)).rename(spellings)
        yield from (as_text(frame).rename(spellings) for frame in checked_frames(part, Tally()))


def read_raw(source: Source, required: Sequence[str] = ()) -> pl.DataFrame:
    """All of `scan_raw` in one frame."""
    return pl.concat(scan_raw(source, required), how="diagonal", rechunk=True).fill_null("")


def read_aliases(source: Source) -> pl.DataFrame:
    """A table of `name` and `alias`, without the rows that lack either."""
    aliases = read_raw(source, ["name", "alias"]).select(pl.col("name", "alias").str.strip_chars())
    return aliases.filter(pl.col("name") != "", pl.col("alias") != "")


def _open(source: Source, is_header: IsHeader) -> tuple[list[Part], list[Path]]:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        source = _from_pandas(source)
    if isinstance(source, pl.DataFrame):
        frame = source
        return [Part("the data frame", frame.columns, lambda _: frame.iter_slices(65_536))], []
    if isinstance(source, str | os.PathLike | Mapping) or not isinstance(source, Iterable):
        source = [source]
    items: list[Any] = list(source)
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return [_from_objects(items)], []
    paths = [Path(item).expanduser() for item in items]
    paths = [
        file for path in paths for file in (formats.files_in(path) if path.is_dir() else [path])
    ]
    return [formats.read_file(InputFile(path), is_header) for path in paths], paths


def _open_beside(path: Path) -> Part | None:
    """A file that belongs with an input, if it is there."""
    return formats.read_file(InputFile(path), lambda _: False) if path.is_file() else None


def _from_objects(items: list[Any]) -> Part:
    def as_json() -> Iterator[tuple[int, Any]]:
        for number, item in enumerate(items, 1):
            yield number, item.to_json() if hasattr(item, "to_json") else item

    return items_part("the list", "item", as_json)


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Polars' own conversion needs PyArrow, and refuses a column of mixed types."""
    columns = []
    for position, name in enumerate(column_names(list(map(str, frame)), "The data frame")):
        column = frame.iloc[:, position]
        values = column.astype(object).where(column.notna(), None).tolist()
        if column.dtype.kind in "biuf":
            columns.append(pl.Series(name, values))
        else:
            texts = [None if value is None else cell_text(value) for value in values]
            columns.append(pl.Series(name, texts, pl.String))
    return pl.DataFrame(columns)
