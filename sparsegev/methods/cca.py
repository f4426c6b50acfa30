"""Canonical correlation analysis."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.errors import InputError, SolverError
from sparsegev.linalg.arrays import Array, Indices, Matrix, column_parts
from sparsegev.linalg.operators import Covariance
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.blocks import Blocks, strongest_correlations
from sparsegev.methods.chance import ALPHA, chance_r2, variable_costs
from sparsegev.methods.columns import choose_columns
from sparsegev.methods.evidence import independent_parts, normal_scores, tempered_correlations
from sparsegev.methods.two_tables import two_tables
from sparsegev.preparation import prepared_columns

MAX_AUTOMATIC_D = 5
SHRINKAGES = (
    0.0,
    1.0,
)  # for a few sharp links, and for a factor behind many variables; more predict no better


class CCA(Method):
    """Canonical correlation analysis: M holds the covariances between two tables, and Sigma those within each.

    The eigenvalues are the canonical correlations, and each direction stacks the weights of both tables.

    References
    ----------
    Hotelling (1936). Relations between two sets of variates. Biometrika.

    Bartlett (1941). The statistical significance of canonical correlations. Biometrika.
    """

    needs_response = False
    n_tables = 2
    assessed_by = "correlation"
    permuted = "the second table"
    eigenvalue_name = "Correlation"
    nested = False

    @classmethod
    def data_of(cls, X: Any, y: Any = None, **labels: Any) -> Data:
        if y is None:
            raise InputError("CCA requires y to be passed, but the target y is None: give the second table.")
        return two_tables(X, y, x_names=labels.pop("names", None), **labels)

    @classmethod
    def table_loadings(cls, loadings: Array) -> Array:
        # B' Sigma B = I gives each table half of a direction's variance.
        return np.sqrt(2) * loadings

    @classmethod
    def table_scores(cls, fit: Any, data: Data) -> list[Array]:
        centred = fit.values(data.X, fit.support) - fit.mean
        return cls._by_table(centred, fit.loadings, int(np.searchsorted(fit.support, data.split or 0)))

    @classmethod
    def transform(cls, fit: Any, X: Matrix) -> Array:
        first = fit.support < X.shape[1]
        preparation = fit.preparation and replace(fit.preparation, offsets=fit.preparation.offsets[:1])
        centred = prepared_columns(preparation, X, fit.support[first]) - fit.mean[first]
        return centred @ cls.table_loadings(fit.loadings[first])

    @classmethod
    def correlations(cls, fit: Any, data: Data) -> Array:
        """The correlation of the two tables' scores along each direction, on any samples; 0 if one is constant."""
        U, V = (scores - scores[0] for scores in cls.table_scores(fit, data))
        U, V = U - U.mean(axis=0), V - V.mean(axis=0)
        norms = np.linalg.norm(U, axis=0) * np.linalg.norm(V, axis=0)
        return np.vecdot(U.T, V.T) / np.where(norms == 0, 1, norms)

    @classmethod
    def _by_table(cls, centred: Array, loadings: Array, k: int) -> list[Array]:
        """Each table's scores, where the first k variables are the first table's."""
        weights = cls.table_loadings(loadings)
        return [centred[:, :k] @ weights[:k], centred[:, k:] @ weights[k:]]

    def pose(self, strict: bool) -> None:
        nothing = np.zeros((self.data.n, 0))
        self.columns = columns = choose_columns(
            self.data, self.settings, nothing, self._relevance, strict=strict
        )
        first = self._tables(columns.Z)[0]
        self._split, covariance = len(first), Covariance(columns.Z)
        M, Sigma = (Blocks(covariance, self._split, within=within) for within in (False, True))
        d = min(MAX_AUTOMATIC_D if self.settings.n_components == "auto" else len(first), self.max_d)
        self.max_automatic_s = min(self.data.n // 2, 100)
        self.problem = Problem(M, Sigma, d, None, columns.groups, columns.forced, split=self._split)

    def _tables(self, Z: Standardized) -> list[Indices]:
        """The variables of each table."""
        tables = np.split(np.arange(Z.shape[1]), [np.searchsorted(Z.origin, self.data.split or 0)])
        for name, table in zip(("first", "second"), tables, strict=True):
            if not len(table):
                kept = (
                    "" if self.settings.screen is None else ", among those that screen keeps of both tables"
                )
                raise InputError(f"The {name} table has no column that varies in these samples{kept}.")
        return tables

    def _relevance(self, Z: Standardized) -> Array:
        """Minus a variable's rank in its own table, by its largest correlation with the other."""
        narrow, wide = sorted(self._tables(Z), key=len)
        strongest = strongest_correlations(Z, narrow, wide)
        for table in (narrow, wide):
            strongest[table] = -np.argsort(-strongest[table], kind="stable").argsort()
        return strongest

    def _ranks(self, enough: int) -> list[int]:
        return [self.columns.Z.subset(table).rank(enough) for table in self._tables(self.columns.Z)]

    @property
    def max_d(self) -> int:
        d = self.settings.n_components
        return min(self._ranks(MAX_AUTOMATIC_D if d == "auto" else d))

    def max_s(self, enough: int) -> int:
        return sum(self._ranks(enough))

    def default_tuning(self) -> str:
        return "cv" if self.has_few_samples else "criterion"

    def shrinkages(self) -> tuple[float, ...]:
        return SHRINKAGES if self.has_few_samples else (0.0,)

    def _balanced(self, solution: Solution) -> Solution:
        """Plain CCA between the two tables' scores, which a search with shrinkage leaves unequal in variance."""
        first = (solution.support < self._split)[:, None]
        span = np.hstack([solution.loadings * first, solution.loadings * ~first])
        balanced = Solution.in_span(replace(self.problem, d=solution.d), solution.support, span)
        return replace(solution, loadings=balanced.loadings, eigenvalues=balanced.eigenvalues)

    def _count_first(self, solution: Solution) -> int:
        return int(np.searchsorted(solution.support, self._split))

    def finish(self, solution: Solution) -> Solution:
        k = self._count_first(solution)
        if min(k, len(solution.support) - k) < solution.d:
            raise SolverError(
                f"The solver chose {k} and {len(solution.support) - k} variables from the two tables, "
                f"and each must give at least d = {solution.d}. The solver 'splicing' ensures that."
            )
        return self._balanced(solution)

    def summary(self, solution: Solution) -> dict[str, Any]:
        return {"split": self.data.split}

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        Z = self.columns.Z.on(self.prepared(held_out).X)

        def losses(solution: Solution) -> Array:
            solution = self._balanced(solution)
            U, V = self._by_table(Z.take(solution.support), solution.loadings, self._count_first(solution))
            # Each table's score predicts the other's as rho times itself: the squared error, less that of zero.
            rho = solution.eigenvalues
            return np.cumsum(np.mean(rho**2 * (U**2 + V**2) / 2 - 2 * rho * U * V, axis=0))

        return losses

    def information(self) -> Callable[[Solution], Array]:
        """Minus Bartlett's statistic for the first 1, 2, ..., d directions, plus a price on each variable."""

        def losses(solution: Solution) -> Array:
            bartlett = max(self.columns.effective_n - (len(solution.support) + 3) / 2, 1)
            unexplained = np.maximum(1 - solution.eigenvalues**2, 1e-10)
            return bartlett * np.log(unexplained).cumsum() + variable_costs(self, solution).sum(axis=0)

        return losses

    def has_signal(self, solution: Solution) -> bool:
        """Whether a pair of chosen variables, or the first pair of scores, is more correlated than chance allows."""
        first, second = map(len, self.tables(self.data))
        values, k = self.columns.Z.take(solution.support), self._count_first(solution)
        U, V = self._by_table(values, solution.loadings[:, :1], k)
        cost = variable_costs(self, solution)[:, 0].sum()
        for part in independent_parts(np.hstack([U, values, V]), self.data.batches):
            n, s = len(part), len(solution.support)
            scores = normal_scores(part)
            r2 = tempered_correlations(scores[:, : k + 1], scores[:, k + 1 :]) ** 2
            if r2[1:, :-1].max() > chance_r2(n, first * second):
                return True
            if 4 * s < n and -(n - (s + 3) / 2) * np.log(max(1 - r2[0, -1], 1e-10)) > cost:
                return True
        return self.has_few_samples and self.settings.screen is None and self._beats_shuffles()

    def _beats_shuffles(self) -> bool:
        """A permutation test of the sum of all squared correlations, which finds links spread over many pairs."""
        Z, n, rng = self.columns.Z, self.data.n, np.random.default_rng(0)
        # ||Zx' Zy||^2 is the inner product of the n x n matrices Zx Zx' and Zy Zy'.
        kernels = np.zeros((2, n, n))
        for kernel, table in zip(kernels, self._tables(Z), strict=True):
            for part in column_parts(Z.X, Z.columns[table]):
                values = Z.take(table[part])
                kernel += values @ values.T
        parts = independent_parts(np.eye(n), self.data.batches)
        for H in parts:
            K, L = H @ kernels @ H.T
            orders = (rng.permutation(len(H)) for _ in range(round(len(parts) / ALPHA) - 1))
            if all(np.vdot(K, L[order][:, order]) < np.vdot(K, L) for order in orders):
                return True
        return False
