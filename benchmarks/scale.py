"""The default fit on large data, on a Dask cluster, on two threads and from a cold start; weights; screening."""

import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import apart, data_file, seconds, show
from scipy import sparse
from threadpoolctl import threadpool_limits

from sparsegev import NoSignalWarning, SparseSIR
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.standardized import standardize

RNG = np.random.default_rng(800_000)


def model_b(n, p):
    X = RNG.standard_normal((n, p))
    return X, response_b(X)


def response_b(X):
    noise = 0.5 * RNG.standard_normal(len(X))
    return X[:, :4].sum(axis=1) / 2 * np.exp(X[:, 4:8].sum(axis=1) / 2 + noise)


def traced(X, y, **settings):
    """The chosen columns, and the extra memory of the fit in bytes."""
    tracemalloc.start()
    support = SparseSIR(**settings).fit(X, y).get_support(indices=True).tolist()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return support, peak


def large():
    rows = []
    for n, p, polish in [(2000, 100_000, "auto"), (1_000_000, 200, False)]:
        X, y = model_b(n, p)
        fit, product = seconds(
            partial(SparseSIR(polish=polish).fit, X, y), partial(np.matmul, y, X), repeats=5
        )
        support, peak = traced(X, y, polish=polish)
        rows.append({"n": n, "p": p, "polish": polish, "s": fit, "in products y @ X": fit / product})
        rows[-1] |= {"extra memory / X": peak / X.nbytes, "exact": support == list(range(8))}
    show("Large dense data: model (b)", rows)

    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "X.npy", X)
        np.save(Path(folder) / "y.npy", y)
        cap = X.nbytes // 2
        code = (
            "import numpy as np, sparsegev as s; X, y = np.load('X.npy', mmap_mode='r'), np.load('y.npy');"
            "print(s.SparseSIR().fit(X, y).get_support(indices=True))"
        )
        found = subprocess.check_output(
            [sys.executable, "-c", code],
            cwd=folder,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        )
    show(
        "The tall X, memory-mapped",
        [{"file MB": X.nbytes // 10**6, "cap MB": cap // 10**6, "chosen": found.strip()}],
    )


def _usage():
    """The bytes that this process has read from files, and its peak memory. Linux only."""
    import psutil

    return psutil.Process().io_counters().read_chars, 1024 * resource.getrusage(
        resource.RUSAGE_SELF
    ).ru_maxrss


def cluster(n=8000, p=25_000, chunk=(1000, 2500), workers=2, limit=500 * 10**6):
    """An uncompressed Zarr store that is larger than all the workers' memory, so file reads count the passes."""
    import dask.array as da
    import psutil
    import zarr
    from distributed import Client

    def counters():
        read, peaks = zip(*client.run(_usage).values(), strict=True)
        return np.array([sum(read), psutil.net_io_counters(pernic=True)["lo"].bytes_sent]), max(peaks)

    options = {"n_workers": workers, "threads_per_worker": 1, "memory_limit": limit}
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(host="127.0.0.1", dashboard_address=None, **options) as client,
    ):
        store = zarr.create_array(folder, shape=(n, p), chunks=chunk, dtype="f8", compressors=None)
        da.random.default_rng(0).standard_normal((n, p), chunks=chunk).store(store, lock=False)
        X, y = da.from_zarr(store), response_b(store[:, :8])
        SparseSIR().fit(X[:, :20], y)  # so that the workers' imports are not counted as reads

        before, start = counters()[0], time.perf_counter()
        support, peak = traced(X, y)
        elapsed, (after, worker_peak) = time.perf_counter() - start, counters()
    read, moved = after - before
    row = {"X MB": X.nbytes / 1e6, "limit MB": f"{workers} x {limit // 10**6}", "s": elapsed}
    row |= {"passes": read / X.nbytes, "moved MB": moved / 1e6, "worker peak MB": worker_peak / 1e6}
    row |= {"caller's extra MB": peak / 1e6, "exact": support == list(range(8))}
    show(f"Model (b), {n:,} x {p:,}, in Zarr on a local cluster", [row])


def adjusted():
    rows = []
    for n, p in [(100, 2000), (1000, 600), (5000, 2000), (50_000, 50)]:
        X, y = model_b(n, p)
        plain, weighted, partial_fit = seconds(
            partial(SparseSIR().fit, X, y),
            partial(SparseSIR().fit, X, y, sample_weight=RNG.uniform(0.5, 1.5, n)),
            partial(SparseSIR(adjust_for=[20, 21, 22]).fit, X, y),
        )
        rows.append({"n": n, "p": p, "ms": 1000 * plain})
        rows[-1] |= {"with weights": weighted / plain, "with 3 covariates": partial_fit / plain}
    show("Weights and covariates, as multiples of the plain fit", rows)


def single_cell(n=20_000, p=20_000):
    import abess

    y = RNG.integers(0, 10, n)
    markers = RNG.poisson(0.02 + 0.6 * (y[:, None] == np.arange(30) % 10))
    noise = sparse.random_array(
        (n, p - 30), density=0.02, rng=RNG, data_sampler=lambda size: 1.0 + RNG.poisson(0.3, size)
    )
    X = sparse.csr_matrix(sparse.hstack([sparse.csr_array(markers), noise]))
    support, peak = traced(X, y)
    peer = abess.MultiTaskRegression(support_size=range(1, 16))
    ours = seconds(lambda: SparseSIR().fit(X, y), repeats=3)[0]
    theirs = apart(lambda: seconds(lambda: peer.fit(X, np.eye(10)[y]), repeats=1, warm_up=False)[0], limit=30)
    row = {"s": ours, "abess s": theirs, "extra MB": peak // 10**6}
    show(
        "Sparse 20,000 x 20,000, 2% dense, 10 classes", [row | {"the 30 markers": support == list(range(30))}]
    )


def threads():
    def on(count, X, y):
        with threadpool_limits(count):
            return seconds(lambda: SparseSIR().fit(X, y), repeats=5, budget=0.3)[0]

    rows = []
    for n, p in [(200, 20), (60, 4000), (1000, 600), (1000, 4000), (8000, 900), (2000, 30_000)]:
        X, y = model_b(n, p)
        one, two = np.median([(on(1, X, y), on(2, X, y)) for _ in range(9)], axis=0)
        rows.append(
            {"n": n, "p": p, "one thread ms": 1000 * one, "two ms": 1000 * two, "two / one": two / one}
        )
    show("Threads", rows)


def screening():
    import dcor

    rows = []
    for n, p in [(62, 4000), (1000, 600), (100_000, 20)]:
        X, y = model_b(n, p)
        ours, theirs = seconds(
            lambda X=X, y=y: marginal_distance_correlations(standardize(X, X[:, :0])[0], y),
            lambda X=X, y=y: dcor.rowwise(dcor.distance_correlation, X.T, np.broadcast_to(y, X.T.shape)),
            repeats=3,
        )
        rows.append({"n": n, "p": p, "ms": 1000 * ours, "dcor ms": 1000 * theirs, "speed-up": theirs / ours})
    show("Distance-correlation screening", rows)


def start_up():
    script = str(Path(sys.executable).with_name("sparsegev"))
    commands = {
        'python -c "import pandas, scipy.linalg"': [sys.executable, "-c", "import pandas, scipy.linalg"],
        "sparsegev fit lymphoma.csv.gz --response y": [
            script,
            "fit",
            data_file("lymphoma"),
            "--response",
            "y",
        ],
        "sparsegev --help": [script, "--help"],
    }
    runs = (lambda c=c: subprocess.run(c, stdout=subprocess.DEVNULL, check=True) for c in commands.values())
    times = seconds(*runs)
    show(
        "Whole processes",
        [{"command": c, "s": t, "ratio": t / times[0]} for c, t in zip(commands, times, strict=True)],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoSignalWarning)
    # The cluster goes first, as its workers would inherit the peak memory of anything before it.
    parts = [cluster, large, adjusted, single_cell, threads, screening, start_up]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
