"""Sparse canonical correlation analysis."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sparsegev.core.data import Data
from sparsegev.errors import InputError
from sparsegev.estimators.base import SparseEstimator
from sparsegev.linalg.arrays import Array, take_columns
from sparsegev.linalg.standardized import require_finite
from sparsegev.methods.cca import canonical_correlations, table_scores, two_tables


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
        How s is chosen. "auto" is "cv" when samples are scarce, or else "criterion".
    screen : int, optional
        Keep only this many variables, half from each table, by their largest correlation with the other.
    groups, always_include
        As in `SparseSIR`, over the columns of X followed by those of Y.
    solver, solver_options, shrinkage, cv, random_state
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
    n_components_, eigenvalues_, objective_, shrinkage_, signal_, fit_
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

    shrinkage: float | str = "auto"

    def fit(self, X: Any, Y: Any = None) -> Self:
        """Choose the variables and directions from two tables, of shapes (n, p) and (n, q) or (n,)."""
        if Y is None:
            raise InputError("CCA requires y to be passed, but the target y is None: give the second table.")
        data = two_tables(self._read(X, reset=True), Y, x_names=self._names())
        self._fit(data)
        p, support = self.n_features_in_, self.fit_.support
        self._y_names = list(data.names or ())[p:] if hasattr(Y, "columns") else None
        self.x_weights_, self.y_weights_ = np.split(np.sqrt(2) * self.fit_.components.T, [p])
        self.x_support_, self.y_support_ = support[support < p], support[support >= p] - p
        self.components_, self.correlations_ = self.x_weights_.T, self.eigenvalues_
        return self

    def transform(self, X: Any, Y: Any = None) -> Any:
        """The scores of X, of shape (n, d); or, given Y too, the pair of both tables' scores."""
        check_is_fitted(self)
        if Y is not None:
            return table_scores(self.fit_, self._both(X, Y))
        centred = (
            take_columns(self._read(X, reset=False), self.x_support_) - self.fit_.mean[: len(self.x_support_)]
        )
        return centred @ self.x_weights_[self.x_support_]

    def correlations(self, X: Any, Y: Any) -> Array:
        """The correlation of the two tables' scores along each direction. Give held-out samples."""
        check_is_fitted(self)
        return canonical_correlations(self.fit_, self._both(X, Y))

    def score(self, X: Any, y: Any) -> float:
        """The mean of `correlations`, with the second table as y."""
        return float(self.correlations(X, y).mean())

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the chosen columns of X, or their sorted indices. Those of Y are `y_support_`."""
        chosen = super().get_support()[: self.n_features_in_]
        return np.flatnonzero(chosen) if indices else chosen

    def _both(self, X: Any, Y: Any) -> Data:
        """New samples of both tables, with Y checked as scikit-learn checks X."""
        data, p = two_tables(self._read(X, reset=False), Y), self.n_features_in_
        if data.p != self.fit_.p:
            raise InputError(f"Y has {data.p - p} columns, and had {self.fit_.p - p} in fit.")
        if self._y_names and hasattr(Y, "columns") and list(data.names or ())[p:] != self._y_names:
            raise InputError("The columns of Y must have the same names, in the same order, as in fit.")
        require_finite(data.X, np.arange(p, data.p), data.names)
        return data

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
