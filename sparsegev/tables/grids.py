"""The cells of a file, before any is known to be a header. Each grid gives them as text or as numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from sparsegev.tables.numerals import lengths, matches, to_numbers
from sparsegev.tables.source import Mark


def in_threads(function: Callable[..., Any], calls: Iterable[tuple]) -> Iterator[Any]:
    """Call a function on each tuple of arguments, on as many threads as Arrow uses, and reading few ahead."""
    calls = iter(calls)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        running = [pool.submit(function, *each) for each in islice(calls, 2 * pa.cpu_count())]
        while running:
            yield running.pop(0).result()
            running += [pool.submit(function, *each) for each in islice(calls, 1)]


@dataclass(eq=False)
class TextGrid:
    """Delimited text or a sheet, in blocks of rows.

    A block is one array that holds its columns end to end, so a wide file takes no more calls than a tall one.
    A bare ``NA`` is null. So is a long decimal of a wide file, whose value is in `decimals` to save memory.
    """

    blocks: list[pa.Array]
    width: int
    separator: str = ""  # Empty for a sheet.
    has_quotes: bool = False
    misfits: dict[int, int] = field(default_factory=dict)  # The true length of each row that was fitted.
    decimals: dict[int, np.ndarray] = field(default_factory=dict)  # By block. NaN where a cell is short.
    mark: Mark = "."
    missing: Sequence[str] = ()

    @property
    def unit(self) -> str:
        """What the user calls a row."""
        return "line" if self.separator else "row"

    def filled(self) -> np.ndarray:
        """Tell which cells are not empty."""
        parts = ((lengths(block) > 0) | np.asarray(block.is_null()) for block in self.blocks)
        return np.hstack([part.reshape(self.width, -1) for part in parts]).T

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """Return the cells of one row or of one column. Rows must ascend, here and in `numbers`."""
        parts = [self.blocks[0][:0]]
        for k, own, _ in self._by_block(rows):
            places = self._places(k, own, columns)
            parts.append(self._cells(k, places))
            if k in self.decimals:
                spelt = pa.array(self.decimals[k][places], from_pandas=True).cast(pa.string())
                parts[-1] = parts[-1].fill_null(spelt)
        # Programs that quote text write NA bare only for a missing value. In other files it may be a label.
        return pa.concat_arrays(parts).fill_null("" if self.has_quotes else "NA")

    def numbers(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Convert cells as `to_numbers` does."""
        if len(columns) == 1:  # One call is quicker than one for each block.
            return to_numbers(self.text(rows, columns), self.mark, self.missing)[:, None].copy()
        values, first = np.empty((len(rows), len(columns))), self.text(rows[:1], columns)
        # Columns that start with a word are converted apart, or they would put every block on the slow path.
        is_text = matches(first, r"\pL.*") & ~matches(first, "NA")
        kinds = [_as_slice(np.flatnonzero(kind)) for kind in (is_text, ~is_text) if kind.any()]

        def convert(k: int, own: np.ndarray, place: slice) -> None:
            for kind in kinds:
                places = self._places(k, own, columns[kind])
                flat = to_numbers(self._cells(k, places), self.mark, self.missing)
                flat = np.fmax(flat, self.decimals[k][places]) if k in self.decimals else flat
                values[place, kind] = flat.reshape(-1, len(own)).T

        list(in_threads(convert, self._by_block(rows)))
        return values

    def _by_block(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray, slice]]:
        """Yield each block that has some of these rows, their places in it, and their places in `rows`."""
        starts = np.cumsum([0, *map(len, self.blocks)]) // self.width
        edges = np.searchsorted(rows, starts)
        for k in np.flatnonzero(np.diff(edges)):
            place = slice(edges[k], edges[k + 1])
            yield int(k), rows[place] - starts[k], place

    def _places(self, k: int, rows: np.ndarray, columns: np.ndarray) -> Any:
        height = len(self.blocks[k]) // self.width
        if len(rows) == height and isinstance(run := _as_slice(columns), slice):
            return slice(run.start * height, run.stop * height)
        return (columns[:, None] * height + rows).ravel()

    def _cells(self, k: int, places: Any) -> pa.Array:
        return self.blocks[k][places] if isinstance(places, slice) else self.blocks[k].take(places)


def _as_slice(places: np.ndarray) -> Any:
    """A slice for consecutive places, because a slice makes no copy."""
    return slice(places[0], places[-1] + 1) if len(places) and (np.diff(places) == 1).all() else places


@dataclass(eq=False)
class NumberGrid:
    """A dense or sparse matrix. `exact` has the text of the columns that were not floats in the file."""

    matrix: Any
    exact: dict[int, pa.Array]
    missing: Sequence[str]
    unit = "row"
    has_quotes = True  # The format has its own mark for a missing value, so NA is text.

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """Return the cells of one row or of one column."""
        values = self.numbers(rows, columns)
        values = values if isinstance(values, np.ndarray) else values.toarray()
        parts = [
            self.exact[j].take(rows) if j in self.exact else pa.array(column, from_pandas=True)
            for j, column in zip(columns.tolist(), values.T, strict=True)
        ]
        return pa.concat_arrays([part.cast(pa.string()) for part in parts]).fill_null("")

    def numbers(self, rows: np.ndarray, columns: np.ndarray) -> Any:
        """Return part of the matrix, and the matrix itself if all is asked for."""
        matrix = self.matrix
        if not np.array_equal(columns, np.arange(matrix.shape[1])):
            matrix = matrix[:, _as_slice(columns)]
        return matrix if len(rows) == matrix.shape[0] else matrix[rows]
