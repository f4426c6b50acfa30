"""When to polish, and how to keep to the s and d that the user gave."""

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.core.solving import DEFAULT_SOLVER, make_solver
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import eigh, whitener
from sparsegev.methods.base import Method
from sparsegev.polish.forward import Forward
from sparsegev.polish.outcome import Outcome
from sparsegev.polish.result import Polish
from sparsegev.polish.search import Search, has_converged
from sparsegev.polish.wald import Units
from sparsegev.tuning.curves import Tuning

MAX_D = 4
MAX_LOADINGS = 400  # a scoring step takes n times their number squared

SAMPLES_TO_FIT = 30, 5
"""The least samples for the smoothers, and the further ones for each loading, with which a fit is tried."""

SAMPLES_TO_TRUST = 120, 10
"""The same, for `polish="auto"` to keep a fit and for any fit to have standard errors."""


def polish(design: Method, solution: Solution, tuning: Tuning) -> Polish | None:
    """Polish a solver's answer if the settings ask for it. None means that the answer stands as it is."""
    if not _is_wanted(design, solution):
        return None
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise", under="ignore"):
            return _polish(design, solution, tuning)
    except (np.linalg.LinAlgError, FloatingPointError):
        return None


def _is_wanted(design: Method, solution: Solution) -> bool:
    settings, response = design.settings, design.response
    is_number = response is not None and response.kind == "numbers"
    if settings.polish != "auto":
        if settings.polish and not is_number:
            found = "there is none" if response is None else f"y is {response.describe()}"
            raise InputError(f"polish=True needs one continuous response, and {found}. Use polish='auto'.")
        return bool(settings.polish)
    # Whatever the user chose in place of the default keeps its meaning.
    return (
        is_number
        and design.polished_by_default
        and settings.sparsity == settings.tuning == "auto"
        and settings.shrinkage in ("auto", 0)
        and len(solution.support) * min(solution.d, MAX_D) <= _room(design, SAMPLES_TO_FIT)
        and _room(design, SAMPLES_TO_TRUST) >= 1
        and make_solver(settings.solver, settings.solver_options) == make_solver(DEFAULT_SOLVER)
    )


def _room(design: Method, samples: tuple[int, int]) -> int:
    """The most loadings that the samples allow."""
    return min(int(design.columns.effective_n - samples[0]) // samples[1], MAX_LOADINGS)


def _polish(design: Method, solution: Solution, tuning: Tuning) -> Polish | None:
    settings, problem, data = design.settings, design.problem, design.data
    d, s = (None if size == "auto" else size for size in (settings.n_components, settings.sparsity))
    n_candidates = data.p if settings.groups is None else len(np.unique(settings.groups))
    units, room = Units.from_problem(problem, n_candidates), _room(design, SAMPLES_TO_FIT)
    support, B = _trimmed(solution.leading(MAX_D), units, room)
    if (d or 1) > MAX_D or not 0 < B.size <= room or (s and len(support) < len(solution.support)):
        return None

    assert data.y is not None
    outcome = Outcome.of(design.columns.Z, data.y.astype(float), design.columns.effective_n, support)
    search = Search(problem, outcome, units, d or min(s or MAX_D, MAX_D))
    start = search.climb(outcome.variables(support, outcome.read(support)), B, None)
    fit = found = search.run(start)
    if found.d == 0 or not has_converged(found):
        return None
    if d is not None and fit.d < d:
        fit = _with_directions(search, fit, start)
    if s is not None:
        fit = _with_size(search, fit, start, s)
        if len(problem.units_of(fit.variables.index)) > s:
            return None

    ample = fit.B.size <= _room(design, SAMPLES_TO_TRUST)
    if settings.polish == "auto" and not (ample and _is_better(search, fit, start, tuning)):
        return None
    tested = ample and fit.d == found.d and has_converged(fit) and data.batches is None
    return Polish.of(fit, problem, units, tested=tested)


def _trimmed(solution: Solution, units: Units, room: int) -> tuple[Indices, Array]:
    """The support and loadings, cut down to the largest units if there is no room for all, as after a ridge."""
    support, B = solution.support, solution.loadings
    if B.size <= room:
        return support, B
    present, owner = np.unique(units.of[support], return_inverse=True)
    norms = np.where(units.forced[present], np.inf, np.bincount(owner, np.vecdot(B, B)))
    order = np.argsort(-norms)
    fits = units.sizes[present[order]].cumsum() * solution.d <= room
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


def _is_better(search: Search, fit: Forward, start: Forward, tuning: Tuning) -> bool:
    """A shrunk start is not the best fit to its own samples, so it pays no price for its variables."""
    if tuning.shrinkage or tuning.criterion != "criterion":
        return search.criterion(fit) < start.deviance
    return search.criterion(fit) <= search.criterion(start)
