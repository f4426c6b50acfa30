"""The polish: what it recovers, whether its intervals cover, what it does on real data, and what it costs.

Name sections to run only those: `python benchmarks/polish.py recovery cost`.
"""

import sys
import tracemalloc
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from common import data_file, real_data, seconds, show
from sklearn.metrics import r2_score
from sklearn.model_selection import RepeatedKFold

from sparsegev import Data, NoSignalWarning, Settings, SparseSIR, fit_model, simulate
from sparsegev.core.solving import default_solver
from sparsegev.methods import pose
from sparsegev.model.predictors import fit_predictor, input_bounds, predictor_inputs
from sparsegev.polish import polish

SEED = 910_000  # apart from the seeds of the tests
MODELS = list(product([f"tang_{model}" for model in "abcd"], (0.0, 0.5)))
HARD = [(name, 0.5) for name in ("skewed", "curved", "heavy_tailed", "genotypes")]
HARD += product(("square", "product", "variance"), (0.0, 0.5))


def draws(scenario, count, **settings):
    """Simulations, each with its samples in the usual row-major order."""
    for seed in range(SEED, SEED + count):
        truth = simulate(scenario, seed=seed, **settings)
        yield truth, Data.of(np.ascontiguousarray(truth.X), truth.y)


def judged(fit, truth):
    """Whether the support and d are both right, and the projection distance."""
    found, true = np.linalg.qr(fit.components.T)[0], np.linalg.qr(truth.basis)[0]
    right = np.array_equal(fit.support, truth.support) and found.shape == true.shape
    return right, np.sqrt(max(found.shape[1] + true.shape[1] - 2 * np.sum((found.T @ true) ** 2), 0))


def compare(title, cases, count, given_d):
    rows, columns = [], ("right, solver", "distance, solver", "right, polished", "distance, polished")
    for scenario, rho in cases:
        results = []
        for truth, data in draws(scenario, count, rho=rho):
            d = truth.basis.shape[1] if given_d else "auto"
            fits = (fit_model(data, n_components=d, polish=setting) for setting in (False, "auto"))
            results.append([value for fit in fits for value in judged(fit, truth)])
        rows.append(
            {
                "scenario": scenario,
                "rho": str(rho),
                **dict(zip(columns, np.mean(results, axis=0), strict=True)),
            }
        )
    rows.append(
        {"scenario": "mean", "rho": ""} | {key: np.mean([row[key] for row in rows]) for key in columns}
    )
    show(f"{title}, n=1000, p=600: {count} runs each", rows)


def recovery():
    compare("The published models with d given", MODELS, 100, given_d=True)


def hard():
    compare("Other predictors and links with d automatic", HARD, 40, given_d=False)


def coverage(count=100):
    rows = []
    for scenario in ("tang_c", "tang_d", "skewed", "curved", "heavy_tailed", "genotypes"):
        covered = []
        for truth, data in draws(scenario, count, p=100, rho=0.5):
            sir = SparseSIR(1).fit(data.X, data.y)
            if sir.standard_errors_ is not None:
                true = truth.basis[:, 0] / (data.X @ truth.basis).std()
                error = np.abs(sir.components_[0] - np.sign(sir.components_[0] @ true) * true)
                covered.append(np.mean((error < 1.96 * sir.standard_errors_[0])[truth.support]))
        rows.append({"scenario": scenario, "runs with intervals": len(covered), "coverage": np.mean(covered)})
    show(f"95% intervals of the true loadings, n=1000, p=100, d=1: {count} runs each", rows)


def polish_alone(data):
    """A call of the polish by itself, with Sigma's columns as the solver leaves them."""
    design, fit = pose(data, Settings()), fit_model(data, polish=False)
    design.problem.Sigma.columns(fit.solution.support)
    return partial(polish, design, default_solver(), fit.solution, fit.tuning)


def cost():
    rows = []
    for scenario, rho in [*MODELS, ("square", 0.0), ("skewed", 0.5)]:
        times = [seconds(polish_alone(data))[0] for _, data in draws(scenario, 5, rho=rho)]
        rows.append({"scenario": scenario, "rho": str(rho), "ms": 1000 * np.median(times)})
    show("The polish alone, n=1000, p=600", rows)

    rows = []
    for n in (10_000, 100_000, 1_000_000):
        ((_, data),) = draws("tang_b", 1, n=n, p=20)
        call = polish_alone(data)
        (taken,) = seconds(call, repeats=3, warm_up=False)
        tracemalloc.start()
        call()
        rows.append(
            {"n": n, "µs a sample": 1e6 * taken / n, "bytes a sample": tracemalloc.get_traced_memory()[1] / n}
        )
        tracemalloc.stop()
    show("The polish alone as n grows, model (b), p=20", rows)


def real():
    index, rows = pd.read_csv(data_file("index").with_suffix("")), []
    for name in index.name[index.task == "number"]:
        X, y = real_data(name)
        splits = RepeatedKFold(n_splits=5, n_repeats=2 if len(y) <= 200 else 1, random_state=0).split(X)
        observed, predicted, polished = [], {False: [], "auto": []}, 0
        for train, test in splits:
            data = Data.of(X[train], y[train])
            observed += list(y[test])
            for setting, values in predicted.items():
                fit = fit_model(data, polish=setting)
                values += list(
                    fit_predictor(fit, data).predict(predictor_inputs(fit, X[test], input_bounds(fit, data)))
                )
                polished += fit.polish is not None
        solver, default = (r2_score(observed, values) for values in predicted.values())
        rows.append({"data": name, "polish=False": solver, "default": default, "folds polished": polished})
    means = {key: np.mean([row[key] for row in rows]) for key in ("polish=False", "default")}
    show("Held-out R^2 on real data", [*rows, {"data": "mean", **means, "folds polished": ""}])


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoSignalWarning)
    for section in (recovery, hard, coverage, cost, real):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
