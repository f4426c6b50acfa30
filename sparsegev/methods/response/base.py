"""What every kind of response provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import ClassVar, Literal, Self

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import TILE, Array, Indices, chunks
from sparsegev.linalg.eigen import COLLINEAR, eigh

ResponseKind = Literal["classes", "numbers", "several", "censored"]

MAX_FUNCTIONS = 500
"""The most classes, slices, splines or responses."""

MAX_STRATA = 50  # finer strata than this balance the folds no better


@dataclass(frozen=True, eq=False)
class Response(ABC):
    """r functions of y that are centred and orthonormal on the training samples, under their weights.

    Attributes
    ----------
    kind : {"classes", "numbers", "several", "censored"}
    noun : str
        The kind, as a message names it.
    basis : str
        The family of the functions, such as "classes", "slices" or "splines".
    size : int
        The number of functions asked for, the constant included.
    """

    kind: ClassVar[ResponseKind]
    noun: ClassVar[str]

    basis: str
    size: int

    @classmethod
    @abstractmethod
    def fit(
        cls, y: Array, settings: Settings, weights: Array | None = None, n: float | None = None
    ) -> tuple[Self, Array]:
        """The functions, and their n x r values at the training responses.

        `n` is the effective number of samples, by which the number of functions is chosen. The default is len(y).
        """

    @abstractmethod
    def refit(self, y: Array, weights: Array | None = None) -> tuple[Self, Array]:
        """Like `fit` on a fold's responses, with the choices that were made on all the samples."""

    @abstractmethod
    def __call__(self, y: Array) -> Array:
        """The functions at any responses."""

    @abstractmethod
    def describe(self) -> str:
        """How y was read, in words."""

    @property
    def categorical(self) -> bool:
        """Whether the response is classes."""
        return self.kind == "classes"

    def notes(self) -> list[str]:
        """What a user must know about this response before trusting the fit."""
        return []

    def pin(self, settings: Settings) -> Settings:
        """Settings under which any subset of the samples is read as the same kind of response."""
        return replace(settings, response="continuous")

    def as_vector(self, y: Array) -> Array:
        """One label or number for each sample, by which to sort, colour or correlate the samples."""
        return self(y)[:, 0]

    def varies(self, y: Array) -> bool:
        """Whether there is anything to explain in these responses, such as a fold's."""
        return bool((y != y[0]).any())

    def strata(self, y: Array, folds: int, order: Indices, guide: Array) -> Array:
        """A label for each sample, such that every fold should get an even share of each label.

        `order` is an order of the rows, which breaks ties. `guide` is any number for each sample that does not
        depend on y: the responses are sorted in the sense that agrees with it, so that -y has the same strata.
        """
        values, n = self.as_vector(y), len(y)
        if (values - values.mean()) @ guide < 0:
            values = -values
        strata = np.empty(n, dtype=np.intp)
        length = folds * max(n // (MAX_STRATA * folds), 1)
        strata[order[values[order].argsort(kind="stable")]] = np.arange(n) // length
        return strata


def principal_axes(centred: Array, shares: Array) -> tuple[Array, Array]:
    """The variances and axes of centred columns, whose rows have these shares. Those of no variance are left out."""
    parts = chunks(len(shares), TILE // centred.shape[1])
    variances, axes = eigh(reduce(iadd, ((centred[part].T * shares[part]) @ centred[part] for part in parts)))
    kept = variances > COLLINEAR * variances[0]
    return variances[kept], axes[:, kept]


def orthonormal(functions: Array, shares: Array) -> Array:
    """A centred, orthonormal basis of the same functions, for rows that have these shares of the samples."""
    centred = functions - shares @ functions
    variances, axes = principal_axes(centred, shares)
    return centred @ (axes / np.sqrt(variances))


def tabulate(y: Array, weights: Array | None) -> tuple[Array, Indices, Array, Array]:
    """The distinct values of y, each sample's place among them, and each value's count and total weight."""
    levels, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    totals = counts if weights is None else np.bincount(codes, weights)
    if np.count_nonzero(totals) < 2:
        level = levels[totals.argmax()]
        raise InputError(
            f"y is constant (one class, {level}, in {counts.max()} samples): nothing to explain."
        )
    return levels, codes, counts, totals


def require_few(size: int, what: str) -> None:
    """Refuse more than `MAX_FUNCTIONS` functions."""
    if size > MAX_FUNCTIONS:
        raise InputError(f"y has {size} {what}, and the limit is {MAX_FUNCTIONS}.")
