"""Samples as the methods take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsegev.core.inputs import (
    as_labels,
    as_matrix,
    as_response,
    as_weights,
    column_names,
    is_anndata,
    row_ids,
    to_pandas,
)
from sparsegev.core.pairing import in_order_of, is_numbering
from sparsegev.core.sample_size import effective_size
from sparsegev.core.schema import Schema
from sparsegev.errors import InputError, unknown
from sparsegev.linalg.arrays import Array, Indices, Matrix, take_rows


@dataclass(frozen=True, eq=False)
class Data:
    """Predictors, with a response and labels. Build it with `Data.of`.

    Attributes
    ----------
    X : array, memory map, sparse array or View
        n x p, never copied if it is dense and numeric.
    y : ndarray or None
        Numbers; class labels (text, booleans or objects); n x q numbers, for several responses; or censored
        times, with the fields `event` and `time`.
    names : sequence of str or None
        The columns' names.
    batches : ndarray or None
        A label for each sample; samples that share one stay together in every split.
    split : int or None
        With two tables side by side, the number of columns of the first.
    weights : ndarray or None
        How much each sample counts. None if they all count alike.
    ids : ndarray or None
        The samples' names.
    y_names : sequence of str or None
        The names of several responses.
    schema : Schema or None
        What the columns of a table are. None for arrays.
    copies : ndarray or None
        A label for each sample, which it shares with its exact or near copies. None unless some were found.
    """

    X: Matrix
    y: Array | None = None
    names: Sequence[str] | None = None
    batches: Array | None = None
    split: int | None = None
    weights: Array | None = None
    ids: Array | None = None
    y_names: Sequence[str] | None = None
    schema: Schema | None = None
    copies: Indices | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any = None,
        *,
        names: Sequence[str] | None = None,
        batches: Any = None,
        weights: Any = None,
    ) -> "Data":
        """Check the shapes and types of the samples, and pair their rows.

        Parameters
        ----------
        X : array, memory map, sparse matrix, Dask array, AnnData object, or pandas, Polars or Arrow table
        y, batches, weights : array, series or table, optional
            If both they and X have a pandas index with the same ids, rows are paired by id. With an AnnData
            object, each may be the name of a column of `obs`, and y a list of such names.
        names : sequence of str, optional
            The columns' names, in place of the table's own.
        """
        X = to_pandas(X)
        matrix, ids = as_matrix(X), row_ids(X)
        n = matrix.shape[0]
        y = per_sample(X, y, "y")
        response = None if y is None else as_response(y, n)
        if batches is not None:
            batches = as_labels("batches", per_sample(X, batches, "batches"), n)
        if weights is not None:
            weights = as_weights(per_sample(X, weights, "sample_weight"), n)
        return cls(
            matrix,
            response,
            column_names(X) if names is None else names,
            batches,
            weights=weights,
            ids=None if ids is None or is_numbering(ids) else np.asarray(ids),
            y_names=column_names(y) if response is not None and response.ndim == 2 else None,
        )

    @property
    def n(self) -> int:
        return self.X.shape[0]

    @property
    def p(self) -> int:
        return self.X.shape[1]

    @cached_property
    def effective_n(self) -> float:
        """How many independent, equally weighted samples these are worth. Without weights or batches it is n."""
        return effective_size(self.X, self.y, self.weights, self.batches)

    def take(self, rows: Indices) -> "Data":
        """These samples only."""
        per_row = {name: getattr(self, name) for name in ("y", "batches", "weights", "ids", "copies")}
        taken = {name: values[rows] for name, values in per_row.items() if values is not None}
        return replace(self, X=take_rows(self.X, rows), **taken)

    @property
    def n_copied(self) -> int:
        """The number of samples that copy an earlier one."""
        return 0 if self.copies is None else self.n - len(np.unique(self.copies))

    def name(self, column: int) -> str:
        """A column's name, or x0, x1, ... if they have none."""
        return f"x{column}" if self.names is None else self.names[column]


def per_sample(X: Any, values: Any, name: str) -> Any:
    """Values that go with the rows of X, in the order of those rows. Names are looked up in AnnData's `obs`."""
    wanted = [values] if isinstance(values, str) else values
    if is_anndata(X) and isinstance(wanted, list) and len(wanted) < X.n_obs:
        for column in wanted:
            if column not in X.obs:
                raise InputError(unknown(f"column of obs for {name}:", column, map(str, X.obs.columns)))
        return X.obs[values]
    return to_pandas(in_order_of(X, values, name))
