"""From samples and settings to a fitted model. The estimators, the command line and studies all come here."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.core.solving import default_solver, make_solver
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import take_columns
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.methods.cells import find_gross_cells, normalised_on
from sparsegev.methods.copied_rows import group_copies
from sparsegev.model.fit import Fit
from sparsegev.polish import polish
from sparsegev.tuning.tuner import tune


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
    data = group_copies(data)
    design = pose(data, settings, strict=strict)
    cells = find_gross_cells(design)
    # A given s or another solver states a problem, which is solved on the data as they are.
    repaired = cells is not None and settings.sparsity == "auto" and solver == default_solver()
    if cells is not None and repaired:
        design = pose(cells.repair(data), settings, strict=strict)

    solution, tuning = tune(design, solver, *_given_sizes(design, strict))
    polished = polish(design, solution, tuning)
    held_out = tuning.held_out
    if polished:
        solution, held_out = polished.solution, None
    signal, summary = (
        polished is not None or tuning.predicts or design.has_signal(solution),
        design.summary(solution),
    )

    columns, Z, support = design.columns, design.columns.Z, solution.support
    mean = Z.mean[support]
    if held_out is not None and len(columns.covariates):
        held_out = held_out + (Z.plain.take(support) - Z.residuals(support)) @ solution.loadings
    if repaired:
        found = solution.loadings
        solution, mean = normalised_on(data, design, solution)
        change = np.linalg.lstsq(found, solution.loadings)[0]
        if held_out is not None:
            held_out = held_out @ change + (Z.mean[support] - mean) / Z.scale[support] @ solution.loadings
        if polished:
            errors = polished.standard_errors
            errors = None if errors is None else np.sqrt(errors**2 @ change**2)
            polished = replace(polished, solution=solution, standard_errors=errors)
    covariates = take_columns(design.data.X, columns.covariates)
    return Fit(
        settings=design.settings,
        solution=solution,
        p=data.p,
        variables=Z.origin,
        mean=mean,
        scale=Z.scale[support],
        response=design.response,
        tuning=tuning,
        signal=signal,
        constant=columns.constant,
        twins=columns.twins,
        summary=summary,
        method=type(design),
        covariates=columns.covariates,
        covariate_mean=np.array([np.average(column, weights=data.weights) for column in covariates.T]),
        preparation=design.preparation,
        schema=data.schema,
        polish=polished,
        explained=columns.explained,
        cells=cells,
        repaired=repaired,
        n_copied=data.n_copied,
        held_out=held_out,
    )


def _given_sizes(design: Method, strict: bool) -> tuple[int | None, int | None]:
    """d and s, or None for each that is automatic."""
    settings = design.settings
    d, s = (None if size == "auto" else size for size in (settings.n_components, settings.sparsity))
    if not strict:
        d = d and min(d, design.max_d)
        s = s and min(s, design.max_s(s), design.problem.n_units)
    _require_attainable(design, d, s)
    return d, s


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
