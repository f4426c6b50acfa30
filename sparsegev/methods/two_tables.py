"""Put two tables of the same samples side by side, as one `Data`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev.core.data import Data, per_sample
from sparsegev.core.inputs import hstack, to_pandas
from sparsegev.core.schema import Schema
from sparsegev.errors import InputError
from sparsegev.linalg.moments import require_finite
from sparsegev.preparation import table_data


def two_tables(
    X: Any,
    Y: Any,
    *,
    x_names: Sequence[str] | None = None,
    y_names: Sequence[str] | None = None,
    **labels: Any,
) -> Data:
    """Check two arrays or data frames, pair their rows, and join them. `labels` are the keywords of `Data.of`."""
    first, Y = table_data(X, names=x_names, **labels), second_table(X, Y)
    try:
        second = table_data(Y, names=y_names)
    except InputError as error:
        raise InputError(f"In the second table: {error}") from None
    return side_by_side(first, second)


def second_table(X: Any, Y: Any) -> Any:
    """Y with its rows in the order of X's, and with one column if it is a vector."""
    Y = per_sample(to_pandas(X), to_pandas(Y), "the second table")
    Y = Y if hasattr(Y, "shape") else np.asarray(Y)
    if len(Y.shape) != 1:
        return Y
    return Y.to_frame() if getattr(Y, "name", None) is not None else np.asarray(Y)[:, None]


def side_by_side(first: Data, second: Data) -> Data:
    """The columns of both, with the labels of the first. Columns with no names are x0, x1, ... and y0, y1, ..."""
    if first.n != second.n:
        raise InputError(
            f"The two tables must have the same samples, and they have {first.n} and {second.n} rows."
        )
    names = [*map(first.name, range(first.p)), *(second.names or (f"y{j}" for j in range(second.p)))]
    both = hstack(first.X, second.X)
    schema = None
    if first.schema or second.schema:
        schema = (first.schema or Schema()).beside(second.schema or Schema(), first.p)
        for table, start in ((first, 0), (second, first.p)):
            if schema.gaps and table.schema is None:  # only a data frame's empty cells are imputed
                require_finite(both, start + np.arange(table.p), names)
    return replace(first, X=both, names=names, split=first.p, schema=schema)


def own_schema(schema: Schema | None, table: range) -> Schema | None:
    """The text columns of one table, numbered within it."""
    if schema is None:
        return None
    own = (factor for factor in schema.factors if factor.columns[0] in table)
    return Schema(
        factors=tuple(replace(each, columns=tuple(j - table.start for j in each.columns)) for each in own)
    )
