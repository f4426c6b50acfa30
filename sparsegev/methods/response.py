"""Read a response as classes or as a number, and expand it in a basis of functions."""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh

MAX_FUNCTIONS = 500
"""The most classes, slices or splines."""

MAX_KURTOSIS = 5.0


def is_categorical(y: Array, counts: Array) -> bool:
    """Labels and two-valued numbers are classes. So are whole numbers that repeat as class codes do."""
    if y.dtype.kind not in "fiu" or len(counts) == 2:
        return True
    if 3 * len(counts) > len(y) or (y != np.round(y)).any():
        return False
    codes = y.min() in (0, 1) and y.max() - y.min() == len(counts) - 1
    return len(counts) <= 20 or bool(codes and len(counts) <= 100 and counts.min() >= 2)


def _continuous_basis(y: Array, settings: Settings, scarce: bool) -> tuple[str, int]:
    """The kind and the number of functions. A small sample gets few, as each one costs it accuracy."""
    least = 2 if settings.n_components == "auto" else settings.n_components + 1
    if settings.n_slices != "auto":
        return "splines" if settings.basis == "splines" else "slices", settings.n_slices
    if settings.basis == "slices":
        return "slices", max(5, least)
    size = max(min(len(y) // 40 + 1, 7) if scarce else min(len(y) // 15 + 1, 7), least)
    if settings.basis == "auto" and scarce:
        # So few functions of the rank cannot rebuild y's own scale. It is kept, unless its tails are heavy.
        squares = ((y - y.mean()) / y.std()) ** 2
        if squares @ squares / len(y) < MAX_KURTOSIS:
            return "polynomials", max(min(size, 4), least)
    return "splines", size


@dataclass(frozen=True, eq=False)
class Response:
    """A basis of r functions of y that are centred and orthonormal on the training samples.

    Attributes
    ----------
    basis : str
        "classes", "slices", "splines" (of the rank of y) or "polynomials" (of y).
    size : int
        The number of functions asked for, the constant included.
    levels, counts : ndarray
        The distinct values of y, and how often each occurs.
    table : ndarray
        The functions at each level.
    """

    basis: str
    size: int
    levels: Array
    counts: Array
    table: Array

    @classmethod
    def fit(cls, y: Array | None, settings: Settings, *, scarce: bool = False) -> tuple["Response", Array]:
        """The basis, and its n x r values Phi at y."""
        if y is None:
            raise InputError("This method requires y to be passed, but the target y is None.")
        if settings.response == "continuous":
            y = _as_numbers(y)
        levels, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(levels) < 2:
            raise InputError(
                f"y is constant (one class, {levels[0]}, in {len(y)} samples): nothing to explain."
            )
        categorical = settings.response == "categorical"
        if categorical or (settings.response == "auto" and is_categorical(y, counts)):
            basis, size = "classes", len(levels)
            if size == len(y) > 2:
                raise InputError(
                    f"y was read as classes, and all its {size} values differ, such as {levels[-1]!s}. "
                    "Is it an id, or a number stored as text?"
                )
        else:
            basis, size = _continuous_basis(y, settings, scarce)
        if size > MAX_FUNCTIONS:
            raise InputError(f"y has {size} {basis}, and the limit is {MAX_FUNCTIONS}.")

        if basis == "splines":
            functions = _splines(_mid_ranks(counts), size)
        elif basis == "polynomials":
            functions = _splines((levels - float(levels[0])) / (float(levels[-1]) - float(levels[0])), size)
        else:
            cells = _slices(levels, counts, size)
            functions = np.eye(cells[-1] + 1)[cells]
        table = _orthonormal(functions, counts / len(y))
        return cls(basis, size, levels, counts, table), table[codes]

    @property
    def categorical(self) -> bool:
        return self.basis == "classes"

    def __call__(self, y: Array) -> Array:
        """The functions at new values of y. A class that training lacked gets the mean, zero."""
        if self.categorical:
            place = np.minimum(np.searchsorted(self.levels, y), len(self.levels) - 1)
            return self.table[place] * (self.levels[place] == y)[:, None]
        return np.column_stack([np.interp(_as_numbers(y), self.levels, f) for f in self.table.T])

    def pin(self, settings: Settings) -> Settings:
        """Settings under which any subset of the samples is read as the same kind of response."""
        return replace(settings, response="categorical" if self.categorical else "continuous")

    def describe(self) -> str:
        """How y was read, in words."""
        if self.categorical:
            shown = ", ".join(f"{c}: {k}" for c, k in zip(self.levels[:12], self.counts, strict=False))
            return f"categorical, {self.size} classes ({shown}{', ...' if self.size > 12 else ''})"
        r = self.table.shape[1]
        if self.basis == "polynomials":
            return f"continuous, polynomials of degree {r}"
        return f"continuous, {r + 1} {self.basis} of its rank"


def _as_numbers(y: Array) -> Array:
    try:
        return y.astype(np.float64, copy=False)
    except ValueError as error:
        raise InputError(f"y cannot be read as continuous: {error}") from None


def _mid_ranks(counts: Array) -> Array:
    """Each level's mid-rank in (0, 1), which -y turns into one minus itself."""
    return (counts.cumsum() - counts / 2) / counts.sum()


def _slices(levels: Array, counts: Array, size: int) -> Indices:
    """Each level's slice. Ties share a slice, and -y is sliced in the same way."""
    if len(levels) <= size:
        return np.arange(len(levels))
    n = counts.sum()
    slices, remainder = np.divmod(size * (2 * counts.cumsum() - counts), 2 * n)
    # A level on a boundary joins the slice nearer the median; on the median, that of its nearer neighbour.
    side = np.sign(size - 2.0 * slices)
    for k in np.flatnonzero((remainder == 0) & (side == 0)):
        side[k] = np.sign(2.0 * levels[k] - levels[k - 1] - levels[k + 1])
    return np.unique(slices + (remainder == 0) * (side - 1) / 2, return_inverse=True)[1]


def _splines(u: Array, size: int) -> Array:
    """`size` cubic B-splines on equal knots over (0, 1), or all the polynomials of a lower degree."""
    if size <= 4:
        return np.vander(2 * u - 1, size)
    distance = np.abs((u * (size - 3) + 1) - np.arange(size)[:, None])
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    return (outer * outer * outer - 4 * inner * inner * inner).T


def _orthonormal(functions: Array, weights: Array) -> Array:
    """A centred, orthonormal basis of the same functions, under these weights on the rows."""
    functions = functions - weights @ functions
    values, vectors = eigh((functions.T * weights) @ functions)
    kept = values > 1e-9 * values[0]
    return functions @ (vectors[:, kept] / np.sqrt(values[kept]))
