"""Take data frames as they come: with text columns, empty cells and samples that have no response."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sparsegev.core.data import Data, per_sample
from sparsegev.core.inputs import as_matrix, hstack, is_anndata, is_pandas, is_table, row_ids, to_pandas
from sparsegev.core.schema import Schema
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Matrix
from sparsegev.preparation.text import distinct_text, encode, level_numbers, with_indicators

if TYPE_CHECKING:
    import pandas as pd


def table_data(X: Any, y: Any = None, **labels: Any) -> Data:
    """`Data.of`, but a data frame may have text columns, and empty cells that a fit will impute."""
    if not is_table(X):
        data = Data.of(X, y, **labels)
        return encode(data, {}) if is_anndata(X) else data
    X, levels = coded(to_pandas(X))
    return encode(Data.of(X, y, **labels), levels)


def with_obs(data: Data, X: Any, covariates: Any) -> Data:
    """The samples of an AnnData object X, and as further columns those covariates that only its `obs` has."""
    obs, levels = coded(obs_columns(X, [] if covariates is None else np.atleast_1d(covariates).tolist()))
    if not len(obs.columns):
        return data
    wider = replace(data, X=hstack(data.X, as_matrix(obs)), names=[*X.var_names, *obs])
    return encode(wider, levels, appended=obs.columns)


def obs_columns(X: Any, wanted: Iterable[str]) -> "pd.DataFrame":
    """Those of these columns that an AnnData object has only in its `obs`."""
    return X.obs[[name for name in dict.fromkeys(wanted) if name in X.obs and name not in X.var_names]]


def encode_like(X: Any, schema: Schema | None) -> Matrix:
    """New samples, with the columns of the training table in their order, as the matrix that the fit reads."""
    factors = schema.factors if schema else ()
    if not is_table(X):
        if factors:
            names = listing(factor.name for factor in factors)
            raise InputError(f"The fit has text columns ({names}), so X must be a data frame.")
        return as_matrix(X)
    X = to_pandas(X).copy(deep=False)
    for factor in factors:
        j = factor.columns[0]
        X.isetitem(j, level_numbers(factor.name, X.iloc[:, j], factor.levels))
    for j in _not_numbers(X):
        X.isetitem(j, as_numbers(str(X.columns[j]), X.iloc[:, j]))
    return with_indicators(as_matrix(X), factors)


def with_response(X: Any, y: Any, *labels: Any) -> tuple[list[Any], list[str]]:
    """X, y and other labels of the samples, without the rows of a data frame X that have no response.

    The second result is a note that names those samples, if there are any.
    """
    if y is None or not (is_table(X) or is_anndata(X)):
        return [X, y, *labels], []
    table = to_pandas(X)
    missing = _lacks_response(per_sample(table, y, "y"))
    if not missing.any() or len(missing) != table.shape[0]:  # `Data.of` refuses lengths that differ
        return [X, y, *labels], []
    if missing.all():
        raise InputError("No sample has a response: y is empty throughout.")
    parts = [table, *(per_sample(table, part, "y") for part in (y, *labels))]
    note = f"Set aside for having no response ({missing.sum()} of {len(missing)} samples): "
    return [_rows(part, ~missing) for part in parts], [f"{note}{listing(row_ids(table)[missing], 20)}."]


def as_numbers(name: str, cells: "pd.Series") -> Array:
    """A column that should hold numbers, whatever its type, with NaN for its empty cells."""
    import pandas as pd

    if cells.dtype.kind in "fiub":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    codes, values = distinct_text(cells)
    numbers = pd.to_numeric(
        [{"True": "1", "False": "0"}.get(value, value) for value in values], errors="coerce"
    )
    is_word = (np.isnan(numbers) & (np.array(values) != ""))[codes]
    if is_word.any():
        raise InputError(
            f"{name!r} is a column of numbers, but has {values[codes[is_word][0]]!r} in row "
            f"{listing(cells.index[is_word])}. Correct it, or leave the cell empty."
        )
    return numbers[codes]


def coded(frame: "pd.DataFrame", is_training: bool = True) -> tuple["pd.DataFrame", dict[str, list[str]]]:
    """The table as numbers, in which a text column counts its levels from 0; and those levels.

    Only a training table is refused for having too many levels: a few new samples may each have their own.
    """
    levels = {}
    if others := _not_numbers(frame):
        frame = frame.copy(deep=False)
    for j in others:
        name, cells = str(frame.columns[j]), frame.iloc[:, j]
        if own := _levels(name, cells, is_training):
            if list(map(str, frame.columns)).count(name) > 1:
                raise InputError(f"Several columns of X are called {name!r}. Give them distinct names.")
            levels[name] = own
        frame.isetitem(j, level_numbers(name, cells, own) if own else as_numbers(name, cells))
    return frame, levels


def _not_numbers(frame: "pd.DataFrame") -> list[int]:
    return [j for j, dtype in enumerate(frame.dtypes.to_numpy()) if dtype.kind not in "fiubc"]


def _levels(name: str, cells: "pd.Series", is_training: bool) -> list[str]:
    """The sorted levels of a text column, or none if it is a column of numbers."""
    import pandas as pd

    from sparsegev.tables.values import are_levels

    if cells.dtype.kind in "mM":
        raise InputError(f"{name!r} holds dates or times, not numbers. Leave it out, or convert it.")
    levels = sorted(set(distinct_text(cells)[1]) - {""})
    has_numbers = pd.notna(pd.to_numeric(levels, errors="coerce")).any()
    if has_numbers and not isinstance(cells.dtype, pd.CategoricalDtype):
        return []
    if is_training and not are_levels(len(levels), cells.count()):
        raise InputError(
            f"{name!r} has {len(levels)} different values in {cells.count()} samples, so it looks like ids or "
            "free text, and not like numbers or a few levels. Leave it out, or make it the index."
        )
    return levels


def _lacks_response(y: Any) -> Array:
    """For each sample, whether its response, or any of several, is missing."""
    import pandas as pd

    values = _as_array(y)
    if values.dtype.names:
        values = np.column_stack([values[field] for field in values.dtype.names])
    missing = np.atleast_1d(pd.isna(values))
    if values.dtype.kind in "OU":
        missing[~missing] = values[~missing] == ""
    return np.asarray(missing.any(axis=tuple(range(1, missing.ndim))))


def _rows(part: Any, keep: Array) -> Any:
    if np.shape(part)[:1] != keep.shape:
        return part
    if is_anndata(part) or hasattr(part, "categories"):
        return part[keep]
    return part.iloc[keep] if is_pandas(part) else _as_array(part)[keep]


def _as_array(values: Any) -> Array:
    """A list keeps its objects, or NumPy would turn a NaN among labels into the label "nan"."""
    if np.ma.isMaskedArray(values) and not values.dtype.names:
        return np.ma.filled(values.astype(object), np.nan)
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
