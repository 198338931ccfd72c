"""Excel workbooks."""

import io
import math
import re
import zipfile
from pathlib import Path
from typing import IO, Any

import fastexcel
import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol

from scigraft.errors import ScigraftError
from scigraft.progress import log
from scigraft.tables.cells import column_text
from scigraft.tables.inputs import InputFile
from scigraft.tables.limits import HEADER_SEARCH_ROWS, MAX_SHEET_CELLS, MAX_WORKBOOK
from scigraft.tables.part import IsHeader, Part, column_names, find_header

EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767
_EXACT_IN_EXCEL = 10**15


def read(file: InputFile, is_header: IsHeader) -> Part:
    """Every visible sheet that has the table's header, or else the first sheet."""
    sheets = {name: _table(cells, is_header, file.name) for name, cells in _sheets(file).items()}
    if not sheets:
        raise ScigraftError(f"{file.name} is empty.")
    chosen = [name for name in sheets if is_header(sheets[name].columns)] or list(sheets)[:1]
    for name in sheets:
        if name not in chosen:
            log.info("%s: left out the sheet '%s', which has other columns.", file.name, name)
    table = pl.concat([sheets[name] for name in chosen], how="diagonal").fill_null("")
    return Part(file.name, table.columns, lambda _: table.iter_slices(65_536))


def _sheets(file: InputFile) -> dict[str, pl.DataFrame]:
    with file.bytes() as stream:
        data = stream.read(MAX_WORKBOOK)
    try:
        _check_size(data, file.name)
        book = fastexcel.read_excel(data)
        loaded = [book.load_sheet(n, header_row=None, dtypes="string") for n in book.sheet_names]
        cells = {sheet.name: sheet.to_polars() for sheet in loaded if sheet.visible == "visible"}
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise ScigraftError(
            f"{file.name} is not a readable .xlsx workbook. It may be damaged or have a password."
        ) from error
    filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
    cells = {
        name: sheet.fill_null("").filter(filled) for name, sheet in cells.items() if sheet.width
    }
    return {name: sheet for name, sheet in cells.items() if sheet.height}


def _check_size(data: bytes, name: str) -> None:
    """A sheet is loaded whole, with a place for every cell between its corners."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK:
            raise ScigraftError(
                f"{name} unpacks to more than the limit of {MAX_WORKBOOK:,} bytes. Save it as CSV."
            )
        for entry in archive.namelist():
            with archive.open(entry) as xml:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3}\d{1,7})"', xml.read(2048))
            if corner and math.prod(xl_cell_to_rowcol(corner[1].decode())) > MAX_SHEET_CELLS:
                raise ScigraftError(
                    f"{name} has a sheet that reaches cell {corner[1].decode()}, past the limit "
                    f"of {MAX_SHEET_CELLS:,} cells. Delete its unused rows and columns."
                )


def _table(cells: pl.DataFrame, is_header: IsHeader, name: str) -> pl.DataFrame:
    position = find_header(cells.head(HEADER_SEARCH_ROWS).rows(), is_header)
    names = column_names(cells.row(position), name)
    return cells.slice(position + 1).rename(dict(zip(cells.columns, names, strict=True)))


class Writer:
    """Text is typed as text, so it is never run. Rows past Excel's limit go on further sheets."""

    def __init__(self, stream: IO[bytes], scratch: Path) -> None:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        self.book = xlsxwriter.Workbook(stream, options)
        self.bold = self.book.add_format({"bold": True})
        self.sheet: Any = None
        self.row = self.written = 0

    def write(self, frame: pl.DataFrame) -> None:
        frame = frame.with_columns(column_text(c) for c in frame if not c.dtype.is_numeric())
        if self.sheet is None:
            self._add_sheet(frame.columns)
        for cells in frame.iter_rows():
            if self.row == EXCEL_ROWS:
                self._add_sheet(frame.columns)
            self.written += 1
            for column, cell in enumerate(cells):
                self._write_cell(column, cell)
            self.row += 1

    def _add_sheet(self, header: list[str]) -> None:
        self.sheet, self.row = self.book.add_worksheet(), 0
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_row(0, None, self.bold)
        for column, name in enumerate(header):
            wide = name.lower().startswith(("evidence", "sentence", "text")) and "hash" not in name
            self.sheet.set_column(column, column, 80 if wide else 16)
            self._write_cell(column, name)
        self.row = 1

    def _write_cell(self, column: int, cell: Any) -> None:
        if cell is None or cell == "" or cell != cell:
            return
        if not isinstance(cell, str) and abs(cell) < _EXACT_IN_EXCEL:
            self.sheet.write_number(self.row, column, cell)
        elif len(text := str(cell)) > EXCEL_CELL:
            raise ScigraftError(
                f"Row {self.written:,} has a cell of {len(text):,} characters, and Excel holds "
                f"{EXCEL_CELL:,}. Write .tsv, .jsonl or .parquet instead."
            )
        elif text.startswith("<r>"):  # XlsxWriter would copy this into the sheet as markup.
            self.sheet.write_rich_string(self.row, column, text[:1], text[1:2], text[2:])
        else:
            self.sheet.write_string(self.row, column, text)

    def finish(self) -> None:
        self.book.close()
