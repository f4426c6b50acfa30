"""What the benchmark scripts share. Run them with OMP_NUM_THREADS=1 on a quiet machine."""

import multiprocessing
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sparsegev import SparsegevError, UnsupportedError


def seconds(*calls, repeats=7, budget=6.0, warm_up=True):
    """The median time of each call, taken in turns after one untimed run of each."""
    for call in calls if warm_up else ():
        call()
    times, start = [], time.perf_counter()
    while len(times) < repeats and (not times or time.perf_counter() - start < budget):
        times.append([])
        for call in calls:
            before = time.perf_counter()
            call()
            times[-1].append(time.perf_counter() - before)
    return np.median(times, axis=0)


def apart(job, limit=20):
    """The job's result from a forked process with a time limit in seconds, or else the reason that there is none."""

    def run():
        try:
            sender.send(job())
        except SparsegevError as error:
            sender.send("refused" if isinstance(error, UnsupportedError) else f"failed: {error}")

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(limit) else f"> {limit} s"
    except EOFError:
        return "crashed"
    finally:
        process.kill()
        process.join()


def abess_fit(X, y, largest=15, **options):
    """The peer's fit: abess's multi-task regression on the indicators of five slices, for s = 1..largest."""
    import abess

    indicators = np.eye(5)[np.argsort(np.argsort(y)) * 5 // len(y)]
    return lambda: abess.MultiTaskRegression(support_size=range(1, largest + 1), **options).fit(X, indicators)


def data_file(name):
    """The file of a public data set. The script ends here if SPARSEGEV_DATA is not set."""
    if not os.environ.get("SPARSEGEV_DATA"):
        print("Skipped the rest: set SPARSEGEV_DATA to the folder of public data sets.")
        sys.exit()
    return Path(os.environ["SPARSEGEV_DATA"]) / f"{name}.csv.gz"


def real_data(name):
    """X and y of a public data set."""
    table = pd.read_csv(data_file(name))
    return table.drop(columns="y").to_numpy(), table["y"].to_numpy()


def _text(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"


def show(title, rows):
    """Print a list of dicts as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    lines += [[_text(cell) for cell in row.values()] for row in rows]
    print(f"\n### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
