"""From samples and settings to a fitted model. The estimators, the command line and studies all come here."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.core.solver import Solver
from sparsegev.core.solving import default_solver, make_solver
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import take_columns
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.methods.cells import GrossCells, find_gross_cells, normalised_on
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
    if cells is None or settings.sparsity != "auto" or solver != default_solver():
        return _fit(design, solver, strict, cells)
    design = pose(cells.repair(data), settings, strict=strict)
    return _on_given_samples(_fit(design, solver, strict, cells), design, data)


def _fit(design: Method, solver: Solver, strict: bool, cells: GrossCells | None) -> Fit:
    solution, tuning = tune(design, solver, *_given_sizes(design, strict))
    polished, held_out = polish(design, solver, solution, tuning), tuning.held_out
    if polished:
        solution, held_out = polished.solution, None
    data, columns, Z, support = design.data, design.columns, design.columns.Z, solution.support
    if held_out is not None and len(
        columns.covariates
    ):  # the tuner's scores lack what the covariates explain
        held_out = held_out + (Z.plain.take(support) - Z.residuals(support)) @ solution.loadings
    covariates = take_columns(data.X, columns.covariates)
    return Fit(
        settings=design.settings,
        solution=solution,
        p=data.p,
        variables=Z.origin,
        mean=Z.mean[support],
        scale=Z.scale[support],
        response=design.response,
        tuning=tuning,
        signal=polished is not None or tuning.predicts or design.has_signal(solution),
        constant=columns.constant,
        twins=columns.twins,
        summary=design.summary(solution),
        method=type(design),
        covariates=columns.covariates,
        covariate_mean=np.array([np.average(column, weights=data.weights) for column in covariates.T]),
        preparation=design.preparation,
        schema=design.raw.schema,
        polish=polished,
        explained=columns.explained,
        cells=cells,
        repaired=False,
        n_copied=design.raw.n_copied,
        held_out=held_out,
    )


def _on_given_samples(fit: Fit, design: Method, data: Data) -> Fit:
    """A fit of repaired samples, centred and with B' Sigma B = I on the samples as the user gave them."""
    solution, mean = normalised_on(data, design, fit.solution)
    change = np.linalg.lstsq(fit.solution.loadings, solution.loadings)[0]
    held_out, polished = fit.held_out, fit.polish
    if held_out is not None:
        held_out = held_out @ change + (fit.mean - mean) / fit.scale @ solution.loadings
    if polished:
        errors = polished.standard_errors
        errors = None if errors is None else np.sqrt(errors**2 @ change**2)
        polished = replace(polished, solution=solution, standard_errors=errors)
    return replace(fit, solution=solution, mean=mean, held_out=held_out, polish=polished, repaired=True)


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
