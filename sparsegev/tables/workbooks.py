"""Opening a sheet of an Excel workbook."""

import warnings
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError, listing, unknown
from sparsegev.tables.grids import TextGrid
from sparsegev.tables.headers import HeaderRule
from sparsegev.tables.layout import arrange
from sparsegev.tables.limits import require_filled, require_zip_size
from sparsegev.tables.source import Source
from sparsegev.tables.table import Table

_SHEET_ROWS = 1 << 20  # A damaged file may number a row in the billions.


def open_workbook(source: Source, is_header: HeaderRule) -> Table:
    """Open the sheet that is asked for, or else the first that holds a table."""
    from openpyxl import load_workbook

    path = source.file
    require_zip_size(path)
    with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:  # It warns of unread styles.
        book = load_workbook(stream, read_only=True, data_only=True)
        sheets = [each.title for each in book.worksheets if each.sheet_state == "visible"]
        if source.sheet is not None and source.sheet not in book.sheetnames:
            raise InputError(f"{path}: {unknown('sheet', source.sheet, sheets)}")
        for name in [source.sheet] if source.sheet else [*sheets, sheets[0]]:
            grid = _sheet(book[name], source)
            if len(sheets) == 1 or np.sum(grid.filled().sum(axis=1) > 1) > 1:  # A cover sheet has no table.
                break
    table = arrange(grid, source, is_header)
    if source.sheet is None and len(sheets) > 1:
        table.choice = f"{path.name}: read the sheet {name!r}, of {listing(sheets, 20)} (see --sheet)."
        table.notes.append(table.choice)
    return table


def _sheet(sheet: Any, source: Source) -> TextGrid:
    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", source.decimal or ".")
        return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)

    sheet.reset_dimensions()  # Some programs record a wrong size.
    rows: list[int] = []
    columns: list[int] = []
    cells: list[str] = []
    height = width = 1
    for i, row in enumerate(sheet.values):
        if i == _SHEET_ROWS:
            raise InputError(f"{source.file} has a sheet past Excel's limit of {_SHEET_ROWS:,} rows.")
        if row.count(None) < len(row):
            own = [j for j, cell in enumerate(row) if cell is not None]
            rows += [i] * len(own)
            columns += own
            cells += [spell(row[j]) for j in own]
            height, width = i + 1, max(width, own[-1] + 1)
            require_filled(source.file, height, width, len(cells))
    place = np.full((width, height), len(cells), np.int32)
    place[columns, rows] = np.arange(len(cells))
    return TextGrid([pa.array([*cells, ""], pa.string()).take(place.ravel())], width)
