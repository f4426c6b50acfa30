"""Turn the final fit of the forward model into a solution with standard errors and p-values."""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.operators import Explicit
from sparsegev.polish.forward import Forward, kronecker
from sparsegev.polish.wald import Units, Wald


@dataclass(frozen=True, eq=False)
class Polish:
    """A polished solution. There is one only if its directions explain more of y than chance would.

    Attributes
    ----------
    solution : Solution
        Its eigenvalues are still the diagonal of B'MB, so a direction that M cannot see has one near zero.
    standard_errors : ndarray or None
        Those of `solution.loadings`, given X. With several directions they measure how far each is from the
        true subspace. None where they would not be honest.
    p_values : ndarray or None
        For each variable of the support, Wald's test of it (or of its group), allowing for the number of
        candidates that it was picked from. None where they would not be honest.
    """

    solution: Solution
    standard_errors: Array | None
    p_values: Array | None

    @classmethod
    def of(cls, fit: Forward, problem: Problem, units: Units, *, tested: bool) -> "Polish":
        """The fit's estimate in the form of every solution. Unless `tested`, nothing is said of its errors."""
        order = np.argsort(fit.variables.index)
        support, B = fit.variables.index[order], fit.estimate[order]
        # The problem on the support alone has no limit on d, which may exceed the rank of M.
        Sigma = problem.Sigma.block(support)
        small = Problem(Explicit(problem.M.block(support)), Explicit(Sigma), fit.d)
        solution = replace(Solution.in_span(small, np.arange(len(B)), B), p=problem.p, support=support)
        if solution.d < fit.d:
            raise np.linalg.LinAlgError("The directions are collinear.")
        if not tested:
            return cls(solution, None, None)

        wald = Wald(fit, units)
        statistics = wald.statistics()
        p_values = units.tails(wald.units, fit.d, statistics)[np.searchsorted(wald.units, units.of[support])]
        if ((statistics < units.prices(wald.units, fit.d)) & ~units.forced[wald.units]).any():
            # A given s has kept a variable that may be noise, picked because its loading looks large.
            return cls(solution, None, p_values)

        # The loadings are L = BR, and an error E in B moves them by (I - LL'Sigma) E R.
        L = solution.loadings
        across = (np.eye(len(L)) - L @ L.T @ Sigma)[:, np.argsort(order)]
        change = kronecker(across, np.linalg.inv(L.T @ Sigma @ B).T)
        variances = np.vecdot(change @ fit.covariance, change)
        return cls(solution, np.sqrt(np.maximum(variances, 0)).reshape(L.shape), p_values)
