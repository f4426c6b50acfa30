"""Array types, and ways to read parts of a large matrix without copying the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]
Key: TypeAlias = slice | Indices
Matrix: TypeAlias = Any  # a NumPy array, a memory map, a SciPy CSC array or a View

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


def as_index(key: Key, length: int) -> Indices:
    """The places that a slice or an index array picks."""
    return np.arange(*key.indices(length)) if isinstance(key, slice) else key


class View(ABC):
    """A dense matrix that is read on demand. `view[rows, columns]` is an array of those rows and columns.

    Attributes
    ----------
    source : array or View
        Where the values are stored.
    """

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    source: Matrix

    @abstractmethod
    def __getitem__(self, key: tuple[Key, Key]) -> Array: ...

    @property
    def in_memory(self) -> bool:
        """False if every read goes to storage or to other machines."""
        return not isinstance(self.source, View) or self.source.in_memory

    def prefetch(self, columns: Indices) -> int:
        """Get ready to read these columns in turn, and return how many of them are ready."""
        return self.source.prefetch(columns) if isinstance(self.source, View) else len(columns)


class RowView(View):
    """Some rows of a large dense matrix."""

    def __init__(self, source: Matrix, rows: Indices) -> None:
        self.source, self.rows = source, rows
        self.shape, self.dtype = (len(rows), source.shape[1]), source.dtype

    def __getitem__(self, key: tuple[Key, Key]) -> Array:
        return read(self.source, self.rows[key[0]], key[1])


class Patched(View):
    """A dense matrix in which the cells (rows[k], columns[k]) are read as values[k]."""

    def __init__(self, source: Matrix, rows: Indices, columns: Indices, values: Array) -> None:
        self.source, self.shape, self.dtype = source, source.shape, source.dtype
        order = np.lexsort((columns, rows))
        self.rows, self.columns, self.values = rows[order], columns[order], values[order]
        self._cells = self.rows * self.shape[1] + self.columns
        self._has_row = np.bincount(rows, minlength=self.shape[0]) > 0
        self._has_column = np.bincount(columns, minlength=self.shape[1]) > 0

    def __getitem__(self, key: tuple[Key, Key]) -> Array:
        (rows, columns), (n, p) = key, self.shape
        part = read(self.source, rows, columns)
        i, j = np.flatnonzero(self._has_row[rows]), np.flatnonzero(self._has_column[columns])
        if not len(i) or not len(j):
            return part
        cells = as_index(rows, n)[i, None] * p + as_index(columns, p)[j]
        place = np.minimum(np.searchsorted(self._cells, cells), len(self._cells) - 1)
        part = part.astype(np.float64)
        part[i[:, None], j] = np.where(self._cells[place] == cells, self.values[place], part[i[:, None], j])
        return part


def patched(X: Matrix, rows: Indices, columns: Indices, values: Array) -> Matrix:
    """X with other values in a few cells. X is left as it is, and is not copied if it is dense."""
    if not is_sparse(X):
        return Patched(X, rows, columns, values)
    old, new = (type(X)((cells, (rows, columns)), shape=X.shape) for cells in (X[rows, columns], values))
    return X - old + new  # in this order, so that a huge old value takes no digits from the new one


def read(X: Matrix, rows: Key, columns: Key) -> Array:
    """These rows and columns of X, as an array of X's own type that may share its memory."""
    if is_sparse(X):
        return X[:, columns][rows].toarray()
    if isinstance(X, np.ndarray) and X.flags.f_contiguous and isinstance(columns, slice):
        return X[rows, columns] if isinstance(rows, slice) else X.T[columns].take(rows, axis=1).T
    if isinstance(X, View) or isinstance(rows, slice) or isinstance(columns, slice):
        return X[rows, columns]
    return X[rows[:, None], columns]


def in_memory(X: Matrix) -> bool:
    """False for a Dask array, or a view of one."""
    return not isinstance(X, View) or X.in_memory


def take_rows(X: Matrix, rows: Indices) -> Matrix:
    """X[rows], as a view when a copy would be large."""
    if isinstance(X, RowView):
        X, rows = X.source, X.rows[rows]
    if is_sparse(X):
        return X[rows]
    return X[rows, :] if in_memory(X) and len(rows) * X.shape[1] <= COPY_LIMIT else RowView(X, rows)


def take_columns(X: Matrix, columns: Indices, rows: Key = slice(None)) -> Array:
    """X[rows, columns], as a new dense float64 array."""
    return np.asarray(read(X, rows, columns), dtype=np.float64)


def column_parts(X: Matrix, columns: Indices, size: int = CHUNK) -> Iterator[slice]:
    """Slices of `columns` that hold about `size` elements of X. A Dask array is read in larger batches."""
    start, step = 0, max(size // max(X.shape[0], 1), 1)
    while start < len(columns):
        stop = start + X.prefetch(columns[start:]) if isinstance(X, View) else len(columns)
        yield from (slice(first, min(first + step, stop)) for first in range(start, stop, step))
        start = stop


def gather_size(X: Matrix) -> int:
    """The most elements of a Dask array to hold at once: a sixteenth of it, but no more than 1 GiB."""
    return min(max(X.shape[0] * X.shape[1] // 16, TILE), 2**27)


def row_parts(X: Matrix, width: int) -> Iterator[slice]:
    """Slices of rows in which to read this many columns: few where each read is costly, else small ones."""
    if not in_memory(X):
        return chunks(X.shape[0], gather_size(X) // max(width, 1))
    return chunks(X.shape[0], max((CHUNK if is_sparse(X) else TILE) // max(width, 1), 1024))


def tiles(X: Matrix, *, small: bool = False) -> Iterator[tuple[slice, slice, Matrix]]:
    """Yield (rows, columns, X[rows, columns]) in float64.

    Unless tiles must be `small` enough to stay in the cache, X is one tile if BLAS can read it in place.
    """
    in_place = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.flags.forc
    if (in_place and not small) or is_sparse(X):
        yield slice(None), slice(None), X
        return
    n, p = X.shape
    stored = X
    while isinstance(stored, View):
        stored = stored.source
    if isinstance(stored, np.ndarray) and stored.strides[0] < stored.strides[1]:
        height = min(n, TILE // 32)
        width = TILE // max(height, 1)
    else:
        width = min(p, TILE // 32)
        height = TILE // width
    for rows in chunks(n, height):
        for columns in chunks(p, width):
            yield rows, columns, X[rows, columns].astype(np.float64, copy=False)
