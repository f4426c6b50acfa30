"""What the default fit finds, on predictors and links that SIR alone gets wrong."""

import numpy as np
import pytest
from scipy import sparse

from sparsegev import Data, fit_model, simulate
from sparsegev.polish import candidates


def finds(fit, support, d):
    return fit.polish is not None and fit.support.tolist() == list(support) and fit.solution.d == d


@pytest.mark.parametrize(
    ("scenario", "error"),
    [
        *((name, 0.09) for name in ("skewed", "curved", "heavy_tailed", "genotypes", "tang_d")),
        *((name, 0.15) for name in ("tang_a", "tang_b", "square", "product")),
        ("variance", 0.3),
    ],
)
def test_the_scenarios_are_recovered(scenario, error, distance):
    data = simulate(scenario, p=100, seed=1)
    fit = fit_model(Data.of(data.X, data.y))
    assert finds(fit, data.support, data.basis.shape[1])
    assert distance(fit, data.basis) < error
    np.testing.assert_allclose(
        np.atleast_2d(np.cov(fit.transform(data.X).T, ddof=0)), np.eye(fit.solution.d), atol=1e-9
    )


@pytest.mark.parametrize(
    ("link", "s", "d"),
    [
        pytest.param(lambda x, e: (x[0] + x[1]) ** 2 + e, 2, 1, id="no signal that SIR sees"),
        pytest.param(lambda x, e: x[0] + x[1] + (x[0] - x[1]) ** 2 + e, 2, 2, id="within the support"),
        pytest.param(
            lambda x, e: x[0] + x[1] + (0.2 + abs(x[2] + x[3])) * e, 4, 2, id="even in the variance"
        ),
        pytest.param(lambda x, e: x[0] + x[1] * x[2] + e, 3, 3, id="a product of two others"),
        pytest.param(lambda x, e: 2 * x[0] + x[1] ** 2 + 2 * abs(x[2]) + np.exp(x[3]) * e, 4, 4, id="four"),
        pytest.param(lambda x, e: np.maximum(x[0] + x[1] ** 2 + e, 1), 2, 2, id="half of y tied"),
        pytest.param(lambda x, e: np.exp(x[0] + x[1] - x[2]), 3, 1, id="no noise"),
    ],
)
def test_other_links_are_recovered(link, s, d):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 60))
    assert finds(fit_model(Data.of(X, link(X.T, 0.4 * rng.standard_normal(1500)))), range(s), d)


def test_many_false_variables_do_not_prop_each_other_up():
    # SIR keeps dozens of these, and with so many loadings the fitted variance could vanish in a tail.
    rng = np.random.default_rng([3, 2, 4])
    X = np.exp(0.7 * rng.standard_normal((1000, 300)) + 0.7 * rng.standard_normal((1000, 1))) / 2 - 0.8
    y = np.tanh(X[:, :4].sum(axis=1) / 2) + 0.2 * rng.standard_normal(1000)
    assert finds(fit_model(Data.of(X, y), tuning="criterion", polish=True), range(4), 1)


@pytest.mark.parametrize("scenario", ["square", "variance"])
def test_a_third_of_the_rows_shortlists_the_same_variables(scenario, monkeypatch):
    monkeypatch.setattr(candidates, "FULL_PASS", 0)
    data = simulate(scenario, p=200, seed=2)
    assert finds(fit_model(Data.of(data.X, data.y)), data.support, 2)


@pytest.mark.parametrize("outer", [lambda total: total, np.exp], ids=["added", "inside the link"])
def test_a_confounder_is_adjusted_for(outer):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 40))
    X[:, :10] += X[:, -1:]
    X[:, 10:13] = rng.standard_normal((1000, 3))
    y = outer((X[:, 0] - X[:, 1] + X[:, 10] ** 2 + 2 * X[:, -1] + 0.4 * rng.standard_normal(1000)) / 3)
    fit = fit_model(Data.of(X, y), adjust_for=[39])
    assert finds(fit, [0, 1, 10], 2)
    scores, covariate = fit.transform(X), np.column_stack([np.ones(1000), X[:, -1]])
    adjusted = scores - covariate @ np.linalg.lstsq(covariate, scores)[0]
    np.testing.assert_allclose(adjusted.T @ adjusted / 1000, np.eye(2), atol=1e-9)


def test_weights_decide_which_samples_count():
    data, rng = simulate("square", n=1500, p=40), np.random.default_rng(0)
    y, weights = data.y.copy(), rng.uniform(0.5, 2, 1500)
    y[:300], weights[:300] = 5 * data.X[:300, 20], 0
    fit = fit_model(Data.of(data.X, y, weights=weights))
    assert finds(fit, data.support, 2)
    without = fit_model(Data.of(data.X[300:], y[300:], weights=7 * weights[300:]))
    np.testing.assert_allclose(fit.loadings, without.loadings, atol=0.01)
    np.testing.assert_allclose(
        np.cov(fit.transform(data.X).T, aweights=weights, ddof=0), np.eye(2), atol=1e-9
    )


@pytest.mark.parametrize("kind", ["sparse", "dask"])
def test_the_form_of_x_does_not_matter(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 40)) * (rng.random((1000, 40)) < 0.3)
    y = X[:, 0] + X[:, 1] + (X[:, 2] + X[:, 3]) ** 2 + 0.3 * rng.standard_normal(1000)
    if kind == "sparse":
        other = sparse.csr_array(X)
    else:
        other = pytest.importorskip("dask.array").from_array(X, chunks=(400, 25))
    dense, fit = fit_model(Data.of(X, y)), fit_model(Data.of(other, y))
    assert finds(fit, range(4), 2)
    np.testing.assert_allclose(fit.loadings, dense.loadings, atol=1e-6)


@pytest.mark.parametrize("scenario", ["tang_b", "square"])
def test_units_and_order_do_not_matter(scenario):
    data, rng = simulate(scenario, p=40), np.random.default_rng(0)
    rows, columns = rng.permutation(1000), rng.permutation(40)
    units = rng.choice([-1, 1], 40) * 10 ** rng.uniform(-3, 3, 40)
    fit = fit_model(Data.of(data.X, data.y))
    other = fit_model(Data.of(((data.X + 5) * units)[rows][:, columns], -3 * data.y[rows]))
    components = (other.components * units[columns])[:, np.argsort(columns)]
    np.testing.assert_allclose(np.abs(components), np.abs(fit.components), atol=1e-6)
    np.testing.assert_allclose(
        other.polish.standard_errors[np.argsort(columns[other.support])],
        fit.polish.standard_errors,
        rtol=1e-4,
    )
