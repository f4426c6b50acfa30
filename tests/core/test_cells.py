"""Gross cells."""

import numpy as np
import pytest
from scipy import sparse

from sparsegev import Data, Settings, Solution, fit_model
from sparsegev.linalg.arrays import patched, take_columns, take_rows
from sparsegev.methods import method_class, pose
from sparsegev.methods.cells import find_gross_cells, normalised_on


def found(X, y=None, **labels):
    cells = find_gross_cells(pose(Data.of(X, y, **labels), Settings("pca" if y is None else "sir")))
    return [] if cells is None else sorted(zip(cells.rows.tolist(), cells.columns.tolist(), strict=True))


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, np.float32, sparse.csr_array])
def test_mistyped_cells_are_found(base, store):
    X, y = base
    X[:, 3], X[:, 4], X[:, 5] = X[:, 3] + 100, X[:, 4] > 0, np.exp(X[:, 5])
    mistakes = {(5, 0): 100, (9, 2): 1e6, (10, 2): -30, (11, 2): 1e6, (20, 3): 0, (30, 4): 99, (40, 5): 1e4}
    for cell, value in mistakes.items():
        X[cell] = value
    assert found(store(X), y) == found(store(X)) == sorted(mistakes)
    assert (5, 0) not in found(store(X), y, weights=np.arange(300) != 5)


@pytest.mark.parametrize("n", [30, 300])
def test_rare_count_and_skewed_columns_are_left_alone(n):
    rng, shape = np.random.default_rng(0), (n, 100)
    tables = [
        rng.random(shape) < 0.02,
        rng.negative_binomial(0.3, 0.1, shape),
        rng.poisson(0.2, shape),
        rng.lognormal(0, 1.5, shape),
        rng.lognormal(size=shape) * (rng.random(shape) < 0.15),
    ]
    assert found(np.hstack(tables)) == []


@pytest.mark.parametrize("method", ["sir", "lda", "save", "pca", "cca"])
def test_the_default_fit_has_the_variables_of_the_clean_table(base, method):
    X, y = base
    X[:, :2] += X[:, :2].sum(axis=1, keepdims=True)
    second = {"sir": y, "lda": y > 0, "save": y * y, "pca": None, "cca": np.column_stack([y, y[::-1]])}[
        method
    ]
    clean = fit_model(method_class(method).data_of(X, second), method=method)
    X[5, 0], X[9, 6] = 100, 1e6
    fit = fit_model(method_class(method).data_of(X, second), method=method)
    assert fit.support.tolist() == clean.support.tolist()
    assert (fit.cells.rows.tolist(), fit.cells.values.tolist(), fit.repaired) == ([5, 9], [100, 1e6], True)


def test_a_stated_problem_is_solved_on_the_table_as_it_is(base, sir_matrices, optimum):
    X, y = base
    X[5, 0], classes = 100, np.digitize(y, [-1, 1])
    fit = fit_model(Data.of(X, classes), solver="exact", sparsity=2, n_components=1)
    assert fit.solution.objective == pytest.approx(optimum(*sir_matrices(X, classes), d=1, s=2))
    assert (fit.cells.rows.tolist(), fit.repaired) == ([5], False)


def test_the_markers_of_a_rare_group_are_left_alone(base):
    X, y = base
    labels = np.where(np.arange(300) < 9, "rare", np.where(y > 0, "high", "low"))
    X[:9, 3] += 50
    assert found(X, labels) == []
    assert len(found(X, y)) == 9
    X[:9, 4] += 50
    assert found(X) == []


def test_bursts_in_many_samples_are_the_nature_of_the_table():
    X = np.random.default_rng(0).standard_normal((200, 60))
    assert len(found(X + 100 * np.eye(200, 60) * (np.arange(60) < 15))) == 15
    assert found(X + 100 * np.eye(200, 60)) == []


@pytest.mark.parametrize("store", [np.asarray, np.int8, sparse.csc_array])
def test_a_patched_matrix_reads_as_the_edited_one(store):
    X = np.arange(30.0).reshape(6, 5)
    edited, rows, columns = X.copy(), np.array([4, 0, 4]), np.array([1, 0, 3])
    edited[rows, columns] = [0.5, 1.5, 2.5]
    view, some = patched(store(X), rows, columns, edited[rows, columns]), np.array([4, 1, 4, 3, 0])
    np.testing.assert_array_equal(take_columns(view, some, slice(2, 6)), edited[2:, some])
    np.testing.assert_array_equal(take_columns(take_rows(view, some), some), edited[np.ix_(some, some)])
    assert X[4, 1] == 21


@pytest.mark.parametrize("method", ["sir", "cca"])
def test_directions_are_normalised_on_the_samples_as_given(base, method):
    X, y = base
    X[5, 0], support = 1e6, np.array([0, 1, 2, 5, 6])
    data = method_class(method).data_of(*((X, y) if method == "sir" else (X[:, :4], X[:, 4:])))
    design = pose(find_gross_cells(pose(data, Settings(method))).repair(data), Settings(method))
    repaired = Solution.on_support(design.problem, support).leading(2)
    solution, mean = normalised_on(data, design, repaired)
    B = solution.loadings / design.columns.Z.scale[support, None]
    scores = [
        (X[:, support] - mean) @ (B * np.isin(support, table)[:, None]) for table in design.tables(data)
    ]
    np.testing.assert_allclose(sum(part.T @ part for part in scores) / 300, np.eye(2), atol=1e-7)
    ratios = solution.loadings[:3, 0] / repaired.loadings[:3, 0]
    np.testing.assert_allclose(ratios / abs(ratios[0]), 1)
