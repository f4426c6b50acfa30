"""Reading the files that define a problem directly: square matrices and groups of variables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables.formats import open_table
from sparsegev.tables.headers import names_variables
from sparsegev.tables.numerals import is_number
from sparsegev.tables.roles import counts_rows
from sparsegev.tables.source import Source
from sparsegev.tables.values import read_numbers


def read_matrix(path: str | Path) -> tuple[Any, list[str] | None]:
    """Read a square matrix, with or without a header and row names.

    Returns
    -------
    matrix : ndarray
        Dense, with rows in the order of the columns.
    names : list of str or None
        The names of the variables, if the file has any.
    """
    from sparsegev.linalg.operators import DENSE_LIMIT  # It imports SciPy, which a CSV does not need.

    def is_header(first: list[str], below: list[list[str]], n_rows: int) -> bool:
        if n_rows == len(first) and all(map(is_number, first)):
            return False
        return names_variables(first, below)

    table = open_table(Source(Path(path)), is_header)
    n, p = len(table.rows), len(table.header)
    if n > DENSE_LIMIT:
        raise InputError(
            f"{path} has {n:,} rows, and the limit for a matrix given as a file is {DENSE_LIMIT:,}, because it is "
            "held dense. Use `sparsegev fit` on the samples, or give an Operator in Python."
        )
    first = table.text(0)
    has_row_names = p == n + 1 and (
        not table.header[0] or not any(map(is_number, first)) or set(first) == set(table.header[1:])
    )
    if p - has_row_names != n:
        raise InputError(f"{path} has {n} rows and {p} columns, but the matrix must be square.")
    try:
        matrix = read_numbers(table, range(has_row_names, p))
    except InputError as error:
        raise InputError(f"{error} Both triangles must be filled in.") from None
    matrix = np.array(matrix) if isinstance(matrix, np.ndarray) else matrix.toarray()
    row_names = first if has_row_names else table.row_names()
    if not table.has_header:
        return matrix, row_names
    names = table.names[has_row_names:]
    if row_names is not None and sorted(row_names) == sorted(names):
        row_of = {name: i for i, name in enumerate(row_names)}
        matrix = matrix[[row_of[name] for name in names]]
    return matrix, None if counts_rows(names) and names[0] == "0" else names


def read_groups(path: str | Path, names: Sequence[str]) -> np.ndarray:
    """Read a file with two columns, variable and group, whose header is optional.

    Returns
    -------
    ndarray of int
        A group number for each of `names`. A variable that is not listed is a group of its own.
    """
    known = set(names)

    def is_header(first: list[str], below: list[list[str]], _: int) -> bool:
        # A misspelt first variable is not a header: its group comes again in the next row.
        return (
            first[0] not in known
            and [first[1:]] != [row[1:] for row in below[:1]]
            and not is_number(first[-1])
        )

    table = open_table(Source(Path(path), decimal="."), is_header)
    columns = [j for j, name in enumerate(table.header) if name or j or len(table.header) == 2]
    cells = [table.text(j) for j in columns]
    if len(cells) == 1 and (row_names := table.row_names()):
        cells.insert(0, row_names)
    if len(cells) != 2:
        raise InputError(f"{path} must have two columns, variable and group, not {len(cells)}.")
    variables, groups = cells
    if strangers := [name for name in variables if name not in known]:
        raise InputError(f"{path} lists variables that are not among the predictors: {listing(strangers)}.")
    group_of: dict[str, str] = {}
    for i, (name, group) in enumerate(zip(variables, groups, strict=True)):
        if group_of.setdefault(name, group) != group:
            raise InputError(
                f"{path}, {table.where([i])}: {name!r} is in both {group_of[name]!r} and {group!r}. "
                "Groups cannot overlap."
            )
    number: dict[str | int, int] = {}
    return np.array([number.setdefault(group_of.get(name) or j, len(number)) for j, name in enumerate(names)])
