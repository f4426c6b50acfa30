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
    return rng.standard_normal((n, p)), rng.standard_normal(n)


def one_index(n, p, rng):
    data = simulate("tang_c", n=n, p=p, rho=0.5, seed=rng.integers(2**31))
    return data.X, data.y


def classes_in_line(n, p, rng):
    X, y = rng.standard_normal((n, p)), np.arange(n) % 3
    X[:, :3] += 1.5 * y[:, None]
    return X, y


def two_indices(n, p, rng):
    data = simulate("tang_b", n=n, p=p, seed=rng.integers(2**31))
    return data.X, data.y


def calibration():
    rows = []
    for draw, n, p, direction, real, runs in [
        (no_signal, 60, 200, 1, False, 30),
        (no_signal, 1000, 200, 1, False, 100),
        (classes_in_line, 60, 200, 2, False, 10),
        (one_index, 400, 100, 2, False, 300),
        (two_indices, 400, 100, 2, True, 10),
    ]:
        rng, runs = np.random.default_rng(n + direction), round(runs * SCALE)
        fits = (analyze(*draw(n, p, rng), n_components=direction) for _ in range(runs))
        p_values = np.array(
            [each.permutation_test(PERMUTATIONS, progress=False).p_values[-1] for each in fits]
        )
        row = {"data": draw.__name__.replace("_", " "), "n": n, "p": p, "direction": direction, "real": real}
        rows.append(
            row | {"runs": runs} | {f"p <= {level}": np.mean(p_values <= level) for level in (0.1, 0.5)}
        )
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
        {"run": "fit, 5 x 5 folds, 100 subsamples and the report, 2 jobs", "seconds": whole, "target": 30},
    ]
    show("Whole processes on lymphoma", rows)


if __name__ == "__main__":
    calibration()
    shuffled_labels()
    timings()
