"""When to polish: what `polish=True` needs, and what `polish="auto"` decides before and after the search."""

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.core.solving import DEFAULT_SOLVER, make_solver
from sparsegev.errors import InputError
from sparsegev.methods.base import Method
from sparsegev.polish.forward import Forward, fit_forward
from sparsegev.polish.search import Search
from sparsegev.polish.wald import Wald
from sparsegev.tuning.curves import Tuning

MAX_D = 4
MAX_LOADINGS = 400  # a scoring step costs n times the square of their number

SAMPLES_TO_FIT = 30, 5
"""A fit needs this many samples for its smoothers, and this many more for each loading."""

SAMPLES_TO_TRUST = 120, 10
"""The same for "auto" to keep a fit, and for standard errors: from here on, 95% intervals cover over 90%."""

BEYOND_DOUBT = 5.0
"""A variable that pays this many times its price would be chosen in any sample. On real data, most pay 1 to 4."""


def room(design: Method, samples: tuple[int, int]) -> int:
    """The most loadings that the samples allow."""
    return min(int(design.columns.effective_n - samples[0]) // samples[1], MAX_LOADINGS)


def is_wanted(design: Method, solution: Solution, tuning: Tuning) -> bool:
    """Whether to search at all."""
    settings, response = design.settings, design.response
    is_number = response is not None and response.kind == "numbers"
    if settings.polish != "auto":
        if settings.polish and not is_number:
            found = "there is none" if response is None else f"y is {response.describe()}"
            raise InputError(f"polish=True needs one continuous response, and {found}. Use polish='auto'.")
        return bool(settings.polish)
    if not (is_number and design.polished_by_default):
        return False
    # Whatever the user chose in place of the default keeps its meaning.
    if not (settings.sparsity == settings.tuning == "auto" and settings.shrinkage in ("auto", 0)):
        return False
    if make_solver(settings.solver, settings.solver_options) != make_solver(DEFAULT_SOLVER):
        return False
    # The criterion's variables may be mostly false, on skewed predictors. Those that folds keep are mostly useful.
    needed = SAMPLES_TO_FIT if tuning.held_out is None else SAMPLES_TO_TRUST
    return room(design, SAMPLES_TO_TRUST) > 0 and solution.loadings.size <= room(design, needed)


def is_better(search: Search, fit: Forward, start: Forward, tuning: Tuning) -> bool:
    """Whether "auto" keeps the search's result in place of the solver's answer."""
    if tuning.held_out is None:
        # Both were chosen by a penalised likelihood on the same samples, so they compete on equal terms.
        return search.criterion(fit) <= search.criterion(start)

    # Folds chose a shrunk fit. Its held-out scores are not flattered by their samples, and the polished ones are.
    outcome = search.outcome
    scores = outcome.white(tuning.held_out[outcome.rows, :MAX_D].T)
    variables, identity = outcome.variables(np.arange(len(scores)), scores), np.eye(len(scores))
    held_out = fit_forward(outcome, variables, identity, fit_forward(outcome, variables, identity))
    gain = held_out.deviance - fit.deviance
    if gain > search.price(fit):
        return True
    # The prices allow for luck in the choice of variables. Keeping only the solver's surest ones takes none.
    wald = Wald(fit, search.units)
    sure = wald.statistics() > BEYOND_DOUBT * search.units.prices(wald.units, fit.d)
    return bool(
        gain > 0
        and (sure | search.units.forced[wald.units]).all()
        and set(fit.variables.index) <= set(start.variables.index)
    )
