"""TSV and CSV, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import column_text, guard_formulas, unguard_formulas
from scigraft.tables.inputs import InputFile
from scigraft.tables.limits import HEADER_SEARCH_ROWS, MAX_CELL
from scigraft.tables.part import IsHeader, Part, column_names, find_header, row_frames
from scigraft.tables.tally import Tally

SEPARATORS = "\t,;|"

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


def read(file: InputFile, is_header: IsHeader) -> Part:
    separator, header_line, header = locate_header(file, is_header)
    header = unguard_formulas(pl.DataFrame({"name": header}))["name"].to_list()
    columns = column_names(header, file.name)
    padded = len(header) > 1 and all(name.startswith(" ") for name in header[1:] if name)

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        lines = islice(file.lines(), header_line, None)
        parser = _Parser(file.name, separator, len(columns), padded, tally)
        return map(unguard_formulas, row_frames(parser.rows(lines), columns))

    return Part(file.name, columns, frames)


def locate_header(file: InputFile, is_header: IsHeader) -> tuple[str, int, list[str]]:
    """The separator, the number of the header's last line, and the header."""
    lines = [line for _, line in islice(file.lines(), HEADER_SEARCH_ROWS)] or [""]
    choices = []
    for separator in "," + SEPARATORS if file.suffix == ".csv" else SEPARATORS:
        reader = csv.reader((line[: MAX_CELL // 100] for line in lines), delimiter=separator)
        ends, rows = zip(*((reader.line_num, row) for row in reader), strict=True)
        if not any(cell.strip() for row in rows for cell in row):
            raise ScigraftError(f"{file.name} is empty.")
        position = find_header(rows, is_header)
        while not any("".join(row[len(rows[position]) - 1 :]).strip() for row in rows[position:]):
            rows[position].pop()  # A separator ends every line.
        if is_header(rows[position]):
            return separator, ends[position], rows[position]
        agreeing = sum(len(row) == len(rows[position]) > 1 for row in rows)
        choices.append((agreeing, (separator, ends[position], rows[position])))
    return max(choices, key=lambda choice: choice[0])[1]


class _Parser:
    """Splits lines into rows. Many programs write TSV with no quoting, so a quote may be text."""

    def __init__(self, name: str, separator: str, width: int, padded: bool, tally: Tally) -> None:
        self.name, self.separator, self.width = name, separator, width
        self.padded, self.tally = padded, tally

    def rows(self, lines: Iterator[tuple[int, str]]) -> Iterator[list[str]]:
        unread: list[tuple[int, str]] = []

        def remaining() -> Iterator[tuple[int, str]]:
            while line := unread.pop() if unread else next(lines, None):
                yield line

        for number, line in remaining():
            if '"' in line or self.padded or len(line) > MAX_CELL:
                cells = self._quoted(number, line, remaining(), unread)
            else:
                cells = self._split(line)
            if not cells[0].strip() and not any(map(str.strip, cells)):
                continue
            yield cells if len(cells) == self.width else self._fitted(number, cells)

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.separator)

    def _quoted(
        self,
        number: int,
        first: str,
        following: Iterable[tuple[int, str]],
        unread: list[tuple[int, str]],
    ) -> list[str]:
        place = f"{self.name}, line {number}"
        taken: list[tuple[int, str]] = []

        def lines() -> Iterator[str]:
            for line in chain([(number, first)], following):
                taken.append(line)
                yield line[1]

        try:
            reader = csv.reader(
                lines(), delimiter=self.separator, strict=True, skipinitialspace=self.padded
            )
            cells = next(reader) or [""]
            # Two stray quotes can enclose whole rows.
            if len(taken) == 1 or not all(self._is_unquoted_row(line) for _, line in taken):
                return cells
        except csv.Error as error:
            if len(first) > MAX_CELL:
                raise ScigraftError(
                    f"{place}: a cell is longer than the limit of {MAX_CELL:,} characters."
                ) from error
            if len(taken) == 1 and first.count('"') % 2 == 0:
                return self._split(first) if self._is_unquoted_row(first) else self._lenient(first)
            if not self._is_unquoted_row(first):
                raise ScigraftError(
                    f"{place}: a quote opens and is not closed. Close it, or remove it."
                ) from error
        unread.extend(reversed(taken[1:]))
        self.tally.note("an unclosed quote was read as text", place)
        return self._split(first)

    def _lenient(self, line: str) -> list[str]:
        return next(csv.reader([line], delimiter=self.separator, skipinitialspace=self.padded))

    def _is_unquoted_row(self, line: str) -> bool:
        return self.separator == "\t" and line.count("\t") == self.width - 1 > 0

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        place = f"{self.name}, line {number}"
        if any(map(str.strip, cells[self.width :])):
            raise ScigraftError(
                f"{place} has {len(cells)} cells, and the header has {self.width}. "
                f"Put quotes around any cell that holds {self.separator!r}."
            )
        if len(cells) < self.width:
            self.tally.note("fewer cells than the header", place)
        return (cells + [""] * self.width)[: self.width]


class Writer:
    def __init__(self, stream: IO[bytes], separator: str) -> None:
        self.stream, self.separator = stream, separator
        self.started = False

    def write(self, frame: pl.DataFrame) -> None:
        if not self.started:
            self.started = True
            self._write(pl.DataFrame([frame.columns], orient="row"))
        self._write(frame.with_columns(column_text(c) for c in frame if not c.dtype.is_numeric()))

    def _write(self, frame: pl.DataFrame) -> None:
        # Polars would write an empty string as "", and it writes a null as nothing.
        frame = guard_formulas(frame).with_columns(pl.col(pl.String).replace("", None))
        self.stream.write(frame.write_csv(include_header=False, separator=self.separator).encode())

    def finish(self) -> None:
        self.stream.flush()
