"""Sparse canonical correlation analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.inputs import column_names
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.estimators.base import SparseEstimator
from sparsegev.linalg.arrays import Array
from sparsegev.methods.cca import CCA
from sparsegev.methods.two_tables import second_table, side_by_side


@dataclass(eq=False, repr=False, kw_only=True)
class SparseCCA(SparseEstimator):
    """Find a few variables in each of two tables whose combinations are most correlated.

    Parameters
    ----------
    n_components : int or "auto"
        The number of pairs of directions, d. "auto" chooses from 1 to 5.
    sparsity : int or "auto"
        The number of variables (or of groups) from both tables together. Each table gives at least d variables.
    tuning : {"auto", "criterion", "cv"} or a plugin's name
        How s is chosen. "auto" is "cv" when samples are few for the number of variables, or else "criterion".
    screen : int, optional
        Keep only this many variables, half from each table, by their largest correlation with the other.
    groups, always_include
        As in `SparseSIR`, over the columns of X followed by those of Y.
    solver, solver_options, shrinkage, cv, preprocess, random_state
        As in `SparseSIR`.

    Attributes
    ----------
    x_weights_, y_weights_ : ndarray of shape (p, d) and (q, d)
        In the tables' units. Each table's training scores have identity covariance (divisor n).
    x_support_, y_support_ : ndarray
        The sorted indices of each table's chosen columns.
    correlations_ : ndarray of shape (d,)
        The canonical correlations on the training samples, which flatter. See `correlations`.
    components_ : ndarray of shape (d, p)
        The transpose of `x_weights_`.
    n_components_, eigenvalues_, objective_, shrinkage_, signal_, notes_, fit_
        As in `SparseSIR`. `fit_` counts the columns of X followed by those of Y.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import SparseCCA
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 200, 30))
    >>> Y[:, 5] += X[:, 0] - X[:, 1]
    >>> cca = SparseCCA().fit(X, Y)
    >>> cca.x_support_.tolist(), cca.y_support_.tolist()
    ([0, 1], [5])
    """

    method = "cca"

    shrinkage: float | str = Settings.shrinkage

    def fit(self, X: Any, y: Any = None, *, Y: Any = None, **refused: Any) -> Self:
        """Choose the variables and directions from X and the second table y, of shapes (n, p) and (n, q) or (n,).

        Every method also takes the second table as `Y`.
        """
        y = _either(y, Y)
        self._fit(X, y, **refused)
        y, split = second_table(X, y), self._tables[1].start
        self._y_names, self._y_width = column_names(y), y.shape[1]
        self.x_weights_, self.y_weights_ = np.split(CCA.table_loadings(self.fit_.components.T), [split])
        chosen = self._chosen_columns()
        self.x_support_, self.y_support_ = chosen[chosen < split], chosen[chosen >= split] - split
        self.correlations_ = self.eigenvalues_
        return self

    def transform(self, X: Any, y: Any = None, *, Y: Any = None) -> Any:
        """The scores of X, of shape (n, d); or, given the second table too, the pair of both tables' scores."""
        if (y := _either(y, Y)) is None:
            return super().transform(X)
        both = self._both(X, y)
        return tuple(CCA.table_scores(self.fit_, both))

    def correlations(self, X: Any, y: Any = None, *, Y: Any = None) -> Array:
        """The correlation of the two tables' scores along each direction. Give held-out samples."""
        if (y := _either(y, Y)) is None:
            raise InputError("Correlations need the second table: give it as y.")
        both = self._both(X, y)
        return CCA.correlations(self.fit_, both)

    def score(self, X: Any, y: Any) -> float:
        """The mean of `correlations`."""
        return float(self.correlations(X, y).mean())

    def _both(self, X: Any, y: Any) -> Data:
        """New samples of both tables, with the second checked as scikit-learn checks X."""
        first, y = self._new_samples(X), second_table(X, y)
        names, width = column_names(y), y.shape[1]
        if width != self._y_width:
            raise InputError(f"The second table has {width} columns, and had {self._y_width} in fit.")
        if self._y_names and names and names != self._y_names:
            raise InputError(
                "The second table's columns must have the same names, in the same order, as in fit."
            )
        names = names or [f"y{j}" for j in range(width)]
        return side_by_side(Data.of(first), Data.of(self._encoded(y, self._tables[1], names)))


def _either(y: Any, Y: Any) -> Any:
    if y is not None and Y is not None:
        raise InputError("Give the second table once, as y or as Y.")
    return Y if y is None else y
