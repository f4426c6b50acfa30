import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import eigh
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sparsegev import SparseSIR, simulate

pytestmark = pytest.mark.filterwarnings("ignore::sparsegev.NoSignalWarning")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks():
    results = check_estimator(SparseSIR(), on_fail=None)
    assert len(results) > 40
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


def test_works_in_a_grid_search_with_data_frames(base):
    X, y = pd.DataFrame(base[0], columns=list("abcdefgh")), base[1]
    pipeline = make_pipeline(SparseSIR(always_include=["h"]), LinearRegression()).set_output(
        transform="pandas"
    )
    search = GridSearchCV(pipeline, {"sparsesir__sparsity": [2, 3]}).fit(X, y)
    sir = search.best_estimator_[0]
    assert sir.feature_names_in_[sir.get_support()].tolist() == ["a", "b", "h"]
    assert sir.transform(X).columns.tolist() == ["sparsesir0"]
    with pytest.raises(ValueError, match="same order"):
        sir.transform(X[X.columns[::-1]])


def test_slices_match_the_textbook_estimator(base, sir_matrices):
    X, y = base
    values, vectors = eigh(*sir_matrices(X, y.argsort().argsort() // 60))
    sir = SparseSIR(3, 8, basis="slices", n_slices=5).fit(X, y)
    np.testing.assert_allclose(sir.eigenvalues_, values[::-1][:3])
    np.testing.assert_allclose(np.abs(sir.components_), np.abs(vectors.T[::-1][:3]), atol=1e-9)


def test_splines_span_the_cubic_b_splines_of_the_rank(base):
    from scipy.interpolate import BSpline

    X, y = base
    knots = np.r_[0, 0, 0, np.linspace(0, 1, 5), 1, 1, 1]
    splines = BSpline.design_matrix((y.argsort().argsort() + 0.5) / 300, knots, 3).toarray()
    X = X - X.mean(axis=0)
    fitted = splines @ np.linalg.lstsq(splines, X)[0]
    expected = eigh(fitted.T @ fitted, X.T @ X)[0][::-1][:4]
    np.testing.assert_allclose(SparseSIR(4, 8).fit(X, y).eigenvalues_, expected)


def test_ais_matches_the_published_eigenvalues(real_data):
    table = pd.read_csv(real_data("ais"))
    X = np.log(table[["SSF", "Wt", "Hg", "Ht", "WCC", "RCC", "Hc", "Ferr"]])
    slices = np.repeat(np.arange(8), [26, 26, 25, 25, 25, 27, 30, 18])[
        table["y"].argsort(kind="stable").argsort()
    ]
    np.testing.assert_allclose(
        SparseSIR(4, 8).fit(X, slices).eigenvalues_, [0.9380, 0.2046, 0.0929, 0.06665], atol=5e-5
    )


@pytest.mark.parametrize("shrinkage", [0, 0.5])
def test_scores_have_identity_covariance(shrinkage):
    data = simulate("tang_b", n=200, p=300, rho=0.5)
    X = data.X * np.arange(1, 301) + 5
    sir = SparseSIR(2, 8, shrinkage=shrinkage).fit(X, data.y)
    np.testing.assert_allclose(sir.transform(X), (X - X.mean(axis=0)) @ sir.components_.T, atol=1e-9)
    np.testing.assert_allclose(np.cov(sir.transform(X).T, bias=True), np.eye(2), atol=1e-9)


@pytest.mark.parametrize("kind", ["dense", "float32", "sparse"])
def test_x_is_neither_copied_nor_kept(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 10_000), dtype=np.float32)
    X *= (X > 2) | (kind != "sparse")
    y = X[:, :3].sum(axis=1) + 0.1 * rng.standard_normal(1500)
    X = {"dense": np.float64, "float32": np.asarray, "sparse": sparse.csr_array}[kind](X)
    tracemalloc.start()
    sir = SparseSIR().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sir.get_support(indices=True).tolist() == [0, 1, 2]
    assert peak < 1500 * 10_000 * 8 / 6
    assert len(pickle.dumps(sir)) < 1e6
