"""Small files that would expand past all memory are refused at once."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from sparsegev.tables import Source, limits, read_dataset

HEADROOM = 400 << 20
READER = f"""
import resource, sys
import anndata, openpyxl, pyarrow.parquet, scipy.io, scipy.linalg
from sparsegev.errors import InputError
from sparsegev.tables import Source, read_dataset, read_matrix

read_dataset(Source(sys.argv[1]))  # Arrow reserves its address space on first use.
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + {HEADROOM}
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[2:]:
    try:
        read_matrix(path) if path.endswith("M.mtx") else read_dataset(Source(path))
    except InputError as error:
        print(error)
"""
MATRIX = "%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n1 1 1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is set through /proc.")
def test_refusals_under_a_memory_cap(tmp_path, save):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("anndata")
    rows = gzip.compress(b"0,0\n" * (1 << 18))
    paths = [
        save(rows * 1000, "rows.csv.gz"),
        save(gzip.compress(MATRIX.format(2, 1).encode()) + rows * 1000, "rows.mtx.gz"),
        save(MATRIX.format(200_000, 1), "M.mtx"),
        save(MATRIX.format(10**9, 1), "shape.mtx"),
        save(MATRIX.format(10, 10**9), "entries.mtx"),
        save("a," * 3_000_000, "wide.csv"),
        save("a," * 9999 + "\n" * 100_000 + "1," * 9999, "blank.csv"),
    ]

    book = Workbook()
    book.active.append(["a", "b"])
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "stray.xlsx")
    with zipfile.ZipFile(tmp_path / "zeros.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.npy", bytes(limits.SMALL_BYTES + 1))
    save((tmp_path / "zeros.npz").read_bytes(), "zeros.xlsx")
    parquet.write_table(pa.table({f"x{j}": pa.nulls(10**6) for j in range(68)}), tmp_path / "nulls.parquet")
    with h5py.File(tmp_path / "unwritten.h5ad", "w") as file:
        for name in ("X", "obs", "var"):
            file.create_dataset(name, (50_000, 50_000), "f4", chunks=True)
    paths += [
        tmp_path / name
        for name in ("stray.xlsx", "zeros.npz", "zeros.xlsx", "nulls.parquet", "unwritten.h5ad")
    ]

    run = subprocess.run(
        [sys.executable, "-c", READER, save("a\n1\n"), *paths], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for path, message in zip(paths, run.stdout.splitlines(), strict=True):
        assert path.name in message and "limit" in message


def test_a_large_gzip_of_real_numbers_is_read(save, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 100)
    values = np.random.default_rng(0).random(500).tolist()
    path = save(gzip.compress("\n".join(["a", *map(repr, values)]).encode()), "data.csv.gz")
    assert read_dataset(Source(path)).X[:, 0].tolist() == values
