"""Several numeric responses at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.methods.response.base import Response, principal_axes, require_few
from sparsegev.methods.response.numbers import Numbers, as_numbers

SAMPLES_PER_FUNCTION = 4  # n - 1 functions would span every variable, so only the leading axes are kept


@dataclass(frozen=True, eq=False)
class Several(Response):
    """The span of every column's functions. With the default, the columns themselves, this is reduced-rank regression.

    Attributes
    ----------
    parts : list of Numbers
        The functions of each column.
    mixing : ndarray
        Turns all of those, side by side, into an orthonormal basis.
    """

    kind, noun = "several", "several responses"

    parts: list[Numbers]
    mixing: Array

    @classmethod
    def fit(
        cls, y: Array, settings: Settings, weights: Array | None = None, n: float | None = None
    ) -> tuple[Self, Array]:
        y = as_numbers(y)
        require_few(y.shape[1], "responses")
        if not np.ptp(y, axis=0).all():
            raise InputError(f"Response {np.ptp(y, axis=0).argmin()} of y (counted from 0) is constant.")
        if settings.basis == "auto" and settings.n_slices == "auto":
            fits = [Numbers.of_basis(column, weights, "polynomials", 2) for column in y.T]
        else:
            fits = [Numbers.fit(column, replace(settings, n_components=1), weights, n) for column in y.T]
        d = 1 if settings.n_components == "auto" else settings.n_components
        return cls._of(fits, weights, max(int(len(y) if n is None else n) // SAMPLES_PER_FUNCTION, d))

    def refit(self, y: Array, weights: Array | None = None) -> tuple[Self, Array]:
        fits = [part.refit(column, weights) for part, column in zip(self.parts, y.T, strict=True)]
        return self._of(fits, weights, self.size - 1)

    @classmethod
    def _of(cls, fits: list[tuple[Numbers, Array]], weights: Array | None, most: int) -> tuple[Self, Array]:
        parts, functions = [part for part, _ in fits], np.hstack([values for _, values in fits])
        shares = np.ones(len(functions)) if weights is None else weights
        variances, axes = principal_axes(functions, shares / shares.sum())
        mixing = (axes / np.sqrt(variances))[:, :most]
        return cls(parts[0].basis, mixing.shape[1] + 1, parts, mixing), functions @ mixing

    def __call__(self, y: Array) -> Array:
        return np.hstack([part(column) for part, column in zip(self.parts, y.T, strict=True)]) @ self.mixing

    def describe(self) -> str:
        return f"{len(self.parts)} continuous responses"

    def varies(self, y: Array) -> bool:
        return bool((y != y[0]).any(axis=0).all())
