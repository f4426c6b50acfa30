"""Sparse sliced average variance estimation."""

from dataclasses import dataclass

from sparsegev.core.settings import Settings
from sparsegev.estimators.base import SparseEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class SparseSAVE(SparseEstimator):
    """Find the few variables whose spread changes with a response: symmetric links, to which SIR is blind.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions, d. "auto" chooses from 1 to 4.
    n_slices : int or "auto"
        The number of slices of a continuous response. "auto" is 5, or fewer below 100 samples.
    shrinkage : float or "auto"
        Adds shrinkage * diag(Sigma) to Sigma, in the search and inside M. "auto" does so only inside M, with 1,
        and only if the screened variables outnumber half the samples.
    tuning : {"auto", "criterion", "cv", "dcor"} or a plugin's name
        How s is chosen. "auto" is "criterion".
    screen : int, optional
        Keep only this many variables, by how their means, variances and covariances change between slices.
        The default is half the samples of an average slice, from 10 to 200, and at least twice `sparsity`,
        less any that have outliers and no link with y. M is formed on those alone, afresh in each fold.
    sparsity, solver, solver_options, response, cv, groups, always_include, preprocess, random_state
        As in `SparseSIR`.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (d,)
        Those of the SAVE matrix. They may exceed 1.
    components_, n_components_, objective_, shrinkage_, signal_, notes_, fit_
        As in `SparseSIR`.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import SparseSAVE
    >>> X = np.random.default_rng(0).standard_normal((300, 500))
    >>> SparseSAVE().fit(X, (X[:, 0] + X[:, 1]) ** 2).get_support(indices=True).tolist()
    [0, 1]
    """

    method = "save"

    response: str = Settings.response
    n_slices: int | str = Settings.n_slices
    shrinkage: float | str = Settings.shrinkage
