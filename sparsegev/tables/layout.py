"""Finding the table in delimited text or a sheet: its header, and its rows among titles and blank lines."""

from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np

from sparsegev.errors import InputError
from sparsegev.tables.grids import TextGrid
from sparsegev.tables.headers import HeaderRule, is_title
from sparsegev.tables.numerals import decimal_mark
from sparsegev.tables.source import Source
from sparsegev.tables.table import HEAD, Table, as_text, default_names

_MARK_SAMPLE = 20_000  # Cells from which the decimal mark is found.
_MAX_TITLES = 10_000  # Lines above the header.


def arrange(grid: TextGrid, source: Source, is_header: HeaderRule) -> Table:
    """Find the header and the body among the rows of a grid."""
    path, filled = source.file, grid.filled()
    counts = filled.sum(axis=1, dtype=np.int32)
    rows = np.flatnonzero(counts)
    if not len(rows):
        raise InputError(f"{path} is empty.")
    top = _count_titles(grid, rows, int(np.median(counts[rows])))
    notes = [f"{path.name}: skipped the text above {grid.unit} {rows[top] + 1}."] if top else []
    first, body = _row(grid, rows[top]), _body(grid, path, rows[top + 1 :], counts)
    is_used = filled[body[:1]].any(axis=0)
    is_used[~is_used] = filled[np.ix_(body, ~is_used)].any(axis=0)

    # R's write.table gives the row names, which are unique, no header.
    is_short = len(first) == np.flatnonzero(is_used).max(initial=-1)
    if is_short and len(grid.text(body, np.array([0])).unique()) == len(body):
        first = ["", *first]
    if len(first) > grid.width or is_used[len(first) :].any():
        raise _misfit(grid, path, rows[top])
    columns = np.array([j for j, name in enumerate(first) if name or is_used[j]], dtype=int)
    header = [first[j] for j in columns.tolist()]
    header[0] = header[0].removeprefix("# ")  # As NumPy writes it.
    has_header = is_short or is_header(header, first_rows(grid, body, columns), len(body) + 1)
    if not has_header:
        if top and counts[rows[top - 1]] > 1 and not _row(grid, rows[top - 1])[0].startswith(("#", "!")):
            raise _misfit(grid, path, rows[top - 1])  # That was no title, but a header that does not fit.
        body, header = np.r_[rows[top], body], default_names(len(columns))
    if not len(body):
        raise InputError(f"{path} has a header but no rows.")

    sample = grid.text(body[: 1 + _MARK_SAMPLE // len(columns)], columns)
    grid.mark, grid.missing = source.decimal or decimal_mark(sample, grid.separator, path), source.missing
    if grid.mark == ",":
        notes.append(f"{path.name}: commas are decimal marks.")
    return Table(path, grid, header, body, columns, has_header, notes=notes)


def first_rows(grid: TextGrid, rows: np.ndarray, columns: np.ndarray) -> list[list[str]]:
    """Return the starts of the first few rows, by which a header is told."""
    return [as_text(grid.text(np.array([i]), columns[HEAD])) for i in rows[:6]]


def _row(grid: TextGrid, i: int) -> list[str]:
    """The cells of a row, as many as it has in the file."""
    cells = as_text(grid.text(np.array([i]), np.arange(grid.width)))
    length = grid.misfits.get(i, grid.width)
    return cells[:length] + [""] * (length - grid.width)


def _body(grid: TextGrid, path: Path, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Drop the comments and the lines of spaces among these rows, and refuse any other row that does not fit."""
    odd = rows[np.isin(rows, list(grid.misfits)) | ((counts[rows] == 1) & (grid.width > 1))]
    dropped = []
    for i, cell in zip(odd.tolist(), as_text(grid.text(odd, np.array([0]))), strict=True):
        if cell.startswith(("#", "!")) or (not cell and grid.misfits.get(i) == 1):
            dropped.append(i)
        elif i in grid.misfits:
            raise _misfit(grid, path, i)
    return rows[~np.isin(rows, dropped)]


def _count_titles(grid: TextGrid, rows: np.ndarray, usual: int) -> int:
    if (
        _row(grid, rows[0])[0] in ("#1.2", "#1.3") and len(rows) > 2
    ):  # GCT starts with its version and its size.
        return 2
    pairs = pairwise(_row(grid, i) for i in rows[:_MAX_TITLES])
    return sum(takewhile(bool, (is_title(row, below, grid.width, usual) for row, below in pairs)))


def _misfit(grid: TextGrid, path: Path, i: int) -> InputError:
    row, advice = _row(grid, i), ""
    if grid.separator == ",":
        advice = " If commas are also decimal marks, save it with semicolons or tabs."
    return InputError(
        f"{path}, {grid.unit} {i + 1} (starting {row[0][:40]!r}) has {len(row)} cell(s), but most {grid.unit}s "
        f"have {grid.width}.{advice}"
    )
