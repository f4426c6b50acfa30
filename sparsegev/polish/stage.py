"""The polish as a stage of a fit: it starts from the solver's answer, and keeps to the s and d that the user gave."""

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.errors import SolverError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh, whitener
from sparsegev.methods.base import Method
from sparsegev.polish.forward import Forward
from sparsegev.polish.outcome import Outcome
from sparsegev.polish.policy import (
    MAX_D,
    SAMPLES_TO_FIT,
    SAMPLES_TO_KEEP,
    SAMPLES_TO_TEST,
    is_better,
    is_wanted,
    room,
)
from sparsegev.polish.result import Polish
from sparsegev.polish.search import Search, has_converged
from sparsegev.polish.wald import Units
from sparsegev.tuning.curves import Tuning


def polish(design: Method, solver: Solver, solution: Solution, tuning: Tuning) -> Polish | None:
    """Polish a solver's answer if the settings ask for it. None means that the answer stands as it is."""
    if not is_wanted(design, solver, solution):
        return None
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise", under="ignore"):
            return _polish(design, solution, tuning)
    except (np.linalg.LinAlgError, FloatingPointError, SolverError, MemoryError):
        return None


def _polish(design: Method, solution: Solution, tuning: Tuning) -> Polish | None:
    settings, problem, data = design.settings, design.problem, design.data
    d, s = (None if size == "auto" else size for size in (settings.n_components, settings.sparsity))
    n_candidates = data.p if settings.groups is None else len(set(settings.groups))
    units, most = Units.from_problem(problem, n_candidates), room(design, SAMPLES_TO_FIT)
    support, B = _trimmed(solution.leading(MAX_D), units, most)
    if (d or 1) > MAX_D or not 0 < B.size <= most or (s and len(support) < len(solution.support)):
        return None

    assert data.y is not None
    outcome = Outcome.of(design.columns.Z, data.y.astype(float), design.columns.effective_n)
    search = Search(problem, outcome, units, d or min(s or MAX_D, MAX_D))
    start = search.climb(outcome.variables(support, outcome.read(support)), B, None)
    found = search.run(start)
    if found.d == 0 or not has_converged(found):
        return None
    fit = _with_directions(search, found, start) if d is not None and found.d < d else found
    if s is not None:
        fit = search.converge(_with_size(search, fit, start, s))
        if len(problem.units_of(fit.variables.index)) > s:
            return None
    # A direction that y does not have has no optimum to converge to.
    is_identified = fit.d == found.d
    if is_identified and not has_converged(fit):
        return None

    if settings.polish == "auto" and (
        fit.B.size > room(design, SAMPLES_TO_KEEP) or not is_better(search, fit, start, solution, tuning)
    ):
        return None
    ample = fit.B.size <= room(design, SAMPLES_TO_TEST)
    return Polish.of(fit, problem, units, tested=ample and is_identified and data.batches is None)


def _trimmed(solution: Solution, units: Units, most: int) -> tuple[Indices, Array]:
    """The support and loadings, cut down to the largest units if there is no room for all, as after a ridge."""
    support, B = solution.support, solution.loadings
    if B.size <= most:
        return support, B
    present, owner = np.unique(units.of[support], return_inverse=True)
    norms = np.where(units.forced[present], np.inf, np.bincount(owner, np.vecdot(B, B)))
    order = np.argsort(-norms)
    fits = units.sizes[present[order]].cumsum() * solution.d <= most
    kept = np.isin(owner, order[fits]) | units.forced[units.of[support]]
    return support[kept], B[kept]


def _with_directions(search: Search, fit: Forward, start: Forward) -> Forward:
    """Make up a given d that the data do not bear out, with the solver's directions that the fit lacks most."""
    index, first = np.unique(np.concatenate([fit.variables.index, start.variables.index]), return_index=True)
    variables = search.outcome.variables(index, np.vstack([fit.variables.x, start.variables.x])[first])
    B, spare = np.zeros((len(index), fit.d)), np.zeros((len(index), start.d))
    B[np.searchsorted(index, fit.variables.index)] = fit.estimate
    spare[np.searchsorted(index, start.variables.index)] = start.B
    B = B @ whitener(B.T @ variables.covariance @ B)
    spare -= B @ (B.T @ variables.covariance @ spare)
    spare = spare @ eigh(spare.T @ variables.covariance @ spare)[1][:, : start.d - fit.d]
    return search.without_variables(search.climb(variables, np.hstack([B, spare]), fit))


def _with_size(search: Search, fit: Forward, start: Forward, s: int) -> Forward:
    """Reach a given s by removing the weakest units, or by adding those with the best score tests."""
    missing = s - len(search.problem.units_of(fit.variables.index))
    if missing <= 0:
        return search.without_variables(fit, s)
    entering = search.candidates(fit, start, missing).entering
    return search.with_units(fit, entering, search.units.of[entering.index])
