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

FULL_PASS = 2**18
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
    outcome, Z, d = fit.outcome, fit.outcome.Z, fit.d
    read = _telling_samples(fit, max(FULL_PASS / (Z.shape[0] * Z.shape[1]), 1 / 3))
    weights, factors = outcome.weights * read, Z.factors[outcome.rows]
    linear = np.vstack([outcome.white(fit.pull / outcome.weights), fit.residuals])
    if not read.all():
        # Z is centred, so a shift changes no covariance. This one leaves least in the rows that are skipped.
        linear = (
            linear - np.average(linear[:, ~read], axis=1, weights=outcome.weights[~read])[:, None]
        ) * read
    even = fit.residuals[:2] - (fit.residuals[:2] @ weights / weights.sum())[:, None]
    V, U = np.zeros((len(linear), Z.shape[0])), np.zeros((3, Z.shape[0]))
    V[:, outcome.rows] = linear * factors
    U[:, outcome.rows] = np.vstack([even * weights, weights * (Z.shape[0] / weights.sum())])
    covariances, magnitudes = Z.covariance_and_magnitudes(V.T, U.T)

    # Each variable's evidence is about chi-square if it is noise.
    squares = np.vstack([_partial(covariances[:, :d], problem, known).T, covariances.T[d:]]) ** 2
    squares *= (Z.shape[0] ** 2 / ((V * V).sum(axis=1) + 1e-9) * (outcome.n / Z.shape[0]))[:, None]
    even_squares = magnitudes.T[:2] ** 2 * (Z.shape[0] ** 2 / (even**2 @ weights + 1e-9))[:, None]
    even_squares /= np.maximum(Z.plain_variance - magnitudes[:, 2] ** 2, 0.01)  # the variance of |x|
    inside = units.of[fit.variables.index]
    lists = [
        _best(squares[:d].sum(axis=0), units, inside, count),
        _best(squares[d:].max(axis=0), units, inside, SHORTLIST),
        _best(even_squares.max(axis=0), units, inside, SHORTLIST),
    ]
    x = np.split(outcome.read(np.concatenate(lists)), np.cumsum([len(index) for index in lists[:2]]))
    return Candidates(*map(Shortlist, lists, x))


def _telling_samples(fit: Forward, share: float) -> Array:
    """Whether each sample is among this share of them that carry most of the evidence.

    The largest quarter of normal errors holds 72% of their sum of squares. The smallest errors are read too, as
    a variance shows only in the contrast between the two.
    """
    if share >= 1:
        return np.ones(len(fit.error), dtype=bool)
    size = fit.error**2 * np.exp(-fit.eta) * fit.outcome.weights
    low, high = np.quantile(size, [share / 5, 1 - share * 4 / 5])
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
