"""The batched forward paths, their average, and its sparse copy."""

from itertools import combinations

import numpy as np
import pytest

from sparsegev import Data, Settings, fit_model
from sparsegev.core.solving import default_solver
from sparsegev.methods import pose
from sparsegev.tuning import regression
from sparsegev.tuning.average import average
from sparsegev.tuning.distil import distil
from sparsegev.tuning.folds import design_folds
from sparsegev.tuning.forward import Forward

NONE = np.zeros(0, dtype=np.intp)


def posed(n, p, seed=0, **settings):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p)) + rng.standard_normal((n, 1))
    Y = X[:, :4] @ rng.standard_normal((4, 2)) + rng.standard_normal((n, 2))
    design = pose(Data.of(X, Y), Settings(**settings))
    return design, design.columns.Z, design.columns.Phi, design_folds(design, 5, 0)


def ridge(Z, Y, tau):
    """The coefficients, and the penalised sum of squares that they explain."""
    S, F = Z.T @ Z, Z.T @ Y
    B = np.linalg.solve(S + tau * np.diag(S.diagonal()), F)
    return B, np.sum(B * F)


def test_each_path_is_greedy_ridge_regression_on_its_own_training_rows():
    _, Z, Y, folds = posed(40, 25, adjust_for=[24])
    shrinkages, steps = np.array([1e-4, 0.5]), 6
    forward = Forward(regression.dense_regression(Z, Y, folds, NONE)[0], shrinkages, steps)
    for _ in range(steps):
        forward.step()
    products = forward.held_out()[0]
    for tau, paths, product in zip(shrinkages, forward.finish(np.ones(2, dtype=bool)), products, strict=True):
        expected = 0
        for k, (train, test) in enumerate(folds):
            X, V = (A - Z.basis @ np.linalg.lstsq(Z.basis[train], A[train])[0] for A in (Z.dense(), Y))
            chosen = []
            for _ in range(steps):
                others = [j for j in range(24) if j not in chosen]
                chosen.append(max(others, key=lambda j: ridge(X[train][:, [*chosen, j]], V[train], tau)[1]))
            B = ridge(X[train][:, chosen], V[train], tau)[0]
            assert paths.entered[k].tolist() == chosen
            np.testing.assert_allclose(paths.coefficients(k, np.eye(steps)[-1]), B)
            expected += np.sum(X[test][:, chosen] @ B * V[test])
        assert product == pytest.approx(expected)


def test_compressing_the_rows_of_a_tall_table_changes_nothing(monkeypatch):
    _, Z, Y, folds = posed(400, 12)
    assert len(regression.dense_regression(Z, Y, folds, NONE)[0].Y) <= 5 * 15
    compressed = average(Z, Y, folds, NONE, 400)
    monkeypatch.setattr(regression, "_compressed", lambda Z, index, *rest: (Z.take(index), *rest))
    np.testing.assert_allclose(average(Z, Y, folds, NONE, 400).held_out, compressed.held_out, atol=1e-8)


def test_screening_a_wide_table_leaks_nothing(monkeypatch):
    monkeypatch.setattr(regression, "CELLS", 0)
    monkeypatch.setattr(regression, "LEAST_CANDIDATES", 10)
    rng, correlations = np.random.default_rng(0), []
    for _ in range(6):
        design = pose(Data.of(rng.standard_normal((50, 2000)), np.arange(50) % 2), Settings())
        Y = design.columns.Phi
        held_out = average(design.columns.Z, Y, design_folds(design, 5, 0), NONE, 50).held_out
        correlations.append(np.mean(held_out * Y))
    assert np.mean(correlations) < 0.05  # screening on all the samples would give about 0.6


def test_the_copy_is_the_best_subset_for_the_average():
    design, Z, Y, folds = posed(60, 9)
    found = average(Z, Y, folds, NONE, 60)
    solution, tuning = distil(design, default_solver(), design.problem, found, Y, choose_d=False)
    S = Z.gram(np.arange(9)) + tuning.shrinkage * np.eye(9)
    F = S @ found.coefficients
    subsets = map(list, combinations(range(9), len(solution.support)))
    best = max(subsets, key=lambda A: np.sum(F[A] * np.linalg.solve(S[np.ix_(A, A)], F[A])))
    assert solution.support.tolist() == best


@pytest.fixture
def diffuse():
    rng = np.random.default_rng(1)
    X = rng.standard_normal((70, 120)) + rng.standard_normal((70, 1))
    return X, X[:, :12] @ rng.standard_normal(12) + rng.standard_normal(70)


def test_the_copy_is_normalised_and_ignores_units_and_order(diffuse):
    (X, y), rng = diffuse, np.random.default_rng(2)
    fit = fit_model(Data.of(X, y))
    rows, columns, units = rng.permutation(70), rng.permutation(120), 10.0 ** rng.uniform(-4, 4, 120)
    other = fit_model(Data.of((X * units)[rows][:, columns], -y[rows]))
    assert fit.tuning.criterion == "average"
    assert fit.transform(X).var() == pytest.approx(1)
    np.testing.assert_allclose(other.components, (fit.components / units)[:, columns], rtol=1e-6)
    np.testing.assert_allclose(other.held_out, fit.held_out[rows], atol=1e-8)


def test_the_copy_honours_d_groups_and_forced_variables(diffuse):
    groups = np.arange(120) // 2
    fit = fit_model(Data.of(*diffuse), n_components=2, groups=groups, always_include=[100])
    assert (fit.tuning.criterion, fit.solution.d) == ("average", 2)
    assert {100, 101} <= set(fit.support)
    assert set(np.bincount(groups[fit.support])) == {0, 2}
