"""What the estimators owe to scikit-learn, and to awkward input."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sparsegev import (
    InputError,
    NoSignalWarning,
    Settings,
    SparseCCA,
    SparseGEV,
    SparseLDA,
    SparsePCA,
    SparseSAVE,
    SparseSIR,
)

every = pytest.mark.parametrize("kind", [SparseLDA, SparsePCA, SparseCCA, SparseSAVE])
unitless = pytest.mark.parametrize("kind", [SparseLDA, SparseCCA, SparseSAVE])


def sample(kind, n=300, p=8, seed=0):
    """Data in which columns 0 and 1 are the answer."""
    rng = np.random.default_rng(seed)
    X, noise = rng.standard_normal((n, p)), rng.standard_normal((n, 4))
    index = X[:, 0] + X[:, 1] + 0.3 * noise[:, 0]
    if kind is SparsePCA:
        X[:, :2] += 2 * noise[:, [1]]
    responses = {
        SparseLDA: np.where(index > 0, "high", "low"),
        SparseCCA: np.column_stack([index, noise[:, 1:]]),
    }
    return X, responses.get(kind, index**2)


def chosen(model):
    return model.get_support(indices=True).tolist()


@every
@pytest.mark.filterwarnings("ignore::sparsegev.NoSignalWarning", "ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@every
def test_pipeline_grid_search_and_frames(kind):
    X, y = sample(kind)
    X, y = pd.DataFrame(X, columns=list("abcdefgh")), (y == "high") * 1 if kind is SparseLDA else y
    pipeline = make_pipeline(kind(), Ridge()).set_output(transform="pandas")
    name = kind.__name__.lower()
    best = (
        GridSearchCV(pipeline, {f"{name}__sparsity": [3, 4]}, cv=2, error_score="raise")
        .fit(X, y)
        .best_estimator_
    )
    assert {0, 1} <= set(chosen(best[0]))
    assert best[0].transform(X).columns.tolist() == [f"{name}0"]
    with pytest.raises(ValueError, match="same order"):
        best[0].transform(X[list("bacdefgh")])


@every
@pytest.mark.parametrize("tuning", ["auto", "cv"])
def test_row_order_and_sparse_storage_do_not_matter(kind, tuning):
    X, y = sample(kind)
    order, expected = np.argsort(X[:, 0] + X[:, 1]), kind(tuning=tuning).fit(X, y)
    assert {0, 1} <= set(chosen(expected))
    for data in ((X[order], y[order]), (csr_array(X), y)):
        assert kind(tuning=tuning).fit(*data).components_ == pytest.approx(expected.components_)


@unitless
@pytest.mark.parametrize(("n", "p"), [(300, 8), (80, 120)])
def test_units_do_not_matter(kind, n, p):
    X, y = sample(kind, n, p)
    units = np.logspace(-6, 6, p)
    plain, scaled = kind().fit(X, y), kind().fit(X * units, y * [1e5, 1, 1e-5, 3] if kind is SparseCCA else y)
    assert scaled.components_ * units == pytest.approx(plain.components_)


@every
def test_float32_with_large_means(kind):
    X, y = sample(kind)
    shifted = kind().fit((X + 1e4).astype(np.float32), y)
    assert shifted.components_ == pytest.approx(kind().fit(X, y).components_, abs=1e-2)


@unitless
def test_constants_and_copies_are_set_aside(kind):
    X, y = sample(kind)
    X[:, 5], X[:, 6], X[:, 7] = 0.1, -2 * X[:, 0], 1 - X[:, 2:5].sum(axis=1)
    model = kind().fit(X, y)
    assert (chosen(model), model.fit_.constant.tolist(), model.fit_.twins) == ([0, 1], [5], {6: 0})


@every
def test_groups_and_always_include(kind):
    X, y = sample(kind)
    groups = [0, 1, 1, 2, 2, 3, 3, 4] + [5, 6, 7, 8] * (kind is SparseCCA)
    assert chosen(kind(groups=groups).fit(X, y)) == [0, 1, 2]
    assert chosen(kind(always_include=[7]).fit(X, y)) == [0, 1, 7]


@every
def test_screening_keeps_the_answer(kind):
    model = kind(screen=6, tuning="cv").fit(*sample(kind, p=60))
    assert len(model.fit_.variables) == 6 and {0, 1} <= set(chosen(model))


@every
@pytest.mark.parametrize(("n", "p"), [(300, 8), (60, 200)])
def test_noise_is_not_a_finding(kind, n, p):
    X, y = np.random.default_rng(1).standard_normal((n, p)), sample(kind, n)[1]
    with pytest.warns(NoSignalWarning):
        assert kind().fit(X, y).signal_ is False


@every
def test_bad_input_names_its_cause(kind):
    X, y = sample(kind)
    for settings in ({"n_components": 9}, {"sparsity": 13}, {"n_components": 1, "sparsity": 0}):
        with pytest.raises(InputError, match=r"from \d+ to \d+|at least 1"):
            kind(**settings).fit(X, y)
    X[17, 3] = np.nan
    with pytest.raises(InputError, match=r"columns x?3 and rows 17"):
        kind().fit(X, y)


def test_the_second_table_may_be_called_y_or_Y():
    X, Y = sample(SparseCCA)
    expected = SparseCCA().fit(X, Y)
    for cca in (SparseCCA().fit(X, y=Y), SparseCCA().fit(X, Y=Y)):
        assert cca.transform(X, Y=Y)[1] == pytest.approx(expected.transform(X, y=Y)[1])
    assert SparseGEV("cca").fit(X, Y).transform(X) == pytest.approx(expected.transform(X))


@pytest.mark.parametrize("kind", [SparsePCA, SparseCCA, SparseSAVE])
def test_weights_are_refused_by_name(kind):
    with pytest.raises(InputError, match="does not support sample weights"):
        kind().fit(*sample(kind), sample_weight=np.arange(300))


@every
@pytest.mark.parametrize("library", ["polars", "pyarrow", "anndata"])
def test_other_libraries_tables_are_read_as_pandas_is(kind, library):
    module, (X, y) = pytest.importorskip(library), sample(kind)
    frame = pd.DataFrame(X, columns=list("abcdefgh")).rename(index=str)
    if library == "anndata":
        table = module.AnnData(frame)
    else:
        table = getattr(module, "DataFrame" if library == "polars" else "table")(frame.to_dict("list"))
    model = kind(always_include=["h"]).fit(table, y)
    assert model.feature_names_in_.tolist() == list("abcdefgh")
    assert model.transform(table) == pytest.approx(kind(always_include=[7]).fit(X, y).transform(X))


@pytest.mark.parametrize("kind", [SparseLDA, SparseCCA])
def test_pandas_objects_are_paired_by_their_index(kind):
    (X, y), ids = sample(kind), [f"s{i}" for i in range(300)]
    frame = pd.DataFrame(X, index=ids)
    reversed_y = (pd.DataFrame if kind is SparseCCA else pd.Series)(y, index=ids).iloc[::-1]
    model, expected = kind().fit(frame, reversed_y), kind().fit(X, y)
    assert model.components_ == pytest.approx(expected.components_)
    assert model.score(frame, reversed_y) == pytest.approx(expected.score(X, y))


def test_a_frame_may_have_text_empty_cells_and_samples_with_no_response():
    X, y = sample(SparseLDA)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    frame["b"] = np.array(["low", "middle", "top"])[np.digitize(X[:, 1], [-0.5, 0.5])]
    frame.loc[3, "a"], labels = np.nan, pd.Series(y).mask(np.arange(300) == 5)
    with pytest.warns(UserWarning, match="no response"):
        lda = SparseLDA().fit(frame, labels)
    assert chosen(lda) == [0, 1] and lda.classes_.tolist() == ["high", "low"]
    assert lda.score(frame, y) > 0.8 and any("Imputed 1 empty cell" in note for note in lda.notes_)


def test_an_empty_cell_of_a_new_frame_gets_the_training_mean():
    X, y = sample(SparseLDA)
    lda, new = SparseLDA().fit(pd.DataFrame(X), y), X[:3].copy()
    new[0, [0, 5]] = np.nan
    expected = lda.transform(np.where(np.isnan(new), X.mean(axis=0), new))
    assert lda.transform(pd.DataFrame(new)) == pytest.approx(expected)
    with pytest.raises(InputError, match="NaN"):
        lda.transform(new)


def test_both_of_cca_s_tables_are_prepared():
    X, Y = sample(SparseCCA)
    X, second = np.exp2(X + 6) - 1, pd.DataFrame({"size": np.exp2(Y[:, 1] + 6) - 1})
    second["grade"] = np.array(["i", "ii", "iii"])[np.digitize(Y[:, 0], [-0.7, 0.7])]
    cca = SparseCCA(1, preprocess="log").fit(X, second)
    assert (cca.x_support_.tolist(), cca.y_support_.tolist()) == ([0, 1], [1])
    assert cca.correlations(X, second) == pytest.approx(cca.correlations_)
    assert cca.transform(X) == pytest.approx(cca.transform(X, second)[0])


def test_the_polish_is_reported_in_the_units_of_x():
    X, noise = sample(SparsePCA, n=1000)[0], np.random.default_rng(1).standard_normal(1000)
    y = np.tanh(X[:, 2] + X[:, 3]) + 0.1 * noise
    sir, scaled = (SparseSIR(polish=True).fit(each, y) for each in (X, 10 * X))
    assert sir.polished_ and np.array_equal(sir.standard_errors_ > 0, sir.components_ != 0)
    assert 10 * scaled.standard_errors_ == pytest.approx(sir.standard_errors_)
    plain = SparseSIR(polish=False).fit(X, y)
    assert not plain.polished_ and plain.standard_errors_ is None


def test_every_setting_is_a_parameter_of_some_estimator_with_the_same_default():
    parameters = {"transform": None} | SparseGEV().get_params() | SparseLDA().get_params()
    assert Settings(**{name: parameters[name] for name in vars(Settings())}) == SparseGEV().settings()
