"""Opening each file format as a table."""

from pathlib import Path

from sparsegev.errors import InputError
from sparsegev.tables.binary import load_matrix, of_matrix, open_10x, open_h5ad, open_parquet
from sparsegev.tables.delimited import read_grid
from sparsegev.tables.headers import HeaderRule
from sparsegev.tables.layout import arrange
from sparsegev.tables.source import Source, tenx_files
from sparsegev.tables.table import Table
from sparsegev.tables.workbooks import open_workbook

_UNSUPPORTED = (
    ".arrow .bed .biom .bz2 .cls .dta .feather .gctx .h5 .hdf5 .json .loom .mat .ods .pickle .pkl .rda .rdata "
    ".rds .sas7bdat .sav .soft .tar .tgz .vcf .xls .xlsb .xz .zip .zst"
)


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
            return open_10x(source, *parts)
        if path.is_dir():
            raise InputError(f"{path} is a folder, but not of one 10x matrix with its features and barcodes.")
        if suffix in (".xlsx", ".xlsm"):
            return open_workbook(source, is_header)
        if suffix in (".parquet", ".pq"):
            return open_parquet(source)
        if suffix == ".h5ad":
            return open_h5ad(source)
        if suffix in (".npy", ".npz", ".mtx"):
            return of_matrix(source, load_matrix(path, suffix))
        return arrange(read_grid(path), source, is_header)
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"There is not enough memory to read {path}.") from None
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        raise InputError(f"Cannot read {path} as a {suffix or 'text'} file: {error}") from error
