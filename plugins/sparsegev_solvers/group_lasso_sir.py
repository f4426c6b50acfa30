"""Group-lasso SIR, and the clustering that finds its groups when none are given."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainccinv

from sparsegev import Array, Indices, InputError, Problem, UnsupportedError
from sparsegev_solvers.lasso_sir import PseudoResponses
from sparsegev_solvers.penalized.walk import Walk, WalkingSolver
from sparsegev_solvers.penalized.working_set import inverse_scale

MAX_CLUSTERED = 12_000
LEAST_CORRELATION = 0.3
TILE = 2048


@dataclass(frozen=True)
class GroupLassoSIR(WalkingSolver):
    """Group-lasso SIR (Mohammed, Raheem and Dikheel): iterated Lasso-SIR in which whole groups enter.

    Without `groups`, it clusters the predictors of the training samples, for p up to 12,000.

    Attributes
    ----------
    penalty : float or None
        The weight of sum_g sqrt(|g|) ||beta_g||, with the predictors and each pseudo-response scaled to unit
        variance. None tunes it or, given s, takes the best point of the path that s allows.
    correlation : float or None
        Clusters merge while their mean absolute correlation is above this. None is 0.3, or more if chance alone
        would give a pair of the p predictors more.
    """

    correlation: float | None = None

    needs_factor = True
    supports_groups = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.correlation is not None and not 0 < self.correlation <= 1:
            raise InputError(f"correlation must be above 0 and at most 1, not {self.correlation}.")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if problem.groups is None and problem.p > MAX_CLUSTERED:
            raise UnsupportedError(
                f"The solver GroupLassoSIR clusters at most {MAX_CLUSTERED:,} variables, and p = {problem.p:,}. "
                "Give groups, screen the variables first (screen=), or use the solver 'lasso_sir'."
            )
        if problem.groups is not None and self.correlation is not None:
            raise UnsupportedError("correlation sets how groups are found, and groups are given. Drop one.")

    def walk(self, problem: Problem) -> Walk:
        capped = self.penalty is None and problem.s is not None
        if problem.groups is None:
            # s counts variables here, so clusters stay small enough for each direction to have one.
            largest = (
                max((problem.s - len(problem.always_include)) // problem.d, 1) if problem.s else problem.p
            )
            groups = clusters(problem, self.correlation or beyond_chance(problem), largest)
            problem = replace(problem, groups=groups, s=None)
        return PseudoResponses(problem, iterate=True, capped=capped)


def beyond_chance(problem: Problem) -> float:
    """The correlation that one pair of p independent Gaussian predictors is expected to pass, or 0.3."""
    if problem.samples is None:
        return LEAST_CORRELATION
    # The square of such a correlation is Beta(1 / 2, (n - 2) / 2).
    square = betainccinv(0.5, max(problem.samples.n - 2, 1) / 2, min(2 / problem.p**2, 0.05))
    return max(float(np.sqrt(square)), LEAST_CORRELATION)


def clusters(problem: Problem, threshold: float, largest: int) -> Indices:
    """Label the variables by average linkage on |correlation|, down to the threshold. Forced ones stay alone."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    # Only a variable that passes the threshold with some other can join a cluster.
    correlations, linked = _correlations(problem), np.zeros(problem.p, dtype=bool)
    free = np.setdiff1d(np.arange(problem.p), problem.always_include)
    labels = np.arange(problem.p)
    R = correlations(free)
    np.fill_diagonal(R, 0)
    linked = np.flatnonzero((threshold < R).any(axis=1))
    if len(linked) < 2:
        return labels
    distances = squareform(1 - R.take(linked, axis=0).take(linked, axis=1), checks=False)
    members = [[j] for j in free[linked]]
    for left, right, distance, size in linkage(np.maximum(distances, 0), "average"):
        if distance >= 1 - threshold:
            break
        members.append(members[int(left)] + members[int(right)] if size <= largest else [])
        labels[members[-1]] = min(members[-1], default=0)
    return np.unique(labels, return_inverse=True)[1]


def _correlations(problem: Problem) -> Callable[[Indices], Array]:
    def block(index: Indices) -> Array:
        if problem.samples is not None:
            return np.abs(problem.samples.Z.gram(index))
        unit = inverse_scale(problem.Sigma)[index]
        return np.abs(problem.Sigma.block(index)) * unit * unit[:, None]

    return block
