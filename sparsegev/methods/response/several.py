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
        cls, y: Array, settings: Settings, weights: Array | None = None, *, scarce: bool = False
    ) -> tuple[Self, Array]:
        y = as_numbers(y)
        require_few(y.shape[1], "responses")
        if not np.ptp(y, axis=0).all():
            raise InputError(f"Response {np.ptp(y, axis=0).argmin()} of y (counted from 0) is constant.")
        if settings.basis == "auto" and settings.n_slices == "auto":
            fits = [Numbers.linear(column, weights) for column in y.T]
        else:
            fits = [Numbers.fit(column, replace(settings, n_components=1), weights) for column in y.T]
        parts, functions = [part for part, _ in fits], np.hstack([values for _, values in fits])
        shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
        variances, axes = principal_axes(functions, shares)
        d = 1 if settings.n_components == "auto" else settings.n_components
        mixing = (axes / np.sqrt(variances))[:, : max(len(y) // SAMPLES_PER_FUNCTION, d)]
        return cls(parts[0].basis, mixing.shape[1] + 1, parts, mixing), functions @ mixing

    def __call__(self, y: Array) -> Array:
        return np.hstack([part(column) for part, column in zip(self.parts, y.T, strict=True)]) @ self.mixing

    def describe(self) -> str:
        return f"{len(self.parts)} continuous responses"

    def varies(self, y: Array) -> bool:
        return bool((y != y[0]).any(axis=0).all())
