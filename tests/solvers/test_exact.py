import sys
from dataclasses import replace
from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh, lapack

from sparsegev import (
    Data,
    InputError,
    Problem,
    Settings,
    Solution,
    SolverError,
    UnsupportedError,
    fit_model,
    simulate,
    solve,
)
from sparsegev.methods import pose
from sparsegev_solvers import exact
from sparsegev_solvers.exact import bounds, subtree, tree

KINDS = ["thin", "full", "indefinite", "negative", "from the data"]
SIGMAS = ["identity", "dense", "collinear", "wide", "rounded"]


def enumerate_supports(M, S, d, s, forced=()):
    """Every (objective, support) of the largest size up to s that has no collinear variables, best first."""
    unit = np.where(S.diagonal() > 0, S.diagonal(), np.inf) ** -0.5
    M, S = M * np.outer(unit, unit), S * np.outer(unit, unit)
    for size in range(s, d - 1, -1):
        found = [
            (eigh(M[np.ix_(A, A)], S[np.ix_(A, A)], eigvals_only=True)[-d:].sum(), list(A))
            for A in combinations(range(len(M)), size)
            if set(forced) <= set(A) and np.linalg.eigvalsh(S[np.ix_(A, A)])[0] > 1e-11
        ]
        if found:
            return sorted(found, reverse=True)
    return []


def random_problem(seed, kind, sigma):
    rng = np.random.default_rng([seed, KINDS.index(kind), SIGMAS.index(sigma)])
    p, d = int(rng.integers(7, 11)), int(rng.integers(1, 4))
    s, n = int(rng.integers(d, 7)), 5 if sigma == "wide" else 25
    X = rng.standard_normal((n, p)) + rng.uniform(0, 1.5) * rng.standard_normal((n, 1))
    if sigma == "collinear":
        X[:, 4], X[:, 5], X[:, 6] = -2 * X[:, 1], X[:, 2] + X[:, 3], 0
    if sigma == "rounded":  # a copy whose covariance is a little too large, so Sigma is slightly indefinite
        X[:, 4] = X[:, 1]
    S = np.eye(p) if sigma == "identity" else X.T @ X / n
    if sigma == "rounded":
        S[1, 4] = S[4, 1] = S[1, 1] * (1 + 1e-7)
    G, W = rng.standard_normal((p, p)), rng.standard_normal((n, n))
    M = {
        "thin": G[:, :3] @ G[:, :3].T,
        "full": G @ G.T,
        "indefinite": G + G.T,
        "negative": -G @ G.T,
        "from the data": X.T @ (W + W.T if seed % 2 else W[:, :4] @ W[:, :4].T) @ X,
    }[kind]
    units = 10.0 ** rng.integers(-4, 5, p)
    return M * np.outer(units, units), S * np.outer(units, units), d, s, [0] if seed % 3 == 0 else []


def sir_problem(scenario, d, s, **settings):
    data = simulate(scenario, **settings)
    return replace(pose(Data.of(data.X, data.y), Settings(n_slices=5)).problem, d=d, s=s)


@pytest.fixture
def poor_start(monkeypatch):
    """Start from the first variables, so that the tree has to find the optimum itself."""

    def search(problem, deadline):
        first = Solution.on_support(problem, range(problem.d))
        return SimpleNamespace(optimise=lambda s: None, reach=lambda s: None, solution=lambda units: first)

    monkeypatch.setattr(exact, "Search", search)


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second each time it is read."""
    for module in (exact, tree):
        monkeypatch.setattr(module, "monotonic", count().__next__)


@pytest.mark.parametrize("sigma", SIGMAS)
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_enumeration(kind, sigma, request):
    for seed in range(12):
        if seed == 6:
            request.getfixturevalue("poor_start")
        M, S, d, s, forced = random_problem(seed, kind, sigma)
        solution = solve(Problem.from_matrices(M, S, d=d, s=s, always_include=forced), "exact")
        assert solution.objective == pytest.approx(enumerate_supports(M, S, d, s, forced)[0][0], rel=1e-6)
        assert solution.converged and solution.upper_bound == solution.objective
        assert solution.details["gap"] == 0


@pytest.mark.parametrize("sigma", SIGMAS)
@pytest.mark.parametrize("kind", KINDS)
def test_bound_is_valid_wherever_the_search_stops(kind, sigma, poor_start, ticking):
    stopped = 0
    for seed in range(4):
        M, S, d, s, forced = random_problem(seed, kind, sigma)
        problem = Problem.from_matrices(M, S, d=d, s=s, always_include=forced)
        optimum = enumerate_supports(M, S, d, s, forced)[0][0]
        for limit in (0, 2, 5, 13, 40):
            solution = solve(problem, exact.Exact(time_limit=limit))
            stopped += not solution.converged
            if solution.upper_bound is None:
                assert sigma == "rounded" and solution.details["gap"] is None
            else:
                assert solution.upper_bound >= optimum - 1e-6 * abs(optimum)
                assert solution.details["gap"] == solution.upper_bound - solution.objective
    assert stopped


@pytest.mark.parametrize("sigma", ["identity", "dense", "collinear"])
@pytest.mark.parametrize("kind", KINDS)
def test_lists_the_k_best(kind, sigma):
    for seed in range(4):
        M, S, d, s, forced = random_problem(seed, kind, sigma)
        solution = solve(Problem.from_matrices(M, S, d=d, s=s, always_include=forced), "exact", k_best=12)
        listed, expected = solution.details["best_supports"], enumerate_supports(M, S, d, s, forced)[:12]
        assert [item["objective"] for item in listed] == pytest.approx([value for value, _ in expected])
        assert listed[0] == {"support": solution.support.tolist(), "objective": solution.objective}
        if sigma != "collinear":
            assert [item["support"] for item in listed] == [support for _, support in expected]


@pytest.mark.parametrize("kind", ["thin", "full"])
def test_nearly_orthogonal_variables(kind, poor_start):
    """Here Gershgorin's bounds do the pruning."""
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, G = rng.standard_normal((400, 12)), rng.standard_normal((12, 2 if kind == "thin" else 20))
        M, S, d = G @ G.T, X.T @ X / 400, 1 + seed % 2
        solution = solve(Problem.from_matrices(M, S, d=d, s=4), "exact")
        assert solution.support.tolist() == enumerate_supports(M, S, d, 4)[0][1]


@pytest.mark.parametrize(("d", "s"), [(1, 2), (2, 4), (2, 5)])
def test_two_tables_both_contribute(d, s, poor_start):
    for seed in range(8):
        X = np.random.default_rng(seed).standard_normal((30, 10))
        X[:, 0] += 3 * X[:, 5:8].sum(axis=1)  # one strong pair of directions tempts a split of 1 + 3
        C, same = np.corrcoef(X.T), np.equal.outer(np.arange(10) < 4, np.arange(10) < 4)
        solution = solve(replace(Problem.from_matrices(C * ~same, C * same, d=d, s=s), split=4), "exact")
        ranked = enumerate_supports(C * ~same, C * same, d, s)
        assert solution.support.tolist() == next(A for _, A in ranked if A[d - 1] < 4 <= A[-d])


@pytest.mark.parametrize("sigma", ["dense", "collinear", "wide", "rounded"])
@pytest.mark.parametrize(("d", "k_best"), [(3, 1), (3, 40), (2, 1), (1, 5)])
def test_the_compiled_search_agrees_with_enumeration(sigma, d, k_best, monkeypatch, request):
    calls, search = [], subtree.supports_above
    monkeypatch.setattr(subtree, "supports_above", lambda *args: calls.append(1) or search(*args))
    for seed in range(3):
        if seed == 1:
            request.getfixturevalue("poor_start")
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((8 if sigma == "wide" else 30, 12)).cumsum(axis=1)
        if sigma in ("collinear", "rounded"):
            X[:, 4], X[:, 9] = X[:, 1], X[:, 2] + X[:, 3]
        F, S, forced = X.T @ rng.standard_normal((len(X), 3)), X.T @ X, [0] if seed == 2 else []
        if sigma == "rounded":
            S[1, 4] = S[4, 1] = S[1, 1] * (1 + 1e-7)
        solution = solve(
            Problem.from_matrices(F @ F.T, S, d=d, s=5, always_include=forced), "exact", k_best=k_best
        )
        expected = [value for value, _ in enumerate_supports(F @ F.T, S, d, 5, forced)[:k_best]]
        assert [item["objective"] for item in solution.details["best_supports"]] == pytest.approx(expected)
        assert solution.converged
    assert calls


def test_a_hard_proof_is_the_same_without_the_compiled_search(monkeypatch):
    problem = sir_problem("tang_b", 4, 6, n=120, p=30, rho=0.8)
    compiled = solve(problem, "exact", k_best=3)
    monkeypatch.setattr(tree, "MAX_SUPPORTS", 0)
    plain = solve(problem, "exact", k_best=3)
    assert compiled.details["best_supports"] == plain.details["best_supports"]
    assert 10 * compiled.details["nodes"] < plain.details["nodes"]


def test_a_short_time_limit_never_waits_for_the_compiler(monkeypatch):
    monkeypatch.delitem(sys.modules, subtree.__name__)
    solve(sir_problem("tang_b", 4, 5, n=120, p=20, rho=0.8), "exact", time_limit=3)
    assert subtree.__name__ not in sys.modules


@pytest.mark.parametrize(("routine", "info"), [("dsyevd", 1), ("dtrtri", 1), ("dpotrf", -1), ("dpstrf", -1)])
def test_no_proof_rests_on_a_failed_routine(routine, info, monkeypatch):
    routines = {name: getattr(lapack, name) for name in ("dsyevd", "dtrtri", "dpotrf", "dpstrf")}
    routines[routine] = lambda *args, **options: (*getattr(lapack, routine)(*args, **options)[:-1], info)
    monkeypatch.setattr(bounds, "lapack", SimpleNamespace(**routines))
    with pytest.raises(SolverError, match=routine):
        solve(sir_problem("tang_b", 2, 4, n=60, p=12), "exact")


def test_large_supports(poor_start):
    G = np.random.default_rng(0).standard_normal((38, 38))
    solution = solve(Problem.from_matrices(G + G.T, d=2, s=36), "exact")
    assert solution.support.tolist() == enumerate_supports(G + G.T, np.eye(38), 2, 36)[0][1]


def test_more_variables_than_samples(poor_start):
    problem = sir_problem("tang_b", 2, 3, n=16, p=20)
    best = enumerate_supports(problem.M.dense(), problem.Sigma.dense(), 2, 3)[0]
    assert solve(problem, "exact").support.tolist() == best[1]


@pytest.mark.parametrize(
    ("d", "s", "support", "objective"),
    [(1, 2, [0, 2], 0.9589055), (1, 3, [1, 2, 3], 0.9678971), (2, 2, [1, 3], 1.143762)],
)
def test_iris(d, s, support, objective):
    from sklearn.datasets import load_iris

    X, y = load_iris(return_X_y=True)
    means = np.array([X[y == label].mean(axis=0) for label in y])
    solution = solve(Problem.from_matrices(np.cov(means.T), np.cov(X.T), d=d, s=s), "exact")
    assert solution.support.tolist() == support
    assert solution.upper_bound == pytest.approx(objective, abs=1e-6)


def test_pitprops(real_data):
    M = pd.read_csv(real_data("pitprops")).select_dtypes("number").to_numpy()
    known = {
        1: [1.954000, 2.475331, 2.937479, 3.406155, 3.770960, 3.996190, 4.068607, 4.138647, 4.172638],
        2: [2.956828, 3.838597, 4.391046, 4.936191, 5.439279],
    }
    for d, values in known.items():
        for s, value in enumerate(values, d + 1):
            assert solve(Problem.from_matrices(M, d=d, s=s), "exact").upper_bound == pytest.approx(
                value, abs=1e-6
            )


@pytest.mark.parametrize("rho", [0.0, 0.5])
def test_model_b_needs_few_nodes(rho):
    solution = solve(sir_problem("tang_b", 2, 8, n=1000, p=100, rho=rho), "exact")
    assert solution.converged and solution.details["nodes"] < 300


def test_no_time_still_gives_splicings_answer():
    problem = sir_problem("tang_b", 2, 6, n=60, p=100)
    solution = solve(problem, "exact", time_limit=0)
    assert not solution.converged and len(solution.support) == 6
    assert solution.objective < solution.upper_bound <= 2 + 1e-6


def test_the_tuned_size_is_proved():
    data = simulate("tang_b", n=1000, p=40)
    fit = fit_model(Data.of(data.X, data.y), solver="exact", solver_options={"k_best": 3})
    assert fit.support.tolist() == list(range(8))
    assert fit.solution.upper_bound == fit.solution.objective
    assert len(fit.solution.details["best_supports"]) == 3


def test_forced_variables_may_fill_the_support_or_be_collinear():
    M, S, *_ = random_problem(0, "from the data", "collinear")
    assert solve(Problem.from_matrices(M, S, s=2, always_include=[0, 3]), "exact").support.tolist() == [0, 3]
    copies = solve(Problem.from_matrices(M, S, s=4, always_include=[1, 4]), "exact")
    assert copies.objective == pytest.approx(enumerate_supports(M, S, 1, 3, [1])[0][0])


def test_refusals():
    with pytest.raises(UnsupportedError, match="limited to p = 1000"):
        solve(sir_problem("tang_c", 1, 3, n=20, p=1001), "exact")
    with pytest.raises(UnsupportedError, match="groups"):
        solve(Problem.from_matrices(np.eye(4), s=1, groups=[0, 0, 1, 1]), "exact")
    with pytest.raises(SolverError, match="no support with 2 independent directions"):
        solve(Problem.from_matrices(np.eye(3), np.ones((3, 3)), d=2, s=2), "exact")
    for options in ({"k_best": 0}, {"time_limit": -1}):
        with pytest.raises(InputError, match=next(iter(options))):
            solve(Problem.from_matrices(np.eye(3), s=1), "exact", **options)
