"""The table that every reader yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import as_text
from scigraft.tables.columns import COLUMNS, Kind
from scigraft.tables.layout import Layout
from scigraft.tables.limits import MAX_CELL
from scigraft.tables.part import Part
from scigraft.tables.tally import Tally

_FAULTS_BEFORE_GIVING_UP = 1000


@dataclass(frozen=True)
class Batch:
    """The same rows twice: under the canonical names, and as the input had them."""

    rows: pl.DataFrame
    given: pl.DataFrame

    def __len__(self) -> int:
        return self.rows.height


class Table:
    """One or more inputs of one kind. Each pass reads them again, and starts a new `tally`."""

    def __init__(
        self,
        parts: Sequence[tuple[Part, Layout]],
        paths: Sequence[Path] = (),
        nodes: pl.DataFrame | None = None,
    ) -> None:
        self._parts, self._nodes = parts, nodes
        first, layout = parts[0]
        self.name = first.name + (f" and {len(parts) - 1:,} more" if len(parts) > 1 else "")
        self.kind: Kind = layout.kind
        self.paths = list(paths)
        self.given_columns = list(dict.fromkeys(c for part, _ in parts for c in part.columns))
        self.other_columns = list(
            dict.fromkeys(c for part, layout in parts for c in part.columns if c not in layout.uses)
        )
        self.holds_statements = all(part.statements for part, _ in parts)
        self.tally = Tally()
        for part, layout in parts:
            if layout.kind != self.kind:
                raise ScigraftError(
                    f"{first.name} holds {self.kind}s and {part.name} holds {layout.kind}s. "
                    "Give files of one kind."
                )

    def batches(self, size: int = 4096) -> Iterator[Batch]:
        """Stream batches of exactly `size` rows, but for the last."""
        if size < 1:
            raise ScigraftError(f"A batch needs at least one row, not {size}.")
        waiting: list[Batch] = []
        count = 0
        for piece in self._pieces():
            waiting.append(piece)
            count += len(piece)
            if count >= size:
                whole, ready = _joined(waiting), count - count % size
                for start in range(0, ready, size):
                    yield Batch(whole.rows.slice(start, size), whole.given.slice(start, size))
                waiting = [Batch(whole.rows.slice(ready), whole.given.slice(ready))]
                count -= ready
        if count:
            yield _joined(waiting)

    def blank(self) -> Batch:
        """A batch with every column and no row."""
        names = (COLUMNS[self.kind], self.given_columns)
        return Batch(*(pl.DataFrame(schema=dict.fromkeys(each, pl.String)) for each in names))

    def collect(self) -> pl.DataFrame:
        """All rows, under the canonical names."""
        return pl.concat(
            [self.blank().rows, *(piece.rows for piece in self._pieces())], rechunk=True
        )

    def has(self, column: str) -> bool:
        """Whether any row fills this canonical column."""
        return any(
            (layout.rows(frame)[column] != "").any()
            for part, layout in self._parts
            if column in layout.cells
            for frame in part.frames(Tally())
        )

    def nodes(self) -> pl.DataFrame | None:
        """The `id`, `name` and `description` of nodes, where the input lists them apart."""
        return self._nodes

    def statements(self) -> Iterator[tuple[Any, list[Any]]]:
        """Each INDRA statement as JSON, with the evidence that each of its rows came from."""
        for part, _ in self._parts:
            yield from part.statements() if part.statements else ()

    def _pieces(self) -> Iterator[Batch]:
        self.tally = Tally()
        for part, layout in self._parts:
            for given in checked_frames(part, self.tally):
                rows = layout.rows(given)
                if len(self._parts) > 1:
                    absent = {name: pl.lit("") for name in self.given_columns if name not in given}
                    given = as_text(given).with_columns(**absent)[self.given_columns]
                yield Batch(rows, given)


def checked_frames(part: Part, tally: Tally) -> Iterator[pl.DataFrame]:
    """Count a part's rows, and give up on a part that is mostly unreadable."""
    kept_before, read_before, unreadable_before = tally.kept, tally.read, tally.unreadable

    def check(at_least: int) -> None:
        unreadable, read = tally.unreadable - unreadable_before, tally.read - read_before
        if unreadable >= at_least and unreadable * 2 > read:
            raise ScigraftError(
                f"{part.name} is mostly unreadable: {unreadable:,} of {read:,} entries failed, "
                f"such as {tally.last_fault}."
            )

    for frame in part.frames(tally):
        _check_cells(frame, part.name, tally.kept - kept_before)
        tally.kept += frame.height
        check(_FAULTS_BEFORE_GIVING_UP)
        yield frame
    check(1)


def _check_cells(frame: pl.DataFrame, name: str, rows_before: int) -> None:
    if frame.estimated_size() <= MAX_CELL:
        return
    for column in frame.select(pl.col(pl.String).str.len_chars() > MAX_CELL):
        if column.any():
            raise ScigraftError(
                f"{name}, row {rows_before + column.arg_true()[0] + 1:,}: its '{column.name}' is "
                f"longer than the limit of {MAX_CELL:,} characters."
            )


def _joined(pieces: Iterable[Batch]) -> Batch:
    rows, given = zip(*((piece.rows, piece.given) for piece in pieces), strict=True)
    return Batch(pl.concat(rows, rechunk=True), pl.concat(given, rechunk=True))
