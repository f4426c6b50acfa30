"""What the tuner measured, and the rule that picks a point from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array
from sparsegev.tuning import constants

AVERAGE = "average"
TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """The losses along one path.

    Attributes
    ----------
    shrinkage : float
    grid : sequence
        The values of s or of the penalty. The path may have stopped before its end.
    sizes : ndarray
        The mean number of variables at each point reached.
    full_rank : ndarray
        Whether each point had all d directions in every fold.
    losses : ndarray
        Points x folds x candidates for d. Once d is chosen, the last axis has length 1.
    """

    shrinkage: float
    grid: Sequence[Any]
    sizes: Array
    full_rank: Array
    losses: Array


@dataclass(frozen=True, eq=False)
class Tuning:
    """The tuner's choice.

    Attributes
    ----------
    criterion : str or None
        "average" for the sparse copy of an average. None when nothing was left to choose, and there are no curves.
    curves : list of Curve
        One for each shrinkage tried.
    shrinkage, index, d
        The chosen curve, the place on its grid, and the number of directions.
    path : list of Solution
        The chosen curve's solutions on all the data, at least as far as `index`.
    held_out : ndarray or None
        n x d: each sample's scores by folds that did not see it, less what the covariates explain.
    predicts : bool
        Whether folds showed clearly that the model beats having none.
    """

    criterion: str | None
    curves: list[Curve]
    shrinkage: float
    index: int
    d: int
    path: list[Solution] = field(default_factory=list)
    held_out: Array | None = None
    predicts: bool = False

    @property
    def curve(self) -> Curve:
        return next(curve for curve in self.curves if curve.shrinkage == self.shrinkage)


def choose(criterion: str, curves: list[Curve], d: int, *, negligible: float | None, any_d: bool) -> Tuning:
    """Pick the smallest model among those tied with the best.

    A model is tied when its excess loss is within `SLACK` standard errors over the folds, or within the share
    `negligible` of the best loss. With `negligible=None`, only equal losses tie.
    Unless `any_d`, points with fewer than d directions count only if there are no others.
    """
    losses = np.concatenate([curve.losses for curve in curves]).swapaxes(1, 2)
    sizes = np.concatenate([curve.sizes for curve in curves])
    mean = losses.mean(axis=2)
    full_rank = np.concatenate([curve.full_rank for curve in curves])
    if full_rank.any() and not any_d:
        mean[~full_rank] = np.inf
    if not np.isfinite(mean).any():
        raise SolverError(f"The criterion {criterion!r} gave no finite loss.")
    best = np.unravel_index(np.nanargmin(mean), mean.shape)
    slack = TIE * (1 + abs(mean[best]))
    if negligible is not None:
        slack += np.maximum(_slack(losses - losses[best]), negligible * abs(mean[best]))
    points, ds = np.nonzero(mean - mean[best] <= slack)
    k = np.lexsort((mean[points, ds], sizes[points], ds))[0]
    shrinkage, index = [(c.shrinkage, i) for c in curves for i in range(len(c.sizes))][points[k]]
    if mean.shape[1] > 1:
        d = int(ds[k]) + 1
        curves = [replace(curve, losses=curve.losses[:, :, d - 1 : d]) for curve in curves]
    return Tuning(criterion, curves, shrinkage, index, d)


def beats(rival: Tuning, holder: Tuning) -> bool:
    """Whether a larger model's chosen point is clearly better than a smaller one's."""
    gain = holder.curve.losses[holder.index, :, -1] - rival.curve.losses[rival.index, :, -1]
    return bool(gain.mean() > TIE + _slack(gain))


def _slack(differences: Array) -> Array | float:
    """`SLACK` standard errors of paired differences, which run over the folds along the last axis."""
    folds = differences.shape[-1]
    return constants.SLACK * differences.std(axis=-1, ddof=1) / np.sqrt(folds) if folds > 1 else 0.0
