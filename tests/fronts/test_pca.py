from itertools import combinations

import numpy as np
import pytest
from sklearn.decomposition import PCA

from sparsegev import InputError, SparsePCA


def spiked(n, p, blocks, seed=0):
    """Noise, plus a factor for each (columns, loading)."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    for columns, loading in blocks:
        X[:, columns] += loading * rng.standard_normal((n, 1))
    return X


def test_with_every_variable_it_is_plain_pca():
    X = spiked(50, 7, [(range(3), 1)]) * np.arange(1, 8) + 5
    ours, plain = SparsePCA(3, 7).fit(X), PCA(3).fit(X)
    assert ours.components_ == pytest.approx(plain.components_)
    assert ours.explained_variance_ == pytest.approx(plain.explained_variance_)
    assert ours.explained_variance_ratio_ == pytest.approx(plain.explained_variance_ratio_)
    assert ours.transform(X) == pytest.approx(plain.transform(X))


@pytest.mark.parametrize("d", [1, 2])
def test_agrees_with_enumeration(d):
    rng = np.random.default_rng(d)
    X = rng.standard_normal((40, 10)) @ rng.standard_normal((10, 10))
    S = np.cov(X.T, bias=True)
    best = max(np.linalg.eigvalsh(S[np.ix_(A, A)])[-d:].sum() for A in combinations(range(10), 4))
    assert SparsePCA(d, 4).fit(X).objective_ == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("blocks", [[(range(10), 0.8)], [(range(5), 1.3), (range(5, 10), 0.9)]])
def test_defaults_recover_a_spiked_covariance(blocks, seed):
    pca = SparsePCA().fit(spiked(200, 400, blocks, seed) * 1e-3)
    assert (pca.n_components_, pca.get_support(indices=True).tolist()) == (len(blocks), list(range(10)))
    assert pca.signal_


def test_copies_count_and_constants_do_not():
    X = spiked(100, 6, [])
    X[:, 4], X[:, 5] = X[:, 0], 0.1
    pca = SparsePCA(1, 2).fit(X)
    assert pca.get_support(indices=True).tolist() == [0, 4]
    assert pca.explained_variance_ratio_ == pytest.approx(2 * X[:, 0].var() / X.var(axis=0).sum())


def test_s_may_exceed_n_but_d_may_not():
    X = spiked(8, 40, [])
    assert SparsePCA(2, 20).fit(X).get_support().sum() == 20
    with pytest.raises(InputError, match="from 1 to 7"):
        SparsePCA(8, 20).fit(X)


def test_the_ratio_counts_screened_out_columns():
    X = spiked(100, 30, [(range(3), 2)])
    pca = SparsePCA(1, 3, screen=5).fit(X)
    assert pca.explained_variance_ratio_ == pytest.approx(pca.transform(X).var() / X.var(axis=0).sum())


def test_a_table_too_wide_for_a_dense_covariance():
    pca = SparsePCA(1, 4).fit(spiked(40, 50_000, [(range(4), 3)]))
    assert pca.get_support(indices=True).tolist() == [0, 1, 2, 3]


def test_noisier_columns_are_not_components():
    pca = SparsePCA().fit(spiked(200, 300, [(range(10), 1.2)]) * np.linspace(1, 1.5, 300))
    assert (pca.n_components_, pca.get_support(indices=True).tolist()) == (1, list(range(10)))


def test_data_without_noise():
    pca = SparsePCA().fit(spiked(50, 2, []) @ spiked(2, 12, [], seed=1))
    assert pca.n_components_ == 2 and pca.explained_variance_ratio_.sum() == pytest.approx(1)
