"""Sparse principal component analysis."""

from typing import Any, Self

import numpy as np

from sparsegev.estimators.base import SparseEstimator


class SparsePCA(SparseEstimator):
    """Find orthogonal components that share a few variables and explain the most variance.

    X is centred but not scaled, so the answer depends on its units.

    Parameters
    ----------
    n_components : int or "auto"
        The number of components, d. "auto" takes those that stand out from the noise, from 1 to 5.
    sparsity : int or "auto"
        The number of variables (or of groups), s. "auto" takes those that add more than noise would, up to 100.
    tuning : {"auto", "criterion", "cv"} or a plugin's name
        The likelihood of a spiked covariance, penalised ("criterion", the default) or held out ("cv").
    screen : int, optional
        Keep only this many variables, by variance.
    solver, solver_options, cv, groups, always_include, preprocess, random_state
        As in `SparseSIR`.

    Attributes
    ----------
    components_ : ndarray of shape (d, p)
        Orthonormal rows.
    explained_variance_ : ndarray of shape (d,)
        The variances of the scores, which are uncorrelated, with divisor n - 1 as in scikit-learn.
    explained_variance_ratio_ : ndarray of shape (d,)
        Their shares of the variance of all the columns.
    eigenvalues_ : ndarray of shape (d,)
        The same variances with divisor n.
    n_components_, objective_, signal_, notes_, fit_
        As in `SparseSIR`.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import SparsePCA
    >>> X = np.random.default_rng(0).standard_normal((200, 101))
    >>> X[:, :4] += X[:, [100]]
    >>> SparsePCA().fit(X[:, :100]).get_support(indices=True).tolist()
    [0, 1, 2, 3]
    """

    method = "pca"

    def fit(self, X: Any, y: Any = None, **refused: Any) -> Self:
        """Choose the variables and components. y is ignored."""
        self._fit(X, None, **refused)
        self.explained_variance_ = np.array(self.fit_.summary["explained_variance"])
        self.explained_variance_ratio_ = np.array(self.fit_.summary["explained_variance_ratio"])
        return self
