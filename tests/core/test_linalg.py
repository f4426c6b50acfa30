import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from sparsegev import UnsupportedError, distance_correlation, whitener
from sparsegev.linalg import arrays
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.jit import compiled
from sparsegev.linalg.operators import Covariance, Explicit, Identity, LowRank, Shrunk
from sparsegev.linalg.standardized import standardize

RNG = np.random.default_rng(0)
X = (RNG.poisson(1.0, (70, 40)) * RNG.integers(1, 9, 40)).astype(float)
Z = (X - X.mean(axis=0)) / X.std(axis=0)
V = RNG.standard_normal((70, 3))
V -= V.mean(axis=0)

STORAGE = {
    "c": X,
    "fortran": np.asfortranarray(X),
    "float32": np.asfortranarray(X + 1e4, dtype=np.float32),
    "offset": X + 1e7,
    "int8": X.astype(np.int8),
    "strided": np.repeat(X, 2, axis=1)[:, ::2],
    "sparse": sparse.csc_array(X),
    "rows": arrays.RowView(np.vstack([X + 1, X]), np.arange(70, 140)),
}


@pytest.mark.parametrize("storage", STORAGE)
def test_standardized_matches_the_dense_matrix(storage, monkeypatch):
    monkeypatch.setattr(arrays, "TILE", 512)
    view, covariances = standardize(STORAGE[storage], V)
    B, some = np.random.default_rng(1).standard_normal((40, 2)), np.array([3, 9, 20])
    close = {"atol": 1e-7}
    np.testing.assert_allclose(covariances, Z.T @ V / 70, **close)
    np.testing.assert_allclose(view.dense(), Z, **close)
    np.testing.assert_allclose(view @ B, Z @ B, **close)
    np.testing.assert_allclose(view.covariance_with(V + 1), Z.T @ V / 70, **close)
    np.testing.assert_allclose(view.subset(some).gram(np.arange(3)), np.corrcoef(X[:, some].T), **close)
    np.testing.assert_allclose(view.row_norms(), (Z**2).sum(axis=1), rtol=1e-6)
    assert view.rank(100) == 40


def operators():
    S, F = Z.T @ Z / 70, Z[:3].T
    return [
        (Covariance(standardize(X, V)[0]), S),
        (Explicit(S), S),
        (Explicit(sparse.csc_array(S)), S),
        (Identity(40), np.eye(40)),
        (LowRank(F), F @ F.T),
        (Shrunk(Explicit(4 * S), 0.5), 4 * S + 2 * np.eye(40)),
    ]


@pytest.mark.parametrize(("operator", "A"), operators())
def test_operators_match_their_matrices(operator, A, monkeypatch):
    monkeypatch.setattr("sparsegev.linalg.operators.MANY_SAMPLES", 0)
    for index in (
        [5, 1, 30],
        [1, 5],
        [30, 2],
        list(range(40))[::-1],
        [7, 3],
    ):  # through every state of the caches
        index = np.array(index)
        np.testing.assert_allclose(operator.block(index), A[np.ix_(index, index)], atol=1e-12)
        np.testing.assert_allclose(operator.columns(index), A[:, index], atol=1e-12)
    np.testing.assert_allclose(operator.diagonal(), A.diagonal())
    np.testing.assert_allclose(operator @ A[0], A @ A[0], atol=1e-10)
    np.testing.assert_allclose(operator.dense(), A, atol=1e-12)


def test_a_huge_dense_matrix_is_refused():
    with pytest.raises(UnsupportedError, match=r"limited to p = .*splicing"):
        Identity(50_000).dense()


def test_whitener_finds_the_rank_in_any_units():
    A = X[:, :4] @ np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 0]]) * [1e-6, 1, 1e6, 1]
    S = np.cov(A.T)
    T = whitener(S)
    np.testing.assert_allclose(T.T @ S @ T, np.eye(3), atol=1e-9)


def by_definition(x, y):
    a, b = (D - D.mean(axis=0) - D.mean(axis=1)[:, None] + D.mean() for D in (cdist(x, x), cdist(y, y)))
    return np.sqrt((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()))


@pytest.mark.parametrize("categorical", [False, True])
def test_distance_correlation_matches_its_definition(categorical):
    y = np.minimum(X[:, 0] + X[:, 1], 12)  # with ties
    coded = (y[:, None] == np.unique(y)).astype(float) if categorical else y[:, None]
    assert distance_correlation(X[:, :3], y, categorical=categorical) == pytest.approx(
        by_definition(X[:, :3], coded)
    )
    marginal = marginal_distance_correlations(standardize(X, V)[0], y, categorical=categorical)
    np.testing.assert_allclose(marginal, [by_definition(x[:, None], coded) for x in X.T])


def test_a_loop_compiles_when_there_is_nowhere_to_cache_it(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    def double(x):
        return 2 * x

    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(double, cache=True)
    assert compiled(double)(21) == 42
