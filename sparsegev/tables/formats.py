"""Opening each file format as a table."""

import gzip
import unicodedata
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError, listing, unknown
from sparsegev.tables.layout import HeaderRule, arrange, gather, split
from sparsegev.tables.numerals import to_numbers
from sparsegev.tables.source import Mark
from sparsegev.tables.table import NumberTable, Table, default_names

_FOREIGN = {
    ".xls",
    ".ods",
    ".rds",
    ".rda",
    ".rdata",
    ".pkl",
    ".pickle",
    ".h5",
    ".h5ad",
    ".mat",
    ".zip",
    ".json",
}


def open_table(
    path: Path, is_header: HeaderRule, sheet: str | None = None, mark: Mark | None = None
) -> Table:
    """Open a file by its extension. Anything unknown is taken for delimited text."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    if suffix in _FOREIGN:
        raise InputError(f"{path}: {suffix} files are not read. Save it as CSV, .xlsx, Parquet or .npy.")
    if sheet is not None and suffix not in (".xlsx", ".xlsm"):
        raise InputError(f"--sheet is for Excel workbooks, and {path} is not one.")
    try:
        if suffix in (".xlsx", ".xlsm"):
            return _excel(path, is_header, sheet, mark)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        if suffix in (".npy", ".npz", ".mtx"):
            return _matrix(path, suffix)
        return arrange(split(_text(path), path), path, is_header, mark)
    except InputError:
        raise
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        raise InputError(f"Cannot read {path} as a {suffix or 'text'} file: {error}") from error


def _text(path: Path) -> str:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            text = stream.read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').")
    return unicodedata.normalize("NFC", text)  # An accent has two encodings, which must be one label.


def _excel(path: Path, is_header: HeaderRule, sheet: str | None, mark: Mark | None) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:  # It warns of unread styles.
        book = load_workbook(stream, read_only=True, data_only=True)
        sheets = [each.title for each in book.worksheets if each.sheet_state == "visible"]
        if sheet is not None and sheet not in book.sheetnames:
            raise InputError(f"{path}: {unknown('sheet', sheet, sheets)}")
        page = book[sheet or sheets[0]]
        page.reset_dimensions()  # Some programs record a wrong size.
        values = list(page.values)
    width = max(map(len, values), default=0)

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", mark or ".")
        return "" if cell is None else str(cell)

    rows = gather((i, [*map(spell, row), *[""] * (width - len(row))]) for i, row in enumerate(values, 1))
    table = arrange(rows, path, is_header, mark)
    if sheet is None and len(sheets) > 1:
        table.notes.append(f"{path.name}: read the first of the sheets {listing(sheets)} (see --sheet).")
    return table


def _parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        data = file.read()
    # pandas stores its index last. Move it to the front, where a CSV file has it.
    index = (data.schema.pandas_metadata or {}).get("index_columns", [])
    columns = sorted(zip(data.column_names, data.columns, strict=True), key=lambda pair: pair[0] not in index)
    floats = {column.type for _, column in columns if pa.types.is_floating(column.type)}
    matrix = np.full((len(data), len(columns)), np.nan, "f4" if floats == {pa.float32()} else "f8", order="F")
    words = {}
    for j, (_, column) in enumerate(columns):
        if column.type in floats:
            matrix[:, j] = column.to_numpy()
        elif not pa.types.is_nested(column.type):
            words[j] = column.cast(pa.large_string()).fill_null("").combine_chunks()
            matrix[:, j] = to_numbers(words[j])
    header = ["" if name.startswith("__index_level_") else name.strip() for name, _ in columns]
    return _numbered(path, matrix, header=header, words=words, row_names=columns[0][0] in index)


def _matrix(path: Path, suffix: str) -> Table:
    if suffix == ".npy":
        matrix: Any = np.lib.format.open_memmap(path, mode="r")  # This never unpickles.
    elif suffix == ".npz":
        from scipy.sparse import load_npz

        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    else:
        from scipy.io import mmread

        matrix = mmread(path)
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.dtype.kind == "U" and matrix.shape[1:] == (1,):  # Labels or names.
        words = {0: pa.array(matrix.ravel().tolist())}
        return _numbered(path, to_numbers(words[0])[:, None], header=["x0"], has_header=False, words=words)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{path} holds {matrix.dtype} of shape {matrix.shape}, not a matrix of real numbers."
        )
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    if not isinstance(matrix, np.ndarray):
        from scipy.sparse import csc_array

        matrix = csc_array(matrix)
    return _numbered(path, matrix, header=default_names(matrix.shape[1]), has_header=False)


def _numbered(path: Path, matrix: Any, **fields: Any) -> Table:
    if 0 in matrix.shape:
        raise InputError(f"{path} has no {'columns' if matrix.shape[0] else 'rows'}.")
    return NumberTable(path=path, matrix=matrix, rows=np.arange(1, matrix.shape[0] + 1), **fields)
