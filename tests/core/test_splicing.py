from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh
from sklearn.datasets import load_iris

from sparsegev import (
    Data,
    Problem,
    Settings,
    Solution,
    SparseSIR,
    UnsupportedError,
    make_solver,
    simulate,
    solve,
)
from sparsegev.methods import pose
from sparsegev_solvers.splicing.wilks import Wilks


def random_pair(rng, kind, p=11):
    A, B = rng.standard_normal((p, p)), rng.standard_normal((p, p + 5))
    return {"thin": A[:, :4] @ A[:, :4].T, "full": A @ A.T, "indefinite": A + A.T}[kind], B @ B.T


@pytest.fixture(scope="module")
def hard(sir_matrices):
    def matrices(seed, p):
        data = simulate("tang_b", n=120, p=p, rho=0.8, seed=seed)
        return sir_matrices(data.X, data.y.argsort().argsort() // 24)

    return matrices


@pytest.mark.parametrize("identity", [False, True])
@pytest.mark.parametrize("kind", ["thin", "full", "indefinite"])
def test_finds_the_optimum(kind, identity, optimum):
    rng = np.random.default_rng(0)
    for d, s in [(1, 1), (1, 3), (1, 5), (2, 2), (2, 5), (3, 4), (4, 6), (2, 11)]:
        M, S = random_pair(rng, kind)
        S = np.eye(11) if identity else S
        solution = solve(Problem.from_matrices(M, None if identity else S, d=d, s=s))
        assert solution.objective == pytest.approx(optimum(M, S, d, s))
        np.testing.assert_allclose(solution.basis.T @ S @ solution.basis, np.eye(d), atol=1e-9)


@pytest.mark.parametrize("kind", ["thin", "indefinite"])
def test_honours_groups_and_forced_variables(kind, optimum):
    rng, groups = np.random.default_rng(1), np.array([0, 1, 1, 2, 3, 3, 3, 4, 5, 0, 6])
    for _ in range(3):
        M, S = random_pair(rng, kind)
        forced = solve(Problem.from_matrices(M, S, d=2, s=4, always_include=[4, 9]))
        assert forced.objective == pytest.approx(optimum(M, S, 2, 4, allowed=lambda A: {4, 9} <= set(A)))
        both = solve(Problem.from_matrices(M, S, d=2, s=3, groups=groups, always_include=[1]))
        assert both.objective == pytest.approx(optimum(M, S, 2, 3, groups, lambda A: 1 in A))
        assert both.support.tolist() == np.flatnonzero(np.isin(groups, groups[both.support])).tolist()


def test_two_tables_each_give_d_variables(optimum):
    rng, first = np.random.default_rng(2), np.arange(11) < 4
    for d, s in [(1, 2), (1, 5), (2, 4), (2, 6), (3, 6)]:
        C, within = random_pair(rng, "full")[1], first[:, None] == first
        problem = replace(Problem.from_matrices(C * ~within, C * within, d=d, s=s), split=4)
        best = optimum(
            C * ~within, C * within, d, s, allowed=lambda A, d=d: d <= first[A].sum() <= len(A) - d
        )
        assert solve(problem).objective == pytest.approx(best)


@pytest.mark.parametrize("kind", ["thin", "full"])
def test_units_and_column_order_do_not_matter(kind):
    rng = np.random.default_rng(3)
    (M, S), order, units = random_pair(rng, kind, 90), rng.permutation(90), 10 ** rng.uniform(-6, 6, 90)
    moved = [(A * np.outer(units, units))[np.ix_(order, order)] for A in (M, S)]
    one, other = (solve(Problem.from_matrices(*pair, d=2, s=4)) for pair in ((M, S), moved))
    np.testing.assert_allclose(other.basis * units[order, None], one.basis[order], atol=1e-8)


def test_s_above_the_rank_of_sigma_gives_fewer_rows(sir_matrices):
    X = np.random.default_rng(4).standard_normal((12, 70))
    M, S = sir_matrices(X, np.arange(12) % 3)
    solution = solve(Problem.from_matrices(M, S, d=2, s=30))
    assert len(solution.support) <= 11
    assert solution.objective == pytest.approx(2)


def test_a_variable_that_only_helps_in_company_is_found_among_thousands():
    rng = np.random.default_rng(5)
    X = rng.standard_normal((500, 3000))
    y = X[:, 0] + 0.5 * rng.standard_normal(500)
    X[:, 0] += X[:, 1]  # x1 is independent of y, but cancels the noise in x0
    assert SparseSIR().fit(X, y).get_support(indices=True).tolist() == [0, 1]


def test_the_path_never_falls(hard):
    problem = Problem.from_matrices(*hard(0, 100), d=2)
    path = list(make_solver("splicing").path(problem, range(2, 30)))
    assert [len(point.support) for point in path] == list(range(2, 30))
    assert (np.diff([point.objective for point in path]) > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_best_swap_under_the_likelihood_matches_brute_force(seed):
    data = simulate("tang_b", n=150, p=14, rho=0.8, seed=seed)
    problem, active = pose(Data.of(data.X, data.y), Settings()).problem, {1, 9, 10, 12}

    def likelihood(support):
        return -np.log(1 - Solution.on_support(problem, list(support)).eigenvalues).sum()

    subset = Wilks(problem, np.arange(14), active)
    swaps = [(i, j) for i in active for j in set(range(14)) - active]
    assert subset.value == pytest.approx(likelihood(active), abs=1e-5)
    assert subset.best_swap(-np.inf) == max(swaps, key=lambda swap: likelihood(active ^ set(swap)))


def published(M, S, d, s):
    """Algorithm 1, on dense standardised matrices."""
    unit = S.diagonal() ** -0.5
    M, S = M * np.outer(unit, unit), S * np.outer(unit, unit)

    def fit(A):
        values, vectors = eigh(M[np.ix_(A, A)], S[np.ix_(A, A)])
        return values[-d:].sum(), A, values[-d:], vectors[:, -d:]

    current = fit(np.argsort(-np.linalg.norm(eigh(M, S)[1][:, -d:], axis=1))[:s])
    while True:
        _, A, values, B = current
        pull = np.linalg.norm(S[:, A] @ B * values - M[:, A] @ B, axis=1)
        out, into = A[np.argsort(np.linalg.norm(B, axis=1))], [j for j in np.argsort(-pull) if j not in A]
        best = max((fit(np.r_[out[T:], into[:T]]) for T in range(1, min(5, s) + 1)), key=lambda f: f[0])
        if best[0] <= current[0]:
            return sorted(A)
        current = best


@pytest.mark.parametrize("seed", range(6))
def test_the_paper_rule_is_algorithm_1_and_the_default_is_no_worse(seed, hard):
    M, S = hard(seed, 40)
    d = 1 + seed % 3
    problem = Problem.from_matrices(M, S, d=d, s=6)
    paper = solve(problem, rule="paper")
    assert paper.support.tolist() == published(M, S, d, 6)
    assert solve(problem).objective >= paper.objective - 1e-12


def test_the_paper_rule_refuses_what_it_cannot_honour(hard):
    with pytest.raises(UnsupportedError, match="always_include"):
        solve(Problem.from_matrices(*hard(0, 10), d=1, s=3, always_include=[0]), rule="paper")


@pytest.mark.parametrize(
    ("d", "s", "support", "objective"),
    [(1, 2, [0, 2], 0.9589055), (1, 3, [1, 2, 3], 0.9678971), (2, 2, [1, 3], 1.143762)],
)
def test_iris(d, s, support, objective):
    sir = SparseSIR(d, s).fit(*load_iris(return_X_y=True))
    assert sir.get_support(indices=True).tolist() == support
    assert sir.objective_ == pytest.approx(objective, abs=1e-6)


def test_pitprops(real_data):
    M = pd.read_csv(real_data("pitprops")).to_numpy()
    one = [1.954000, 2.475331, 2.937479, 3.406155, 3.770960, 3.996190, 4.068607, 4.138647, 4.172638]
    two = [2.956828, 3.838597, 4.391046, 4.936191, 5.439279]
    for d, known in ((1, one), (2, two)):
        found = [solve(Problem.from_matrices(M, d=d, s=d + 1 + k)).objective for k in range(len(known))]
        np.testing.assert_allclose(found, known, atol=1e-6)


def test_lymphoma(real_data):
    table = pd.read_csv(real_data("lymphoma"))
    assert (
        SparseSIR(2, 10, screen=100, shrinkage=0).fit(table.drop(columns="y"), table["y"]).objective_ >= 1.76
    )
