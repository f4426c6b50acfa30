import numpy as np
import pytest
from scipy.linalg import eigh

from sparsegev import SparseSAVE


def normal(n, p, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p))


def test_with_every_variable_it_is_plain_save():
    X = normal(200, 5) @ normal(5, 5, seed=1)
    y = X[:, 0] * X[:, 1]
    S = np.cov(X.T, bias=True)
    changes = [S - np.cov(X[rows].T, bias=True) for rows in np.split(np.argsort(y), 4)]
    values, vectors = eigh(sum(change @ np.linalg.solve(S, change) for change in changes) / 4, S)
    save = SparseSAVE(2, 5, n_slices=4).fit(X, y)
    assert save.eigenvalues_ == pytest.approx(values[:-3:-1])
    assert np.abs(save.components_) == pytest.approx(np.abs(vectors.T[:-3:-1]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n", "p", "k"), [(300, 8, 2), (300, 600, 2), (800, 300, 4)])
def test_defaults_find_a_symmetric_link(n, p, k, seed):
    X = normal(n, p + 1, seed)
    save = SparseSAVE().fit(X[:, :p], X[:, :k].sum(axis=1) ** 2 + 0.3 * X[:, p])
    assert (save.n_components_, save.get_support(indices=True).tolist()) == (1, list(range(k)))
    assert save.signal_


def test_defaults_find_two_directions():
    X = normal(800, 100)
    save = SparseSAVE().fit(X, (X[:, 0] + X[:, 1]) ** 2 + (X[:, 2] - X[:, 3]) ** 2)
    assert (save.n_components_, save.get_support(indices=True).tolist()) == (2, [0, 1, 2, 3])


def test_classes_that_differ_only_in_spread():
    X, y = normal(300, 50), np.repeat(["calm", "wild"], 150)
    X[150:, 7] *= 3
    assert SparseSAVE().fit(X, y).get_support(indices=True).tolist() == [7]


def test_ties_and_the_sign_of_y():
    X = normal(400, 10)
    y = np.maximum((X[:, 0] + X[:, 1]) ** 2, 2)
    save = SparseSAVE().fit(X, y)
    assert save.get_support(indices=True).tolist() == [0, 1]
    assert SparseSAVE().fit(X, -y).components_ == pytest.approx(save.components_)


def test_more_screened_variables_than_samples():
    X = normal(200, 250)
    save = SparseSAVE(1, 2, screen=250).fit(X, (X[:, 0] + X[:, 1]) ** 2)
    assert np.cov(save.transform(X).T, bias=True) == pytest.approx(1)


@pytest.mark.parametrize("p", [8, 200])
def test_outliers_in_other_columns_do_not_hide_the_link(p):
    X = normal(300, p)
    X[3, 4], X[:, 5:] = 100, np.exp(2 * X[:, 5:])
    assert SparseSAVE().fit(X, (X[:, 0] + X[:, 1]) ** 2).get_support(indices=True).tolist() == [0, 1]
