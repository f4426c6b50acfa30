"""Arrays that break tools of this kind."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsegev import InputError, NoSignalWarning, SparseSIR


def chosen(X, y, **settings):
    return SparseSIR(**settings).fit(X, y).get_support(indices=True).tolist()


def components(X, y, **settings):
    return SparseSIR(**settings).fit(X, y).components_


@pytest.fixture
def wide():
    """Few samples and many columns, so that folds and shrinkage come into play."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((60, 150))
    return X, X[:, 0] + X[:, 1] + 0.3 * rng.standard_normal(60)


@pytest.mark.parametrize("basis", ["slices", "splines"])
@pytest.mark.parametrize("ties", ["capped", "counts", "boundary"])
def test_heavy_ties(base, basis, ties):
    X, y = base
    y = {
        "capped": np.minimum(y, np.quantile(y, 0.05)),
        "counts": np.ceil(3 * np.maximum(y - np.quantile(y, 0.7), 0)),
        "boundary": y.argsort().argsort() // 40,
    }[ties]
    settings, order = {"basis": basis, "response": "continuous"}, np.random.default_rng(0).permutation(300)
    B = components(X, y, **settings)
    assert np.flatnonzero(B.any(axis=0)).tolist() == [0, 1]
    np.testing.assert_allclose(components(X, -y, **settings), B, atol=1e-6)
    np.testing.assert_allclose(components(X[order], y[order], **settings), B, atol=1e-9)


@pytest.mark.parametrize("n_slices", [2, 4, 5])
def test_minus_y_is_sliced_alike_when_n_is_odd(base, n_slices):
    X, y = base[0][:205], base[1][:205]
    np.testing.assert_allclose(components(X, -y, n_slices=n_slices), components(X, y, n_slices=n_slices))


@pytest.mark.parametrize("classes", [False, True])
def test_folds_ignore_row_order_column_order_units_and_coding(wide, classes):
    X, y = wide
    y = np.digitize(y, [-1, 0.5]) if classes else y
    rng = np.random.default_rng(0)
    rows, columns, units = y.argsort(), rng.permutation(150), 10 ** rng.uniform(-6, 6, 150)
    moved = components((X * units)[rows][:, columns], -y[rows]) * units[columns]
    np.testing.assert_allclose(moved, components(X, y)[:, columns], atol=1e-7)


def test_constant_columns_are_named_and_never_chosen(base):
    X, y = base
    X[:, 3], X[:, 4], X[:, 5] = 0.1, 0, np.arange(300) == 7
    sir = SparseSIR(sparsity=6).fit(X, y)
    assert sir.fit_.constant.tolist() == [3, 4]
    assert sir.get_support(indices=True).tolist() == [0, 1, 2, 5, 6, 7]
    assert {0, 1, 5} <= set(chosen(X, y, tuning="cv", always_include=[5]))  # constant in one fold
    with pytest.raises(InputError, match="constant columns: x3"):
        chosen(X, y, always_include=[3])


@pytest.mark.parametrize("shrinkage", [0, 2])
def test_one_copy_is_chosen_and_its_twin_named(base, shrinkage):
    X, y = base
    X[:, 5], X[:, 6] = X[:, 0], 3 - 2 * X[:, 1]
    sir = SparseSIR(sparsity=4, shrinkage=shrinkage).fit(X, y)
    assert sir.fit_.twins == {5: 0, 6: 1}
    assert sir.get_support()[[0, 1, 5, 6]].tolist() == [True, True, False, False]
    assert chosen(X, y, always_include=[5]) == [1, 5]


def test_columns_that_sum_to_a_constant(base):
    X, y = base
    X[:, 7] = 100 - X[:, :7].sum(axis=1)
    assert chosen(X, y) == [0, 1]
    with pytest.raises(InputError, match="from 1 to 7"):
        chosen(X, y, sparsity=8)


@pytest.mark.parametrize("tuning", ["criterion", "cv"])
def test_every_storage_gives_the_same_answer(base, tuning, tmp_path):
    X, y = base
    X = np.round(X * 64) / 64 * (np.abs(X) > 0.3)
    np.save(tmp_path / "X.npy", X)
    B = components(X, y, tuning=tuning)
    for stored in (
        np.asfortranarray(X),
        (X + 1e4).astype(np.float32),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        sparse.csr_matrix(X),
        sparse.coo_array(X),
        pd.DataFrame(X).astype("Float64"),
        X.tolist(),
    ):
        np.testing.assert_allclose(components(stored, y, tuning=tuning), B, atol=1e-7)


def test_labels_of_any_type_are_classes(base):
    X, y = base
    codes = y.argsort().argsort() // 20
    sir = SparseSIR().fit(X, codes)
    assert sir.fit_.response.describe().startswith("categorical, 15 classes")
    for labels in (codes.astype(str), pd.Categorical(codes * 0.5), pd.Series(codes).astype(str), codes * 1.0):
        np.testing.assert_allclose(components(X, labels), sir.components_, atol=1e-9)
    assert chosen(X, y > 0) == [0, 1]
    assert SparseSIR(response="continuous").fit(X, codes).fit_.response.basis == "splines"


@pytest.mark.filterwarnings("ignore:No variables were sought")
def test_rare_classes(wide):
    X, y = wide
    labels = np.where(y > 0, "high", "low").astype(object)
    labels[:2], labels[2] = "pair", "single"
    assert np.isfinite(components(X, labels)).all()
    assert np.isfinite(components(X, labels, n_components=3)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 3}, r"from 1 to 2 .*3 classes"),
        ({"n_components": 2, "sparsity": 1}, "from 2 to 8"),
        ({"sparsity": 9}, "from 1 to 8"),
        ({"sparsity": 0}, "at least 1"),
        ({"basis": "spline"}, "Did you mean 'splines'"),
        ({"tuning": "dcorr"}, "Did you mean 'dcor'"),
        ({"shrinkage": -1}, "at least 0"),
        ({"always_include": ["age"]}, "no names"),
    ],
)
def test_impossible_settings_state_what_is_allowed(base, settings, message):
    X, y = base
    with pytest.raises(InputError, match=message):
        chosen(X, np.digitize(y, [-1, 1]), **settings)


def test_s_above_the_rank_of_a_wide_table(wide):
    with pytest.raises(InputError, match="from 1 to 59"):
        chosen(*wide, sparsity=60)


@pytest.mark.parametrize("tuning", ["criterion", "cv"])
def test_perfect_separation_gives_the_smallest_model(base, tuning):
    X, y = base
    X[:, 4] = y > 0
    sir = SparseSIR(tuning=tuning).fit(X, y > 0)
    assert sir.get_support(indices=True).tolist() == [4]
    assert sir.objective_ == pytest.approx(1)


def test_missing_values_are_located(base):
    X, y = base
    frame = pd.DataFrame(X.copy(), columns=list("abcdefgh"))
    frame.loc[17, "c"], frame.loc[40, "f"] = np.nan, np.inf
    with pytest.raises(InputError, match="columns 2, 5 and rows 17, 40"):
        chosen(frame.to_numpy(), y)
    with pytest.raises(InputError, match="infinity in columns f and rows 40"):
        chosen(frame, y)
    with pytest.raises(InputError, match="y has NaN or infinity in rows 5"):
        chosen(X, np.where(np.arange(300) == 5, np.nan, y))
    with pytest.raises(InputError, match="rows 0"):
        chosen(X, [None] + ["a", "b"] * 149 + ["a"])
    with pytest.raises(InputError, match="y is constant"):
        chosen(X, np.ones(300))
    with pytest.raises(ValueError, match="0 sample"):
        chosen(X[:0], y[:0])
    with pytest.raises(InputError, match="patient"):
        chosen(frame[["a", "b"]].assign(patient=[f"P{i}" for i in range(300)]), y)


@pytest.mark.parametrize(("n", "p"), [(60, 200), (1000, 100)])
def test_no_signal_is_reported_and_still_transforms(n, p):
    rng = np.random.default_rng(0)
    X, found = rng.standard_normal((n, p)), []
    with pytest.warns(NoSignalWarning):
        for _ in range(10):
            sir = SparseSIR().fit(X, rng.standard_normal(n))
            found.append(sir.signal_)
    assert sum(found) <= 1
    assert np.isfinite(sir.transform(X)).all()


@pytest.mark.filterwarnings("ignore::sparsegev.NoSignalWarning", "ignore:No variables were sought")
def test_extreme_values_are_not_signal():
    rng = np.random.default_rng(0)
    X = rng.random((60, 100)) < 0.03
    assert sum(SparseSIR().fit(X, rng.choice(3, 60, p=[0.7, 0.2, 0.1])).signal_ for _ in range(15)) <= 1


def test_signs_survive_resampling(base):
    X, y = base
    for rows in np.random.default_rng(0).integers(0, 300, (8, 300)):
        assert (components(X[rows], -y[rows], n_components=1)[0, :2] > 0).all()
