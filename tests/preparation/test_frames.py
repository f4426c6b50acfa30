"""Data frames as they come, through `analyze` and the estimators."""

import numpy as np
import pandas as pd
import pytest

from sparsegev import InputError, Settings, SparseLDA, SparseSIR, fit_model
from sparsegev.analysis import analyze
from sparsegev.methods import pose
from sparsegev.preparation import describe, encode_like, table_data, table_names, whole_columns, with_response


@pytest.fixture
def table():
    """Predictors with two text columns, and a response that depends on g0 and on one level of `site`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((240, 6)), index=[f"s{i}" for i in range(240)]).add_prefix("g")
    X.insert(1, "site", rng.choice(["Oslo", "Lima", "Pune", "Kiel"], 240))
    X.insert(3, "sex", rng.choice(["F", "M"], 240))
    return X, X["g0"] + 2 * (X["site"] == "Pune") + 0.3 * rng.standard_normal(240)


def test_text_becomes_indicators_and_no_column_changes_its_number(table):
    X = table[0]
    data = table_data(X)
    expected = pd.get_dummies(X, prefix_sep="=", drop_first=True, dtype=float)
    pd.testing.assert_frame_equal(pd.DataFrame(data.X, X.index, data.names), expected, check_like=True)
    assert [name.split("=")[0] for name in data.names[:8]] == table_names(data) == list(X)
    np.testing.assert_array_equal(encode_like(X[:3], data.schema), data.X[:3])
    assert X["sex"].dtype == object


def test_only_three_levels_or_more_make_groups(table):
    X = table[0]
    assert whole_columns(Settings(), table_data(X.drop(columns="site"))).groups is None
    with pytest.raises(InputError, match=r"three or more levels \(site\)"):
        whole_columns(Settings(solver="lasso_sir"), table_data(X))
    adjusted = whole_columns(Settings(adjust_for="site", always_include=[3]), table_data(X))
    assert adjusted.groups is None
    assert (adjusted.adjust_for, adjusted.always_include) == (
        ["site=Lima", "site=Oslo", "site=Pune"],
        ["sex=M"],
    )


@pytest.mark.parametrize("sparsity", ["auto", 2])
def test_a_text_column_enters_whole(table, sparsity):
    analysis = analyze(*table, sparsity=sparsity)
    assert sorted(analysis.variables["variable"]) == ["g0", "site=Lima", "site=Oslo", "site=Pune"]


def test_an_estimator_speaks_of_the_frames_columns(table):
    X, y = table
    sir = SparseSIR().fit(X, y)
    assert X.columns[sir.get_support()].tolist() == ["g0", "site"]
    np.testing.assert_allclose(sir.transform(X[:2]), sir.transform(X)[:2])
    with pytest.raises(InputError, match="'site' has levels that the training samples did not: 'Rome'"):
        sir.transform(X.assign(site="Rome"))


def test_numeric_codes_stay_the_same_levels_beside_an_empty_cell():
    schema = table_data(pd.DataFrame({"stage": pd.Categorical([1, 2, 3] * 4)})).schema
    encoded = encode_like(pd.DataFrame({"stage": [3, None, 1]}), schema)
    np.testing.assert_array_equal(encoded, [[0, 1], [np.nan, np.nan], [0, 0]])


def test_frames_are_imputed_and_arrays_refused(table):
    X, y = table[0].filter(like="g"), table[0]["g0"] > 0
    gappy = X.mask(np.random.default_rng(1).random(X.shape) < 0.05)
    for train in (X, gappy):
        lda = SparseLDA().fit(train, y)
        np.testing.assert_allclose(
            lda.transform(gappy), lda.transform(gappy.fillna(train.mean())), atol=1e-12
        )
    lda, filled = SparseLDA(adjust_for=["g1"]).fit(X, y), gappy.fillna(X.mean())
    np.testing.assert_allclose(lda.predict_proba(gappy), lda.predict_proba(filled), atol=1e-12)
    with pytest.raises(InputError, match="NaN"):
        SparseLDA().fit(gappy.to_numpy(), y)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_libraries_give_the_same(table, library):
    X = table[0].reset_index(drop=True)
    X.loc[3, ["g0", "site"]] = None
    module = pytest.importorskip(library)
    other = module.from_pandas(X) if library == "polars" else module.Table.from_pandas(X)
    np.testing.assert_array_equal(table_data(other).X, table_data(X).X)


def test_what_was_done_is_said(table):
    X, y = table
    X.loc[["s1", "s2"], "g0"], X.loc["s3", "site"], X.loc[X.index[:200], "g5"] = np.nan, "", np.nan
    data = table_data(X, y)
    text = " ".join(describe(data, fit_model(data).preparation))
    for words in ("sex (F, M)", "3 empty cells by the training mean, in g0, site.", "mostly empty: g5."):
        assert words in text


def test_a_fold_learns_from_its_own_rows(table):
    X, y = table
    X.loc["s0", "g0"], X.loc["s239", "g0"] = np.nan, 1000
    fold = pose(table_data(X, y), Settings()).on_rows(np.arange(200))
    assert fold.data.X[0, 0] == pytest.approx(X["g0"][:200].mean())


def test_samples_with_no_response_are_named_and_the_rest_stay_paired(table):
    X, y = table
    y[["s5", "s7"]] = np.nan
    (kept, response, weights), notes = with_response(X, y[::-1], np.arange(240))
    assert notes == ["Set aside for having no response (2 of 240 samples): s5, s7."]
    pd.testing.assert_series_equal(response, y.dropna())
    assert kept.index.tolist() == [f"s{i}" for i in weights]
    assert analyze(X, y).data.n == 238


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"id{i}" for i in range(240)], "240 different values"),
        (["low", *np.arange(239) % 3], "has 'low' in row s0"),
        (["<0.1", *map(str, np.linspace(1, 2, 239))], "has '<0.1' in row s0"),
        (pd.date_range("2020", periods=240), "dates"),
    ],
)
def test_other_text_is_refused(table, column, message):
    with pytest.raises(InputError, match=f"'extra' .*{message}"):
        table_data(table[0].assign(extra=column))
