"""Every solver and method, over many shapes, through every interface, and at ten times n and p.

    python benchmarks/everything.py [shapes | interfaces | growth] [NAME ...]

Each measurement runs in a forked process with a time limit. The table of shapes ends with the largest gaps.
`features.py` does the same for the responses and options.
"""

import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import abess
import numpy as np
import pandas as pd
from common import abess_fit, apart, seconds, show
from scipy import sparse

import sparsegev as sg

SOLVERS = ["splicing", "lasso_sir", "group_lasso_sir", "ridge", "seas", "natural_ssir", "exact"]
METHODS = ["lda", "pca", "cca", "save", "phd", "directional"]
OPTIONS = {"exact": {"time_limit": 1.0}}
USUAL = {"n": 700, "p": 500}
SHAPES = {
    "usual": USUAL,
    "tiny": {"n": 50, "p": 12, "s": 3},
    "tall": {"n": 60_000, "p": 80},
    "wide": {"n": 600, "p": 12_000},
    "small n": {"n": 70, "p": 6000, "s": 3},
    "s = 100": {"n": 3000, "p": 900, "s": 100},
    "many weak": {"n": 450, "p": 1700, "s": 200},
    "30 classes": {"n": 1500, "p": 500, "classes": 30},
    "float32": USUAL | {"store": np.float32},
    "Fortran": USUAL | {"store": np.asfortranarray},
    "data frame": USUAL | {"store": pd.DataFrame},
    "sparse": {"n": 3000, "p": 3000, "density": 0.05, "store": sparse.csr_matrix},
}
SAME_WORK = {"small n": {"cv": 5}, "s = 100": {"largest": 105}, "many weak": {"largest": 60, "cv": 5}}
"""The options of abess in the shapes where the default fit does more than s = 1 to 15 without folds."""


def draw(n, p, s=6, classes=0, density=1.0, store=np.asarray):
    """s scattered columns share a factor, and y depends on their sum. The labels are quantiles of y."""
    rng = np.random.default_rng(n + p)
    X, active = rng.standard_normal((n, p)), rng.choice(p, s, replace=False)
    X[:, active] += 0.7 * rng.standard_normal((n, 1))
    X *= rng.random((n, p)) < density
    index = X[:, active].sum(axis=1)
    y = np.sinh(index / index.std()) + 0.6 / s * rng.standard_normal(n)
    labels = y.argsort().argsort() * (classes or 3) // n
    return store(X), labels if classes else y, labels


def fitter(name, X, y, labels):
    if name in SOLVERS:
        return partial(sg.SparseSIR(solver=name, solver_options=OPTIONS.get(name)).fit, X, y)
    if name == "cca":
        table, half = getattr(X, "iloc", X), X.shape[1] // 2
        return partial(sg.SparseCCA().fit, table[:, :half], table[:, half:])
    return partial(sg.SparseGEV(method=name).fit, X, labels if name == "lda" else y)


def peer(name, X, y):
    """abess on the same job: a path of sparse PCA, or else multi-task regression on five slices."""
    X = X.to_numpy() if hasattr(X, "iloc") else X
    if name == "pca":
        return lambda: abess.SparsePCA(support_size=np.ones((min(15, X.shape[1]), 1))).fit(X)
    return abess_fit(X, y, largest=min(15, X.shape[1]))


def milliseconds(call):
    def job():
        first = seconds(call, repeats=1, warm_up=False)[0]
        return 1000 * (first if first > 0.5 else seconds(call, budget=0.3, warm_up=False)[0])

    return apart(job)


def shapes(names):
    rows, gaps = [], []
    for shape, settings in SHAPES.items():
        X, y, labels = draw(**settings)
        row = {
            "shape": shape,
            "n x p": f"{X.shape[0]} x {X.shape[1]}",
            "abess": milliseconds(peer("sir", X, y)),
        }
        more = SAME_WORK.get(shape)
        row["abess, same work"] = milliseconds(abess_fit(X, y, **more)) if more else ""
        if "pca" in names:
            row["abess PCA"] = milliseconds(peer("pca", X, y))
        for name in names:
            row[name] = ours = milliseconds(fitter(name, X, y, labels))
            theirs = row["abess PCA" if name == "pca" else "abess"]
            if name in ("splicing", "lda", "pca") and isinstance(ours, float) and isinstance(theirs, float):
                gaps.append({"what": name, "shape": shape, "speed-up on abess": theirs / ours})
        rows.append(row)
    show("Milliseconds for a default fit", rows)
    if gaps:
        show(
            "The largest gaps, where there is a peer",
            sorted(gaps, key=lambda gap: gap["speed-up on abess"])[:8],
        )


def interfaces(names):
    X, y, labels = draw(**USUAL)
    centred = (X - X.mean(axis=0)) / X.std(axis=0)
    means = np.array([centred[labels == k].mean(axis=0) for k in range(3)])
    M, Sigma = means.T @ means / 3, centred.T @ centred / len(X)

    def solve(name):
        given = {"s": None if name == "ridge" else 6}
        options = {"penalty": 1.0} if name == "ridge" else OPTIONS.get(name, {})
        return sg.solve(sg.Problem.from_matrices(M, Sigma, d=1, **given), name, **options)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        pd.DataFrame(X).add_prefix("x").assign(y=y, label=labels).to_csv(
            file, index=False, float_format="%.6g"
        )
        pd.DataFrame(X[:, :250]).add_prefix("a").to_csv(Path(folder) / "first.csv", index=False)
        pd.DataFrame(X[:, 250:]).add_prefix("b").to_csv(Path(folder) / "second.csv", index=False)
        for name in names:
            response, other = ("label", "y") if name == "lda" else ("y", "label")
            flags = [str(file), "--response", response, "--exclude", other]
            flags = ["first.csv", "--second", "second.csv"] if name == "cca" else flags
            flags += ["--solver" if name in SOLVERS else "--method", name]
            flags += [f"--option={key}={value}" for key, value in OPTIONS.get(name, {}).items()]
            command = [sys.executable, "-m", "sparsegev", "fit", *flags]
            entry = {"name": name, "options": OPTIONS.get(name, {})} if name in SOLVERS else {"method": name}
            data = {"file": str(file), "response": response, "exclude": [other], "holdout": 0}
            data |= {"split": 250} if name == "cca" else {}
            study = {"replicates": 3, "data": [data], "solvers": [entry]}
            run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            rows.append(
                {
                    "what": name,
                    "estimator": milliseconds(fitter(name, X, y, labels)),
                    "solve, s given": milliseconds(partial(solve, name)) if name in SOLVERS else "",
                    "command line": milliseconds(run),
                    "in a study": apart(lambda study=study: 1000 * sg.run_study(study)["time"].median()),
                }
            )
    show("Milliseconds through each interface, at 700 x 500", rows)


def growth(names):
    def cost(call):
        def memory():
            tracemalloc.start()
            call()
            return tracemalloc.get_traced_memory()[1] / 1e6

        time = milliseconds(call)
        return time, apart(memory) if isinstance(time, float) else ""

    sizes = {"700 x 500": USUAL, "10 n": USUAL | {"n": 7000}, "10 p": USUAL | {"p": 5000}}
    rows = [{"what": name} for name in names]
    for label, size in sizes.items():
        data = draw(**size)
        for row, name in zip(rows, names, strict=True):
            row[f"{label}: ms"], row[f"{label}: MB"] = cost(fitter(name, *data))
    show("Growth of time and of extra memory (X is 2.8 MB, then 28 MB)", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    chosen = [name for name in SOLVERS + METHODS if name in sys.argv] or SOLVERS + METHODS
    for name in chosen:  # import and compile once, before forking
        fitter(name, *draw(200, 100))()
    parts = [shapes, interfaces, growth]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part(chosen)
