"""One view of every file format: named columns that can be read as text or as numbers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError, listing, unknown
from sparsegev.tables.numerals import to_numbers
from sparsegev.tables.source import Mark

BLOCK = 1 << 20  # Cells handled at a time, which bounds the temporary memory.


def default_names(p: int) -> list[str]:
    """Name unnamed variables as scikit-learn does."""
    return [f"x{j}" for j in range(p)]


@dataclass(kw_only=True, eq=False)
class Table(ABC):
    """The columns of a file. `rows` numbers each row for messages, as a `unit` of the file."""

    path: Path
    header: list[str]
    rows: np.ndarray
    unit: str = "row"
    has_header: bool = True
    row_names: bool = False  # Whether the format says that the first column names the rows.
    notes: list[str] = field(default_factory=list)

    @abstractmethod
    def text(self, j: int, rows: Any = slice(None)) -> list[str]:
        """Return a column as text, with "" for an empty cell."""

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> Any:
        """Return columns as a matrix of floats, with NaN where a cell is not a number."""

    @abstractmethod
    def flipped(self, names: int | None, columns: list[int]) -> Self:
        """Turn `columns` into rows. Column `names` becomes the header, and the header a column of ids."""

    @cached_property
    def names(self) -> list[str]:
        """The header, with repeats numbered: a, a (2), a (3)."""
        taken = set(self.header)
        seen: Counter[str] = Counter()
        names = []
        for name in self.header:
            seen[name] += 1
            while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    @cached_property
    def position(self) -> dict[str, int]:
        """The place of each name."""
        return {name: j for j, name in enumerate(self.names)}

    def find(self, name: str, flag: str, hint: str = "") -> int:
        """Return the place of the one column that a flag names."""
        if name not in self.position:
            hint = next((f"Did you mean {x!r}?" for x in self.names if x.lower() == name.lower()), hint)
            raise InputError(f"{self.path}: {unknown(f'{flag} column', name, self.names)} {hint}".strip())
        if self.header.count(name) > 1:
            raise InputError(f"{self.path} has several columns called {name!r}, so {flag} is ambiguous.")
        return self.position[name]

    def where(self, rows: Any) -> str:
        """Name rows as the user finds them in the file."""
        return f"{self.unit}{'s' * (len(rows) > 1)} {listing(self.rows[rows], 5)}"

    def _flipped_frame(self, names: int | None, columns: list[int]) -> dict[str, Any]:
        header = default_names(len(self.rows)) if names is None else self.text(names)
        return {
            "header": [""] * self.has_header + header,
            "rows": np.array(columns) + 1,
            "unit": "column",
            "has_header": names is not None,
        }


@dataclass(kw_only=True, eq=False)
class TextTable(Table):
    """Delimited text or a sheet. Cell (i, j) is ``cells[index[i, j]]``, so wide and long files cost the same."""

    cells: pa.Array
    index: np.ndarray
    mark: Mark = "."

    def text(self, j: int, rows: Any = slice(None)) -> list[str]:
        return self.cells.take(self.index[rows, j]).to_pylist()

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        values = np.empty((len(self.index), len(columns)))
        step = 1 + BLOCK // max(len(columns), 1)
        for start in range(0, len(values), step):
            block = self.index[start : start + step].take(columns, axis=1)
            flat = to_numbers(self.cells.take(block.ravel()), self.mark)
            values[start : start + step] = flat.reshape(block.shape)
        return values

    def flipped(self, names: int | None, columns: list[int]) -> Self:
        cells, index = self.cells, self.index[:, columns].T
        if self.has_header:
            index = np.column_stack([len(cells) + np.array(columns), index])
            cells = pa.concat_arrays([cells, pa.array(self.header, cells.type)])
        return replace(self, cells=cells, index=index, **self._flipped_frame(names, columns))


@dataclass(kw_only=True, eq=False)
class NumberTable(Table):
    """A dense or sparse matrix. `words` has the exact text of columns that are not floats in the file."""

    matrix: Any
    words: dict[int, pa.Array] = field(default_factory=dict)

    def text(self, j: int, rows: Any = slice(None)) -> list[str]:
        if j in self.words:
            return self.words[j].take(np.arange(len(self.rows))[rows]).to_pylist()
        column = self.matrix[:, j] if isinstance(self.matrix, np.ndarray) else self.matrix[:, [j]].toarray()
        return [str(value).removesuffix(".0") for value in column.ravel()[rows].tolist()]

    def numbers(self, columns: Sequence[int]) -> Any:
        return self.matrix if list(columns) == list(range(self.matrix.shape[1])) else self.matrix[:, columns]

    def flipped(self, names: int | None, columns: list[int]) -> Self:
        matrix, words = self.numbers(columns).T, {}
        if self.has_header:
            matrix = np.column_stack([np.full(len(columns), np.nan, matrix.dtype), matrix])
            words = {0: pa.array(self.header).take(columns)}
        return replace(self, matrix=matrix, words=words, **self._flipped_frame(names, columns))
