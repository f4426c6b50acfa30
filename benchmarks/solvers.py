"""The penalised solvers on model (b), n = 1000, p = 600, rho = 0.5: speed in abess units, and accuracy."""

from functools import partial

import numpy as np
from common import abess_fit, seconds, show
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
