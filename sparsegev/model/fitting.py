"""From samples and settings to a fitted model. The estimators, the command line and studies all come here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.schema import Schema
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.core.solving import make_solver
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices, Matrix
from sparsegev.linalg.standardized import require_finite
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.methods.response import Response
from sparsegev.polish import Polish, polish
from sparsegev.preparation import Preparation, prepared_columns
from sparsegev.tuning.curves import Tuning
from sparsegev.tuning.tuner import Tuner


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
    covariates : ndarray
        The columns named by `adjust_for`.
    preparation : Preparation or None
        The transform and imputation that were learnt from the training samples.
    schema : Schema or None
        What the columns are, if X was a table.
    polish : Polish or None
        The standard errors and p-values of a polished solution. None if `solution` is the solver's own.
    explained : ndarray
        The columns that the covariates explain wholly, which were set aside.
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
    preparation: Preparation | None
    schema: Schema | None
    polish: Polish | None
    explained: Indices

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

    def values(self, X: Matrix, columns: Indices) -> Array:
        """These columns of any samples, prepared as the training ones were."""
        values = prepared_columns(self.preparation, X, columns)
        if not np.isfinite(values).all():
            require_finite(X, columns)
        return values

    def transform(self, X: Matrix) -> Array:
        """The n x d coordinates of samples along the directions. Only the chosen columns are read."""
        return (self.values(X, self.support) - self.mean) @ self.loadings


def fit_model(data: Data, settings: Settings | None = None, *, strict: bool = True, **changes: Any) -> Fit:
    """Fit a model, choosing whatever the settings leave automatic. Keywords change single settings.

    `strict=False` is for refits on subsamples: d and s are then lowered to what the samples allow.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsegev import Data, fit_model
    >>> X = np.random.default_rng(0).standard_normal((300, 50))
    >>> fit_model(Data.of(X, np.exp(X[:, 3] + X[:, 7]))).support.tolist()
    [3, 7]
    """
    settings = replace(settings or Settings(), **changes) if changes else settings or Settings()
    solver = make_solver(settings.solver, settings.solver_options)
    if data.n < 3:
        raise InputError(f"A fit needs at least 3 samples, and X has {data.n} sample{'s' * (data.n != 1)}.")
    design = pose(data, settings, strict=strict)
    d, s = (None if size == "auto" else size for size in (settings.n_components, settings.sparsity))
    if not strict:
        d = d and min(d, design.max_d)
        s = s and min(s, design.max_s(s), design.problem.n_units)
    _require_attainable(design, d, s)
    solution, tuning = Tuner(design).run(solver, d, s)
    polished = polish(design, solution, tuning)
    solution = polished.solution if polished else design.finish(solution)
    columns, Z = design.columns, design.columns.Z
    return Fit(
        settings=design.settings,
        solution=solution,
        p=data.p,
        variables=Z.origin,
        mean=Z.mean[solution.support],
        scale=Z.scale[solution.support],
        response=design.response,
        tuning=tuning,
        signal=polished is not None
        or (design.problem.samples is not None and tuning.predicts)
        or design.has_signal(solution),
        constant=columns.constant,
        twins=columns.twins,
        summary=design.summary(solution),
        method=type(design),
        covariates=columns.covariates,
        preparation=design.preparation,
        schema=data.schema,
        polish=polished,
        explained=columns.explained,
    )


def _require_attainable(design: Method, d: int | None, s: int | None) -> None:
    """Refuse a d or an s that these data cannot give, and state the range that they can."""
    problem, response, Z = design.problem, design.response, design.columns.Z
    if d is not None:
        limits = f"the rank of M; y is {response.describe()}" if response else "the rank of M"
        whole_number("n_components (d)", d, 1, design.max_d, f"{limits}; {problem.p} usable variables")
    if s is not None and problem.groups is None:
        low = replace(problem, d=d or 1).min_s
        if not low <= s <= design.max_s(s):
            why = f"enough for d and always_include, at most the rank of the {Z.shape[1]} usable columns of X"
            whole_number("sparsity (s)", s, low, design.max_s(problem.p), why)
