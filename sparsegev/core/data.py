"""Samples as the front ends take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse, take_rows


@dataclass(frozen=True, eq=False)
class Data:
    """Predictors, with a response and labels. Build it with `Data.of`.

    Attributes
    ----------
    X : array, memory map or sparse array
        n x p, never copied if it is dense and numeric.
    y : ndarray or None
        Numbers, or class labels (text, booleans or objects).
    names : sequence of str or None
        The columns' names.
    batches : ndarray or None
        A label for each sample; samples that share one stay together in every split.
    split : int or None
        With two tables side by side, the number of columns of the first.
    """

    X: Matrix
    y: Array | None = None
    names: Sequence[str] | None = None
    batches: Array | None = None
    split: int | None = None

    @classmethod
    def of(cls, X: Any, y: Any = None, *, names: Sequence[str] | None = None, batches: Any = None) -> "Data":
        """Check the shapes and types of arrays, sparse matrices or data frames."""
        if names is None and hasattr(X, "columns"):
            names = [str(name) for name in X.columns]
        X = as_matrix(X)
        y = None if y is None else _as_labels("y", y, X.shape[0])
        batches = None if batches is None else _as_labels("batches", batches, X.shape[0])
        return cls(X, y, names, batches)

    @property
    def n(self) -> int:
        return self.X.shape[0]

    @property
    def p(self) -> int:
        return self.X.shape[1]

    def take(self, rows: Indices) -> "Data":
        """These samples only."""
        y, batches = (None if labels is None else labels[rows] for labels in (self.y, self.batches))
        return replace(self, X=take_rows(self.X, rows), y=y, batches=batches)

    def name(self, column: int) -> str:
        """A column's name, or x0, x1, ... if they have none."""
        return f"x{column}" if self.names is None else self.names[column]


def as_matrix(X: Any) -> Matrix:
    """A numeric 2-D array, not copied if it already is one, or a sparse array stored by column."""
    if is_sparse(X):
        from scipy.sparse import csc_array

        X = csc_array(X, dtype=np.float64, copy=X.format == "csc" and not X.has_canonical_format)
        X.sum_duplicates()
    elif hasattr(X, "select_dtypes"):
        X = _frame_values(X)
    else:
        X = np.asarray(X)
        if X.dtype.kind not in "fiubc":
            try:
                X = X.astype(np.float64)
            except ValueError as error:
                raise InputError(f"X must hold numbers: {error}") from None
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: X must be real.")
    if X.ndim != 2:
        raise InputError(
            f"X must have a row for each sample and a column for each variable, not shape {X.shape}."
        )
    if 0 in X.shape:
        raise InputError(f"X has no {'rows' if X.shape[0] == 0 else 'columns'}: its shape is {X.shape}.")
    return X


def _frame_values(frame: Any) -> Matrix:
    dtypes = set(frame.dtypes.to_numpy())
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiuc" for dtype in dtypes):
        return frame.to_numpy()
    if hasattr(frame, "sparse") and all(dtype.fill_value == 0 for dtype in dtypes):
        return as_matrix(frame.sparse.to_coo())
    if text := [name for name, dtype in frame.infer_objects().dtypes.items() if dtype.kind not in "fiub"]:
        raise InputError(f"These columns are not numbers: {listing(text)}. Leave them out, or encode them.")
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _as_labels(name: str, values: Any, n: int) -> Array:
    """One finite number or one label a sample. Labels that are numbers stay labels, as objects."""
    is_category = str(getattr(values, "dtype", "")) == "category"
    labels = np.asarray(values, dtype=object if is_category else None)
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
            return _as_labels(name, labels.tolist(), n)
    if labels.dtype.kind in "cmM":
        raise InputError(f"{name} must hold real numbers or labels, not {labels.dtype}.")
    return labels
