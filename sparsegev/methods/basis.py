"""Methods that regress X on functions of y, such as SIR and LDA."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem, Samples
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.dcor import marginal_distance_correlations
from sparsegev.linalg.eigen import COLLINEAR, whitener
from sparsegev.linalg.operators import Covariance, LowRank
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.columns import choose_columns
from sparsegev.methods.information import Information
from sparsegev.methods.response import Numbers, Response
from sparsegev.methods.response.numbers import as_numbers
from sparsegev.methods.signal import is_related

LEADING = 6  # of functions that keep their weights, the later ones weigh too little to give a direction


class BasisMethod(Method):
    """A method with M = FF' and F = Z'Phi / n, where Phi holds functions of y. Subclass it, and write `basis`.

    Attributes
    ----------
    orthonormalize : bool
        If true, only the span of the functions matters. If false, their sizes and overlaps weight M too.
    """

    supports_weights = supports_covariates = True
    orthonormalize: ClassVar[bool] = True

    response: Response

    def basis(self, y: Array) -> Array | None:
        """An n x k array of functions of the training values of a numeric response. None takes those of SIR.

        They need not be centred or independent. Their values at held-out responses are interpolated.
        """
        return None

    def pose(self, strict: bool) -> None:
        self.response, functions = self._fit_response()
        self.settings = self.response.pin(self.settings)
        self.columns = columns = choose_columns(
            self.data,
            self.settings,
            functions,
            self._relevance,
            strict=strict,
            orthonormalize=self.orthonormalize,
        )
        F, samples = columns.covariances, Samples(columns.Z, columns.Phi)
        d = min(F.shape)
        if not self.orthonormalize:
            d = min(
                d, max(LEADING, 1 if self.settings.n_components == "auto" else self.settings.n_components)
            )
        self.problem = Problem(
            LowRank(F), Covariance(columns.Z), d, None, columns.groups, columns.forced, samples
        )

    def _fit_response(self) -> tuple[Response, Array]:
        y, weights = self.data.y, self.data.weights
        assert y is not None
        kind = self.response_class(self.data, self.settings)
        if kind is Numbers and (functions := self.basis(as_numbers(y).copy())) is not None:
            return Numbers.of_functions(as_numbers(y), functions, weights, whiten=self.orthonormalize)
        if self.parent is not None:
            return self.parent.response.refit(y, weights)
        return kind.fit(y, self.settings, weights, self.data.effective_n)

    def _relevance(self, Z: Standardized) -> Array:
        assert self.data.y is not None
        if self.response.kind == "several":
            return np.sum(Z.covariance_with(Z.factors[:, None] * self.response(self.data.y)) ** 2, axis=1)
        y = self.response.as_vector(self.data.y)
        return marginal_distance_correlations(Z, y, categorical=self.response.categorical)

    @property
    def max_d(self) -> int:
        return max(int(np.linalg.matrix_rank(self.columns.covariances, rtol=COLLINEAR)), 1)

    def default_tuning(self) -> str:
        return "cv" if self.settings.sparsity != "auto" and self.has_few_samples else "criterion"

    def shrinkages(self) -> tuple[float, ...]:
        return (1e-4, 0.02, 0.3, 2.0) if self.has_few_samples else (0.0,)

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        assert held_out.y is not None
        Z, Phi = self.columns.held_out(self.prepared(held_out), self.response(held_out.y))
        F = self.columns.covariances

        def losses(solution: Solution) -> Array:
            # Training predicts Phi by (ZB)G with G = B'F, whose rows are orthogonal with squared norms lambda.
            scores = Z.take(solution.support) @ solution.loadings
            G = solution.loadings.T @ F[solution.support]
            change = scores * (scores * solution.eigenvalues - 2 * Phi @ G.T)
            return change.sum(axis=0).cumsum() / len(Phi)

        return losses

    def information(self) -> Callable[[Solution], Array]:
        if self.orthonormalize:
            return Information(self)
        losses = Information(self._unweighted)
        return lambda solution: losses(self._unweighted._rescored(solution))

    def has_signal(self, solution: Solution) -> bool:
        design = self if self.orthonormalize else self._unweighted
        return is_related(design, design.columns.Phi, solution)

    @cached_property
    def _unweighted(self) -> Self:
        """The same method on its leading functions, each with variance 1, as likelihoods and tests assume."""
        twin, d = copy(self), self.problem.d
        Phi = self.columns.Phi[:, :d]
        T = whitener(Phi.T @ Phi / len(Phi))
        twin.columns = replace(self.columns, Phi=Phi @ T, covariances=self.columns.covariances[:, :d] @ T)
        twin.problem = replace(self.problem, M=LowRank(twin.columns.covariances), d=min(d, T.shape[1]))
        return twin

    def _rescored(self, solution: Solution) -> Solution:
        """The same span, with the eigenvalues of this method's M."""
        problem = replace(self.problem, d=min(solution.d, self.problem.d))
        return Solution.in_span(problem, solution.support, solution.loadings)
