"""Group-lasso SIR, and the clustering that finds its groups when none are given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas
from scipy.special import betainccinv

from sparsegev import Array, Indices, InputError, Problem, UnsupportedError
from sparsegev_solvers.lasso_sir import LassoSIR
from sparsegev_solvers.lasso_sir.responses import PseudoResponses
from sparsegev_solvers.penalized.continuation import Continuation, ContinuationSolver
from sparsegev_solvers.penalized.scales import effective_n, inverse_scale

MAX_CLUSTERED = 10_000  # their correlations take 400 MB
LEAST_CORRELATION = 0.3  # with many samples, weaker correlations are real but make no group
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class GroupLassoSIR(ContinuationSolver):
    """Group-lasso SIR (Mohammed, Raheem and Dikheel): iterated Lasso-SIR in which whole groups enter.

    Without `groups`, it clusters the predictors of the training samples, for p up to 10,000.

    Attributes
    ----------
    penalty : float or None
        The weight of sum_g sqrt(|g|) ||beta_g||, with the predictors and each pseudo-response scaled to unit
        variance. None tunes it or, given s, takes the best point of the path that s allows.
    correlation : float or None
        Clusters merge while their mean absolute correlation is above this. None is 0.3, or more if chance alone
        would give a pair of the p predictors more.
    max_group_size : int
        Clusters do not merge past this size. Groups that are given may be of any size.

    References
    ----------
    Mohammed, Raheem and Dikheel. Sliced inverse regression (SIR) via group lasso. University of Al-Qadisiyah.

    Yuan and Lin (2006). Model selection and estimation in regression with grouped variables. Journal of the Royal
    Statistical Society B 68, 49-67.
    """

    correlation: float | None = None
    max_group_size: int = 25

    needs_factor = True
    supports_groups = True
    version = "2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.correlation is not None and not 0 < self.correlation <= 1:
            raise InputError(f"correlation must be above 0 and at most 1, not {self.correlation}.")
        if self.max_group_size < 1:
            raise InputError(f"max_group_size must be at least 1, not {self.max_group_size}.")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if problem.groups is None and problem.p > MAX_CLUSTERED:
            raise UnsupportedError(
                f"The solver GroupLassoSIR clusters at most {MAX_CLUSTERED:,} variables, and p = {problem.p:,}. "
                "Give groups, screen the variables first (screen=), or use the solver 'lasso_sir'."
            )
        if problem.groups is not None and self.correlation is not None:
            raise UnsupportedError("correlation sets how groups are found, and groups are given. Drop one.")

    def penalties(self, problem: Problem) -> Sequence[float]:
        # No group enters before its strongest variable would alone, so the grid needs no clusters.
        return LassoSIR().penalties(problem)

    def continuation(self, problem: Problem) -> Continuation:
        capped = self.penalty is None and problem.s is not None
        if problem.groups is None:
            # s counts variables here, so clusters stay small enough for each direction to have one.
            share = ((problem.s or problem.p * problem.d) - len(problem.always_include)) // problem.d
            threshold = self.correlation or beyond_chance(problem)
            problem = replace(
                problem, groups=clusters(problem, threshold, min(share, self.max_group_size)), s=None
            )
        return PseudoResponses(problem, iterate=True, capped=capped)


def beyond_chance(problem: Problem) -> float:
    """The correlation that one pair of p independent Gaussian predictors is expected to pass, or 0.3."""
    if problem.samples is None:
        return LEAST_CORRELATION
    # The square of such a correlation is Beta(1 / 2, (n - 2) / 2).
    square = betainccinv(0.5, max(effective_n(problem.samples) - 2, 1) / 2, min(2 / problem.p**2, 0.05))
    return max(float(np.sqrt(square)), LEAST_CORRELATION)


def clusters(problem: Problem, threshold: float, largest: int) -> Indices:
    """Label the variables by average linkage on |correlation|, down to the threshold. Forced ones stay alone."""
    from sparsegev_solvers.group_lasso_sir.linkage import average_linkage

    R = _correlations(problem)
    np.abs(R, out=R)
    R[problem.always_include] = R[:, problem.always_include] = 0
    return np.unique(average_linkage(R, threshold, largest), return_inverse=True)[1]


def _correlations(problem: Problem) -> Array:
    """In single precision, and from the samples if there are any, so that shrinkage does not change the groups."""
    if problem.samples is None:
        unit = inverse_scale(problem.Sigma)
        return (problem.Sigma.dense() * unit * unit[:, None]).astype(np.float32, order="C")
    Z, n = problem.samples.Z, problem.samples.n
    R = np.zeros((problem.p, problem.p), dtype=np.float32, order="F")
    for first in range(0, n, ROWS_AT_ONCE):
        part = Z.take(np.arange(problem.p), slice(first, first + ROWS_AT_ONCE)).astype(np.float32)
        R = blas.sgemm(1 / n, part, part, 1.0, R, trans_a=True, overwrite_c=True)
    return R.T
