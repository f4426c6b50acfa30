"""Tables that are too large for the usual route: the compiled pass, and Dask arrays."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from sparsegev import Data, InputError, fit_model
from sparsegev.core.inputs import hstack
from sparsegev.linalg import arrays, kernel, passes
from sparsegev.linalg.arrays import RowView, patched, take_columns

dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
RNG = np.random.default_rng(0)
X = RNG.poisson(1.0, (53, 41)).astype(float)
ROWS = RNG.integers(0, 53, 70)


def assert_passes_match(stored, dense):
    n, p = dense.shape
    V, U, B, weights, centre = (RNG.random(shape) for shape in [(n, 5), (n, 3), (p, 2), n, p])
    V[::3] = U[::3] = 0
    for result, expected in [
        ([passes.left_product(stored, V)], [V.T @ dense]),
        ([passes.right_product(stored, B)], [dense @ B]),
        (
            passes.column_sums(stored, V, weights),
            [V.T @ dense, weights @ dense**2, dense.min(0), dense.max(0)],
        ),
        (passes.product_and_magnitudes(stored, V, U, centre), [V.T @ dense, U.T @ np.abs(dense - centre)]),
        ([passes.residual_squares(stored, U[:, :2], B, centre)], [(dense - U[:, :2] @ B.T) ** 2 @ centre]),
    ]:
        for ours, theirs in zip(result, expected, strict=True):
            np.testing.assert_allclose(ours, theirs)


def test_the_compiled_pass(monkeypatch):
    monkeypatch.setattr(passes, "COMPILED_SIZE", 0)
    monkeypatch.setattr(kernel, "_blas", lambda: SimpleNamespace(info=lambda: [{"num_threads": 3}]))
    wide = np.tile(X, 101)
    assert_passes_match(wide, wide)
    assert_passes_match(RowView(X, ROWS), X[ROWS])
    wide[52, 4100] = np.nan
    with pytest.raises(InputError, match="columns 4100 and rows 52"):
        fit_model(Data.of(wide, X[:, 0]))


@pytest.mark.parametrize("chunk", [np.asarray, sparse.csr_matrix])
def test_a_dask_array_and_its_views(chunk, monkeypatch):
    monkeypatch.setattr(arrays, "TILE", 200)
    stored = Data.of(da.from_array(X, ((10, 0, 20, 8, 8, 7), (30, 11))).map_blocks(chunk, dtype=float)).X
    cells, edited = (ROWS[:2], np.array([3, 35])), X.copy()
    edited[cells] = 0.5
    for view, dense in [(stored, X), (RowView(patched(stored, *cells, edited[cells]), ROWS), edited[ROWS])]:
        assert_passes_match(view, dense)
        for columns in ([3, 35], [35, 1, 35], [], list(range(41))):
            index = np.array(columns, dtype=int)
            np.testing.assert_array_equal(take_columns(view, index, slice(1, 50)), dense[1:50, index])


class Counted:
    """An array in storage, which counts the elements that are read."""

    def __init__(self, values):
        self.values, self.shape, self.dtype, self.ndim, self.reads = values, values.shape, values.dtype, 2, []

    def __getitem__(self, key):
        part = self.values[key].copy()
        self.reads.append(part.size)
        return part


def test_a_fit_reads_a_dask_array_a_few_times_and_never_gathers_it():
    values = np.random.default_rng(1).standard_normal((2000, 4000))
    y = values[:, :3].sum(axis=1) + RNG.standard_normal(2000)
    storage, expected = Counted(values), fit_model(Data.of(values, y))
    data = Data.of(da.from_array(storage, (100, -1), name=False), y)
    with dask.config.set(scheduler="synchronous"):
        fit_model(Data.of(da.from_array(values[:200, :9]), y[:200]))  # so that imports are not counted
        tracemalloc.start()
        fit = fit_model(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    np.testing.assert_allclose(fit.components, expected.components, atol=1e-9)
    assert sum(storage.reads) <= 8 * values.size
    assert peak < values.nbytes / 4


def test_a_dask_array_beside_an_array_stays_chunked():
    both = hstack(X[:, :3], Data.of(da.from_array(X[:, 3:], 20)).X)
    assert not arrays.in_memory(both)
    np.testing.assert_array_equal(take_columns(both, np.arange(41)), X)


def test_dask_objects_that_are_not_tables_of_numbers():
    stored = da.from_array(X, 10)
    for bad, message in [
        (stored[stored[:, 0] > 0], "unknown size"),
        (stored[0], "shape"),
        (stored.astype(str), "numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            Data.of(bad)
