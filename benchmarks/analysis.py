"""The analyst's workflow: its time on lymphoma, its honesty on shuffled labels, and the permutation test's level.

An argument multiplies the number of simulated data sets.
"""

import subprocess
import sys
import tempfile

import numpy as np
from common import data_file, real_data, seconds, show

from sparsegev import simulate
from sparsegev.analysis import analyze

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PERMUTATIONS = 9  # few suffice for the level: p <= 0.1 and p <= 0.5 are attained exactly


def no_signal(n, p, rng):
    return analyze(rng.standard_normal((n, p)), rng.standard_normal(n), n_components=1)


def confounded(n, p, rng):
    age = rng.standard_normal((n, 1))
    X = np.hstack([age, age + rng.standard_normal((n, p))])
    return analyze(X, 2 * age[:, 0] + rng.standard_normal(n), n_components=1, adjust_for=[0])


def one_index(n, p, rng):
    data = simulate("tang_c", n=n, p=p, rho=0.5, seed=rng.integers(2**31))
    return analyze(data.X, data.y, n_components=2)


def skewed(n, p, rng):
    X = np.exp(0.7 * rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1)))
    y = np.tanh((X[:, 0] - X[:, 1] + X[:, 2] - 1.5) / 2) + 0.2 * rng.standard_normal(n)
    return analyze(X, y, n_components=2)


def classes_in_line(n, p, rng):
    X, y = rng.standard_normal((n, p)), np.arange(n) % 3
    X[:, :3] += 1.5 * y[:, None]
    return analyze(X, y, n_components=2)


def two_indices(n, p, rng):
    data = simulate("tang_b", n=n, p=p, seed=rng.integers(2**31))
    return analyze(data.X, data.y, n_components=2)


def calibration():
    rows = []
    for draw, n, p, real, runs in [
        (no_signal, 60, 200, False, 100),
        (confounded, 100, 100, False, 100),
        (classes_in_line, 60, 200, False, 50),
        (one_index, 400, 100, False, 100),
        (skewed, 300, 30, False, 100),
        (two_indices, 400, 100, True, 10),
    ]:
        rng, runs = np.random.default_rng(n + p), max(round(runs * SCALE), 1)
        tests = (draw(n, p, rng).permutation_test(PERMUTATIONS, progress=False) for _ in range(runs))
        p_values = np.array([test.p_values for test in tests])
        row = {"data": draw.__name__.replace("_", " "), "n": n, "p": p, "direction": p_values.shape[1]}
        shares = {f"p <= {level}": np.mean(p_values[:, -1] <= level) for level in (0.1, 0.5)}
        rows.append(row | {"real": real, "runs": runs} | shares)
    show("Rejections by the permutation test", rows)


def shuffled_labels():
    (X, y), rng = real_data("lymphoma"), np.random.default_rng(0)
    rows = []
    for settings in ({}, {"screen": 100, "n_components": 2, "sparsity": 10}):
        fits = [analyze(X, rng.permutation(y), **settings) for _ in range(round(8 * SCALE))]
        scores = [each.assess(repeats=1, progress=False).summary["mean"] for each in fits]
        row = {"settings": settings or "default", "shuffles": len(fits)}
        row |= {name: np.mean([each[name] for each in scores]) for name in ("balanced_accuracy", "auc")}
        rows.append(row | {"no signal": np.mean([each.fit.signal is False for each in fits])})
    show("Shuffled lymphoma labels (chance: 0.333 and 0.5)", rows)


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def timings():
    fit = ["-m", "sparsegev", "fit", data_file("lymphoma"), "--response", "y"]
    plain, imports = seconds(python(*fit), python("-c", "import pandas, scipy.linalg"))
    with tempfile.TemporaryDirectory() as folder:
        (whole,) = seconds(
            python(*fit, "--assess", "--stability", 100, "--jobs", 2, "--out", folder), repeats=1
        )
    rows = [
        {"run": "import pandas, scipy.linalg", "seconds": imports, "target": ""},
        {"run": "a plain fit", "seconds": plain, "target": 2.5 * imports},
        {"run": "fit, 5 x 5 folds, 100 subsamples and the report, 2 jobs", "seconds": whole, "target": 20},
    ]
    show("Whole processes on lymphoma", rows)


if __name__ == "__main__":
    calibration()
    shuffled_labels()
    timings()
