import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power, orth, subspace_angles

from sparsegev import Data, Outcome, UnsupportedError, fit_model, simulate
from sparsegev.study import metrics


def outcome_of(scenario, d, s, **settings):
    train, test = (simulate(scenario, n=150, p=30, seed=seed, **settings) for seed in (0, 1))
    data = Data.of(train.X, train.y)
    return Outcome(fit_model(data, n_components=d, sparsity=s), data, Data.of(test.X, test.y), train.basis)


@pytest.mark.parametrize(("d", "s"), [(1, 3), (2, 5), (2, 12), (3, 9)])
def test_metrics_match_their_dense_definitions(d, s):
    outcome = outcome_of("tang_b", d, s, rho=0.5)
    A, B, S = outcome.fit.components.T, outcome.truth, np.cov(outcome.train.X.T, bias=True)
    cosines = np.cos(subspace_angles(A, B))
    assert metrics.max_correlation(outcome) == pytest.approx(cosines.max())
    assert metrics.min_correlation(outcome) == pytest.approx(cosines.min() if d > 1 else 0)
    P, Q = (orth(C) @ orth(C).T for C in (A, B))
    assert metrics.projection_distance(outcome) == pytest.approx(np.linalg.norm(P - Q))
    A, B = (C @ fractional_matrix_power(C.T @ S @ C, -0.5) for C in (A, B))
    assert metrics.loss(outcome) == pytest.approx(np.sum((A @ A.T - B @ B.T) ** 2))

    chosen, active = set(outcome.fit.support), set(range(8))
    assert metrics.active_recovery(outcome) == (active <= chosen)
    assert metrics.inactive_recovery(outcome) == (chosen <= active)
    assert metrics.exact_recovery(outcome) == (chosen == active)
    assert metrics.tpr(outcome) == len(chosen & active) / 8
    assert metrics.fpr(outcome) == len(chosen - active) / 22
    with pytest.raises(UnsupportedError, match="one true direction"):
        metrics.direction_mse(outcome)
    with pytest.raises(UnsupportedError, match="numeric response"):
        metrics.accuracy(outcome)


def test_both_mean_squared_errors():
    outcome = outcome_of("mohammed", 1, 6)
    a, b = (v.ravel() / np.linalg.norm(v) for v in (outcome.fit.components, outcome.truth))
    assert metrics.direction_mse(outcome) == pytest.approx(min(np.sum((a - b) ** 2), np.sum((a + b) ** 2)))
    line = np.polyfit(outcome.train.X @ a, outcome.train.y, 1)
    errors = outcome.test.y - np.polyval(line, outcome.test.X @ a)
    assert metrics.prediction_mse(outcome) == pytest.approx(np.mean(errors**2))


def test_the_second_papers_design():
    drawn = simulate("mohammed", n=40_000, p=20, r=0.75, s=5)
    Z = np.column_stack([np.log(drawn.X[:, 5:12]), drawn.X[:, 12:]])
    C = np.corrcoef(Z.T)
    # Within a block the correlation is a^2 / (1 + a^2), and a^2 is 3, 9 and 81.
    assert [C[0, 1], C[2, 6], C[7, 12], C[12, 13]] == pytest.approx([3 / 4, 9 / 10, 81 / 82, 0], abs=0.015)
    assert np.abs(drawn.X[:, :5]).max() <= 1 and Z.std(axis=0) == pytest.approx(1, abs=0.02)
    assert drawn.basis[:6, 0].tolist() == [0.2, 1.3, 0.2, 1.3, 0.2, 0]
    assert np.bincount(drawn.groups).tolist() == [7, 5, 6, 1, 1]


def test_the_spiked_covariance():
    drawn = simulate("spiked", n=40_000, p=8, s=5, d=2, spike=6)
    expected = np.eye(8) + drawn.basis @ np.diag([6, 3]) @ drawn.basis.T
    assert np.cov(drawn.X.T) == pytest.approx(expected, abs=0.08)
    assert drawn.basis.T @ drawn.basis == pytest.approx(np.eye(2)) and drawn.support.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]
