"""A Dask array as a table that is read chunk by chunk, where the chunks are, and never gathered."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np

from sparsegev.linalg.arrays import (
    Array,
    Indices,
    Key,
    Matrix,
    Patched,
    RowView,
    View,
    as_index,
    chunks,
    gather_size,
    is_sparse,
    patched,
    read,
    take_rows,
)

FAN_IN = 4  # partial results that one task combines


class Piece(NamedTuple):
    """Part of a table: where its rows and columns belong, and the delayed task that gives its values."""

    rows: Indices
    columns: slice
    task: Any


class Chunked(View):
    """A two-dimensional Dask array. Reading any column may mean reading every chunk, so recent columns are kept.

    Attributes
    ----------
    source : dask.array.Array
    capacity : int
        The number of columns that are kept.
    """

    def __init__(self, source: Any) -> None:
        self.source, self.shape, self.dtype = source, source.shape, source.dtype
        self._chunks = source.to_delayed()
        self._row_edges, self._column_edges = (np.cumsum([0, *sizes]) for sizes in source.chunks)
        self.capacity = max(gather_size(self) // max(self.shape[0], 1), 1)
        self._kept: dict[int, Array] = {}

    @property
    def in_memory(self) -> bool:
        return False

    def __getitem__(self, key: tuple[Key, Key]) -> Array:
        rows, columns = key[0], as_index(key[1], self.shape[1])
        if not 0 < len(columns) <= self.capacity:
            return self._gather(as_index(rows, self.shape[0]), columns)
        kept = self._keep(columns.tolist())
        return np.array([kept[j][rows] for j in columns.tolist()]).T

    def prefetch(self, columns: Indices) -> int:
        self._keep(columns[: self.capacity].tolist())
        return min(len(columns), self.capacity)

    def _keep(self, wanted: list[int]) -> dict[int, Array]:
        kept = self._kept
        if missing := sorted(set(wanted) - kept.keys()):
            if len(kept) + len(missing) > self.capacity:
                self._kept = kept = {j: kept[j].copy() for j in wanted if j in kept}
            fetched = self._gather(np.arange(self.shape[0]), np.array(missing))
            kept.update(zip(missing, fetched.T, strict=True))
        return kept

    def _gather(self, rows: Indices, columns: Indices) -> Array:
        """Bring these rows and columns to the calling process. Only the chunks that hold them are read."""
        places, tasks, across = [], [], list(_by_chunk(columns, self._column_edges))
        for i, row_places, own_rows in _by_chunk(rows, self._row_edges):
            for j, column_places, own_columns in across:
                places.append((row_places[:, None], column_places))
                tasks.append(dask.delayed(read)(self._chunk(i, j), own_rows, own_columns))
        values = np.empty((len(rows), len(columns)), dtype=self.dtype, order="F")
        for place, part in zip(places, dask.compute(*tasks), strict=True):
            values[place] = part
        return values

    def _chunk(self, i: int, j: int) -> Any:
        return dask.delayed(_as_table)(self._chunks[i, j])

    def pieces(self, rows: Indices) -> Iterator[Piece]:
        """The part of each chunk that lies in these rows."""
        for i, places, own_rows in _by_chunk(rows, self._row_edges):
            is_whole = np.array_equal(own_rows, np.arange(self.source.chunks[0][i]))
            for j, (start, stop) in enumerate(pairwise(self._column_edges.tolist())):
                if start < stop:
                    task = (
                        self._chunk(i, j)
                        if is_whole
                        else dask.delayed(take_rows)(self._chunk(i, j), own_rows)
                    )
                    yield Piece(places, slice(start, stop), task)


def sum_over_rows(
    function: Callable[..., Any],
    X: View,
    by_row: Sequence[Array | None],
    by_column: Sequence[Array],
    combine: Sequence[np.ufunc],
) -> list[Array]:
    """Run `function(chunk, *by_row, *by_column)` on every chunk, with the matching rows of each array.

    It returns arrays whose last axis runs over the chunk's columns, and `combine` says how to join each of them
    over chunks of rows. Only the joined results come to the calling process.
    """
    groups = defaultdict(list)
    for piece, task in _tasks(function, X, by_row, by_column):
        groups[piece.columns.start].append(task)
    totals = dask.compute(*(_joined(groups[start], combine) for start in sorted(groups)))
    return [np.concatenate(parts, axis=-1) for parts in zip(*totals, strict=True)]


def sum_over_columns(
    function: Callable[..., Any], X: View, by_row: Sequence[Array | None], by_column: Sequence[Array]
) -> Array:
    """Like `sum_over_rows`, for a function that returns one array with a row for each of the chunk's rows."""
    groups, places = defaultdict(list), {}
    for piece, task in _tasks(function, X, by_row, by_column):
        groups[piece.rows[0]].append(task)
        places[piece.rows[0]] = piece.rows
    totals = dask.compute(*(_joined(tasks, [np.add]) for tasks in groups.values()))
    return np.concatenate([total for (total,) in totals])[np.concatenate(list(places.values())).argsort()]


def _tasks(
    function: Callable[..., Any], X: View, by_row: Sequence[Array | None], by_column: Sequence[Array]
) -> Iterator[tuple[Piece, Any]]:
    # Chunks in one row or column of the grid get the same objects, so each is stored and sent once.
    row_parts: dict[int, list[Any]] = {}
    column_parts: dict[int, list[Any]] = {}
    for piece in _pieces(X, np.arange(X.shape[0])):
        i, j = piece.rows[0], piece.columns.start
        if i not in row_parts:
            row_parts[i] = [None if A is None else A[piece.rows] for A in by_row]
        if j not in column_parts:
            column_parts[j] = [A[piece.columns] for A in by_column]
        yield piece, dask.delayed(function)(piece.task, *row_parts[i], *column_parts[j])


def _pieces(X: View, rows: Indices) -> Iterator[Piece]:
    """The chunks of X[rows], for a Dask array or any view of one."""
    if isinstance(X, Chunked):
        yield from X.pieces(rows)
    elif isinstance(X, RowView):
        yield from _pieces(X.source, X.rows[rows])
    else:
        assert isinstance(X, Patched)
        for piece in _pieces(X.source, rows):
            start, stop = piece.columns.start, piece.columns.stop
            inside = np.flatnonzero((start <= X.columns) & (X.columns < stop))
            own_rows, cells = np.nonzero(rows[piece.rows, None] == X.rows[inside])
            if len(cells):
                changes = own_rows, X.columns[inside[cells]] - start, X.values[inside[cells]]
                piece = piece._replace(task=dask.delayed(patched)(piece.task, *changes))
            yield piece


def _joined(tasks: list[Any], combine: Sequence[np.ufunc]) -> Any:
    """Join results in a tree, so that few of them wait in memory."""
    while True:
        tasks = [dask.delayed(_join)(tuple(combine), *tasks[part]) for part in chunks(len(tasks), FAN_IN)]
        if len(tasks) == 1:
            return tasks[0]


def _join(combine: Sequence[np.ufunc], *results: Any) -> tuple[Array, ...]:
    results = tuple(result if isinstance(result, tuple) else (result,) for result in results)
    return tuple(reduce(join, parts) for join, parts in zip(combine, zip(*results, strict=True), strict=True))


def _by_chunk(index: Indices, edges: Indices) -> Iterator[tuple[int, Indices, Indices]]:
    """For each chunk that an index touches: its number, the places in the index, and the places in the chunk."""
    chunk = np.searchsorted(edges, index, side="right") - 1
    order = chunk.argsort(kind="stable")
    numbers, starts = np.unique(chunk[order], return_index=True)
    for number, places in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
        yield number, places, index[places] - edges[number]


def _as_table(chunk: Any) -> Matrix:
    if is_sparse(chunk):
        from scipy.sparse import csc_array

        return csc_array(chunk, dtype=np.float64)
    return chunk.astype(np.float64).filled(np.nan) if np.ma.is_masked(chunk) else np.asarray(chunk)
