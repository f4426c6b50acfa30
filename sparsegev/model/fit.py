"""A fitted model, as the estimators, the command line and studies receive it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.schema import Schema
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array, Indices, Matrix
from sparsegev.linalg.standardized import require_finite
from sparsegev.methods.base import Method
from sparsegev.methods.cells import GrossCells
from sparsegev.methods.response import Response
from sparsegev.polish import Polish
from sparsegev.preparation import Preparation, prepared_columns
from sparsegev.tuning.curves import Tuning


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. It holds no predictors. Indices count the columns of X.

    Attributes
    ----------
    settings : Settings
        As given, but for how the response was read, which is pinned.
    solution : Solution
        In standardised units, over the variables that the solver saw.
    p : int
        The number of columns of X.
    variables : ndarray
        The columns that the solver saw.
    mean, scale : ndarray
        Those of the chosen columns.
    response : Response or None
    tuning : Tuning
    signal : bool or None
        False if the data show no more than chance would; None if the method has no such test.
    constant : ndarray
        The constant columns.
    twins : dict
        For each column that copies another, the column that stood for it.
    summary : dict
        Figures particular to the method, such as explained variance.
    method : subclass of Method
    covariates, covariate_mean : ndarray
        The columns named by `adjust_for`, and their means.
    preparation : Preparation or None
        The transform and imputation that were learnt from the training samples.
    schema : Schema or None
        What the columns are, if X was a table.
    polish : Polish or None
        The standard errors and p-values of a polished solution. None if `solution` is the solver's own.
    explained : ndarray
        The columns that the covariates explain wholly, which were set aside.
    cells : GrossCells or None
        Cells far beyond the rest of their column, such as mistyped numbers.
    repaired : bool
        Whether the search read those cells as their columns' medians. It does unless the user set the problem.
    n_copied : int
        The number of samples that copy others. Copies stay together in every fold.
    held_out : ndarray or None
        n x d: the training samples' scores by folds that did not see them, to which predictors are fitted. None if
        the fit needed no folds, or was polished.
    """

    settings: Settings
    solution: Solution
    p: int
    variables: Indices
    mean: Array
    scale: Array
    response: Response | None
    tuning: Tuning
    signal: bool | None
    constant: Indices
    twins: dict[int, int]
    summary: dict[str, Any]
    method: type[Method]
    covariates: Indices
    covariate_mean: Array
    preparation: Preparation | None
    schema: Schema | None
    polish: Polish | None
    explained: Indices
    cells: GrossCells | None
    repaired: bool
    n_copied: int
    held_out: Array | None

    @property
    def support(self) -> Indices:
        """The chosen columns, sorted."""
        return self.variables[self.solution.support]

    @property
    def loadings(self) -> Array:
        """The s x d loadings of the chosen columns, in the units of X."""
        return self.solution.loadings / self.scale[:, None]

    @property
    def components(self) -> Array:
        """The d x p directions, in the units of X."""
        components = np.zeros((self.solution.d, self.p))
        components[:, self.support] = self.loadings.T
        return components

    def training(self, data: Data) -> Data:
        """The samples that were fitted, as the search read them."""
        return self.cells.repair(data) if self.cells and self.repaired else data

    def values(self, X: Matrix, columns: Indices) -> Array:
        """These columns of any samples, prepared as the training ones were."""
        values = prepared_columns(self.preparation, X, columns)
        if not np.isfinite(values).all():
            require_finite(X, columns)
        return values

    def transform(self, X: Matrix) -> Array:
        """The n x d coordinates of samples along the directions. Only the chosen columns are read."""
        return (self.values(X, self.support) - self.mean) @ self.loadings
