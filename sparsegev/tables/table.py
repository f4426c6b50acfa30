"""One view of every file format: named columns that can be read as text or as numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsegev.errors import InputError, listing, unknown
from sparsegev.tables.grids import NumberGrid, TextGrid
from sparsegev.tables.numerals import is_number, is_word

HEAD = slice(200)  # The rows from which a column's kind is told.


def default_names(p: int) -> list[str]:
    """Name unnamed variables as scikit-learn does."""
    return [f"x{j}" for j in range(p)]


def repeated(items: Iterable[str]) -> list[str]:
    """Return the items that occur more than once."""
    return [item for item, count in Counter(items).items() if count > 1]


def completed(names: list[str], ids: list[str]) -> list[str]:
    """Use each variable's id where its name is blank, and add it where the name is repeated."""
    names = [
        name if is_word(name) or is_number(name) else each for name, each in zip(names, ids, strict=True)
    ]
    twins = set(repeated(names))
    return [
        f"{name} ({each})" if name in twins and each not in ("", name) else name
        for name, each in zip(names, ids, strict=True)
    ]


def as_text(cells: pa.Array) -> list[str]:
    """Trim cells, and spell each accent in one of its two Unicode forms, so that equal labels compare equal."""
    text = pc.utf8_trim_whitespace(cells).to_numpy(zero_copy_only=False).tolist()
    return text if pc.all(pc.string_is_ascii(cells)).as_py() else [normalize("NFC", cell) for cell in text]


@dataclass(eq=False)
class Table:
    """Some rows and columns of a grid, under a header. If `is_flipped`, the rows are the grid's columns."""

    path: Path
    grid: TextGrid | NumberGrid
    header: list[str]
    rows: np.ndarray
    columns: np.ndarray
    has_header: bool = True
    is_flipped: bool = False
    index: np.ndarray | None = None  # The names of the rows, if the format keeps them apart from the cells.
    is_numbered: bool = False  # Whether the index is only pandas' default, which counts rows from 0.
    is_oriented: bool = False  # Whether the format itself says that the rows are the samples.
    obs: "Table | None" = None  # The labels that an .h5ad file holds.
    choice: str = ""  # Which of several sheets this is, for messages.
    notes: list[str] = field(default_factory=list)

    def cells(self, j: int, rows: Any = slice(None)) -> pa.Array:
        """Return a column as it is in the file."""
        wanted, order = _ascending(self.rows[rows])
        place = (self.columns[[j]], wanted) if self.is_flipped else (wanted, self.columns[[j]])
        cells = self.grid.text(*place)
        return cells if order is None else cells.take(order)

    def text(self, j: int, rows: Any = slice(None)) -> list[str]:
        """Return a column as text, with "" for an empty cell."""
        return as_text(self.cells(j, rows))

    def array(self, j: int) -> np.ndarray:
        """Return a column as an array of text."""
        cells = pc.utf8_trim_whitespace(self.cells(j))
        if not pc.all(pc.string_is_ascii(cells)).as_py():
            return np.array(as_text(cells))
        # Padded to one length, ASCII has NumPy's layout, so a million ids need no Python strings.
        width = pc.max(pc.binary_length(cells)).as_py() or 1
        padded = pc.ascii_rpad(cells, width, "\0").buffers()[2]
        return np.frombuffer(padded, np.uint8, width * len(cells)).astype(np.uint32).view(f"U{width}")

    def numbers(self, columns: Sequence[int]) -> Any:
        """Return columns as a matrix of floats, with NaN where a cell is missing and infinity for a word."""
        rows, chosen = self.rows, self.columns[np.asarray(columns, dtype=int)]
        down, order = _ascending(chosen if self.is_flipped else rows)
        X = self.grid.numbers(down, rows if self.is_flipped else chosen)
        X = X if order is None else X[order]
        X = X.T if self.is_flipped else X
        codes = np.array([code.replace(",", ".") for code in self.grid.missing if is_number(code)], X.dtype)
        if len(codes) and (is_coded := np.isin(X if isinstance(X, np.ndarray) else X.data, codes)).any():
            X = X.copy()
            (X if isinstance(X, np.ndarray) else X.data)[is_coded] = np.nan
        return X

    def row_names(self) -> list[str] | None:
        """Return the index as a list."""
        return None if self.index is None else self.index.tolist()

    def take(self, rows: np.ndarray) -> Self:
        """Return the table of these rows."""
        if np.array_equal(rows, np.arange(len(self.rows))):
            return self
        index = None if self.index is None else self.index[rows]
        return replace(self, rows=self.rows[rows], index=index)

    def flipped(self, names: list[str] | None, columns: list[int]) -> Self:
        """Turn `columns` into rows, named by the header, and the rows into columns with these `names`."""
        return replace(
            self,
            header=names or default_names(len(self.rows)),
            has_header=names is not None,
            index=np.array(self.header)[columns] if self.has_header else None,
            rows=self.columns[columns],
            columns=self.rows,
            is_flipped=True,
        )

    @cached_property
    def names(self) -> list[str]:
        """The header, with repeats numbered: a, a (2), a (3)."""
        taken = set(self.header)
        if len(taken) == len(self.header):
            return self.header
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

    def places(self, names: Iterable[str | None]) -> set[int]:
        """Return the places of those names that the table has."""
        return {self.position[name] for name in names if name in self.position}

    def find(self, name: str, flag: str, hint: str = "") -> int:
        """Return the place of the one column that a flag names."""
        if name not in self.position:
            hint = next((f"Did you mean {x!r}?" for x in self.names if x.lower() == name.lower()), hint)
            raise InputError(f"{self.path}: {unknown(f'{flag} column', name, self.names)} {hint}".strip())
        if self.header.count(name) > 1:
            raise InputError(f"{self.path} has several columns called {name!r}, so {flag} is ambiguous.")
        return self.position[name]

    def layout_hint(self, names: Sequence[str]) -> str:
        """Suggest the flag that would bring `names` into the header."""
        if not set(names).isdisjoint(self.row_names() or self.text(0)):
            return (
                "Leave out --transpose." if self.is_flipped else "If variables are in rows, add --transpose."
            )
        return "" if self.has_header else "The file has no variable names: give them with --names."

    def where(self, rows: Any) -> str:
        """Name rows as the user finds them in the file."""
        numbers, unit = self.rows[rows] + 1, "column" if self.is_flipped else self.grid.unit
        return f"{unit}s {listing(numbers, 5)}" if len(numbers) > 1 else f"{unit} {numbers[0]}"


def _ascending(places: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Sort places, as grids need. Also return the order that undoes it, or None if they were sorted."""
    return (places, None) if (np.diff(places) > 0).all() else np.unique(places, return_inverse=True)
