"""Sparse sliced inverse regression."""

from dataclasses import dataclass

from sparsegev.core.settings import Settings
from sparsegev.estimators.base import AdjustedEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class SparseSIR(AdjustedEstimator):
    """Find the few variables that a response depends on, and the directions through which they act.

    By default a penalised likelihood chooses s and d. If that fit is not plainly complete, as with few samples or
    many weak variables, the result is instead a sparse copy of an average of cross-validated regressions.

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
        The functions of a continuous response. "auto" is splines, or slices if `n_slices` is given. A small sample
        gets a few polynomials.
    n_slices : int or "auto"
        The number of slices or splines.
    shrinkage : float or "auto"
        The search uses Sigma + shrinkage * diag(Sigma). "auto" lets the folds decide when samples are few.
    tuning : {"auto", "criterion", "cv", "dcor"} or a plugin's name
        How s is chosen: by a penalised likelihood, by held-out error, or by held-out distance correlation.
        "auto" is the default fit above. With another solver, a given shrinkage or `screen`, it uses "cv" in place
        of the average. `fit_.tuning.criterion` says which way was taken.
    cv : int or splitter
        The number of folds, or a scikit-learn splitter.
    polish : bool or "auto"
        Whether a smooth model of y refines the directions, the variables and d. "auto" does so for a continuous
        response with ample samples, if the solver is the default, s is automatic and the result is clearly better.
    screen : int, optional
        Keep only this many variables, by distance correlation with y. It is redone inside each fold.
    groups : array of shape (p,), optional
        A label for each column. Whole groups enter or leave.
    always_include : list of int or str, optional
        Columns that are always chosen.
    adjust_for : list of int or str, optional
        Columns of X that are covariates. Their effect is taken out before the search, and they are never chosen.
    preprocess : {"log", "logcpm", "clr", "rank"}, optional
        A transform of X, learnt within each fold. It is the setting `transform` of `analyze` and of the commands.
    random_state : int, RandomState or None
        Seeds the folds.

    Attributes
    ----------
    components_ : ndarray of shape (d, p)
        The directions, in the units of X. The training scores have identity covariance (divisor n).
        Each level of a text column after its second adds a column at the end.
    n_components_ : int
    eigenvalues_ : ndarray of shape (d,)
        Squared canonical correlations between the scores and the functions of y.
    objective_ : float
        Their sum.
    shrinkage_ : float
    polished_ : bool
    standard_errors_ : ndarray of shape (d, p), or None
        Those of `components_`. None unless the fit was polished and has the samples to support them.
    notes_ : list of str
        How a table was prepared, and which samples or classes were set aside.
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

    response: str = Settings.response
    basis: str = Settings.basis
    n_slices: int | str = Settings.n_slices
    polish: bool | str = Settings.polish
