"""What each constant of the default fit is worth: the corpus and the simulations, with one changed at a time.

Arguments name the constants to try; the default is all of them, which takes about ten minutes.
"""

import sys
from itertools import product
from unittest.mock import patch

import numpy as np
from common import show
from corpus import held_out, index, summary

from sparsegev import Data, fit_model, simulate
from sparsegev.tuning import constants

CHANGES = {
    "CLEAR": [0.0, np.inf],
    "CAUTION": [0.0],
    "LEFTOVER_ERRORS": [np.inf],
    "SURFACE_GAIN": [-np.inf, 1.0],
    "SHRINKAGES": [(2e-3, 0.1, 2.0), (1e-5, 2e-3)],
    "MAX_STEPS": [30],
    "SHARPNESS": [1 / 12, 2.0],
    "NEGLIGIBLE": [1e-300],
    "COPY_SHRINKAGE": [1e-3, 1.0],
    "PRICE": [0.006, 0.024],
    "DIRECTION_ERRORS": [-np.inf],
}


def simulated(n, replicates=6):
    """The share of runs with the right support and d, over the four models, and the share that used folds."""
    results = []
    for model, rho, seed in product("abcd", (0.0, 0.5), range(replicates)):
        drawn = simulate(f"tang_{model}", n=n, rho=rho, seed=900_000 + seed)
        fit = fit_model(Data.of(drawn.X, drawn.y), polish=False)
        is_right = np.array_equal(fit.support, drawn.support) and fit.solution.d == drawn.basis.shape[1]
        results.append((is_right, fit.tuning.criterion == "average"))
    return np.mean(results, axis=0)


def measure(change):
    (small, _), (large, folds) = simulated(200), simulated(1000)
    real = summary([held_out(entry) for entry in index().itertuples()])
    return {"change": change} | real | {"right, n=200": small, "right, n=1000": large, "folds, n=1000": folds}


if __name__ == "__main__":
    rows = [measure("none")]
    for name in sys.argv[1:] or CHANGES:
        for value in CHANGES[name]:
            with patch.object(constants, name, value):
                rows.append(measure(f"{name} = {value}"))
    show("One constant changed at a time", rows)
