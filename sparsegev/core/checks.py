"""Turn what users pass into checked arrays and operators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsegev.errors import InputError, unknown
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse
from sparsegev.linalg.eigen import thin_factor
from sparsegev.linalg.operators import Explicit, Identity, Operator

MAX_THIN_RANK = 32
ROUNDING = 1e-5  # what saving a matrix with six significant digits can do to it


def whole_number(name: str, value: Any, low: int, high: int | None = None, why: str = "") -> None:
    """Raise an error that states the allowed range, unless `value` is a whole number in it."""
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise InputError(
            f"{name} must be a whole number {allowed}{f' ({why})' if why else ''}, not {value!r}."
        )


def as_indices(name: str, values: Any, p: int, names: Sequence[str] | None = None) -> Indices:
    """Sorted column indices from indices, column names or a boolean mask."""
    if values is None:
        return np.zeros(0, dtype=np.intp)
    items = np.array(
        values if np.ndim(values) or np.isscalar(values) else list(values), dtype=object, ndmin=1
    )
    if len(items) == p and all(isinstance(item, bool | np.bool_) for item in items):
        return np.flatnonzero(items)
    index = set()
    for item in items:
        if not isinstance(item, str):
            whole_number(f"An index in {name}", item, 0, p - 1)
            index.add(int(item))
        elif names is None:
            raise InputError(f"{name} has the name {item!r}, but the columns have no names. Give indices.")
        elif item not in names:
            raise InputError(unknown(f"column in {name}:", item, names))
        else:
            index.add(names.index(item))
    return np.array(sorted(index), dtype=np.intp)


def as_groups(labels: Any, p: int) -> Indices | None:
    """Group numbers from 0, from one label a variable."""
    if labels is None:
        return None
    if np.shape(labels) != (p,):
        raise InputError(
            f"groups needs one label for each of the {p} variables, not shape {np.shape(labels)}."
        )
    if missing := [j for j, label in enumerate(labels) if label is None or label != label]:
        raise InputError(f"groups has no label for variable {missing[0]}. Give it a label of its own.")
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def as_operators(M: Any, Sigma: Any) -> tuple[Operator, Operator]:
    """Check M and Sigma, and find M's thin factor if it has one."""
    M = M if isinstance(M, Operator) else Explicit(_symmetric("M", M))
    if Sigma is None:
        Sigma = Identity(M.size)
    elif not isinstance(Sigma, Operator):
        Sigma = Explicit(_symmetric("Sigma", Sigma))
        _require_semidefinite(Sigma)
    if Sigma.size != M.size:
        raise InputError(
            f"The shapes differ: M is {M.size} x {M.size} and Sigma is {Sigma.size} x {Sigma.size}."
        )
    if isinstance(M, Explicit) and M.factor is None and not is_sparse(M.matrix):
        scale = _scale(Sigma.diagonal())
        F = thin_factor(M.matrix / np.outer(scale, scale), min(MAX_THIN_RANK, M.size - 1))
        if F is not None and not F.size:
            raise InputError("M is zero, so it has no directions.")
        M = Explicit(M.matrix, None if F is None else F * scale[:, None])
    return M, Sigma


def _scale(diagonal: Array) -> Array:
    return np.sqrt(np.where(diagonal != 0, np.abs(diagonal), 1))


def _symmetric(name: str, matrix: Any) -> Matrix:
    if np.iscomplexobj(matrix):
        raise InputError(f"{name} must be real, not complex.")
    try:
        A = matrix.tocsc().astype(float) if is_sparse(matrix) else np.asarray(matrix, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}") from None
    if A.ndim != 2 or A.shape[0] != A.shape[1] or not A.shape[0]:
        raise InputError(f"{name} must be a square matrix, not of shape {A.shape}.")
    if not np.isfinite(A.data if is_sparse(A) else A).all():
        i, j = (A != A).nonzero() if (A != A).sum() else (abs(A) == np.inf).nonzero()
        raise InputError(f"{name} has NaN or infinity in row {i[0]}, column {j[0]} (counted from 0).")
    i, j = (A != A.T).nonzero()
    if not len(i):
        return A.copy()
    upper, lower, root = np.ravel(A[i, j]), np.ravel(A[j, i]), np.sqrt(np.abs(A.diagonal()))
    excess = np.abs(upper - lower) - ROUNDING * (np.abs(upper) + root[i] * root[j]) - 1e-14 * abs(A).max()
    if excess[k := excess.argmax()] > 0:
        triangle = not upper[i < j].any() or not upper[i > j].any()
        raise InputError(
            f"{name} is not symmetric: entry ({i[k]}, {j[k]}) is {upper[k]:g} but ({j[k]}, {i[k]}) is {lower[k]:g}."
            + (" Only one triangle is filled in: give both." if triangle else "")
        )
    return (A + A.T) / 2


def _require_semidefinite(Sigma: Explicit) -> None:
    scale = _scale(Sigma.diagonal())
    if is_sparse(Sigma.matrix):
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import splu

        # Without row pivoting, the pivots of an LU factorisation have the signs of the eigenvalues.
        shifted = (Sigma.matrix + diags_array(ROUNDING * scale**2)).tocsc()
        pivots = splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0).U.diagonal()
        definite = (pivots > 0).all()
    else:
        from scipy.linalg.lapack import dpotrf

        definite = not dpotrf(Sigma.matrix + np.diag(ROUNDING * scale**2), overwrite_a=1)[1]
    if not definite:
        raise InputError(
            "Sigma is indefinite: it has a negative eigenvalue, and must be positive semidefinite."
        )
    if not Sigma.diagonal().any():
        raise InputError("Sigma is zero, so no B has B' Sigma B = I.")
