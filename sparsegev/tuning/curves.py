"""What the tuner measured, and the rule that picks a point from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array

SLACK = 0.5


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
    losses : ndarray
        Points x folds x candidates for d. The last axis has length 1 unless d was being chosen.
    """

    shrinkage: float
    grid: Sequence[Any]
    sizes: Array
    losses: Array


@dataclass(frozen=True, eq=False)
class Tuning:
    """The tuner's choice.

    Attributes
    ----------
    criterion : str or None
        None when nothing was left to choose; there are then no curves.
    curves : list of Curve
        One for each shrinkage tried.
    shrinkage, index, d
        The chosen curve, the place on its grid, and the number of directions.
    path : list of Solution
        The chosen curve's solutions on all the data, at least as far as `index`.
    """

    criterion: str | None
    curves: list[Curve]
    shrinkage: float
    index: int
    d: int
    path: list[Solution] = field(default_factory=list)

    @property
    def curve(self) -> Curve:
        return next(curve for curve in self.curves if curve.shrinkage == self.shrinkage)


def choose(criterion: str, curves: list[Curve], d: int, *, parsimonious: bool) -> Tuning:
    """Pick the smallest model among those tied with the best.

    If `parsimonious`, a model is tied when its excess loss is within `SLACK` standard errors over the folds.
    """
    losses = np.concatenate([curve.losses for curve in curves]).swapaxes(1, 2)
    sizes = np.concatenate([curve.sizes for curve in curves])
    mean, folds = losses.mean(axis=2), losses.shape[2]
    if not np.isfinite(mean).any():
        raise SolverError(f"The criterion {criterion!r} gave no finite loss.")
    best = np.unravel_index(np.nanargmin(mean), mean.shape)
    slack = 1e-9 * (1 + abs(mean[best]))
    if parsimonious and folds > 1:
        slack = slack + SLACK * (losses - losses[best]).std(axis=2, ddof=1) / np.sqrt(folds)
    points, ds = np.nonzero(mean - mean[best] <= slack)
    k = np.lexsort((mean[points, ds], sizes[points], ds))[0]
    shrinkage, index = [(c.shrinkage, i) for c in curves for i in range(len(c.sizes))][points[k]]
    return Tuning(criterion, curves, shrinkage, index, int(ds[k]) + 1 if mean.shape[1] > 1 else d)
