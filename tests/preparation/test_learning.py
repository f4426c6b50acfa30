"""Transforms and imputation, against scikit-learn, SciPy and the formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.impute import SimpleImputer

from sparsegev import Data, InputError, Settings
from sparsegev.preparation import describe, encode, learn, learning, table_data

TRANSFORMS = ["log", "logcpm", "clr", "rank"]


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    return rng.poisson(np.exp(rng.normal(1, 1.5, (60, 12)))).astype(float)


def with_gaps(X):
    return np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)


def as_table(X, **fields):
    return replace(encode(Data.of(X), {}), **fields)


def prepared(data, **settings):
    return learn(data, Settings(**settings))(data).X


def test_clean_data_need_nothing(counts):
    assert learn(Data.of(counts), Settings()) is None
    assert learn(table_data(pd.DataFrame(counts)), Settings()) is None


def test_new_samples_are_imputed_by_the_training_means(counts):
    data = as_table(with_gaps(counts))
    train, test = data.take(np.arange(40)), data.take(np.arange(40, 60))
    expected = SimpleImputer().fit(train.X).transform(test.X)
    np.testing.assert_allclose(learn(train, Settings())(test).X, expected)
    assert np.isnan(test.X).any()


def test_whole_number_weights_impute_as_repeated_rows(counts):
    weights = np.arange(60) % 3
    data = as_table(with_gaps(counts), weights=weights.astype(float))
    repeated = as_table(data.X.repeat(weights, axis=0))
    np.testing.assert_allclose(learn(data, Settings()).fill, learn(repeated, Settings()).fill)


def test_the_transforms_follow_their_formulas(counts):
    data, shares = Data.of(counts), counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(prepared(data, transform="log"), np.log2(1 + counts))
    np.testing.assert_allclose(prepared(data, transform="logcpm"), np.log2(1 + 1e6 * shares))
    logs = np.log(shares + shares[shares > 0].min())
    np.testing.assert_allclose(prepared(data, transform="clr"), logs - logs.mean(axis=1, keepdims=True))
    scores = stats.norm.ppf(stats.rankdata(counts, axis=0) / 61)
    np.testing.assert_allclose(prepared(data, transform="rank"), scores, atol=1e-12)


def test_log_does_not_flatten_small_values(counts):
    np.testing.assert_allclose(prepared(Data.of(counts / 1e6), transform="log"), np.log2(1 + counts))


@pytest.mark.parametrize("transform", ["logcpm", "clr"])
def test_a_samples_depth_does_not_matter(counts, transform):
    preparation = learn(Data.of(counts), Settings(transform=transform))
    deeper = counts * np.arange(1, 61)[:, None]
    np.testing.assert_allclose(preparation(Data.of(deeper)).X, preparation(Data.of(counts)).X, atol=1e-12)


@pytest.mark.parametrize("transform", [None, *TRANSFORMS])
def test_sparse_data_and_single_columns_give_the_same(counts, transform):
    dense = as_table(with_gaps(counts))
    dense.X[:40, 3] = np.nan
    thin, expected = as_table(sparse.csr_array(dense.X)), prepared(dense, transform=transform)
    preparation = learn(thin, Settings(transform=transform))
    X = preparation(thin).X
    assert sparse.issparse(X) == (transform not in ("clr", "rank"))
    np.testing.assert_allclose(sparse.csr_array(X).toarray(), expected, atol=1e-12)
    np.testing.assert_allclose(preparation.columns(thin.X, np.array([7, 2])), expected[:, [7, 2]], atol=1e-12)
    assert preparation.set_aside.tolist() == [3]
    assert not len(learn(thin, Settings(transform=transform, adjust_for=[3])).set_aside)


def test_covariates_and_other_tables_stay_out_of_a_samples_total(counts):
    age = np.linspace(-30, 30, 60)
    X = prepared(Data.of(np.column_stack([counts, age])), transform="clr", adjust_for=[12])
    np.testing.assert_allclose(X, np.column_stack([prepared(Data.of(counts), transform="clr"), age]))
    both = prepared(replace(Data.of(counts), split=5), transform="logcpm")
    np.testing.assert_allclose(both[:, 5:], prepared(Data.of(counts[:, 5:]), transform="logcpm"))


def test_values_that_cannot_be_prepared_are_named(counts, monkeypatch):
    frame = pd.DataFrame(counts, columns=list("abcdefghijkl"))
    with pytest.raises(InputError, match="negative values in c"):
        prepared(table_data(frame.assign(c=-9)), transform="log")
    with pytest.raises(InputError, match="infinity in columns d"):
        prepared(table_data(frame.assign(c=np.nan, d=np.inf)))
    with pytest.raises(InputError, match="NaN"):
        prepared(Data.of(with_gaps(counts)), transform="log")
    monkeypatch.setattr(learning, "MAX_DENSE", 100)
    with pytest.raises(InputError, match="limit is 100"):
        prepared(Data.of(sparse.csr_array(counts)), transform="clr")


def test_raw_counts_get_a_hint_and_other_whole_numbers_none(counts):
    rng = np.random.default_rng(0)
    for X in (counts, counts / counts.sum(axis=1, keepdims=True)):
        assert "raw counts" in describe(Data.of(X), None)[0]
    for X in (rng.integers(3, size=(60, 12)), rng.integers(256, size=(60, 12)), np.log1p(counts)):
        assert describe(Data.of(X), None) == []
