"""The cells of a file, before any is known to be a header. Each grid gives them as text or as numbers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sparsegev.tables.numerals import NUMBER, matches, to_numbers
from sparsegev.tables.source import Mark

_COPIED_CELLS = 1 << 20  # At a time, which bounds the temporary memory.


def in_threads(function: Callable[[int], Any], count: int) -> list[Any]:
    """Call a function on 0, 1, ..., on as many threads as Arrow is set to use."""
    if min(count, pa.cpu_count()) == 1:
        return list(map(function, range(count)))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(function, range(count)))


@dataclass(eq=False)
class TextGrid:
    """Delimited text or a sheet, in blocks of rows.

    A block is one array that holds its rows end to end, each followed by a spare cell, so a wide file takes no
    more calls than a tall one. A bare ``NA`` is null.
    """

    blocks: list[pa.Array]
    width: int
    separator: str = ""  # Empty for a sheet.
    has_quotes: bool = False
    misfits: dict[int, int] = field(default_factory=dict)  # The true length of each row that was fitted.
    mark: Mark = "."
    missing: Sequence[str] = ()

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each block, and then the number of rows."""
        return np.cumsum([0, *(len(block) // (self.width + 1) for block in self.blocks)])

    def filled(self) -> np.ndarray:
        """Tell which cells are not empty."""
        cells = [_has_text(block) | block.is_null().to_numpy(zero_copy_only=False) for block in self.blocks]
        return np.concatenate(cells).reshape(-1, self.width + 1)[:, :-1]

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """Return the cells of these rows, which ascend, row by row."""
        edges, parts = np.searchsorted(rows, self.starts), [self.blocks[0][:0]]
        for k in np.flatnonzero(np.diff(edges)):
            own = rows[edges[k] : edges[k + 1], None] - self.starts[k]
            parts.append(self.blocks[k].take((own * (self.width + 1) + columns).ravel()))
        # Programs that quote text write NA bare only for a missing value. In other files it may be a label.
        return pa.concat_arrays(parts).fill_null("" if self.has_quotes else "NA")

    def numbers(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Convert the cells of these rows, which ascend, as `to_numbers` does."""
        values, edges = np.empty((len(rows), len(columns))), np.searchsorted(rows, self.starts)
        # Most columns are converted where they lie. Those that start with a word, which would put a whole block
        # on the slow path, are copied out instead, and so are a few columns of many.
        is_copied = ~matches(self.text(rows[:1], columns), NUMBER.replace(r"\.", "[.,]") + "|NA|")
        is_copied |= 8 * len(columns) < self.width
        places = _as_slice(np.flatnonzero(~is_copied))

        def convert(k: int) -> None:
            if len(own := rows[edges[k] : edges[k + 1]] - self.starts[k]):
                values[edges[k] : edges[k + 1], places] = self._convert(self.blocks[k], own, columns[places])

        if not is_copied.all():
            in_threads(convert, len(self.blocks))
        if is_copied.any():
            step = 1 + _COPIED_CELLS // is_copied.sum()
            for part in (slice(start, start + step) for start in range(0, len(rows), step)):
                flat = to_numbers(self.text(rows[part], columns[is_copied]), self.mark, self.missing)
                values[part, is_copied] = flat.reshape(len(rows[part]), -1)
        return values

    def _convert(self, block: pa.Array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Convert part of a block with no copy of its text, by marking the other cells, and empty ones, null."""
        wanted = _has_text(block).reshape(-1, self.width + 1)
        wanted &= np.bincount(columns, minlength=self.width + 1) > 0
        wanted[np.bincount(rows, minlength=len(wanted)) == 0] = False
        validity = pa.py_buffer(np.packbits(wanted, bitorder="little"))
        cells = pa.Array.from_buffers(block.type, len(block), [validity, *block.buffers()[1:]])
        values = to_numbers(cells, self.mark, self.missing).reshape(wanted.shape)
        return values[_as_slice(rows)][:, _as_slice(columns)]


def _has_text(block: pa.Array) -> np.ndarray:
    offsets = np.frombuffer(block.buffers()[1], np.int32, len(block) + 1)
    return offsets[1:] > offsets[:-1]


def _as_slice(places: np.ndarray) -> Any:
    """A slice for consecutive places, because a slice makes no copy."""
    return slice(places[0], places[-1] + 1) if len(places) and (np.diff(places) == 1).all() else places


@dataclass(eq=False)
class NumberGrid:
    """A dense or sparse matrix. `exact` has the columns that were not floats in the file, for their text."""

    matrix: Any
    exact: dict[int, pa.Array] = field(default_factory=dict)
    has_quotes = True  # The format has its own mark for a missing value, so NA is text.

    def text(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """Return the cells of one row or of one column."""
        values = self.numbers(rows, columns)
        values = values if isinstance(values, np.ndarray) else values.toarray()
        if self.exact.keys().isdisjoint(columns.tolist()):
            return pa.array(values.ravel(), from_pandas=True).cast(pa.string()).fill_null("")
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
