"""The penalised solvers: speed and accuracy on simulations, and their times on hard data.

An abess unit is the time of `common.abess_fit` on the same data. The model is (b), with n = 1000, p = 600 and
rho = 0.5, unless a table names another.
"""

from functools import partial

import numpy as np
from common import abess_fit, real_data, seconds, show
from scipy.linalg import orth
from sklearn.linear_model import LassoCV

from sparsegev import Data, Settings, fit_model, simulate
from sparsegev.methods import pose
from sparsegev.tuning.folds import design_folds

TARGETS = {"lasso_sir": 10, "ridge": 10, "group_lasso_sir": 30, "seas": 50, "natural_ssir": 100}
REPLICATES = 10


def draw(seed):
    simulation = simulate("tang_b", n=1000, p=600, rho=0.5, seed=seed)
    return Data.of(simulation.X, simulation.y), simulation.basis


def projection_distance(A, B):
    A, B = orth(A), orth(B)
    return np.linalg.norm(A @ A.T - B @ B.T)


def speed(data):
    for solver, target in TARGETS.items():
        fit = partial(fit_model, data, solver=solver)
        unit, given, automatic = seconds(
            abess_fit(data.X, data.y), partial(fit, n_components=2), fit, budget=3
        )
        yield {
            "Solver": solver,
            "d given, ms": round(1e3 * given),
            "d given, abess units": given / unit,
            "d automatic, abess units": automatic / unit,
            "Target": target,
        }


def ridge_on_each_draw():
    for seed in range(REPLICATES):
        data = draw(seed)[0]
        unit, ridge = seconds(abess_fit(data.X, data.y), partial(fit_model, data, solver="ridge"), repeats=3)
        yield {"Seed": seed, "ms": round(1e3 * ridge), "abess units": ridge / unit}


def seas_on_m1(replicates=50):
    draws = [simulate("seas_m1", seed=seed) for seed in range(replicates)]
    for name, settings in {"Default": {}, "Five slices": {"n_slices": 5}}.items():
        fit = partial(fit_model, solver="seas", **settings)
        fits = [(fit(Data.of(one.X, one.y)), one) for one in draws]
        X, y = draws[0].X, draws[0].y
        unit, ours = seconds(abess_fit(X, y), partial(fit, Data.of(X, y)))
        yield {
            "Basis": name,
            "Projection distance": np.mean(
                [projection_distance(f.components.T, one.basis) for f, one in fits]
            ),
            "True positive rate": np.mean([np.isin(one.support, f.support) for f, one in fits]),
            "Variables": np.mean([len(f.support) for f, _ in fits]),
            "d = 1 chosen": np.mean([f.solution.d == 1 for f, _ in fits]),
            "abess units": ours / unit,
        }


def nearly_collinear():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((25, 1)) + 0.01 * rng.standard_normal((25, 30)).cumsum(axis=1)
    data = Data.of(X, X[:, 0] + 0.5 * rng.standard_normal(25))
    return timed("25 x 30, d = 2, s = 3", data, "group_lasso_sir", n_components=2, sparsity=3)


def timed(name, data, solver, **settings):
    fit = partial(fit_model, data, solver=solver, **settings)
    solution = fit().solution
    return {
        "Data": name,
        "Solver": solver,
        "Seconds": seconds(fit, repeats=3, warm_up=False)[0],
        "Variables": len(solution.support),
        "Converged": solution.converged,
    }


def beside_lasso_cv(data):
    """LassoCV gets the pseudo-responses and folds ready made; lasso_sir's time includes making them."""
    design = pose(data, Settings())
    Z, Phi = design.problem.samples.Z.dense(), design.problem.samples.Phi
    responses = np.linalg.svd(design.problem.M.factor, full_matrices=False)[2][:2] @ Phi.T
    folds = design_folds(design, 5, 0)
    fit = partial(fit_model, data, solver="lasso_sir", n_components=2)
    curve = fit().tuning.curve
    peers = {
        "Its default grid": LassoCV(cv=folds),
        "Only the penalties that lasso_sir visits": LassoCV(cv=folds, alphas=curve.grid[: len(curve.sizes)]),
    }
    for grid, peer in peers.items():
        ours, theirs = seconds(fit, lambda peer=peer: [peer.fit(Z, t) for t in responses], budget=3)
        yield {
            "LassoCV's grid": grid,
            "lasso_sir, ms": round(1e3 * ours),
            "LassoCV, ms": round(1e3 * theirs),
            "Ratio": theirs / ours,
        }


def accuracy():
    draws = [draw(seed) for seed in range(100, 100 + REPLICATES)]
    for solver in ["splicing", *TARGETS]:
        fits = [fit_model(data, solver=solver) for data, _ in draws]
        distances = [
            projection_distance(fit.components.T, B) for fit, (_, B) in zip(fits, draws, strict=True)
        ]
        yield {
            "Solver": solver,
            "Projection distance": np.mean(distances),
            "Standard error": np.std(distances, ddof=1) / np.sqrt(REPLICATES),
            "Variables (8 are active)": np.mean([len(fit.support) for fit in fits]),
            "d = 2 chosen": f"{sum(fit.solution.d == 2 for fit in fits)} of {REPLICATES}",
        }


if __name__ == "__main__":
    show("A whole tuned fit", list(speed(draw(0)[0])))
    show("lasso_sir beside scikit-learn", list(beside_lasso_cv(draw(0)[0])))
    show("Accuracy with default settings (R's LassoSIR: 0.46)", list(accuracy()))
    show("ridge on each draw (target: 10 units)", list(ridge_on_each_draw()))
    show("seas on its authors' model M1 (theirs: 0.56, 0.96 and 23 variables)", list(seas_on_m1()))
    show("Nearly collinear variables", [nearly_collinear()])
    cases = [("lymphoma", solver) for solver in TARGETS] + [("gasoline", "natural_ssir")]
    show(
        "Real data (target: 2 s)", [timed(name, Data.of(*real_data(name)), solver) for name, solver in cases]
    )
