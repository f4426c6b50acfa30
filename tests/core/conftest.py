from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import eigh


@pytest.fixture
def base():
    """The base recipe of the hard inputs: y = x0 + x1 + noise."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 8))
    return X, X[:, 0] + X[:, 1] + 0.3 * rng.standard_normal(300)


@pytest.fixture(scope="session")
def sir_matrices():
    """The between-slice and total covariances, straight from their definitions."""

    def matrices(X, slices):
        centred = X - X.mean(axis=0)
        means = np.array([centred[slices == h].mean(axis=0) for h in slices])
        return means.T @ means / len(X), centred.T @ centred / len(X)

    return matrices


@pytest.fixture(scope="session")
def optimum():
    """The best objective over all supports of s units, by a dense eigensolver."""

    def best(M, S, d, s, groups=None, allowed=lambda support: True):
        groups = np.arange(len(M)) if groups is None else groups
        supports = (np.flatnonzero(np.isin(groups, units)) for units in combinations(np.unique(groups), s))
        return max(
            eigh(M[np.ix_(A, A)], S[np.ix_(A, A)], eigvals_only=True)[-d:].sum()
            for A in supports
            if allowed(A)
        )

    return best
