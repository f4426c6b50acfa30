import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh

from sparsegev import InputError, Problem, Solution, SolverError, solve
from sparsegev.linalg import eigen
from sparsegev.linalg.operators import Explicit, LowRank

RNG = np.random.default_rng(0)
A, B = RNG.standard_normal((2, 6, 9))
M, S = A @ A.T, B @ B.T


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("M", "Sigma", "message"),
    [
        (np.triu(M), S, "M is not symmetric.*one triangle"),
        (M, np.tril(S), "Sigma is not symmetric"),
        (M, S - 9 * np.eye(6), "Sigma is indefinite"),
        (M, S[:5, :5], "shapes differ"),
        (M[:5], S, "square"),
        (np.where(np.eye(6), np.nan, M), S, "NaN or infinity in row 0"),
    ],
)
def test_bad_matrices_are_named(kind, M, Sigma, message):
    with pytest.raises(InputError, match=message):
        Problem.from_matrices(kind(M), kind(Sigma), d=1, s=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"d": 3, "s": 4}, "d must be .* from 1 to 2"),
        ({"d": 2, "s": 1}, "s must be .* from 2 to 6"),
        ({"d": 1, "s": 7}, "from 1 to 6"),
        ({"d": 1, "s": 2.5}, "whole number"),
        ({"d": 1, "s": 1, "always_include": [0, 1]}, "from 2 to 6"),
        ({"d": 1, "s": 2, "always_include": [6]}, "from 0 to 5"),
        ({"d": 1, "s": 4, "groups": list("aabbcc")}, "from 1 to 3"),
        ({"d": 1, "s": 1, "groups": [0, 1]}, "one label for each"),
    ],
)
def test_impossible_sizes_state_the_range(settings, message):
    with pytest.raises(InputError, match=message):
        Problem.from_matrices(A[:, :2] @ A[:, :2].T, S, **settings)


def test_matrices_alone_need_s():
    with pytest.raises(InputError, match="Give s"):
        solve(Problem.from_matrices(M, S, d=1))


def test_a_misspelt_solver_or_option_gets_a_suggestion():
    problem = Problem.from_matrices(M, S, d=1, s=2)
    with pytest.raises(InputError, match="Did you mean 'splicing'"):
        solve(problem, "splcing")
    with pytest.raises(InputError, match="Did you mean 'rule'"):
        solve(problem, rul="paper")


@pytest.mark.parametrize("matrix", [M, M - S, A[:, :3] @ A[:, :3].T])
def test_solutions_match_a_dense_eigensolver(matrix):
    problem, support = Problem.from_matrices(matrix, S, d=2), [0, 2, 3, 5]
    solution = Solution.on_support(problem, support)
    block, basis = np.ix_(support, support), solution.basis
    np.testing.assert_allclose(solution.eigenvalues, eigh(matrix[block], S[block])[0][::-1][:2])
    np.testing.assert_allclose(basis.T @ S @ basis, np.eye(2), atol=1e-10)
    np.testing.assert_allclose(basis.T @ matrix @ basis, np.diag(solution.eigenvalues), atol=1e-10)
    # Any basis of the same span, however scaled or signed, is put in the same form.
    np.testing.assert_allclose(
        Solution.from_basis(problem, basis @ [[-3, 1], [2, 5]]).basis, basis, atol=1e-10
    )


def test_a_basis_of_low_rank_is_a_point_with_fewer_directions():
    problem = Problem.from_matrices(M, S, d=2)
    assert Solution.from_basis(problem, np.ones((6, 2))).d == 1
    assert Solution.from_basis(problem, np.zeros((6, 2))).d == 0


def test_a_support_is_a_set_of_indices_or_a_mask():
    problem = Problem.from_matrices(np.diag([1.0, 3.0, 2.0]), d=2)
    for support in ([2, 1, 1], {1, 2}, [False, True, True], np.array([1.0, 2.0])):
        solution = Solution.on_support(problem, support)
        assert (solution.support.tolist(), solution.objective) == ([1, 2], 5)
    assert Solution.on_support(problem, []).d == 0
    for support in ([-1, 0], [1, 3], [0.5, 1], [True, False], [[0, 1]]):
        with pytest.raises(SolverError, match="A support must"):
            Solution.on_support(problem, support)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_never_make_a_solution(bad):
    broken, sound = np.array([[2, bad], [bad, 2]]), Explicit(np.eye(2))
    for operators in [(Explicit(broken), sound), (LowRank(broken), sound), (sound, Explicit(broken))]:
        with np.errstate(invalid="ignore"), pytest.raises(SolverError, match="NaN or infinity"):
            Solution.on_support(Problem(*operators, d=1), [0, 1])


def test_a_failure_in_lapack_is_an_error(monkeypatch):
    monkeypatch.setattr(eigen.lapack, "dgesvd", lambda G, **_: (G, np.ones(1), None, 1))
    with pytest.raises(SolverError, match="did not converge"):
        Solution.on_support(Problem.from_matrices(np.ones((2, 2))), [0, 1])
