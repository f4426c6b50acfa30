"""Every solver but splicing, with weights, covariates, several responses and censored times."""

import numpy as np
import pytest
from scipy import linalg

from sparsegev import Data, InputError, Problem, Settings, fit_model, solve
from sparsegev.methods import pose
from sparsegev_solvers.group_lasso_sir import beyond_chance

FIXED = {
    "lasso_sir": {"penalty": 0.1},
    "group_lasso_sir": {"penalty": 0.1, "correlation": 0.5},
    "natural_ssir": {"penalty": 0.05, "relaxation_penalty": 0.05},
    "seas": {"penalty": 0.1},
    "ridge": {"penalty": 0.5},
    "exact": {},
}
TUNED = [(solver, {}) for solver in FIXED] + [("lasso_sir", {"rule": "package"})]


def weighted_and_confounded(n, p):
    """Three classes that follow variables 0 and 1, and the last variable, which acts on all the others."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, p)) + 5
    y = np.digitize(X[:, 0] + X[:, 1] + X[:, -1] + 0.3 * rng.standard_normal(n), [14.3, 15.7])
    X[:, :-1] += X[:, -1:]
    return X, y, rng.integers(0, 4, n)


@pytest.mark.parametrize(("n", "p"), [(150, 20), (24, 90)])
@pytest.mark.parametrize("solver", FIXED)
def test_weights_and_covariates_give_the_problem_of_repeated_residuals(solver, n, p):
    X, y, weights = weighted_and_confounded(n, p)
    s = 3 if solver == "exact" else None
    fit = fit_model(
        Data.of(X, y, weights=weights),
        adjust_for=[p - 1],
        solver=solver,
        solver_options=FIXED[solver],
        n_components=1,
        sparsity=s or "auto",
        response="categorical",
    )
    X, y = X.repeat(weights, axis=0), y.repeat(weights)
    W = linalg.orth(np.column_stack([np.ones(len(y)), X[:, -1]]))
    Z, Phi = (A - W @ (W.T @ A) for A in (X[:, :-1], np.eye(3)[y, 1:]))
    F = Z.T @ linalg.orth(Phi)
    expected = solve(Problem.from_matrices(F @ F.T, Z.T @ Z, s=s), solver, **FIXED[solver])
    assert fit.support.tolist() == expected.support.tolist()
    assert linalg.subspace_angles(fit.components.T[:-1], expected.basis).max() < 5e-3


@pytest.mark.parametrize("kind", ["weights and covariates", "several", "censored"])
@pytest.mark.parametrize(("solver", "options"), TUNED)
def test_tuned_fits_find_the_active_variables(solver, options, kind):
    X, y, weights = weighted_and_confounded(300, 14)
    data, covariates, rng = Data.of(X, y, weights=weights), [13], np.random.default_rng(1)
    if kind != "weights and covariates":
        X, covariates = rng.standard_normal(X.shape), None
        times, ends = rng.exponential(np.exp(X[:, 0] + X[:, 1])), rng.exponential(3, 300)
        censored = np.rec.fromarrays([times < ends, np.minimum(times, ends)], names="event,time")
        data = Data.of(X, censored if kind == "censored" else X[:, :2] + rng.standard_normal((300, 2)))
    fit = fit_model(data, solver=solver, solver_options=options, adjust_for=covariates)
    assert set(np.linalg.norm(fit.components, axis=0).argsort()[-2:]) == {0, 1}


def test_samples_of_no_weight_count_for_nothing():
    X, y, _ = weighted_and_confounded(60, 40)
    weighted = Data.of(X, y, weights=np.arange(60) < 30)
    thresholds = [
        beyond_chance(pose(data, Settings()).problem) for data in (weighted, Data.of(X[:30], y[:30]))
    ]
    assert thresholds[0] == pytest.approx(thresholds[1])
    with pytest.raises(InputError, match="fit 30 samples perfectly"):
        fit_model(weighted, solver="ridge", solver_options={"penalty": 0}, n_components=1)
