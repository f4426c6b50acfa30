from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag, subspace_angles
from sklearn.model_selection import KFold, cross_val_score

from sparsegev import Data, InputError, Settings, SparseCCA, fit_model
from sparsegev.methods import pose
from sparsegev.methods.two_tables import two_tables


def linked(n, p, q, noises=(0.7,), seed=0):
    """Column k of Y is the sum of columns 2k and 2k + 1 of X, with noise."""
    rng = np.random.default_rng(seed)
    X, Y = rng.standard_normal((n, p)), rng.standard_normal((n, q))
    for k, noise in enumerate(noises):
        Y[:, k] = X[:, 2 * k] + X[:, 2 * k + 1] + noise * Y[:, k]
    return X, Y


def plain_cca(X, Y):
    return np.cos(subspace_angles(X - X.mean(axis=0), Y - Y.mean(axis=0)))[::-1]


def test_operators_match_their_matrices():
    X, Y = linked(30, 5, 3)
    problem = pose(two_tables(X, Y), Settings(method="cca")).problem
    R, B, index = np.corrcoef(np.hstack([X, Y]).T), X[:8, :2], np.array([6, 1, 4])
    within = block_diag(R[:5, :5], R[5:, 5:])
    for operator, A in ((problem.Sigma, within), (problem.M, R - within)):
        assert operator.columns(index) == pytest.approx(A[:, index])
        assert operator.diagonal() == pytest.approx(A.diagonal())
        assert operator @ B == pytest.approx(A @ B)
        assert operator.dense() == pytest.approx(A)


def test_with_every_variable_it_is_plain_cca():
    X, Y = linked(80, 5, 3)
    assert SparseCCA(3, 8).fit(X, Y).correlations_ == pytest.approx(plain_cca(X, Y))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("d", "s"), [(1, 2), (1, 4), (2, 4), (2, 5)])
def test_agrees_with_enumeration_over_supports_with_d_from_each_table(d, s, seed):
    X, Y = linked(100, 6, 4, noises=(), seed=seed)
    Y[:, 0] = X[:, :3].sum(axis=1) + 0.05 * Y[:, 0]  # tempts a support of three columns of X and one of Y
    best = max(
        plain_cca(X[:, A], Y[:, B])[:d].sum()
        for k in range(d, s - d + 1)
        for A in combinations(range(6), k)
        for B in combinations(range(4), s - k)
    )
    cca = SparseCCA(d, s).fit(X, Y)
    assert min(len(cca.x_support_), len(cca.y_support_)) >= d
    assert cca.objective_ == pytest.approx(best)


@pytest.mark.parametrize("shrinkage", [0, 2])
def test_scores_are_canonical_variates(shrinkage):
    X, Y = linked(100, 12, 9, noises=(0.5, 1))
    X[:, 1] += X[:, 0]
    cca = SparseCCA(2, 8, shrinkage=shrinkage).fit(X, Y)
    U, V = cca.transform(X, Y)
    rho = np.diag(cca.correlations_)
    assert np.cov(U.T, V.T, bias=True) == pytest.approx(np.block([[np.eye(2), rho], [rho, np.eye(2)]]))
    assert cca.transform(X) == pytest.approx(U)
    assert (Y - Y.mean(axis=0)) @ cca.y_weights_ == pytest.approx(V)
    assert cca.score(X, Y) == pytest.approx(cca.correlations_.mean())


@pytest.mark.parametrize(("n", "noises"), [(300, (0.7,)), (300, (0.5, 1.0)), (100, (0.5,))])
def test_defaults_recover_the_links(n, noises):
    cca, d = SparseCCA().fit(*linked(n, 300, 100, noises)), len(noises)
    assert (cca.x_support_.tolist(), cca.y_support_.tolist()) == (list(range(2 * d)), list(range(d)))
    assert cca.n_components_ == d and cca.score(*linked(500, 300, 100, noises, seed=1)) > 0.8


def test_nutrimouse_held_out(real_data):
    X, Y = (pd.read_csv(real_data(f"nutrimouse_{name}")).drop(columns="y") for name in ("gene", "lipid"))
    assert cross_val_score(SparseCCA(1, 8), X, Y, cv=KFold(4, shuffle=True, random_state=0)).mean() > 0.6


def test_a_link_spread_over_many_pairs_is_a_signal():
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((2, 40, 100)) + 0.5 * rng.standard_normal((40, 1))
    assert SparseCCA(1, 12, shrinkage=2).fit(X, Y).signal_


def test_bad_tables_name_their_cause():
    X, Y = linked(50, 4, 3)
    frame = pd.DataFrame(Y, columns=list("abc"))
    cca = SparseCCA().fit(X, frame)
    for call, cause in [
        (lambda: SparseCCA().fit(X, Y[1:]), "50 and 49 rows"),
        (lambda: SparseCCA().fit(X, Y * 0), "second table"),
        (lambda: SparseCCA().fit(X, frame.assign(tag=[f"m{i}" for i in range(50)])), "tag"),
        (lambda: SparseCCA().fit(X, Y * [1, np.nan, 1]), "columns y1"),
        (lambda: SparseCCA(2, 3).fit(X, Y), "from 4 to 7"),
        (lambda: SparseCCA(4).fit(X, Y), "from 1 to 3"),
        (lambda: cca.transform(X, Y[:, :2]), "2 columns"),
        (lambda: cca.score(X, frame[list("bac")]), "same order"),
        (lambda: cca.score(X, frame.assign(c=np.inf)), "columns c"),
        (lambda: fit_model(Data.of(X), method="cca"), "two tables"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
