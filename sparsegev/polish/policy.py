"""When to polish: what `polish=True` needs, and what `polish="auto"` decides before and after the search."""

import numpy as np

from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.core.solving import default_solver
from sparsegev.errors import InputError
from sparsegev.methods.base import Method
from sparsegev.polish.forward import Forward, fit_forward, nearness
from sparsegev.polish.search import Search
from sparsegev.polish.smoother import Basis, Smoother
from sparsegev.polish.wald import Wald
from sparsegev.tuning.curves import Tuning

MAX_D = 4
MAX_LOADINGS = 400  # a scoring step costs n times the square of their number

SAMPLES_TO_FIT = 30, 5
"""A fit needs this many samples for its smoothers, and this many more for each loading."""

SAMPLES_TO_KEEP = 100, 4
"""The same for "auto", which leaves a larger model to the shrinkage of the tuner."""

SAMPLES_TO_TEST = 120, 10
"""The same for standard errors and p-values: from here on, 95% intervals cover over 90%."""

MOST, STRONG = 0.75, 4.0
"""A polish confirms the folds' choice if it keeps this share of it, and its median unit pays this many prices.

Where many variables matter a little, as in most real data, it keeps fewer, or they pay less, and it predicts worse.
"""

WORSE, WORSE_ERRORS = 1.15, 1.5
"""A smaller model is refused if it raises the squared error of y by this factor, and by this many standard errors."""


def room(design: Method, samples: tuple[int, int]) -> int:
    """The most loadings that the samples allow."""
    return min(int(design.columns.effective_n - samples[0]) // samples[1], MAX_LOADINGS)


def is_wanted(design: Method, solver: Solver, solution: Solution) -> bool:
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
    if solver != default_solver():
        return False
    # A start that had to be cut down could not be compared with the result.
    return solution.loadings.size <= min(room(design, SAMPLES_TO_KEEP), room(design, SAMPLES_TO_FIT))


def is_better(search: Search, fit: Forward, start: Forward, solution: Solution, tuning: Tuning) -> bool:
    """Whether "auto" keeps the search's result. `start` is its first fit, on the variables of the solver's solution."""
    kept = np.mean((start.variables.index[:, None] == fit.variables.index).any(axis=1))
    if (kept < 1 or fit.d < solution.d) and _predicts_y_worse(fit, start, solution):
        return False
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
    # The prices allow for luck in the choice of variables, and confirming the folds' choice takes little.
    wald = Wald(fit, search.units)
    strength = np.median(wald.statistics() / search.units.prices(wald.units, fit.d))
    return bool(gain > 0 and kept >= MOST and strength > STRONG)


def _predicts_y_worse(fit: Forward, start: Forward, solution: Solution) -> bool:
    """What matters little to the ranks of y can matter much to y, which is what users predict."""
    outcome, weights = fit.outcome, fit.outcome.weights
    solver_scores = outcome.white(solution.loadings[:, :MAX_D].T @ start.variables.x)
    y, errors = (outcome.y - outcome.y.mean()) / outcome.y.std(), []
    for scores in (solver_scores * nearness(solver_scores), fit.scores):
        smoother = Smoother(Basis(scores, outcome.linear), weights, 0.1)
        errors.append(((y - smoother.fit(y)) / (1 - smoother.freedom / outcome.n)) ** 2)
    loss = errors[1] - errors[0]
    is_significant = weights @ loss > WORSE_ERRORS * np.sqrt(weights @ loss**2)
    return bool(is_significant and weights @ errors[1] > WORSE * (weights @ errors[0]))
