"""What all four estimators owe to scikit-learn, and to awkward input."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sparsegev import InputError, NoSignalWarning, SparseCCA, SparseLDA, SparsePCA, SparseSAVE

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
