import numpy as np
import pytest
from scipy import stats

from sparsegev.polish.outcome import LEAST_BLUR, normal_scores
from sparsegev.polish.smoother import BLOCK, Basis, Smoother


def posed(d, n=60):
    rng = np.random.default_rng(d)
    points, weights = rng.standard_normal((d, n)), rng.uniform(1, 9, n)
    return Basis(points, np.ones((1, n))), weights, np.sin(points.sum(axis=0)) + rng.normal(0, weights**-0.5)


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_smoother_is_a_gaussian_process_with_a_flat_prior_on_the_plane(d):
    basis, weights, target = posed(d)
    m, ours, theirs = len(basis.lattice.centres), [], []
    for strength in (0.5, 20):
        smoother = Smoother(basis, weights, strength)
        fitted = smoother.fit(target)
        bumps, plane = basis.rows[:m], basis.rows[m:]
        prior = bumps.T @ np.linalg.inv(strength * basis.lattice.penalty) @ bumps + 1e5 * plane.T @ plane
        covariance = prior + np.diag(1 / weights)
        np.testing.assert_allclose(fitted, prior @ np.linalg.solve(covariance, target), atol=1e-4)
        ours.append(weights @ (target - fitted) ** 2 + smoother.cost())
        theirs.append(-2 * stats.multivariate_normal(cov=covariance).logpdf(target))
    assert np.diff(ours) == pytest.approx(np.diff(theirs), abs=1e-2)


@pytest.mark.parametrize("d", [1, 3])
def test_the_gradient_agrees_with_finite_differences(d):
    basis, weights, target = posed(d)
    smoother = Smoother(basis, weights, 1.0)
    fitted = smoother.fit(target)
    for k, gradient in enumerate(smoother.gradient()):
        moved = Basis(basis.points + 1e-6 * np.eye(d)[k][:, None], np.ones((1, len(target))))
        np.testing.assert_allclose((smoother.coefficients @ moved.rows - fitted) / 1e-6, gradient, atol=1e-4)


def test_a_gram_matrix_in_blocks_is_the_whole_one():
    basis, weights, _ = posed(1, n=2 * BLOCK + 5)
    np.testing.assert_allclose(basis.gram(weights), (basis.rows * weights) @ basis.rows.T, atol=1e-9)


def test_normal_scores_are_the_moments_of_truncated_normals():
    y = np.array([7, 0, 0, 0, 3, 3, 9, 0.0])
    edges = stats.norm.ppf([0, 4 / 8, 6 / 8, 7 / 8, 1])
    mean, variance = stats.truncnorm(edges[:-1], edges[1:]).stats()
    levels = [2, 0, 0, 0, 1, 1, 3, 0]
    np.testing.assert_allclose(normal_scores(y, np.ones(8)), [mean[levels], variance[levels]])


def test_a_whole_number_weight_has_the_normal_score_of_repeated_rows():
    rng = np.random.default_rng(0)
    y, weights = rng.standard_normal(500), rng.integers(1, 4, 500)
    repeated = np.array(normal_scores(np.repeat(y, weights), np.ones(weights.sum())))
    np.testing.assert_allclose(np.repeat(normal_scores(y, weights * 1.0), weights, axis=1), repeated)
    assert repeated[1].min() == LEAST_BLUR
