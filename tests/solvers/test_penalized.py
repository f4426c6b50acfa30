"""The five penalised solvers, against cvxpy, scikit-learn, dense eigensolvers and published values."""

import subprocess
import sys
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import PredefinedSplit

from sparsegev import (
    Data,
    InputError,
    Problem,
    Settings,
    SolverError,
    UnsupportedError,
    fit_model,
    simulate,
    solve,
)
from sparsegev.methods import pose
from sparsegev_solvers.group_lasso_sir import clusters
from sparsegev_solvers.lasso_sir.responses import PseudoResponses
from sparsegev_solvers.natural_ssir import NaturalSSIR
from sparsegev_solvers.natural_ssir.growing import GrowingRelaxation
from sparsegev_solvers.penalized import working_set
from sparsegev_solvers.penalized.quadratic import BlockQuadratic
from sparsegev_solvers.seas import SEAS

SPARSE = ["lasso_sir", "group_lasso_sir", "natural_ssir", "seas"]
ALL = [*SPARSE, "ridge"]


def sir(n=200, p=30, d=2, rho=0.5, seed=0, **settings):
    data = simulate("tang_b", n=n, p=p, rho=rho, seed=seed)
    return replace(pose(Data.of(data.X, data.y), Settings(n_slices=5, **settings)).problem, d=d)


def angle(A, B):
    return linalg.subspace_angles(A, B).max()


def quadratic_loss(problem, U, B):
    values, vectors = np.linalg.eigh(problem.Sigma.dense())
    return cp.sum_squares((vectors * np.sqrt(values.clip(0))).T @ B) / 2 - cp.sum(cp.multiply(U, B))


def minimiser(problem, U, penalty):
    quadratic, B = BlockQuadratic(problem), np.zeros(U.shape)
    rows, converged = quadratic.minimise(U, penalty, U[:0])
    B[quadratic.rows] = rows
    assert converged
    return B


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("groups", [None, np.arange(60) % 17])
@pytest.mark.parametrize(("n", "rho"), [(200, 0.5), (30, 0.99), (8, 0.9)])  # n = 8 sweeps through a factor
def test_the_quadratic_agrees_with_cvxpy_and_is_stationary(n, rho, groups, k):
    problem = sir(n, 60, rho=rho, groups=groups, always_include=[40])
    U, penalty = problem.M.factor[:, :k], 0.01
    B = minimiser(problem, U, penalty)
    labels = np.arange(60) if groups is None else groups
    blocks = [labels == g for g in np.unique(labels)]
    limits = [0 if block[40] else penalty * np.sqrt(block.sum()) for block in blocks]

    X = cp.Variable(U.shape)
    loss = quadratic_loss(problem, U, X) + sum(
        w * cp.norm(X[b], "fro") for w, b in zip(limits, blocks, strict=True)
    )
    optimum = cp.Problem(cp.Minimize(loss)).solve("CLARABEL")
    X.value = B
    assert loss.value == pytest.approx(optimum, abs=1e-6)

    G = U - problem.Sigma @ B
    for limit, block in zip(limits, blocks, strict=True):
        if B[block].any():
            assert G[block] == pytest.approx(limit * B[block] / np.linalg.norm(B[block]), abs=1e-6)
        else:
            assert np.linalg.norm(G[block]) <= limit + 1e-6


def test_the_quadratic_is_the_same_without_room_for_columns(monkeypatch):
    problem = sir(100, 150)
    kept = minimiser(problem, problem.M.factor, 0.1)
    monkeypatch.setattr(working_set, "KEPT", 0)
    assert minimiser(problem, problem.M.factor, 0.1) == pytest.approx(kept, abs=1e-7)


def lasso_of(problem, v, penalty):
    Z, response = problem.samples.Z.dense(), problem.samples.Phi @ (v / np.linalg.norm(v))
    return Lasso(penalty, tol=1e-12, max_iter=100_000).fit(Z, response).coef_


@pytest.mark.parametrize(("n", "p"), [(200, 30), (60, 150)])
def test_lasso_sir_is_the_lasso_of_the_pseudo_responses(n, p):
    problem = sir(n, p)
    eta = np.linalg.eigh(problem.M.dense())[1][:, -2:]
    expected = np.column_stack([lasso_of(problem, problem.M.factor.T @ e, 0.08) for e in eta.T])
    solution = solve(problem, "lasso_sir", penalty=0.08)
    assert solution.support.tolist() == np.flatnonzero(expected.any(axis=1)).tolist()
    assert angle(solution.basis, expected) < 1e-5


def test_the_iterated_direction_is_the_lasso_of_its_own_response():
    problem = sir(d=1)
    beta = solve(problem, "lasso_sir", penalty=0.05, iterate=True).basis
    assert angle(beta, lasso_of(problem, problem.M.factor.T @ beta[:, 0], 0.05)[:, None]) < 1e-4
    assert angle(beta, solve(problem, "lasso_sir", penalty=0.05).basis) > 1e-3
    alone = replace(problem, groups=np.arange(30))
    assert angle(beta, solve(alone, "group_lasso_sir", penalty=0.05).basis) < 1e-8


@pytest.mark.parametrize(
    ("solver", "options"), [("lasso_sir", {"iterate": True}), ("group_lasso_sir", {}), ("ridge", {})]
)
def test_no_penalty_is_classical_sir(solver, options):
    problem = sir(p=12)
    vectors = linalg.eigh(problem.M.dense(), problem.Sigma.dense())[1][:, -2:]
    assert angle(solve(problem, solver, penalty=0, **options).basis, vectors) < 1e-3


@pytest.mark.parametrize("largest", [4, 200])
def test_clusters_agree_with_scipy(largest):
    problem = sir(25, 200, rho=0.8)
    distances = 1 - np.abs(problem.Sigma.dense())
    merges = hierarchy.linkage(squareform(distances, checks=False), "average")
    expected = np.arange(200)
    for node in hierarchy.to_tree(merges, rd=True)[1]:
        if node.dist < 0.6 and node.count <= largest:
            expected[node.pre_order()] = node.id
    found = clusters(problem, 0.4, largest)
    assert ((found == found[:, None]) == (expected == expected[:, None])).all()


@pytest.mark.parametrize("groups", [None, np.arange(30) // 3])
def test_the_iteration_settles_on_nearly_collinear_variables(groups, monkeypatch):
    """Making beta orthogonal to the earlier directions, and not v, cycles on such data."""
    settled, alternate = [], PseudoResponses._alternate
    monkeypatch.setattr(PseudoResponses, "_alternate", lambda *args: settled.append(alternate(*args)) or True)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((25, 1)) + 0.01 * rng.standard_normal((25, 30)).cumsum(axis=1)
        data = Data.of(X, X[:, 0] + 0.5 * rng.standard_normal(25))
        fit_model(data, solver="group_lasso_sir", n_components=2, sparsity=6, groups=groups)
    assert settled and all(settled)


@pytest.mark.parametrize(("n", "p"), [(200, 40), (80, 150)])
def test_the_packages_rule_is_each_directions_own_cross_validation(n, p):
    problem = sir(n, p)
    solution = solve(problem, "lasso_sir", rule="package")
    Z, F = problem.samples.Z.dense(), problem.M.factor
    folds = PredefinedSplit((Z * Z).sum(axis=1).argsort().argsort() % 10)
    expected = []
    for v, penalty in zip(np.linalg.svd(F)[2][:2], solution.details["penalties"], strict=True):
        grid = np.abs(F @ v).max() * 0.91 ** np.arange(0.25, 42)
        peer = LassoCV(alphas=grid, cv=folds, tol=1e-9, max_iter=100_000).fit(Z, problem.samples.Phi @ v)
        assert penalty == pytest.approx(peer.alpha_)
        expected.append(peer.coef_)
    assert angle(solution.basis, np.transpose(expected)) < 1e-4


def test_the_packages_rule_refuses_what_it_cannot_honour():
    with pytest.raises(UnsupportedError, match="needs samples"):
        solve(Problem.from_matrices(np.ones((3, 3))), "lasso_sir", rule="package")
    with pytest.raises(UnsupportedError, match="Leave s"):
        solve(replace(sir(), s=5), "lasso_sir", rule="package")
    with pytest.raises(InputError, match="neither penalty"):
        solve(sir(), "lasso_sir", rule="package", penalty=0.1)


def test_clusters_are_the_correlation_blocks():
    rng = np.random.default_rng(0)
    blocks = rng.permutation(np.repeat([0, 1, 2, 3, 4, 5], [6, 4, 3, 1, 1, 1]))
    Sigma = np.where(blocks == blocks[:, None], 0.6, 0.1) + 0.4 * np.eye(16)
    signs = rng.choice([-3.0, 1.0], 16)
    problem = Problem.from_matrices(np.ones((16, 16)), Sigma * np.outer(signs, signs))
    found = clusters(problem, 0.3, 25)
    assert ((found == found[:, None]) == (blocks == blocks[:, None])).all()
    assert np.bincount(clusters(problem, 0.3, 3)).max() <= 3


@pytest.mark.parametrize(("n", "p", "tau"), [(200, 30, 0.5), (40, 120, 2.0), (40, 120, 1e-3)])
@pytest.mark.parametrize("shrinkage", [0, 0.3])
def test_ridge_agrees_with_a_dense_eigensolver(n, p, tau, shrinkage):
    problem = sir(n, p).shrunk(shrinkage)
    S = problem.Sigma.dense()
    vectors = linalg.eigh(problem.M.dense(), S + tau * np.diag(S.diagonal()))[1][:, -2:]
    assert angle(solve(problem, "ridge", penalty=tau).basis, vectors) < 1e-5


def test_ridge_takes_any_matrix():
    A, C = np.random.default_rng(0).standard_normal((2, 9, 9))
    M, S = A + A.T, C @ C.T
    vectors = linalg.eigh(M, S + 0.2 * np.diag(S.diagonal()))[1][:, -3:]
    assert angle(solve(Problem.from_matrices(M, S, d=3), "ridge", penalty=0.2).basis, vectors) < 1e-8


def test_ridge_reproduces_the_ais_eigenvalues(real_data):
    table = pd.read_csv(real_data("ais"))
    X = np.log(table[["SSF", "Wt", "Hg", "Ht", "WCC", "RCC", "Hc", "Ferr"]])
    slices = np.repeat(np.arange(8), [26, 26, 25, 25, 25, 27, 30, 18])[table["y"].argsort().argsort()]
    fit = fit_model(Data.of(X, slices), solver="ridge", solver_options={"penalty": 0}, n_components=4)
    assert fit.solution.eigenvalues == pytest.approx([0.9380, 0.2046, 0.0929, 0.06665], abs=6e-5)


def test_ridge_refuses_what_it_cannot_honour():
    with pytest.raises(UnsupportedError, match="keeps all 30 variables"):
        solve(replace(sir(), s=5), "ridge")
    with pytest.raises(InputError, match="perfectly"):
        solve(sir(20, 40), "ridge", penalty=0)


@pytest.mark.parametrize(("n", "l1", "l2"), [(200, 0.1, 0.05), (200, 0.05, 0.5), (40, 0.2, 0.3)])
def test_seas_agrees_with_cvxpy(n, l1, l2):
    problem = sir(n, 45, d=4)
    B = cp.Variable(problem.M.factor.shape)
    penalty = l1 * cp.sum(cp.norm(B, 2, axis=1)) + l2 * cp.normNuc(B)
    cp.Problem(cp.Minimize(quadratic_loss(problem, problem.M.factor, B) + penalty)).solve("SCS", eps=1e-8)
    left, values, _ = np.linalg.svd(B.value, full_matrices=False)
    solution = next(SEAS(rank_penalty=l2).path(problem, [l1]))
    assert solution.d == (values > 1e-5).sum()
    assert solution.support.tolist() == np.flatnonzero(np.linalg.norm(B.value, axis=1) > 1e-5).tolist()
    assert angle(solution.basis, left[:, : solution.d]) < 1e-2


@pytest.mark.parametrize(("scenario", "d"), [("tang_b", 2), ("tang_c", 1)])
def test_seas_chooses_d(scenario, d):
    data = simulate(scenario, n=800, p=40)
    assert fit_model(Data.of(data.X, data.y), solver="seas").solution.d == d


def test_seas_with_d_given_takes_no_noise_through_a_spare_direction():
    data = simulate("tang_c", rho=0.5)
    fit = fit_model(Data.of(data.X, data.y), solver="seas", n_components=1, n_slices=5)
    assert set(range(8)) <= set(fit.support) and len(fit.support) < 40


def test_seas_matches_its_authors_on_their_model():
    """They report a projection distance of 0.56, with 23 variables and d = 1."""
    distances = []
    for seed in range(6):
        data = simulate("seas_m1", seed=seed)
        fit = fit_model(Data.of(data.X, data.y), solver="seas")
        assert fit.solution.d == 1 and len(fit.support) <= 35
        distances.append(np.sqrt(2) * np.sin(angle(fit.components.T, data.basis)))
    assert np.mean(distances) < 0.6


@pytest.mark.parametrize(
    ("losses", "sizes", "stops"),
    [
        ([-1.6, -1.7, -1.71, -1.705], [40, 30, 40, 30], True),  # wide, nearly perfect and level
        ([-1.6, -1.7, -1.71, -1.705], [10, 8, 10, 8], False),
        ([-0.6, -0.7, -0.71, -0.705], [40, 30, 40, 30], False),
        ([-0.6, -0.5, -0.7, 0.3], [3, 3, 3, 58], True),  # noise has entered
    ],
)
def test_where_seas_stops(losses, sizes, stops):
    assert SEAS().has_turned(sir(20, 60), losses, sizes) == stops


@pytest.mark.parametrize("solver", ["seas", "ridge"])
def test_tuning_goes_past_the_flat_stretch_of_spectra(solver, real_data):
    table = pd.read_csv(real_data("gasoline"))
    train, test = table[table.index % 3 > 0], table[::3]
    fit = fit_model(Data.of(train.drop(columns="y"), train["y"]), solver=solver, n_components=1)
    assert np.corrcoef(fit.transform(test.drop(columns="y").to_numpy())[:, 0], test["y"])[0, 1] ** 2 > 0.9


def test_the_relaxation_converges_on_spectra(real_data):
    table = pd.read_csv(real_data("gasoline"))
    assert fit_model(Data.of(table.drop(columns="y"), table["y"]), solver="natural_ssir").solution.converged


def test_a_repeated_direction_does_not_change_which_variables_join():
    rng = np.random.default_rng(0)
    relaxation = GrowingRelaxation(sir(p=60), np.zeros(60))
    G, B = rng.standard_normal((60, 1)), rng.standard_normal((24, 1))
    expected = relaxation._joining(G.copy(), B, 0.05)
    assert len(expected)
    assert relaxation._joining(G[:, [0, 0]], B[:, [0, 0]], 0.05).tolist() == expected.tolist()


def smooth_curves():
    """Like spectra: neighbouring variables are almost the same."""
    rng = np.random.default_rng(0)
    X = 3 * rng.standard_normal((60, 1)) + 0.01 * rng.standard_normal((60, 30)).cumsum(axis=1).cumsum(axis=1)
    y = X[:, 25] - X[:, 5] + 0.1 * rng.standard_normal(60)
    return replace(pose(Data.of(X, y), Settings(n_slices=5)).problem, d=1)


def hidden_block():
    """The strongest entries are in one block, and the best direction is in another, of weaker ones."""
    pairs = np.kron(np.eye(13), [[1, 0.95], [0.95, 1]])
    return Problem.from_matrices(linalg.block_diag(pairs, 0.5 + 0.5 * np.eye(8), np.eye(4)), d=1)


@pytest.mark.parametrize(
    ("make", "rho"),
    [
        (lambda: sir(p=12), 0.05),
        (lambda: sir(p=40), 0.03),
        (lambda: sir(14, 16), 0.2),
        (hidden_block, 0.2),
        (smooth_curves, 0.02),
    ],
)
def test_the_back_ends_reach_the_same_relaxation(make, rho):
    problem, values = make(), []
    for conic in (True, False):
        relaxed = NaturalSSIR(relaxation_penalty=rho).relax(problem, conic=conic)
        assert relaxed.converged
        values.append(np.vdot(problem.M.block(relaxed.rows), relaxed.P) - rho * np.abs(relaxed.P).sum())
    assert values[0] == pytest.approx(values[1], rel=1e-4)


@pytest.mark.parametrize("groups", [None, np.arange(14) // 2])
def test_the_back_ends_reach_the_same_solution(groups):
    problem = sir(p=14, groups=groups)
    conic, admm = (solve(problem, "natural_ssir", penalty=0.05, backend=b) for b in ("cvxpy", "admm"))
    assert conic.support.tolist() == admm.support.tolist()
    assert angle(conic.basis, admm.basis) < 2e-3


def test_an_inaccurate_status_is_never_an_answer(monkeypatch):
    monkeypatch.setattr(cp.Problem, "status", cp.OPTIMAL_INACCURATE)
    with pytest.raises(SolverError, match="optimal_inaccurate"):
        solve(sir(p=8), "natural_ssir", penalty=0.05, backend="cvxpy")
    assert solve(sir(p=8), "natural_ssir", penalty=0.05).details["backend"] == "admm"


@pytest.mark.parametrize("solver", ALL)
def test_units_column_order_and_storage_do_not_matter(solver):
    data, rng = simulate("tang_b", n=150, p=25, rho=0.5), np.random.default_rng(1)
    order, units = rng.permutation(25), 10.0 ** rng.uniform(-5, 5, 25)
    plain, other = (
        fit_model(Data.of(X, data.y), solver=solver, n_components=2)
        for X in (data.X, sparse.csr_array(data.X[:, order] * units))
    )
    assert sorted(order[other.support]) == plain.support.tolist()
    assert angle(plain.components.T[order], (other.components * units).T) < 1e-3


@pytest.mark.parametrize("solver", SPARSE)
def test_matrices_in_any_units_give_the_fit_of_the_samples(solver):
    problem, units = replace(sir(600, rho=0.0), s=8), 10.0 ** np.linspace(-3, 3, 30)
    scale = np.outer(units, units)
    matrices = Problem.from_matrices(problem.M.dense() * scale, problem.Sigma.dense() * scale, d=2, s=8)
    assert (
        solve(matrices, solver).support.tolist() == solve(problem, solver).support.tolist() == list(range(8))
    )


@pytest.mark.parametrize("solver", SPARSE)
def test_forced_variables_stay_and_s_is_nearly_reached(solver):
    solution = solve(replace(sir(rho=0.2, always_include=[20]), s=12), solver)
    assert 20 in solution.support and 10 <= len(solution.support) <= 12


@pytest.mark.parametrize("solver", ALL)
def test_classes_with_more_variables_than_samples_and_collinear_columns(solver):
    rng, y = np.random.default_rng(0), np.arange(45) % 3
    X = rng.standard_normal((45, 70))
    X[:, :2] += 5 * np.eye(3)[y, :2]
    X[:, 2], X[:, 3] = X[:, 4] + X[:, 5], X[:, 0]
    fit = fit_model(Data.of(X, y), solver=solver)
    assert fit.solution.d == 2 and {0, 1} <= set(fit.support) and 3 not in fit.support


def test_importing_the_solvers_is_light():
    code = "; ".join(f"import sparsegev_solvers.{name}" for name in ALL)
    code += "; import sys; assert not {'cvxpy', 'sklearn', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
