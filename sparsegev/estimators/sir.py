"""Sparse sliced inverse regression."""

from dataclasses import dataclass

from sparsegev.estimators.base import SparseEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class SparseSIR(SparseEstimator):
    """Find the few variables that a response depends on, and the directions through which they act.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions, d.
    sparsity : int or "auto"
        The number of variables (or of groups), s, counting those of `always_include`.
    solver : str or Solver
        A name from `sparsegev solvers`, "module:Class", or an instance.
    solver_options : dict, optional
        The solver's options.
    response : {"auto", "continuous", "categorical"}
        "auto" reads labels, two-valued numbers and whole numbers that repeat like class codes as classes.
    basis : {"auto", "slices", "splines"}
        The functions of a continuous response. "auto" is splines, or slices if `n_slices` is given.
    n_slices : int or "auto"
        The number of slices or splines.
    shrinkage : float or "auto"
        The search uses Sigma + shrinkage * diag(Sigma). "auto" tunes it when samples are scarce, or else is 0.
    tuning : {"auto", "criterion", "cv", "dcor"} or a plugin's name
        How s is chosen. "auto" is "cv" when samples are scarce or the solver is penalised, or else "criterion".
    cv : int
        The number of folds.
    screen : int, optional
        Keep only this many variables, by distance correlation with y. It is redone inside each fold.
    groups : array of shape (p,), optional
        A label for each column. Whole groups enter or leave.
    always_include : list of int or str, optional
        Columns that are always chosen.
    random_state : int or None
        Seeds the folds.

    Attributes
    ----------
    components_ : ndarray of shape (d, p)
        The directions, in the units of X. The training scores have identity covariance (divisor n).
    n_components_ : int
    eigenvalues_ : ndarray of shape (d,)
        Squared canonical correlations between the scores and the functions of y.
    objective_ : float
        Their sum.
    shrinkage_ : float
    signal_ : bool
        False if the data show no more than chance would. `fit` then warns, and `transform` still works.
    fit_ : Fit
        Everything else: how y was read, the tuning curves, and the constant and copied columns.

    Examples
    --------
    >>> from sparsegev import SparseSIR, simulate
    >>> data = simulate("tang_b", n=1000, p=600)
    >>> sir = SparseSIR().fit(data.X, data.y)
    >>> sir.n_components_, sir.get_support(indices=True).tolist()
    (2, [0, 1, 2, 3, 4, 5, 6, 7])
    """

    method = "sir"

    response: str = "auto"
    basis: str = "auto"
    n_slices: int | str = "auto"
    shrinkage: float | str = "auto"
