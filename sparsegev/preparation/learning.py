"""Learn a transform and the imputation of empty cells from training samples, and replay them on any samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sparsegev.core.checks import as_indices
from sparsegev.core.data import Data
from sparsegev.core.schema import Schema
from sparsegev.core.settings import Settings, Transform
from sparsegev.errors import InputError, UnsupportedError, listing
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse, take_columns
from sparsegev.linalg.moments import require_finite
from sparsegev.preparation import transforms

MOSTLY = 0.5  # a column with more than this share of its cells empty would be more imputation than data
MAX_DENSE = 2**28  # cells of a dense copy of X, which takes 2 GiB and as much again while it is transformed
UNTOUCHED = -1


@dataclass(frozen=True, eq=False)
class Preparation:
    """What was learnt from training samples. Calling it on any `Data` with the same columns gives clean data.

    Attributes
    ----------
    transform : str or None
    tables : ndarray
        For each column, the table (0 or 1) with which it is transformed, or `UNTOUCHED`.
    offsets : ndarray
        For each table, what is added before the logarithm.
    quantiles : ndarray
        For `rank`, a row of sorted training values for each column. Otherwise the rows are empty.
    fill : ndarray
        Each column's training mean after the transform, which takes the place of its empty cells.
    gaps : ndarray
        The number of empty training cells in each column.
    set_aside : ndarray
        The columns that are mostly empty, unless the settings name them. They are made constant, and so never chosen.
    """

    transform: Transform | None
    tables: Indices
    offsets: Array
    quantiles: Array
    fill: Array
    gaps: Indices
    set_aside: Indices

    def __call__(self, data: Data) -> Data:
        X = _filled(self.transformed(data.X), self.fill, self.set_aside)
        return replace(data, X=X, schema=data.schema and replace(data.schema, gaps=False))

    def columns(self, X: Matrix, columns: Indices) -> Array:
        """Some columns of X, prepared and dense. The others are read only if the transform needs whole rows."""
        values = self.transformed_columns(X, columns)
        return np.where(np.isnan(values), self.fill[columns], values)

    def transformed(self, X: Matrix) -> Matrix:
        """A transformed copy of X, which is sparse if X is and zeros stay zeros. Empty cells stay empty."""
        if not is_sparse(X) or self.transform in ("clr", "rank"):
            return self.transformed_columns(_dense(X), np.arange(X.shape[1]))
        X = X.copy()
        if self.transform is not None:
            table_of_entry = np.repeat(self.tables, np.diff(X.indptr))
            for table, offset in enumerate(self.offsets):
                own, sizes = table_of_entry == table, self._row_sizes(X, table)
                logs = transforms.logarithms(self.transform, X.data[own, None], offset, sizes[X.indices[own]])
                X.data[own] = logs[:, 0]
        return X

    def transformed_columns(self, X: Matrix, columns: Indices) -> Array:
        """Some columns of X, transformed and dense. Empty cells stay empty."""
        values = take_columns(X, columns)
        if self.transform is None:
            return values
        for table, offset in enumerate(self.offsets):
            own = self.tables[columns] == table
            if self.transform == "rank":
                values[:, own] = transforms.normal_scores(values[:, own], self.quantiles[columns[own]])
            else:
                require_nonnegative(self.transform, values[:, own], "x{}".format, columns[own])
                sizes = self._row_sizes(X, table)
                values[:, own] = transforms.logarithms(self.transform, values[:, own], offset, sizes)
        return values

    def _row_sizes(self, X: Matrix, table: int) -> Array:
        if self.transform not in transforms.WHOLE_ROW:
            return np.zeros((X.shape[0], 2))
        part = _table(X, np.flatnonzero(self.tables == table), self.transform)
        return transforms.row_sizes(self.transform, part, self.offsets[table])


def learn(data: Data, settings: Settings) -> Preparation | None:
    """Learn from these samples alone. The result is None, and X is not read, if they need no preparation."""
    transform = settings.transform
    if transform is None and not (data.schema and data.schema.gaps):
        return None
    X = data.X if is_sparse(data.X) else _dense(data.X)
    _require_usable(X, data)
    covariates = as_indices("adjust_for", settings.adjust_for, data.p, data.names)
    tables = _tables_of_columns(data, covariates)
    offsets, quantiles = np.ones(tables.max() + 1), np.zeros((data.p, 0))
    if transform == "rank":
        quantiles = transforms.learn_quantiles(_dense(X))
    elif transform is not None:
        for table in range(len(offsets)):
            columns = np.flatnonzero(tables == table)
            part = _table(X, columns, transform)
            require_nonnegative(transform, part, data.name, columns)
            offsets[table] = transforms.learn_offset(transform, part)

    nothing = np.zeros(0, dtype=np.intp)
    unfilled = Preparation(transform, tables, offsets, quantiles, np.zeros(0), nothing, nothing)
    fill, gaps = _observed_means(unfilled.transformed(X), data.weights)
    forced = as_indices("always_include", settings.always_include, data.p, data.names)
    set_aside = np.setdiff1d(np.flatnonzero(gaps > MOSTLY * data.n), [*covariates, *forced])
    return replace(unfilled, fill=fill, gaps=gaps, set_aside=set_aside)


def prepared_columns(preparation: Preparation | None, X: Matrix, columns: Indices) -> Array:
    """Some columns of X as a fit sees them, dense."""
    return take_columns(X, columns) if preparation is None else preparation.columns(X, columns)


def require_nonnegative(transform: str, X: Matrix, name: Callable[[int], str], columns: Indices) -> None:
    """Refuse values that have no logarithm. X holds these columns of a table whose names `name` gives."""
    negative = np.flatnonzero((X < 0).sum(axis=0))
    if len(negative):
        raise InputError(
            f"The transform {transform} is for counts and other amounts, but there are negative values in "
            f"{listing(map(name, columns[negative]))}. The data may be on a log scale already, or a negative "
            "number may be a code for a missing value."
        )


def _require_usable(X: Matrix, data: Data) -> None:
    """Refuse infinity, and NaN unless it stands for a table's empty cell."""
    values = X.data if is_sparse(X) else X
    if data.schema is None and not np.isfinite(values).all():
        require_finite(X, np.arange(data.p), data.names)
    if np.isinf(values).any():
        rows, columns = (abs(X) == np.inf).nonzero()
        raise InputError(
            f"X has infinity in columns {listing(map(data.name, np.unique(columns)))} and rows "
            f"{listing(np.unique(rows))} (counted from 0). Correct them, or leave those cells empty."
        )


def _tables_of_columns(data: Data, covariates: Indices) -> Indices:
    """Covariates, annotations and text are not measurements of the table's kind, so they are not transformed."""
    schema, tables = data.schema or Schema(), np.zeros(data.p, dtype=np.intp)
    if data.split is not None:
        tables[data.split :] = 1
    tables[[*covariates, *schema.unmeasured]] = UNTOUCHED
    return tables


def _table(X: Matrix, columns: Indices, transform: Transform | None) -> Matrix:
    """These columns, not copied if they are all of X, and sparse if the transform can work on that."""
    part = X if len(columns) == X.shape[1] else X[:, columns]
    return part if is_sparse(part) and transform != "clr" else _dense(part)


def _dense(X: Matrix) -> Array:
    if isinstance(X, np.ndarray):
        return np.asarray(X, dtype=np.float64)
    if X.shape[0] * X.shape[1] > MAX_DENSE:
        raise UnsupportedError(
            f"Preparing X would make a dense copy of {X.shape[0]:,} x {X.shape[1]:,} values, and the limit is "
            f"{MAX_DENSE:,}. Prepare the data beforehand or, if they are sparse, use log or logcpm."
        )
    return take_columns(X, np.arange(X.shape[1]))


def _observed_means(X: Matrix, weights: Array | None) -> tuple[Array, Indices]:
    """Each column's mean over the cells that are not empty, and the number that are. X is overwritten."""
    empty = X != X
    values = X.data if is_sparse(X) else X
    values[np.isnan(values)] = 0
    weights = np.ones(X.shape[0]) if weights is None else weights
    observed = weights.sum() - weights @ empty
    means = np.divide(weights @ X, observed, out=np.zeros(X.shape[1]), where=observed > 0)
    return means, empty.sum(axis=0)


def _filled(X: Matrix, fill: Array, set_aside: Indices) -> Matrix:
    """X, overwritten, with its empty cells filled and the columns that are set aside zero."""
    if is_sparse(X):
        column = np.repeat(np.arange(X.shape[1]), np.diff(X.indptr))
        np.copyto(X.data, fill[column], where=np.isnan(X.data))
        X.data[np.isin(column, set_aside)] = 0
    else:
        np.copyto(X, fill, where=np.isnan(X))
        X[:, set_aside] = 0
    return X
