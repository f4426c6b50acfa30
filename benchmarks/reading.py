"""Reading a CSV into a matrix, beside pandas and pyarrow: time, and peak memory above that of the imports.

Give --cpu to compare processor time on a busy machine. Linux only.
"""

import re
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from common import apart, show
from pyarrow import csv

from sparsegev.tables import Source, read_dataset

SHAPES = {"tall": (200_000, 20), "square": (2000, 2000), "wide": (200, 20_000)}
REPEATS = 3


def with_pyarrow(path):
    return np.column_stack([column.to_numpy() for column in csv.read_csv(path).columns[2:]]).astype(
        float, copy=False
    )


READERS = {
    "sparsegev": lambda path: read_dataset(Source(path, "y"), raw=True).X,
    "pandas": lambda path: pd.read_csv(path).iloc[:, 2:].to_numpy(float),
    "pyarrow": with_pyarrow,
}


def write(path, n, p, kind):
    rng = np.random.default_rng(0)
    X = rng.poisson(20, (p, n)) if kind == "counts" else rng.standard_normal((p, n))
    if kind == "5 decimals, 1% empty":
        X = np.where(rng.random((p, n)) < 0.01, np.nan, X.round(5))
    columns = {"id": [f"s{i}" for i in range(n)], "y": rng.choice(["normal", "tumor"], n)}
    columns |= {f"g{j}": pa.array(column, from_pandas=True) for j, column in enumerate(X)}
    csv.write_csv(pa.table(columns), path)


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(read, path):
    """The time and the memory of one reading, as a command makes it: once, in a fresh process."""
    read(path.with_name("small.csv"))  # Imports are left out.
    clock = time.process_time if "--cpu" in sys.argv else time.perf_counter
    before, start = megabytes("VmRSS"), clock()
    read(path)
    return clock() - start, megabytes("VmHWM") - before


def compare(path):
    found = {
        name: np.min([apart(partial(measure, read, path), limit=120) for _ in range(REPEATS)], axis=0)
        for name, read in READERS.items()
    }
    ratios = found["sparsegev"] / min(found["pandas"], found["pyarrow"], key=lambda figures: figures[0])
    row = {name: f"{seconds:.2f} s, {memory:.0f} MB" for name, (seconds, memory) in found.items()}
    return row | {"time / faster": ratios[0], "memory / faster": ratios[1]}


if __name__ == "__main__":
    rows = []
    with TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        apart(partial(write, path.with_name("small.csv"), 10, 3, "counts"))
        for shape, (n, p) in SHAPES.items():
            for kind in ("17 digits", "5 decimals, 1% empty", "counts"):
                apart(partial(write, path, n, p, kind), limit=120)
                rows.append({"shape": f"{shape}, {n} x {p}", "cells": kind} | compare(path))
    show("Reading a CSV with an id and a label", rows)
