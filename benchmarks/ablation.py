"""What each constant of the default fit is worth: the corpus and the simulations, with one changed at a time.

Arguments name the constants to try; the default is all of them, which takes about five minutes.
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
    "PATIENCE": [1],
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


def weak_variables(replicates=3):
    """Held-out R^2 where 100 weak variables stand behind two strong ones, or 60 lie near their price."""
    rng, scores = np.random.default_rng(0), []
    for slopes, _ in product((np.repeat([1, 0.1], [2, 100]), np.full(60, 0.15)), range(replicates)):
        X = rng.standard_normal((4000, 400))
        y = X[:, : len(slopes)] @ slopes + rng.standard_normal(4000)
        fit = fit_model(Data.of(X[:1500], y[:1500]), polish=False)
        scores.append(np.corrcoef(fit.transform(X[1500:])[:, 0], y[1500:])[0, 1] ** 2)
    return np.mean(scores)


def classes_in_line(replicates=20):
    """The share of runs that give one direction to three classes whose means lie on a line."""
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    draws = (rng.standard_normal((60, 200)) + np.outer(y, np.arange(200) < 6) for _ in range(replicates))
    return np.mean([fit_model(Data.of(X, y)).solution.d == 1 for X in draws])


def measure(change):
    (small, _), (large, folds) = simulated(200), simulated(1000)
    real = summary([held_out(entry) for entry in index().itertuples()])
    models = {"right, n=200": small, "right, n=1000": large, "folds, n=1000": folds}
    others = {"R^2, weak variables": weak_variables(), "d right, classes in line": classes_in_line()}
    return {"change": change} | real | models | others


if __name__ == "__main__":
    rows = [measure("none")]
    for name in sys.argv[1:] or CHANGES:
        for value in CHANGES[name]:
            with patch.object(constants, name, value):
                rows.append(measure(f"{name} = {value}"))
    show("One constant changed at a time", rows)
