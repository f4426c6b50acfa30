"""The sparse generalized eigenproblem."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsegev.core.checks import as_groups, as_indices, as_operators, whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.operators import Operator, Shrunk
from sparsegev.linalg.standardized import Standardized


@dataclass(frozen=True, eq=False)
class Samples:
    """The data behind a problem with Sigma = Z'Z / n and M = FF', where F = Z'Phi / n.

    Attributes
    ----------
    Z : Standardized
        The n x p predictors, centred and scaled.
    Phi : ndarray
        The n x r basis of functions of the response, centred, with Phi'Phi / n = I.
    """

    Z: Standardized
    Phi: Array

    @property
    def n(self) -> int:
        return len(self.Phi)


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise Tr(B'MB) over p x d matrices B with B' Sigma B = I and at most s nonzero rows.

    Attributes
    ----------
    M, Sigma : Operator
        Symmetric p x p matrices; Sigma is positive semidefinite.
    d : int
        The number of directions.
    s : int or None
        The most nonzero rows (or groups), forced-in ones included. None leaves it to a tuner or a penalty.
    groups : ndarray or None
        Each variable's group, numbered from 0. Whole groups enter or leave.
    always_include : ndarray
        The sorted indices of the variables that must be in the support.
    samples : Samples or None
        The data, for the solvers that need them.
    split : int or None
        For two tables, the number of variables of the first. A support holds at least d of each table.
    start : ndarray or None
        A support that is known to be good. A path may start from it, or ignore it.
    d_is_open : bool
        d is only an upper limit, and each point of the path will also be scored with fewer directions.
    rough : bool
        The solutions only guide tuning, as in a fold, so an iteration may stop at about three digits.

    Examples
    --------
    >>> from sparsegev import Problem, solve
    >>> problem = Problem.from_matrices([[2, 0, 1], [0, 1, 0], [1, 0, 2]], d=1, s=2)
    >>> solve(problem).support.tolist()
    [0, 2]
    """

    M: Operator
    Sigma: Operator
    d: int
    s: int | None = None
    groups: Indices | None = None
    always_include: Indices = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    samples: Samples | None = None
    split: int | None = None
    start: Indices | None = None
    d_is_open: bool = False
    rough: bool = False

    def __post_init__(self) -> None:
        rank = self.p if self.M.factor is None else min(self.M.factor.shape)
        whole_number("d", self.d, 1, rank, f"M has rank {rank}" if rank < self.p else f"p = {self.p}")
        if self.s is not None:
            units = "variables" if self.groups is None else "groups"
            why = f"d = {self.d}; {self.n_units} {units}, {len(self.forced_units)} of them always included"
            whole_number("s", self.s, self.min_s, self.n_units, why)

    @classmethod
    def from_matrices(
        cls,
        M: Any,
        Sigma: Any = None,
        *,
        d: int = 1,
        s: int | None = None,
        groups: Any = None,
        always_include: Any = None,
    ) -> "Problem":
        """Check two matrices (dense, SciPy sparse or `Operator`) and pose their problem.

        `Sigma=None` is the identity. `groups` has one label a variable, and `always_include` lists indices.
        """
        M, Sigma = as_operators(M, Sigma)
        forced = as_indices("always_include", always_include, M.size)
        if len(empty := forced[Sigma.diagonal()[forced] <= 0]):
            raise InputError(f"always_include has variable {empty[0]}, whose diagonal in Sigma is zero.")
        return cls(M, Sigma, d, s, as_groups(groups, M.size), forced)

    @property
    def p(self) -> int:
        """The number of variables."""
        return self.M.size

    @cached_property
    def n_units(self) -> int:
        """The number of things that s counts: groups if there are any, or else variables."""
        return self.p if self.groups is None else int(self.groups.max()) + 1

    @cached_property
    def forced_units(self) -> Indices:
        """The units that must be in the support."""
        return self.units_of(self.always_include)

    @cached_property
    def min_s(self) -> int:
        """The smallest s that holds the forced units and d variables, of each table if there are two."""
        if self.groups is None and self.split is None:
            return max(self.d, len(self.always_include))
        owner, count = np.arange(self.p) if self.groups is None else self.groups, len(self.forced_units)
        for table in [owner] if self.split is None else np.split(owner, [self.split]):
            sizes = np.bincount(table, minlength=self.n_units)
            free = np.sort(np.delete(sizes, self.forced_units))[::-1]
            reached = sizes[self.forced_units].sum() + np.concatenate([[0], free.cumsum()])
            count += int(np.searchsorted(reached, self.d))
        return min(count, self.n_units)

    def units_of(self, variables: Indices) -> Indices:
        """The units that hold these variables."""
        return variables if self.groups is None else np.unique(self.groups[variables])

    def variables_of(self, units: Any) -> Indices:
        """The sorted variables of these units."""
        if self.groups is None:
            return np.array(sorted(units), dtype=np.intp)
        chosen = np.zeros(self.n_units, dtype=bool)
        chosen[list(units)] = True
        return np.flatnonzero(chosen[self.groups])

    def shrunk(self, tau: float) -> "Problem":
        """The same problem with Sigma + tau * diag(Sigma) in place of Sigma."""
        return replace(self, Sigma=Shrunk(self.Sigma, tau)) if tau else self
