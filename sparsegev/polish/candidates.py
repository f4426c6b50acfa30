"""Look outside the model: one pass over X finds the variables most related to what it leaves unexplained."""

from dataclasses import dataclass

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import whitener
from sparsegev.polish.forward import Forward
from sparsegev.polish.wald import Units

SHORTLIST = 8
"""The units that each kind of evidence puts forward. Only these are read whole, and tested."""

FULL_PASS = 2**17
"""The most entries of X that are all read. Of a larger X the pass reads fewer rows, down to a third."""


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The variables of some whole units, and their values, one variable a row."""

    index: Indices
    x: Array

    def outside(self, fit: Forward) -> "Shortlist":
        """Those that the fit does not have."""
        keep = (self.index[:, None] != fit.variables.index).all(axis=1)
        return self if keep.all() else Shortlist(self.index[keep], self.x[keep])


@dataclass(frozen=True, eq=False)
class Candidates:
    """Three shortlists of variables that a fit does not have.

    Attributes
    ----------
    entering : Shortlist
        Those with the best score tests for joining the present directions.
    linear : Shortlist
        Those most correlated with the fit's residuals.
    symmetric : Shortlist
        Those whose distance from their mean is most correlated with the first two residuals. The distance
        stands for the square, whose correlations a single sample can decide.
    """

    entering: Shortlist
    linear: Shortlist
    symmetric: Shortlist


def find_candidates(fit: Forward, problem: Problem, units: Units, known: Indices, count: int) -> Candidates:
    """Rank every variable. `known` are those of the fit whose columns of Sigma are at hand; `count` may enter."""
    linear, symmetric = _correlations(fit)
    d, inside = fit.d, units.of[fit.variables.index]
    lists = [
        _best((_partial(linear[:, :d], problem, known) ** 2).sum(axis=1), units, inside, count),
        _best((linear.T[d:] ** 2).max(axis=0), units, inside, SHORTLIST),
        _best((symmetric.T**2).max(axis=0), units, inside, SHORTLIST),
    ]
    x = np.split(fit.outcome.read(np.concatenate(lists)), np.cumsum([len(index) for index in lists[:2]]))
    return Candidates(*map(Shortlist, lists, x))


def _correlations(fit: Forward) -> tuple[Array, Array]:
    """The pass. It correlates each variable with the pull and the residuals, and its distance with two residuals.

    The results are only proportional to correlations, by one factor for each of the two arrays.
    """
    outcome, Z = fit.outcome, fit.outcome.Z
    read = _telling_samples(fit, max(FULL_PASS / (Z.shape[0] * Z.shape[1]), 1 / 3))
    weights, skipped = outcome.weights * read, outcome.weights * ~read

    signs = np.vstack([outcome.white(fit.pull / outcome.weights), fit.residuals])
    if skipped.any():
        # Z is centred, so a shift changes no covariance. This one leaves least in the rows that are skipped.
        signs -= (signs @ skipped / skipped.sum())[:, None]
    V = np.zeros((len(signs), Z.shape[0]))
    V[:, outcome.rows] = signs * (read * Z.factors[outcome.rows])

    centred = fit.residuals[:2] - (fit.residuals[:2] @ weights / weights.sum())[:, None]
    U = np.zeros((3, Z.shape[0]))
    U[:, outcome.rows] = np.vstack([centred * weights, weights * (Z.shape[0] / weights.sum())])

    covariances, magnitudes = Z.covariance_and_magnitudes(V.T, U.T)
    variances = np.maximum(Z.plain_variance - magnitudes[:, 2] ** 2, 0.01)  # Var |x| = E x^2 - (E |x|)^2
    return (
        covariances / np.sqrt(np.vecdot(V, V) + 1e-9),
        magnitudes[:, :2] / np.sqrt(np.outer(variances, centred**2 @ weights + 1e-9)),
    )


def _telling_samples(fit: Forward, share: float) -> Array:
    """Whether each sample is among this share of them that carry most of the evidence.

    The largest quarter of normal errors holds 72% of their sum of squares. The smallest errors are read too, as
    a variance shows only in the contrast between the two.
    """
    if share >= 1:
        return np.ones(len(fit.error), dtype=bool)
    size = fit.error**2 * np.exp(-fit.eta) * fit.outcome.weights
    places = [int(len(size) * share / 5), int(len(size) * (1 - share * 4 / 5))]
    low, high = np.sort(size)[places]
    return (size <= low) | (size >= high)


def _partial(covariances: Array, problem: Problem, known: Indices) -> Array:
    """The same covariances, for the variables' standardised residuals on the known ones."""
    if not len(known):
        return covariances
    columns = problem.Sigma.columns(known)
    T = whitener(columns[known])
    explained = columns @ T
    unexplained = np.maximum(1 - np.vecdot(explained, explained), 0.01)
    return (covariances - explained @ (T.T @ covariances[known])) / np.sqrt(unexplained)[:, None]


def _best(evidence: Array, units: Units, inside: Indices, count: int) -> Indices:
    """The variables of the `count` units whose evidence is furthest above the mean, but for those inside."""
    totals = np.bincount(units.of, evidence - evidence.mean()) / np.sqrt(units.sizes)
    totals[inside] = -np.inf
    best = np.argpartition(-totals, min(count, len(totals) - 1))[:count]
    chosen = np.zeros(len(totals), dtype=bool)
    chosen[best] = totals[best] > -np.inf
    return np.flatnonzero(chosen[units.of])
