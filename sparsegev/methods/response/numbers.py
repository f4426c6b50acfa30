"""A response that is one number a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, PluginError
from sparsegev.linalg.arrays import TILE, Array, Indices, chunks
from sparsegev.linalg.ranks import mid_ranks
from sparsegev.methods.response.base import Response, orthonormal, principal_axes, require_few, tabulate

SAMPLES_PER_FUNCTION = 30
MAX_SPLINES = 7  # more follow a smooth link no better
SLICES = 5  # the number in the papers on sparse SIR
CUBIC = 4  # the number of polynomials up to degree 3, beyond which the functions are splines
MAX_KURTOSIS = 5.0  # a normal response has 3


@dataclass(frozen=True, eq=False)
class Numbers(Response):
    """Slices or splines of the rank of y, or polynomials of y itself.

    Attributes
    ----------
    levels, counts : ndarray
        The distinct values of y, and how often each occurs.
    table : ndarray
        The functions at each level. Between levels they are interpolated.
    """

    kind, noun = "numbers", "a numeric response"

    levels: Array
    counts: Array
    table: Array

    @classmethod
    def fit(
        cls, y: Array, settings: Settings, weights: Array | None = None, n: float | None = None
    ) -> tuple[Self, Array]:
        y = as_numbers(y)
        return cls.of_basis(y, weights, *_choose_basis(y, weights, settings, len(y) if n is None else n))

    def refit(self, y: Array, weights: Array | None = None) -> tuple[Self, Array]:
        return self.of_basis(as_numbers(y), weights, self.basis, self.size)

    @classmethod
    def of_basis(cls, y: Array, weights: Array | None, basis: str, size: int) -> tuple[Self, Array]:
        """Like `fit`, with this many "slices", "splines" or "polynomials", the constant included."""
        require_few(size, basis)
        levels, codes, counts, totals = tabulate(y, weights)
        if basis == "splines":
            functions = _splines(mid_ranks(totals), size)
        elif basis == "polynomials":
            functions = _splines((levels - levels[0]) / (levels[-1] - levels[0]), size)
        else:
            cells = _slices(levels, totals, size)
            functions = np.eye(cells[-1] + 1)[cells]
        table = orthonormal(functions, totals / totals.sum())
        return cls(basis, size, levels, counts, table), table.take(codes, axis=0)

    @classmethod
    def of_functions(
        cls, y: Array, functions: Array, weights: Array | None = None, *, whiten: bool = True
    ) -> tuple[Self, Array]:
        """Like `fit`, from the n x k values of a method's own functions.

        Unless `whiten`, their principal axes keep their relative variances, and only the first has variance 1.
        """
        levels, codes, counts, totals = tabulate(y, weights)
        functions = np.asarray(functions, dtype=float)
        if functions.ndim not in (1, 2) or len(functions) != len(y) or not np.isfinite(functions).all():
            raise PluginError(
                f"basis(y) must give finite numbers, in a row for each of the {len(y)} samples. "
                f"It gave shape {functions.shape}, with {np.count_nonzero(~np.isfinite(functions))} not finite."
            )
        table, shares = np.empty((len(levels), functions.size // len(y))), totals / totals.sum()
        table[codes] = functions.reshape(len(y), -1)
        table = table[:, np.ptp(table, axis=0) > 0]
        if not table.size:
            raise InputError("Every function of the method's basis is constant on these responses.")
        table -= shares @ table
        if whiten:
            table = orthonormal(table / np.abs(table).max(axis=0), shares)
        else:
            variances, axes = principal_axes(table, shares)
            table = table @ (axes / np.sqrt(variances[0]))
        require_few(table.shape[1], "functions")
        return cls("functions", table.shape[1] + 1, levels, counts, table), table.take(codes, axis=0)

    def __call__(self, y: Array) -> Array:
        y = as_numbers(y)
        return np.column_stack([np.interp(y, self.levels, function) for function in self.table.T])

    def describe(self) -> str:
        r = self.table.shape[1]
        if self.basis == "polynomials":
            return f"continuous, polynomials of degree {r}"
        if self.basis == "functions":
            return f"continuous, in the method's own basis of {r}"
        return f"continuous, {r + 1} {self.basis} of its rank"

    def as_vector(self, y: Array) -> Array:
        return as_numbers(y)


def _choose_basis(y: Array, weights: Array | None, settings: Settings, n: float) -> tuple[str, int]:
    """The kind and the number of functions. A small sample gets few, as each one costs it accuracy."""
    least = 2 if settings.n_components == "auto" else settings.n_components + 1
    if settings.n_slices != "auto":
        return "splines" if settings.basis == "splines" else "slices", settings.n_slices
    if settings.basis == "slices":
        return "slices", max(SLICES, least)
    size = max(min(1 + int(n + 1e-6) // SAMPLES_PER_FUNCTION, MAX_SPLINES), least)
    if settings.basis == "auto" and size <= CUBIC:
        # So few functions of the rank cannot rebuild y's own scale. It is kept, unless its tails are heavy.
        centred = y - np.average(y, weights=weights)
        squares = (centred / (np.abs(centred).max() or 1)) ** 2
        if np.average(squares**2, weights=weights) < MAX_KURTOSIS * np.average(squares, weights=weights) ** 2:
            return "polynomials", size
    return "splines", size


def as_numbers(y: Array) -> Array:
    """y as floats, which may be stored as text."""
    try:
        return y.astype(np.float64, copy=False)
    except ValueError as error:
        raise InputError(f"y cannot be read as continuous: {error}") from None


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
    if size <= CUBIC:
        return np.vander(2 * u - 1, size)
    splines = np.empty((size, len(u)))
    for part in chunks(len(u), TILE // (4 * size)):  # so that the temporary arrays stay in the cache
        distance = np.abs((u[part] * (size - 3) + 1) - np.arange(size)[:, None])
        outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
        splines[:, part] = outer * outer * outer - 4 * inner * inner * inner
    return splines.T
