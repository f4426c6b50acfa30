"""Group-lasso SIR, and the clustering that finds its groups when none are given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainccinv

from sparsegev import Array, Indices, InputError, Problem, UnsupportedError
from sparsegev_solvers.lasso_sir import LassoSIR, PseudoResponses
from sparsegev_solvers.penalized.walk import Walk, WalkingSolver
from sparsegev_solvers.penalized.working_set import inverse_scale

MAX_CLUSTERED = 10_000
LEAST_CORRELATION = 0.3


@dataclass(frozen=True)
class GroupLassoSIR(WalkingSolver):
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
    """

    correlation: float | None = None
    max_group_size: int = 25

    needs_factor = True
    supports_groups = True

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

    def walk(self, problem: Problem) -> Walk:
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
    square = betainccinv(0.5, max(problem.samples.n - 2, 1) / 2, min(2 / problem.p**2, 0.05))
    return max(float(np.sqrt(square)), LEAST_CORRELATION)


def clusters(problem: Problem, threshold: float, largest: int) -> Indices:
    """Label the variables by average linkage on |correlation|, down to the threshold. Forced ones stay alone."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    labels = np.arange(problem.p)
    R = _absolute_correlations(problem)
    np.fill_diagonal(R, 0)
    R[problem.always_include] = R[:, problem.always_include] = 0
    # Only a variable that passes the threshold with some other can join a cluster.
    linked = np.flatnonzero(R.max(axis=1) > threshold)
    if not len(linked):
        return labels
    distances = 1 - squareform(R[np.ix_(linked, linked)], checks=False).clip(max=1)
    members = [[j] for j in linked]
    for left, right, distance, size in linkage(distances, "average"):
        if distance >= 1 - threshold:
            break
        members.append(members[int(left)] + members[int(right)] if size <= largest else [])
        labels[members[-1]] = min(members[-1], default=0)
    return np.unique(labels, return_inverse=True)[1]


def _absolute_correlations(problem: Problem) -> Array:
    """From the samples if there are any, so that shrinkage of Sigma does not change the groups."""
    if problem.samples is None:
        unit = inverse_scale(problem.Sigma)
        return np.abs(problem.Sigma.dense()) * unit * unit[:, None]
    R = problem.samples.Z.gram(np.arange(problem.p))
    return np.abs(R, out=R)
