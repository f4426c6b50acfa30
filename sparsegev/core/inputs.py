"""Turn the tables and per-sample values that users pass into checked NumPy and SciPy arrays."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Matrix, View, in_memory, is_sparse

SURVIVAL = np.dtype([("event", bool), ("time", np.float64)])


def _library(value: Any) -> str:
    """The package that defines a value's type. Asking for it imports nothing."""
    return type(value).__module__.partition(".")[0]


def is_anndata(X: Any) -> bool:
    return hasattr(type(X), "obs_names") and hasattr(type(X), "X")


def is_dask(X: Any) -> bool:
    """Whether this is a Dask collection. xarray's objects have Dask's methods whatever they hold."""
    return hasattr(type(X), "__dask_graph__") and _library(X) != "xarray"


def is_pandas(value: Any) -> bool:
    """Whether this is a pandas data frame or series."""
    return hasattr(type(value), "iloc") and hasattr(type(value), "to_numpy")


def is_table(X: Any) -> bool:
    """Whether this is a pandas, Polars or Arrow table."""
    is_known = is_pandas(X) or _library(X) in ("polars", "pyarrow")
    return is_known and len(getattr(X, "shape", ())) == 2


def to_pandas(value: Any) -> Any:
    """A Polars or Arrow table or column as its pandas counterpart; anything else as it is."""
    if _library(value) in ("polars", "pyarrow") and hasattr(value, "to_pandas"):
        return value.to_pandas()
    return value


def column_names(X: Any) -> list[str] | None:
    """The names of a table's columns, if it has any."""
    if is_anndata(X):
        names = X.var_names
    elif _library(X) == "pyarrow":
        names = getattr(X, "column_names", None)
    else:
        names = getattr(X, "columns", None)
    return None if names is None else [str(name) for name in names]


def row_ids(X: Any) -> Any:
    """The pandas index that labels a table's rows, or None."""
    if is_anndata(X):
        return X.obs_names
    return X.index if is_pandas(X) else None


def as_matrix(X: Any) -> Matrix:
    """A numeric 2-D array, not copied if it already is one, or a sparse array stored by column.

    Masked and empty cells become NaN.
    """
    X = to_pandas(X)
    if is_anndata(X):
        if X.X is None:
            raise InputError("The AnnData object has no X. Set it to the layer that holds the predictors.")
        return as_matrix(X.X.to_memory() if hasattr(X.X, "to_memory") else X.X)
    if is_sparse(X):
        from scipy.sparse import csc_array

        X = csc_array(X, dtype=np.float64, copy=X.format == "csc" and not X.has_canonical_format)
        X.sum_duplicates()
    elif is_pandas(X) and X.ndim == 2:
        X = _frame_values(X)
    elif is_dask(X):
        X = _chunked(X)
    elif not isinstance(X, View):
        X = _as_array("X", X)
        if X.dtype.names:
            raise InputError("X is a structured array. Make it a table first: pandas.DataFrame(X).")
        if X.dtype.kind not in "fiubc":
            try:
                X = X.astype(np.float64)
            except ValueError as error:
                raise InputError(f"X must hold numbers: {error}") from None
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: X must be real.")
    if len(X.shape) != 2:
        raise InputError(
            f"X must have a row for each sample and a column for each variable, not shape {X.shape}."
        )
    if 0 in X.shape:
        raise InputError(f"X has no {'rows' if X.shape[0] == 0 else 'columns'}: its shape is {X.shape}.")
    return X


def hstack(first: Matrix, second: Matrix) -> Matrix:
    """Two results of `as_matrix` side by side: a Dask array if either is one, or else sparse if either is."""
    if not (in_memory(first) and in_memory(second)):
        import dask.array as da

        rows = (second if in_memory(first) else first).source.chunks[0]
        parts = [da.from_array(X, (rows, -1)) if in_memory(X) else X.source for X in (first, second)]
        return as_matrix(da.concatenate(parts, axis=1))
    if is_sparse(first) or is_sparse(second):
        from scipy import sparse

        return as_matrix(sparse.hstack([sparse.csc_array(first), sparse.csc_array(second)]))
    return np.hstack([first, second])


def _chunked(X: Any) -> Matrix:
    from sparsegev.linalg.chunked import Chunked

    if not hasattr(X, "chunks"):
        raise InputError("X is a Dask table, and must be an array: use X.to_dask_array(lengths=True).")
    if np.isnan(X.shape).any():
        raise InputError("The Dask array X has chunks of unknown size: call X.compute_chunk_sizes() first.")
    if X.dtype.kind not in "fiubc":
        raise InputError(f"X must hold numbers, not {X.dtype}.")
    return Chunked(X) if X.ndim == 2 else X


def _frame_values(frame: Any) -> Matrix:
    dtypes = set(frame.dtypes.to_numpy())
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiuc" for dtype in dtypes):
        return frame.to_numpy()
    if hasattr(frame, "sparse") and all(dtype.fill_value == 0 for dtype in dtypes):
        return as_matrix(frame.sparse.to_coo())
    if text := [name for name, dtype in frame.infer_objects().dtypes.items() if dtype.kind not in "fiub"]:
        raise InputError(f"These columns are not numbers: {listing(text)}. Leave them out, or encode them.")
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _as_array(name: str, values: Any, dtype: Any = None) -> Array:
    """Like `np.asarray`, but masked cells become NaN, and objects that NumPy would index without end are refused."""
    if isinstance(values, np.ma.MaskedArray) and not values.dtype.names and values.mask.any():
        return np.ma.filled(values.astype(np.float64 if values.dtype.kind in "fiub" else object), np.nan)
    first = values
    while isinstance(first, list | tuple) and first:
        first = first[0]
    is_array = hasattr(type(first), "__array__") and not is_anndata(first)
    is_nested_value = first is not values and not hasattr(first, "shape")
    if not (is_array or is_nested_value or np.isscalar(first) or isinstance(first, Sequence)):
        hint = " Call its collect() first." if hasattr(first, "collect") else ""
        raise InputError(f"{name} must be an array or a table, not {type(first).__name__}.{hint}")
    try:
        return np.asarray(values, dtype=dtype)
    except ValueError as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None


def as_response(y: Any, n: int) -> Array:
    """One number or label a sample, an n x q array of numbers, or censored times with the fields of `SURVIVAL`."""
    if is_sparse(y):
        y = y.toarray()
    if getattr(getattr(y, "dtype", None), "names", None):
        return _as_survival(y, n)
    if is_pandas(y) and y.ndim == 2:
        if sorted(map(str, y.columns)) == ["event", "time"]:
            return _as_survival(y[["event", "time"]].to_records(index=False), n)
        if y.shape[1] == 1:
            return as_labels("y", y.iloc[:, 0], n)
        columns = [column for _, column in y.items()]
    elif (table := _as_array("y", y)).ndim == 2 and table.shape[1] > 1:
        columns = list(table.T)
    else:
        return as_labels("y", y, n)
    columns = [as_labels("y", column, n) for column in columns]
    if text := [k for k, column in enumerate(columns) if column.dtype.kind not in "fiub"]:
        raise InputError(f"Several responses must all be numbers, and column {text[0]} of y holds labels.")
    return np.column_stack(columns).astype(np.float64)


def _as_survival(y: Any, n: int) -> Array:
    """The event is the boolean field, or else the one that is called so."""
    fields = list(y.dtype.names)
    flags = [field for field in fields if y.dtype[field].kind == "b"]
    flags = flags or [field for field in fields if field == "event"]
    if len(fields) != 2 or len(flags) != 1:
        raise InputError(
            "A structured y must have two fields: a boolean, true if the event was seen, and the time. "
            f"Its fields are {y.dtype}."
        )
    fields.remove(flags[0])
    event, time = as_labels("The event in y", y[flags[0]], n), _as_numbers("The time in y", y[fields[0]], n)
    if event.dtype.kind not in "fiub" or not np.isin(event, (0, 1)).all():
        raise InputError(f"The event in y must be true or false (1 or 0), not {listing(np.unique(event))}.")
    survival = np.empty(n, dtype=SURVIVAL)
    survival["event"], survival["time"] = event, time
    return survival


def as_weights(weights: Any, n: int) -> Array | None:
    """One weight a sample, or None if they are all the same."""
    weights = _as_numbers("sample_weight", np.full(n, weights) if np.isscalar(weights) else weights, n)
    if len(negative := np.flatnonzero(weights < 0)):
        raise InputError(f"sample_weight is negative in rows {listing(negative)} (counted from 0).")
    if not weights.any():
        raise InputError("Every sample weight is zero: at least one must be positive.")
    return None if weights.min() == weights.max() else weights


def _as_numbers(name: str, values: Any, n: int) -> Array:
    numbers = as_labels(name, values, n)
    if numbers.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold numbers, not labels such as {numbers[0]!s}.")
    return numbers.astype(np.float64)


def as_labels(name: str, values: Any, n: int) -> Array:
    """One finite number or one label a sample. Labels that are numbers stay labels, as objects."""
    is_category = str(getattr(values, "dtype", "")) == "category"
    labels = _as_array(name, values, dtype=object if is_category else None)
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(
            f"{name} must have one value for each of the {n} rows of X, not shape {labels.shape}."
        )
    labels = labels.ravel()
    if labels.dtype.kind == "O":
        from pandas import isna

        missing = isna(labels)
    else:
        missing = ~np.isfinite(labels) if labels.dtype.kind == "f" else np.zeros(0)
    if missing.any():
        raise InputError(
            f"{name} has NaN or infinity in rows {listing(np.flatnonzero(missing))} (counted from 0)."
        )
    if labels.dtype.kind == "O":
        if not all(isinstance(label, Real | np.bool_) for label in labels):
            return labels.astype(str)
        if not is_category:
            return as_labels(name, labels.tolist(), n)
    if labels.dtype.kind in "cmMV":
        raise InputError(f"{name} must hold real numbers or labels, not {labels.dtype}.")
    return labels
