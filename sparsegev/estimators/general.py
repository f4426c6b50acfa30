"""The estimator of any method, by name."""

from dataclasses import dataclass, field
from typing import Any

from sparsegev.core.settings import Settings
from sparsegev.estimators.base import AdjustedEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class SparseGEV(AdjustedEstimator):
    """Find a few variables, and directions in them, by any method: a built-in one or a plugin's.

    Parameters
    ----------
    method : str or subclass of Method
        A name from `sparsegev methods`, "module:Class", or the class itself. For "cca", y is the second table.
    n_components, sparsity, solver, solver_options, response, basis, n_slices, shrinkage, tuning, cv, polish
        As in `SparseSIR`.
    screen, groups, always_include, adjust_for, preprocess, random_state
        As in `SparseSIR`. A method that cannot honour covariates or sample weights refuses them.

    Attributes
    ----------
    components_, n_components_, objective_, shrinkage_, polished_, standard_errors_, signal_, notes_, fit_
        As in `SparseSIR`.
    eigenvalues_ : ndarray of shape (d,)
        The diagonal of B'MB, for the method's M.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import SparseGEV
    >>> X = np.random.default_rng(0).standard_normal((400, 300))
    >>> SparseGEV(method="phd").fit(X, X[:, 0] * X[:, 1]).get_support(indices=True).tolist()
    [0, 1]
    """

    method: Any = field(default=Settings.method, kw_only=False)  # type: ignore[misc]

    response: str = Settings.response
    basis: str = Settings.basis
    n_slices: int | str = Settings.n_slices
    polish: bool | str = Settings.polish
