"""Standard errors and p-values."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from sparsegev import Data, fit_model, simulate


def test_a_linear_model_has_the_errors_and_tests_of_least_squares():
    data = simulate("tang_c", n=4000, p=30, rho=0.5)
    y = data.y + 0.04 * data.X[:, 20] + 0.11 * data.X[:, 25]
    fit = fit_model(Data.of(data.X, y), always_include=[20])
    X = data.X[:, fit.support] - fit.mean
    ols = sm.OLS(y - y.mean(), X).fit()

    # The delta method, for b / sqrt(b' Sigma b).
    b, Sigma = ols.params, X.T @ X / len(X)
    length = np.sqrt(b @ Sigma @ b)
    jacobian = (np.eye(len(b)) - np.outer(b, b @ Sigma) / length**2) / length
    errors = np.sqrt(np.diag(jacobian @ ols.cov_params() @ jacobian.T))
    np.testing.assert_allclose(fit.polish.standard_errors[:, 0] / fit.scale, errors, rtol=0.06)
    assert (np.abs(fit.loadings[:, 0] - b / length) < errors / 2).all()

    # Variable 20 was forced in, and 25 was picked from 30.
    assert fit.support[-2:].tolist() == [20, 25]
    z = stats.norm.isf(fit.polish.p_values[-2:] / [1, 30] / 2)
    np.testing.assert_allclose(z, ols.tvalues[-2:], atol=0.35)


@pytest.mark.parametrize("scenario", ["tang_d", "skewed"])
def test_intervals_cover_the_true_loadings(scenario):
    covered = []
    for seed in range(40):
        data = simulate(scenario, n=500, p=10, seed=seed)
        fit = fit_model(Data.of(data.X, data.y), tuning="criterion", polish=True)
        truth = data.basis[fit.support, 0] / (data.X @ data.basis).std()
        truth *= np.sign(truth @ fit.loadings[:, 0])
        covered += list(
            np.abs(fit.loadings[:, 0] - truth) < 1.96 * fit.polish.standard_errors[:, 0] / fit.scale
        )
    assert 0.9 <= np.mean(covered) <= 0.98


def test_the_best_of_many_noise_variables_is_not_called_significant():
    smallest = []
    for seed in range(30):
        data = simulate("tang_c", n=400, p=200, noise=0.5, seed=seed)
        polished = fit_model(Data.of(data.X, data.y), n_components=1, sparsity=9, polish=True).polish
        assert polished.p_values[:8].max() < 1e-10
        assert polished.standard_errors is None or polished.p_values[8] < 0.005
        smallest.append(polished.p_values[8])
    assert np.mean(np.less(smallest, 0.05)) <= 0.15 and np.median(smallest) > 0.3


def test_a_variable_that_is_a_direction_by_itself_has_a_finite_test():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 20))
    y = 0.25 * X[:, 0] + rng.standard_normal(1000)
    (p_value,) = fit_model(Data.of(X, y), polish=True).polish.p_values
    assert stats.norm.isf(p_value / 40) == pytest.approx(sm.OLS(y, X[:, 0]).fit().tvalues[0], rel=0.15)


@pytest.mark.parametrize(
    ("n", "batches", "settings"),
    [(120, None, {}), (1000, np.arange(1000) // 2, {}), (1000, None, {"n_components": 2})],
    ids=["few samples", "batches", "a direction that y does not have"],
)
def test_they_are_left_out_where_they_would_not_be_honest(n, batches, settings):
    data = simulate("tang_c", n=n, p=20, noise=0.3)
    polished = fit_model(Data.of(data.X, data.y, batches=batches), polish=True, **settings).polish
    assert polished.standard_errors is None and polished.p_values is None
