import numpy as np
import statsmodels.api as sm

from sparsegev import Data, fit_model
from sparsegev.model.predictors import Link, fit_predictor


def test_a_linear_link_is_weighted_least_squares():
    rng = np.random.default_rng(0)
    inputs, weights = rng.standard_normal((300, 3)) * [1, 1, 1e4] + [0, 0, 1e6], rng.exponential(size=300)
    y = inputs @ [1, -1, 1e-4] + rng.standard_normal(300)
    link = Link.fit(inputs, y, weights, n_covariates=1)
    expected = sm.WLS(y, sm.add_constant(inputs), weights).fit().params
    np.testing.assert_allclose([link.intercept, *link.slopes], expected)


def test_covariates_enter_linearly_beside_a_curve():
    rng = np.random.default_rng(0)
    inputs, new = rng.uniform(-2, 2, (500, 2)), rng.uniform(-1.9, 1.9, (50, 2))
    y = np.sin(2 * inputs[:, 0]) + 3 * inputs[:, 1] + 0.1 * rng.standard_normal(500)
    link = Link.fit(inputs, y, n_covariates=1)
    assert link.centres.shape[1] == 1
    np.testing.assert_allclose(link.predict(new), np.sin(2 * new[:, 0]) + 3 * new[:, 1], atol=0.08)

    alone = Link.fit(inputs[:, 1:], y, n_covariates=1)
    np.testing.assert_allclose(
        alone.predict(new[:, 1:]), np.polyval(np.polyfit(inputs[:, 1], y, 1), new[:, 1])
    )


def test_samples_of_weight_zero_do_not_count():
    scores = np.random.default_rng(0).standard_normal((200, 1))
    y, weights = scores[:, 0] ** 2, np.repeat([0.0, 2.0], 100)
    y[:100], scores[:100] = 1e6, 50
    link, without = Link.fit(scores, y, weights), Link.fit(scores[100:], y[100:])
    np.testing.assert_allclose(link.predict(scores), without.predict(scores))


def test_copied_rows_are_not_learnt_by_heart():
    rng = np.random.default_rng(0)
    for _ in range(10):
        table = np.repeat(rng.standard_normal((16, 41)), 3, axis=0) + 0.01 * rng.standard_normal((48, 41))
        data = Data.of(table[:, 1:], table[:, 0])
        assert len(fit_predictor(fit_model(data, sparsity=1), data).heights) == 0


def test_only_a_precise_link_extrapolates():
    rng = np.random.default_rng(0)
    scores, noise = np.linspace(-1, 1, 200)[:, None], rng.standard_normal(200)
    precise, noisy = (Link.fit(scores, scores[:, 0] + size * noise) for size in (0.001, 0.4))
    np.testing.assert_allclose(precise.predict(np.array([[1.3], [100]])), [1.3, 1.5], atol=0.01)
    assert noisy.predict(np.array([[100.0]])) == noisy.predict(np.array([[1.0]]))


def test_a_stored_link_is_a_plane_plus_bumps_within_its_box():
    low, high, slopes, centres, widths = map(np.array, ([-1, -2], [1, 2], [2, -1], [[0, 1], [1, 0]], [1, 2]))
    link = Link(low, high, 0.5, slopes, centres, np.array([3.0, -1.0]), widths)
    # The first input is clipped to 1.
    np.testing.assert_allclose(
        link.predict(np.array([[4.0, 1.0]])), 1.5 + 3 * np.exp(-1 / 2) - np.exp(-1 / 8)
    )
