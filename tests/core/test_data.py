"""What `Data.of` takes, and how it pairs rows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from sparsegev import Data, InputError

X = np.random.default_rng(0).standard_normal((6, 3))
Y = np.arange(6.0)
IDS = list("abcdef")


def test_rows_with_the_same_ids_are_paired_by_id():
    backwards = pd.Series(Y + 1, IDS)[::-1]
    data = Data.of(pd.DataFrame(X, IDS), backwards, batches=backwards, weights=backwards)
    assert data.y.tolist() == data.batches.tolist() == data.weights.tolist() == [1, 2, 3, 4, 5, 6]
    assert data.take(np.array([4, 1])).ids.tolist() == ["e", "b"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (IDS, None),
        (None, [9, 3, 7, 1, 0, 20]),
        (IDS, list("uvwxyz")),
        (range(1, 7), range(2, 8)),
        (list("aabbcc"), list("aabbcc")),
        (pd.MultiIndex.from_product([[1, 2], [1, 2, 3]]), None),
    ],
)
def test_unrelated_indexes_are_paired_by_position(ours, theirs):
    assert Data.of(pd.DataFrame(X, ours), pd.Series(Y, theirs)).y.tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        (None, range(5, -1, -1), "may have been reset"),
        (list("aabbcc"), list("abcabc"), "repeat"),
        (IDS, list("zedcba"), "not all"),
    ],
)
def test_an_ambiguous_order_is_refused(ours, theirs, cause):
    with pytest.raises(InputError, match=cause):
        Data.of(pd.DataFrame(X, ours), pd.Series(Y, theirs))


def test_a_number_and_its_digits_are_one_id():
    ids = np.arange(1001, 1007)
    assert Data.of(pd.DataFrame(X, ids), pd.Series(Y, ids.astype(str))[::-1]).y.tolist() == Y.tolist()


def test_polars_and_arrow_tables():
    pl = pytest.importorskip("polars")
    columns = {"u": X[:, 0], "v": [1, 2, None, 4, 5, 6]}
    for table, y in [(pl.DataFrame(columns), pl.Series(IDS)), (pa.table(columns), pa.chunked_array([IDS]))]:
        data = Data.of(table, y)
        assert (data.names, data.y.tolist()) == (["u", "v"], IDS)
        np.testing.assert_array_equal(data.X, np.column_stack([X[:, 0], [1, 2, np.nan, 4, 5, 6]]))
    with pytest.raises(InputError, match="collect"):
        Data.of(pl.DataFrame(columns).lazy())


@pytest.mark.parametrize("stored", [X, sparse.csr_matrix(X)])
def test_anndata(stored):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"kind": pd.Categorical(list("uvuvuv")), "time": Y, "event": Y % 2, "w": Y}, IDS)
    cells = anndata.AnnData(stored, obs, pd.DataFrame(index=["g1", "g2", "g3"]))
    data = Data.of(cells, "kind", weights="w", batches=obs["time"][::-1])
    assert (data.names, data.ids.tolist(), data.y.tolist()) == (["g1", "g2", "g3"], IDS, list("uvuvuv"))
    assert data.weights.tolist() == data.batches.tolist() == Y.tolist()
    assert Data.of(cells[:4], ["time", "w"]).y_names == ["time", "w"]
    assert Data.of(cells, ["time", "event"]).y.dtype.names == ("event", "time")
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        Data.of(cells, "kinds")
    for arguments in [(X, cells), ([cells, cells],)]:
        with pytest.raises(InputError, match="not AnnData"):
            Data.of(*arguments)


def test_censored_times_with_any_field_names():
    y = np.array([(t > 2, t) for t in range(6)], dtype=[("Status", "?"), ("Days", "i4")])
    survival = Data.of(X, y).y
    assert (survival["event"].tolist(), survival["time"].tolist()) == ((Y > 2).tolist(), Y.tolist())
    with pytest.raises(InputError, match="two fields"):
        Data.of(X, np.zeros(6, dtype=[("a", "f8"), ("b", "f8")]))


def test_masked_cells_are_missing():
    assert np.isnan(Data.of(np.ma.masked_equal(np.eye(3, dtype=int), 1)).X.diagonal()).all()
    for y in (
        np.ma.masked_equal(Y, 2),
        pd.array([0, 1, None, 3, 4, 5]),
        np.ma.masked_equal(IDS, "c"),
        np.ma.array(X, mask=X[2, 1] == X),
    ):
        with pytest.raises(InputError, match="rows 2"):
            Data.of(X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": {"a": Y}}, "not dict"),
        ({"X": iter(X)}, "must be an array or a table"),
        ({"X": [[1, 2], [3]]}, "rectangular"),
        ({"X": X, "y": pd.DataFrame({"a": Y, "b": IDS})}, "column 1 of y"),
        ({"X": X, "weights": Y - 1}, "negative in rows 0"),
        ({"X": X, "weights": 0 * Y}, "zero"),
        ({"X": X, "weights": Y[:3]}, "each of the 6 rows"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        Data.of(**arguments)
