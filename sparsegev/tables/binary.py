"""Opening the formats that store numbers as numbers: Parquet, bare matrices and single-cell files."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError
from sparsegev.tables.delimited import read_grid
from sparsegev.tables.grids import NumberGrid
from sparsegev.tables.layout import arrange
from sparsegev.tables.limits import chunks, require_size, require_zip_size
from sparsegev.tables.numerals import to_numbers
from sparsegev.tables.source import Source
from sparsegev.tables.table import Table, as_text, completed, default_names

_NAME_BYTES = 64  # What a row or a column costs even if a sparse matrix has no entry in it.


def open_parquet(source: Source) -> Table:
    """Open a Parquet file."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(source.file) as file:
        about = file.metadata
        unpacked = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        require_size(source.file, max(unpacked, about.num_rows * about.num_columns))
        return _of_columns(source, file.read())


def _of_columns(source: Source, data: pa.Table) -> Table:
    """The table of Arrow's typed columns. A pandas index names the rows."""
    index, is_numbered = None, False
    named = {*source.roles, *source.predictors, *source.exclude, source.id_column}
    for key in reversed((data.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(key, str):
            index = np.array(as_text(data[key].cast(pa.string()).fill_null("").combine_chunks()))
            data = data if key in named else data.drop_columns(key)
        elif key["name"] is None and key["start"] == 0 and key["step"] == 1:  # A range stores only its ends.
            is_numbered = True
        else:
            index = (key["start"] + key["step"] * np.arange(len(data))).astype(str)
    floats = {column.type for column in data.columns if pa.types.is_floating(column.type)}
    matrix = np.full(data.shape, np.inf, "f4" if floats == {pa.float32()} else "f8", order="F")
    exact = {}
    for j, column in enumerate(data.columns):
        if column.type in floats:
            matrix[:, j] = column.to_numpy()
        elif pa.types.is_integer(column.type):
            matrix[:, j], exact[j] = column.to_numpy(), column.combine_chunks()
        elif not pa.types.is_nested(column.type):
            exact[j] = column.cast(pa.string()).combine_chunks()
            matrix[:, j] = to_numbers(exact[j], missing=source.missing)
    header = as_text(pa.array(data.column_names, pa.string()))
    table = of_matrix(source, matrix, exact)
    return replace(table, header=header, has_header=True, index=index, is_numbered=is_numbered)


def load_matrix(path: Path, suffix: str) -> Any:
    """Load a matrix that has no names."""
    if suffix == ".npy":
        return np.lib.format.open_memmap(path, mode="r")  # This never unpickles.
    if suffix == ".npz":
        from scipy.sparse import load_npz

        require_zip_size(path)
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        require_size(path, _NAME_BYTES * sum(matrix.shape))
        return matrix
    from scipy.io import mminfo, mmread

    n, p, entries, *_ = mminfo(path)
    require_size(path, max(_NAME_BYTES * (n + p) + entries, sum(map(len, chunks(path)))))
    return mmread(path)


def of_matrix(source: Source, matrix: Any, exact: dict[int, pa.Array] | None = None) -> Table:
    """Return the table of a dense or sparse matrix. `exact` is as in `NumberGrid`."""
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
    (n, p), grid = matrix.shape, NumberGrid(matrix, exact or {}, source.missing)
    if not (n and p):
        raise InputError(f"{source.file} has no {'columns' if n else 'rows'}.")
    return Table(source.file, grid, default_names(p), np.arange(n), np.arange(p), has_header=False)


def open_10x(source: Source, matrix_file: Path, *lists: Path) -> Table:
    """Open a matrix with its lists of features and barcodes, with the cells in rows."""
    matrix = load_matrix(matrix_file, ".mtx")
    features, barcodes = (
        arrange(read_grid(path), Source(path, decimal="."), lambda *_: False) for path in lists
    )
    p, n = len(features.rows), len(barcodes.rows)
    if matrix.shape not in ((p, n), (n, p)):
        raise InputError(
            f"{matrix_file} has shape {matrix.shape}, but there are {p} features and {n} barcodes."
        )
    table = of_matrix(source, matrix.T if matrix.shape == (p, n) else matrix)
    gene_ids, symbols = features.text(0), features.text(min(1, len(features.header) - 1))
    names = completed(symbols, gene_ids)
    return replace(table, header=names, has_header=True, index=np.array(barcodes.text(0)), is_oriented=True)


def open_h5ad(source: Source) -> Table:
    """Open the matrix X of an AnnData file, with its labels from obs."""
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
    table = of_matrix(source, X)
    return replace(table, header=header, has_header=True, index=np.array(ids), obs=labels, is_oriented=True)


def _stored_values(node: Any) -> int:
    """The size of an HDF5 data set or group once unpacked, at about a byte for each number."""
    return sum(map(_stored_values, node.values())) if hasattr(node, "values") else node.nbytes // 4
