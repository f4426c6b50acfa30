"""Take data frames as they come: with text columns, empty cells and samples that have no response."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sparsegev.core.data import Data, as_matrix
from sparsegev.core.schema import Schema
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Matrix
from sparsegev.preparation.text import as_text, encode, level_numbers, with_indicators

if TYPE_CHECKING:
    import pandas as pd

MAX_LEVELS = 30


def is_table(X: Any) -> bool:
    """Whether X is a data frame of pandas, Polars or Arrow, and not an array."""
    return hasattr(X, "columns")


def table_data(X: Any, y: Any = None, **labels: Any) -> Data:
    """`Data.of`, but a data frame may have text columns, and empty cells that a fit will impute."""
    if not is_table(X):
        return Data.of(X, y, **labels)
    X, levels = as_pandas(X), {}
    if not all(dtype.kind in "fiubc" for dtype in set(X.dtypes)):
        X = X.infer_objects()
        for j in np.flatnonzero([dtype.kind not in "fiubc" for dtype in X.dtypes]):
            name, cells = str(X.columns[j]), X.iloc[:, j]
            if own := _levels(name, cells):
                if list(map(str, X.columns)).count(name) > 1:
                    raise InputError(f"Several columns of X are called {name!r}. Give them distinct names.")
                levels[name] = own
            X.isetitem(j, level_numbers(name, cells, own) if own else as_numbers(name, cells))
    return encode(Data.of(X, y, **labels), levels)


def encode_like(X: Any, schema: Schema | None) -> Matrix:
    """New samples, with the columns of the training table in their order, as the matrix that the fit reads."""
    factors = schema.factors if schema else ()
    if not is_table(X):
        if factors:
            names = listing(factor.name for factor in factors)
            raise InputError(f"The fit has text columns ({names}), so X must be a data frame.")
        return as_matrix(X)
    X = as_pandas(X).copy(deep=False)
    text = {factor.columns[0]: factor for factor in factors}
    for j, factor in text.items():
        X.isetitem(j, level_numbers(factor.name, X.iloc[:, j], factor.levels))
    for j in np.flatnonzero([dtype.kind not in "fiubc" for dtype in X.dtypes]):
        X.isetitem(j, as_numbers(str(X.columns[j]), X.iloc[:, j]))
    return with_indicators(as_matrix(X), factors)


def with_response(X: Any, y: Any, *labels: Any) -> tuple[list[Any], list[str]]:
    """X, y and other labels of the samples, without the rows of a data frame X that have no response.

    The second result is a note that names those samples, if there are any.
    """
    parts = [X, y, *labels]
    if y is None or not is_table(X):
        return parts, []
    missing = _lacks_response(y)
    if not missing.any() or any(part is not None and len(part) != len(missing) for part in parts):
        return parts, []  # `Data.of` words the error for lengths that differ
    if missing.all():
        raise InputError("No sample has a response: y is empty throughout.")
    parts = [as_pandas(part) if is_table(part) else part for part in parts]
    note = f"Set aside for having no response ({missing.sum()} of {len(missing)} samples): "
    return [_rows(part, ~missing) for part in parts], [f"{note}{listing(parts[0].index[missing], 20)}."]


def as_pandas(X: Any) -> "pd.DataFrame":
    """Any data frame as one of pandas."""
    if hasattr(X, "iloc"):
        return X
    import narwhals
    import pandas as pd

    frame = narwhals.from_native(X, eager_only=True)
    return pd.DataFrame({column.name: column.to_numpy() for column in frame.iter_columns()})


def as_numbers(name: str, cells: "pd.Series") -> Array:
    """A column that should hold numbers, whatever its type, with NaN for its empty cells."""
    import pandas as pd

    if cells.dtype.kind in "fiub":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    text = as_text(cells).replace({"True": "1", "False": "0"})
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if len(words := text[np.isnan(numbers)].dropna()):
        raise InputError(
            f"{name!r} is a column of numbers, but has {words.iloc[0]!r} in row {listing(words.index)}. "
            "Correct it, or leave the cell empty."
        )
    return numbers


def _levels(name: str, cells: "pd.Series") -> list[str]:
    """The sorted levels of a text column, or none if it is a column of numbers."""
    import pandas as pd

    if cells.dtype.kind in "mM":
        raise InputError(f"{name!r} holds dates or times, not numbers. Leave it out, or convert it.")
    text = as_text(cells).dropna()
    levels, declared = sorted(set(text)), isinstance(cells.dtype, pd.CategoricalDtype)
    if not declared and 2 * pd.to_numeric(text, errors="coerce").notna().sum() >= len(text):
        return []
    if len(levels) > min(MAX_LEVELS, max(len(text) / 2, 2)):
        raise InputError(
            f"{name!r} has {len(levels)} different values in {len(text)} samples, so it looks like ids or free "
            "text, and not like numbers or a few levels. Leave it out, or make it the index."
        )
    return levels


def _lacks_response(y: Any) -> Array:
    """For each sample, whether its response, or any of several, is missing."""
    import pandas as pd

    values = (
        as_pandas(y).to_numpy()
        if is_table(y)
        else np.asarray(y, dtype=None if hasattr(y, "dtype") else object)
    )
    if values.dtype.names:
        values = np.column_stack([values[field] for field in values.dtype.names])
    missing = np.atleast_1d(pd.isna(values))
    if values.dtype.kind in "OU":
        missing[~missing] = values[~missing] == ""
    return missing.any(axis=tuple(range(1, missing.ndim)))


def _rows(part: Any, keep: Array) -> Any:
    if part is None:
        return None
    if hasattr(part, "iloc"):
        return part.iloc[keep]
    return np.asarray(part, dtype=None if hasattr(part, "dtype") else object)[keep]
