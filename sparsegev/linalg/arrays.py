"""Array types, and a way to walk a large matrix without copying it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = Any  # a NumPy array, a memory map, a SciPy CSC array or a RowView

TILE = 2**16  # elements in a tile that stays in the processor's cache
CHUNK = 2**20  # elements in a temporary array
COPY_LIMIT = 2**23  # elements in the largest subset of rows that is copied


def is_sparse(X: object) -> bool:
    """Recognise a SciPy sparse matrix without importing scipy.sparse."""
    return hasattr(X, "tocsc")


def chunks(length: int, step: int) -> Iterator[slice]:
    """Cover range(length) with slices of at most `step`."""
    step = max(step, 1)
    return (slice(start, start + step) for start in range(0, length, step))


@dataclass(frozen=True)
class RowView:
    """Some rows of a large dense matrix, read on demand."""

    X: Array
    rows: Indices

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.X.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.X.dtype

    def __getitem__(self, key: tuple[slice, slice | Indices]) -> Array:
        rows, columns = self.rows[key[0]], key[1]
        return self.X[rows if isinstance(columns, slice) else rows[:, None], columns]


def take_rows(X: Matrix, rows: Indices) -> Matrix:
    """X[rows], as a view when a copy would be large."""
    if isinstance(X, RowView):
        X, rows = X.X, X.rows[rows]
    return X[rows] if is_sparse(X) or len(rows) * X.shape[1] <= COPY_LIMIT else RowView(X, rows)


def take_columns(X: Matrix, columns: Indices, rows: slice = slice(None)) -> Array:
    """X[rows, columns], as a new dense float64 array."""
    part = X[:, columns][rows].toarray() if is_sparse(X) else X[rows, columns]
    return np.asarray(part, dtype=np.float64)


def tiles(X: Matrix, *, small: bool = False) -> Iterator[tuple[slice, slice, Matrix]]:
    """Yield (rows, columns, X[rows, columns]) in float64: all of X at once when BLAS can read it in place."""
    in_place = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.flags.forc
    if (in_place and not small) or is_sparse(X):
        yield slice(None), slice(None), X
        return
    n, p = X.shape
    if isinstance(X, np.ndarray) and X.strides[0] < X.strides[1]:
        height = min(n, TILE // 32)
        width = TILE // height
    else:
        width = min(p, TILE // 32)
        height = TILE // width
    for rows in chunks(n, height):
        for columns in chunks(p, width):
            yield rows, columns, X[rows, columns].astype(np.float64, copy=False)
