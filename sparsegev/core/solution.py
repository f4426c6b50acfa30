"""A solver's answer, normalised and scored in the same way whichever solver found it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.errors import SolverError, listing
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh, eigh_of_factor, whitener
from sparsegev.linalg.operators import Operator


@dataclass(frozen=True, eq=False)
class Solution:
    """A basis B with B' Sigma B = I and B'MB diagonal. Build one with `on_support` or `from_basis`.

    In each direction, the largest entry is positive, with entry j measured in units of 1 / sqrt(Sigma_jj).

    Attributes
    ----------
    p : int
        The number of variables.
    support : ndarray
        The sorted indices of the chosen rows.
    loadings : ndarray
        Those rows of B. On a path it may have fewer than d columns, which makes the point infeasible.
    eigenvalues : ndarray
        The diagonal of B'MB, largest first.
    converged : bool
        False if the solver stopped at a limit.
    upper_bound : float or None
        A proved bound on the optimum.
    details : mapping
        Whatever else the solver reports, as plain data.
    """

    p: int
    support: Indices
    loadings: Array
    eigenvalues: Array
    converged: bool = True
    upper_bound: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def on_support(cls, problem: Problem, support: Any, **extra: Any) -> "Solution":
        """The best basis on a set of variables, given as indices in any order or as a boolean mask.

        `extra` sets `converged`, `upper_bound` or `details`.
        """
        return cls.in_span(problem, _as_support(support, problem.p), None, **extra)

    @classmethod
    def from_basis(cls, problem: Problem, B: Array, **extra: Any) -> "Solution":
        """The best d directions in the span of the p x k matrix B, on its nonzero rows."""
        B = np.asarray(B, dtype=float).reshape(len(B), -1)
        if len(B) != problem.p or not np.isfinite(B).all():
            raise SolverError(f"The solver's basis must be finite and have {problem.p} rows.")
        support = np.flatnonzero(B.any(axis=1))
        return cls.in_span(problem, support, B[support], **extra)

    @classmethod
    def in_span(cls, problem: Problem, support: Indices, span: Array | None, **extra: Any) -> "Solution":
        """Rayleigh-Ritz in the span of a matrix with these rows on a sorted support (None: any rows)."""
        M, Sigma, rows = problem.M, problem.Sigma, np.asarray(support).tolist()
        if rows and (rows[0] < 0 or rows[-1] >= problem.p or rows != sorted(set(rows))):
            raise SolverError(
                f"A support must hold distinct, sorted indices from 0 to {problem.p - 1}, not {listing(rows)}."
            )
        T = (
            whitener(Sigma.block(support))
            if span is None
            else span @ whitener(_quadratic(Sigma, support, span))
        )
        if not T.size:
            return cls(problem.p, support, T, np.zeros(0), **extra)
        if M.factor is not None:
            values, vectors = eigh_of_factor(T.T @ M.factor[support])
        else:
            values, vectors = eigh(_quadratic(M, support, T))
        B = T @ vectors[:, : problem.d]
        size = np.square(B.T) * Sigma.diagonal()[support]
        first_largest = ((1 - 1e-9) * np.maximum.reduce(size, axis=1) <= size.T).argmax(axis=0)
        B *= np.sign(B.take(first_largest, axis=0).diagonal())
        return cls(problem.p, support, B, values[: problem.d], **extra)

    def leading(self, d: int) -> "Solution":
        """The first d directions, on the same support."""
        if d >= self.d:
            return self
        return Solution(self.p, self.support, self.loadings[:, :d], self.eigenvalues[:d], self.converged)

    @property
    def d(self) -> int:
        """The number of directions."""
        return len(self.eigenvalues)

    @property
    def objective(self) -> float:
        """Tr(B'MB)."""
        return float(self.eigenvalues.sum())

    @property
    def basis(self) -> Array:
        """The p x d matrix B."""
        B = np.zeros((self.p, self.d))
        B[self.support] = self.loadings
        return B


def _as_support(variables: Any, p: int) -> Indices:
    index = np.asarray(variables if isinstance(variables, np.ndarray) else list(variables))
    if index.dtype.kind == "b" and index.shape == (p,):
        return np.flatnonzero(index)
    is_whole = index.dtype.kind in "iu" or (index.dtype.kind == "f" and (index % 1 == 0).all())
    if index.ndim != 1 or not is_whole:
        raise SolverError(
            f"A support must be a list of indices, or a boolean mask of length {p}: not {index}."
        )
    return np.array(sorted(set(index.tolist())), dtype=np.intp)


def _quadratic(A: Operator, support: Indices, rows: Array) -> Array:
    """B'AB for the B that has these rows on the support. A wide support goes through a product instead."""
    if len(support) <= max(128, 8 * rows.shape[1]):
        return rows.T @ A.block(support) @ rows
    B = np.zeros((A.size, rows.shape[1]))
    B[support] = rows
    return B.T @ (A @ B)
