"""What a reader returns: one input, opened but not yet read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import as_text, cell_text, whole_characters
from scigraft.tables.limits import HEADER_SEARCH_ROWS, MAX_COLUMNS
from scigraft.tables.tally import Tally

IsHeader = Callable[[Sequence[str]], bool]

_ROWS_PER_FRAME = 4096


@dataclass(frozen=True)
class Part:
    name: str
    columns: list[str]
    frames: Callable[[Tally], Iterable[pl.DataFrame]]
    # Canonical columns that are worked out from the part's own, as text.
    derived: Mapping[str, pl.Expr] = field(default_factory=dict)
    # INDRA input only: each statement, with the evidence that each of its rows came from.
    statements: Callable[[], Iterator[tuple[Any, list[Any]]]] | None = None

    def collect(self) -> pl.DataFrame:
        """The whole part as text, for the small inputs that are needed at once."""
        empty = pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        return pl.concat([empty, *map(as_text, self.frames(Tally()))])


def row_frames(rows: Iterable[Sequence[str]], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Gather rows of text into frames."""

    def frame(chunk: list[Sequence[str]]) -> pl.DataFrame:
        cells = zip(columns, zip(*chunk, strict=True), strict=True)
        return pl.DataFrame([_series(name, column) for name, column in cells])

    chunk = []
    for row in rows:
        chunk.append(row)
        if len(chunk) == _ROWS_PER_FRAME:
            yield frame(chunk)
            chunk = []
    if chunk:
        yield frame(chunk)


def _series(name: str, cells: Sequence[str]) -> pl.Series:
    try:
        return pl.Series(name, cells, pl.String)
    except UnicodeError:
        return pl.Series(name, map(whole_characters, cells), pl.String)


def records_part(name: str, records: Callable[[], Iterable[tuple[str, Any]]]) -> Part:
    """A table of dicts, each given with its place. Any of them may bring a new column."""
    keys: dict[Any, None] = {}
    for place, record in records():
        if not isinstance(record, Mapping):
            cause = record if isinstance(record, ValueError) else "not a record with named fields"
            raise ScigraftError(f"{name}, {place}: {cause}.")
        keys.update(dict.fromkeys(record))
        if len(keys) > MAX_COLUMNS:
            break
    if not keys:
        raise ScigraftError(f"{name} is empty.")
    columns = column_names([str(key) for key in keys], name)

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        rows = ([cell_text(record.get(key)) for key in keys] for _, record in records())
        return row_frames(rows, columns)

    return Part(name, columns, frames)


def find_header(rows: Sequence[Sequence[str]], is_header: IsHeader) -> int:
    """The header's position below any title rows. Failing that, the first of the fullest rows."""
    rows = rows[:HEADER_SEARCH_ROWS]
    for position, row in enumerate(rows):
        if len(row) <= MAX_COLUMNS and is_header(row):
            return position
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(position for position, count in enumerate(filled) if count >= max(filled) * 0.6)


def column_names(header: Sequence[str], place: str) -> list[str]:
    """The header, with a name for each unnamed or repeated column."""
    if len(header) > MAX_COLUMNS:
        raise ScigraftError(f"{place} has more than the limit of {MAX_COLUMNS:,} columns.")
    names: list[str] = []
    for number, name in enumerate(header, 1):
        name = name if name.strip() else f"column_{number}"
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"({name})"  # Polars would take it for a pattern.
        while name in names:
            name = f"{name}_{number}"
        names.append(name)
    return names
