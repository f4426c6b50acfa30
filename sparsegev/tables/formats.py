"""Opening each file format as a table."""

import warnings
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError, listing, unknown
from sparsegev.tables.delimited import read_grid
from sparsegev.tables.grids import NumberGrid, TextGrid
from sparsegev.tables.headers import HeaderRule
from sparsegev.tables.layout import arrange
from sparsegev.tables.limits import SMALL_CELLS, read_bytes, require_filled, require_size
from sparsegev.tables.numerals import to_numbers
from sparsegev.tables.source import Source, tenx_files
from sparsegev.tables.table import Table, as_text, completed, default_names

_UNSUPPORTED = (
    ".arrow .bed .biom .bz2 .cls .dta .feather .gctx .h5 .hdf5 .json .loom .mat .ods .pickle .pkl .rda .rdata "
    ".rds .sas7bdat .sav .soft .tar .tgz .vcf .xls .xlsb .xz .zip .zst"
)
_NAME_BYTES = 64  # What a row or a column costs even if a sparse matrix has no entry in it.


def open_table(source: Source, is_header: HeaderRule) -> Table:
    """Open `source.file` by its extension. Anything unknown is taken for delimited text."""
    path = source.file
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if suffix in _UNSUPPORTED.split():
        raise InputError(f"{path}: {suffix} files are not supported. Save it as CSV, .xlsx, Parquet or .npy.")
    if source.sheet is not None and suffix not in (".xlsx", ".xlsm"):
        raise InputError(f"--sheet is for Excel workbooks, and {path} is not one.")
    try:
        if parts := tenx_files(path):
            return _tenx(source, *parts)
        if path.is_dir():
            raise InputError(
                f"{path} is a folder, but has no one 10x matrix.mtx with its features and barcodes."
            )
        if suffix in (".xlsx", ".xlsm"):
            return _excel(source, is_header)
        if suffix in (".parquet", ".pq"):
            return _parquet(source)
        if suffix == ".h5ad":
            return _h5ad(source)
        if suffix in (".npy", ".npz", ".mtx"):
            return _of_matrix(source, _read_matrix(path, suffix))
        return arrange(read_grid(path), source, is_header)
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"There is not enough memory to read {path}.") from None
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        raise InputError(f"Cannot read {path} as a {suffix or 'text'} file: {error}") from error


def _require_zip_size(path: Path) -> None:
    with ZipFile(path) as archive:  # It never unpacks more than the sizes that it lists.
        require_size(path, sum(member.file_size for member in archive.infolist()))


def _excel(source: Source, is_header: HeaderRule) -> Table:
    from openpyxl import load_workbook

    path = source.file
    _require_zip_size(path)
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
    rows, columns, cells, height, width, visited = [], [], [], 1, 1, 0
    for i, row in enumerate(sheet.values):
        if own := [j for j, cell in enumerate(row) if cell is not None and cell != ""]:
            rows += [i] * len(own)
            columns += own
            cells += [spell(row[j]) for j in own]
            height, width = i + 1, max(width, own[-1] + 1)
            require_filled(source.file, height, width, len(cells))
        # Cells that are only formatted take no memory here, but they take time.
        visited += len(row) or 1
        if visited > SMALL_CELLS:
            require_filled(source.file, i + 1, -(-visited // (i + 1)), len(cells))
    place = np.full((height, width + 1), len(cells), np.int32)
    place[rows, columns] = np.arange(len(cells))
    return TextGrid([pa.array([*cells, ""], pa.string()).take(place.ravel())], width)


def _parquet(source: Source) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(source.file) as file:
        about = file.metadata
        unpacked = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        require_size(source.file, max(unpacked, about.num_rows * about.num_columns))
        return _of_columns(source, file.read())


def _of_columns(source: Source, data: pa.Table) -> Table:
    """The table of Arrow's typed columns. A pandas index names the rows."""
    index = None
    for key in (data.schema.pandas_metadata or {}).get("index_columns", [])[::-1]:
        if isinstance(key, str):
            index = np.array(as_text(data[key].cast(pa.string()).fill_null("").combine_chunks()))
            data = (
                data
                if key in (*source.roles, *source.predictors, source.id_column, *source.exclude)
                else data.drop_columns(key)
            )
        elif key["name"] is not None or (key["start"], key["step"]) != (
            0,
            1,
        ):  # pandas stores a range's ends.
            index = (key["start"] + key["step"] * np.arange(len(data))).astype(str)
    floats = {column.type for column in data.columns if pa.types.is_floating(column.type)}
    matrix = np.full(data.shape, np.inf, "f4" if floats == {pa.float32()} else "f8", order="F")
    exact = {}
    for j, column in enumerate(data.columns):
        if column.type in floats or pa.types.is_integer(column.type):
            matrix[:, j] = column.to_numpy()
        elif not pa.types.is_nested(column.type):
            matrix[:, j] = to_numbers(column.cast(pa.string()).combine_chunks(), missing=source.missing)
        if column.type not in floats and not pa.types.is_nested(column.type):
            exact[j] = column.combine_chunks()
    header = as_text(pa.array(data.column_names, pa.string()))
    return _whole(source, NumberGrid(matrix, exact), header=header, index=index)


def _read_matrix(path: Path, suffix: str) -> Any:
    if suffix == ".npy":
        return np.lib.format.open_memmap(path, mode="r")  # This never unpickles.
    if suffix == ".npz":
        from scipy.sparse import load_npz

        _require_zip_size(path)
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        _require_shape(path, *matrix.shape[:2])
        return matrix
    from scipy.io import mminfo, mmread

    if path.suffix.lower() == ".gz":
        read_bytes(path)  # SciPy would unpack it with no limit.
    _require_shape(path, *mminfo(path)[:3])
    return mmread(path)


def _require_shape(path: Path, n: int, p: int = 1, entries: int = 0) -> None:
    try:
        require_size(path, _NAME_BYTES * (n + p) + entries)
    except InputError:
        raise InputError(
            f"{path} declares {n:,} rows and {p:,} columns, past the limit for a file of its size."
        ) from None


def _of_matrix(source: Source, matrix: Any) -> Table:
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.dtype.kind == "U" and matrix.shape[1:] == (1,):  # Labels or names.
        return replace(_of_columns(source, pa.table({"x0": matrix.ravel().tolist()})), has_header=False)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{source.file} holds {matrix.dtype} of shape {matrix.shape}, not a matrix of real numbers."
        )
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    if not isinstance(matrix, np.ndarray):
        from scipy.sparse import csc_array

        matrix = csc_array(matrix)
    return _whole(source, NumberGrid(matrix), header=default_names(matrix.shape[1]), has_header=False)


def _whole(source: Source, grid: NumberGrid, **fields: Any) -> Table:
    n, p = grid.matrix.shape
    if not (n and p):
        raise InputError(f"{source.file} has no {'columns' if n else 'rows'}.")
    return Table(
        path=source.file, grid=grid, rows=np.arange(n), columns=np.arange(p), missing=source.missing, **fields
    )


def _tenx(source: Source, matrix_file: Path, *lists: Path) -> Table:
    matrix = _read_matrix(matrix_file, ".mtx")
    features, barcodes = (
        arrange(read_grid(path), Source(path, decimal="."), lambda *_: False) for path in lists
    )
    p, n = len(features.rows), len(barcodes.rows)
    if matrix.shape not in ((p, n), (n, p)):
        raise InputError(
            f"{matrix_file} has shape {matrix.shape}, but there are {p} features and {n} barcodes."
        )
    table = _of_matrix(source, matrix.T if matrix.shape == (p, n) else matrix)
    gene_ids, symbols = features.text(0), features.text(min(1, len(features.header) - 1))
    names = completed(symbols, gene_ids)
    return replace(table, header=names, has_header=True, index=np.array(barcodes.text(0)), is_oriented=True)


def _h5ad(source: Source) -> Table:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise InputError(f"Reading {source.file} needs anndata: pip install 'sparsegev[anndata]'.") from None

    with h5py.File(source.file) as file, warnings.catch_warnings(action="ignore"):
        if "X" not in file:
            raise InputError(f"{source.file} has no matrix X. Copy the layer that you want to X.")
        parts = ["X", "obs", "var"]
        require_size(source.file, sum(_stored_values(file[part]) for part in parts))
        X, obs, var = (read_elem(file[part]) for part in parts)
    if X.shape != (len(obs), len(var)):
        raise InputError(
            f"{source.file}: X has shape {X.shape}, but obs and var have {len(obs)} and {len(var)} rows."
        )
    if hasattr(X, "check_format"):
        X.check_format()
    header, ids = (as_text(pa.array(frame.index.astype(str), pa.string())) for frame in (var, obs))
    labels = _of_columns(source, pa.Table.from_pandas(obs, preserve_index=False)) if obs.shape[1] else None
    table = _of_matrix(source, X)
    return replace(table, header=header, has_header=True, index=np.array(ids), obs=labels, is_oriented=True)


def _stored_values(node: Any) -> int:
    """The size of an HDF5 data set or group once unpacked, at a byte for each number as in the shortest text."""
    return sum(map(_stored_values, node.values())) if hasattr(node, "values") else node.nbytes // 4
