"""Find a model's variables among new samples: by name in a table, and by place in an array."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.core.inputs import as_matrix, column_names, hstack, is_anndata, is_table, row_ids, to_pandas
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse, take_columns
from sparsegev.preparation.frames import as_numbers, coded, obs_columns
from sparsegev.preparation.text import level_numbers
from sparsegev.tables import Dataset

NOT_IN_TABLE = -1  # the place of a variable that came from a file of labels


class NewSamples:
    """A data frame, an AnnData object, a `Dataset` or an array, read one way.

    Those of the `wanted` columns that an AnnData object has only in its `obs` are taken from there.

    Attributes
    ----------
    names : list of str or None
        The columns' names, which an array does not have.
    repeated : set of str
        The names that stand for more than one column.
    ids : pandas Index
        The samples' names, or else their numbers from 0.
    """

    names: list[str] | None

    def __init__(self, X: Any, wanted: Sequence[str] = ()) -> None:
        self._levels: dict[str, list[str]] = {}
        if isinstance(X, Dataset):
            self._table, self._levels, self._unnamed = as_matrix(X.X), X.levels, X.unnamed
            self.names, self.repeated = X.names, set(X.twins)
            ids = pd.RangeIndex(1, X.X.shape[0] + 1) if X.ids is None else pd.Index(X.ids)
        else:
            X = to_pandas(X)
            self._table, self.names, ids = X if is_table(X) else as_matrix(X), column_names(X), row_ids(X)
            if is_anndata(X) and len((obs := obs_columns(X, wanted)).columns):
                obs, self._levels = coded(obs, is_training=False)
                self._table, self.names = hstack(self._table, as_matrix(obs)), [*X.var_names, *obs]
            self._unnamed = self._table.shape[1] if self.names is None else None
            self.repeated = {name for name, count in Counter(self.names).items() if count > 1}
        self.ids = pd.RangeIndex(self._table.shape[0]) if ids is None else ids

    def require_width(self, width: int) -> None:
        """Columns without names can only be matched by place, so they must all be there."""
        if self._unnamed not in (None, width):
            raise InputError(
                f"The new samples have {self._unnamed} unnamed variables, and the model was fitted on {width}. "
                "Give all of them in the same order, or name them."
            )

    def find(self, names: Sequence[str], columns: Indices, why: str = "") -> Indices:
        """The places of variables that had these names and columns in training."""
        if self.names is None:
            if extra := [name for name, j in zip(names, columns, strict=True) if j == NOT_IN_TABLE]:
                raise InputError(f"The model also needs {listing(extra)}, so X must be a data frame.")
            return columns
        first = {name: j for j, name in reversed(list(enumerate(self.names)))}
        if missing := [name for name in dict.fromkeys(names) if name not in first]:
            raise InputError(f"X lacks variables that the model needs{why}: {listing(missing)}.")
        return np.array([first[name] for name in names], dtype=np.intp)

    def find_whole_row(self, names: Sequence[str], columns: Indices, transform: str) -> Indices:
        """The places of the columns that make up a sample's total, in which every column of a name counts."""
        places = self.find(names, columns, f", since {transform} uses every column of a sample")
        return places if self.names is None else np.flatnonzero(pd.Index(self.names).isin(names))

    def numbers(self, places: Indices) -> Matrix:
        """Some columns, with NaN for empty cells. They are sparse if the table is."""
        if is_sparse(self._table):
            return self._table[:, places]
        if not is_table(self._table):
            return take_columns(self._table, places)
        frame = self._table.iloc[:, places]
        if all(dtype.kind in "fiub" for dtype in set(frame.dtypes)):
            return as_matrix(frame).astype(float)
        return np.column_stack([as_numbers(str(name), cells) for name, cells in frame.items()])

    def levels(self, place: int, name: str, levels: Sequence[str]) -> Array:
        """For each sample, which of the training levels a text column holds, or NaN if the cell is empty."""
        if is_table(self._table):
            return level_numbers(name, self._table.iloc[:, place], levels)
        if name not in self._levels:
            raise InputError(f"The model reads {name!r} as text, so X must be a data frame.")
        codes = pd.Series(take_columns(self._table, np.array([place]))[:, 0])
        return level_numbers(name, codes.map(dict(enumerate(self._levels[name]))), levels)
