"""Weights and covariates, against repeated rows and explicit regressions."""

import numpy as np
import pytest
from scipy import sparse

from sparsegev import Data, InputError, Settings, distance_correlation
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.standardized import project
from sparsegev.methods.columns import choose_columns

RNG = np.random.default_rng(0)
X = RNG.poisson(1.0, (80, 24)) + RNG.poisson(1.0, (80, 1)).astype(float)
V = RNG.standard_normal((80, 3)) + X[:, :3]
WEIGHTS = RNG.integers(0, 4, 80)
REPEATED = np.repeat(np.arange(80), WEIGHTS)


def columns_of(X, V=V, weights=None, **settings):
    return choose_columns(Data.of(X, weights=weights), Settings(**settings), V, lambda Z: Z.scale)


def regressed(A, training, covariates):
    design = np.column_stack([np.ones(len(A)), covariates])
    return A - design @ np.linalg.lstsq(design[training], A[training])[0]


@pytest.mark.parametrize("stored", [X, np.asfortranarray(X + 1e5), X.astype(np.int8), sparse.csc_array(X)])
@pytest.mark.parametrize("covariates", [[], [0, 5]])
def test_z_is_the_residual_of_the_repeated_rows(stored, covariates):
    columns = columns_of(stored, weights=WEIGHTS, adjust_for=covariates)
    Z, others, close = columns.Z, np.delete(np.arange(24), covariates), {"atol": 1e-7}
    R = regressed(X, REPEATED, X[:, covariates])[:, others]
    R /= R[REPEATED].std(axis=0)
    dense = np.sqrt(WEIGHTS / WEIGHTS.mean())[:, None] * R
    assert Z.origin.tolist() == others.tolist()
    np.testing.assert_allclose(Z.dense(), dense, **close)
    np.testing.assert_allclose(Z.gram(np.arange(len(others))), np.corrcoef(R[REPEATED].T), **close)
    np.testing.assert_allclose(Z.covariance_with(V), dense.T @ V / 80, **close)
    plain = (X - X[REPEATED].mean(axis=0))[:, others] / Z.scale
    covariances, magnitudes = Z.covariance_and_magnitudes(V, V[:, :2])
    np.testing.assert_allclose(covariances, dense.T @ V / 80, **close)
    np.testing.assert_allclose(magnitudes, np.abs(plain).T @ V[:, :2] / 80, **close)
    np.testing.assert_allclose(Z.plain_variance, plain[REPEATED].var(axis=0))
    np.testing.assert_allclose(Z @ dense[:2].T, dense @ dense[:2].T, atol=1e-6)
    np.testing.assert_allclose(Z.row_norms(), (dense**2).sum(axis=1), rtol=1e-6)
    np.testing.assert_allclose(Z.subset(np.array([1, 4])).dense(), dense[:, [1, 4]], **close)

    both = np.column_stack([Z.basis, columns.Phi])
    np.testing.assert_allclose(both.T @ both / 80, np.eye(4 + len(covariates)), **close)
    np.testing.assert_allclose(Z.basis.T @ dense / 80, 0, **close)
    functions = np.linalg.qr(regressed(V, REPEATED, X[:, covariates])[REPEATED])[0]
    F = R[REPEATED].T @ functions / np.sqrt(len(REPEATED))
    np.testing.assert_allclose(columns.covariances @ columns.covariances.T, F @ F.T, **close)


def test_held_out_samples_use_the_training_regression():
    train, test = np.arange(60), np.arange(60, 80)
    columns = columns_of(X[train], V[train], adjust_for=[0])
    Z, Phi = columns.held_out(Data.of(X[test]), V[test])
    R, U = regressed(X, train, X[:, 0])[:, 1:], regressed(V, train, X[:, 0])
    np.testing.assert_allclose(Z.dense(), R[test] / R[train].std(axis=0), atol=1e-10)
    np.testing.assert_allclose(Phi, U[test] @ np.linalg.lstsq(U[train], columns.Phi)[0], atol=1e-10)


def test_columns_that_add_nothing_are_set_aside():
    table = X.copy()
    table[:, 2], table[:, 3], table[:, 4] = 7 + X[:, 0] - 2 * X[:, 1], 0.1, np.where(WEIGHTS, 0.3, X[:, 4])
    table[:, 6], table[:, 8] = X[:, 5] + X[:, 0], 2 * X[:, 1]
    columns = columns_of(table, weights=WEIGHTS, adjust_for=[0, 1, 8])
    assert (columns.explained.tolist(), columns.constant.tolist(), columns.twins) == ([2], [3, 4], {6: 5})
    assert columns.effective_n == pytest.approx(WEIGHTS.sum() ** 2 / (WEIGHTS @ WEIGHTS) - 2)
    with pytest.raises(InputError, match="takes out wholly: x0, x2"):
        columns_of(table, adjust_for=[0, 1], always_include=[0, 2])
    with pytest.raises(InputError, match="follows from adjust_for"):
        columns_of(table, X[:, :1], adjust_for=[0])


@pytest.mark.parametrize("categorical", [False, True])
def test_distance_correlation_honours_weights_and_covariates(categorical):
    y = np.minimum(X[:, 1] + X[:, 2], 6)
    R = regressed(np.column_stack([y, X]), REPEATED, X[:, 0])
    response = y if categorical else R[:, 0]
    expected = [
        distance_correlation(x[REPEATED], response[REPEATED], categorical=categorical) for x in R.T[2:]
    ]
    Z = columns_of(X, weights=WEIGHTS, adjust_for=[0]).Z
    np.testing.assert_allclose(marginal_distance_correlations(Z, y, categorical=categorical), expected)
    weighted = distance_correlation(R[:, 2], response, categorical=categorical, weights=WEIGHTS)
    assert weighted == pytest.approx(expected[0])


def test_replicates_that_share_a_response_are_one_sample():
    table, patients, y = RNG.standard_normal((90, 5)), np.arange(90) // 3, RNG.standard_normal(90)
    assert Data.of(table, y).effective_n == 90
    for shared in (y[patients], (y > 0)[patients].astype(str), table[patients]):
        assert Data.of(table, shared, batches=patients).effective_n == pytest.approx(30)
    assert Data.of(table[patients], batches=patients).effective_n == pytest.approx(30)
    assert Data.of(table, y, batches=np.arange(90) % 3).effective_n > 85
    repeated = Data.of(X[REPEATED], V[REPEATED], batches=REPEATED)
    assert repeated.effective_n == pytest.approx(Data.of(X, V, weights=WEIGHTS).effective_n)


def test_projection_reads_only_the_chosen_columns():
    table, chosen, B = X.copy(), np.array([2, 9]), V[:2]
    table[5, 0] = np.nan
    np.testing.assert_allclose(project(table, chosen, np.ones(2), B), (X[:, chosen] - 1) @ B)
    with pytest.raises(InputError, match="columns 0 and rows 5"):
        project(table, np.array([0, 9]), np.ones(2), B)
