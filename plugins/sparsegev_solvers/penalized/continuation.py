"""Solvers that move from one penalty to another with warm starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from sparsegev import Array, PenalizedSolver, Problem, Solution

RATIO = 0.85  # of one penalty to the last
BISECTIONS = 12  # they place the penalty to within one part in 25,000
NEARLY_ALL = (
    0.75  # of the held-out variance: below this, a flat stretch often comes before a fall, as on spectra
)
LEAST_GAIN = 0.02  # the share of its loss that a wide and nearly perfect model must gain to go on


class Continuation(Protocol):
    """A method at work on one problem. `ceiling` is the penalty at which the first variable enters."""

    ceiling: float

    def __call__(self, penalty: Any, /) -> Solution:
        """The solution at this penalty, started from the last one."""


def descending(problem: Problem, ceiling: float, ratio: float = RATIO, wide_depth: float = 5e-3) -> Array:
    """Penalties in geometric steps from just under the ceiling, ending sooner when tuning with p above n."""
    wide = problem.samples is not None and problem.samples.n <= problem.p
    depth = wide_depth if wide and problem.s is None else 1e-5
    return ceiling * ratio ** np.arange(0.25, np.log(depth) / np.log(ratio))


def has_levelled(problem: Problem, losses: list[float], sizes: list[float], span: int) -> bool:
    """Whether the best model is wider than the sample and nearly perfect, and the last `span` points gained little.

    Such models are slow to fit, and their error creeps down to the end of the grid. A perfect direction has a
    held-out loss of -1.
    """
    best = losses.index(min(losses))
    if problem.samples is None or sizes[best] <= problem.samples.n or len(losses) <= span:
        return False
    gain = min(losses[:-span]) - losses[best]
    return losses[best] < -NEARLY_ALL * problem.d and gain < LEAST_GAIN * -losses[best]


@dataclass(frozen=True)
class ContinuationSolver(PenalizedSolver):
    """A penalised solver defined by its `Continuation`. Given s, it bisects for the penalty at which s is passed."""

    supports_always_include = True

    def continuation(self, problem: Problem) -> Continuation:
        """Do the work that all the penalties share."""
        raise NotImplementedError(f"{type(self).__name__} must define continuation().")

    def penalties(self, problem: Problem) -> Sequence[Any]:
        return descending(problem, self.continuation(replace(problem, rough=True)).ceiling).tolist()

    def path(self, problem: Problem, grid: Sequence[Any]) -> Iterator[Solution]:
        return map(self.continuation(problem), grid)

    def has_turned(self, problem: Problem, losses: list[float], sizes: list[float]) -> bool:
        if has_levelled(problem, losses, sizes, self.patience):
            return True
        return super().has_turned(problem, losses, sizes)

    def solve(self, problem: Problem) -> Solution:
        solve_at = self.continuation(problem)
        points = _around_s(problem, solve_at) if self.penalty is None else [solve_at(self.penalty)]
        return self.best_of(problem, points)


def _around_s(problem: Problem, solve_at: Continuation) -> Iterator[Solution]:
    """The path until it has more than s rows, and then points ever nearer to where that happens."""
    s, strong = problem.s or problem.n_units, 1.001 * solve_at.ceiling
    yield solve_at(strong)
    for weak in descending(problem, solve_at.ceiling).tolist():
        yield (solution := solve_at(weak))
        if len(problem.units_of(solution.support)) > s:
            break
        strong = weak
    else:
        return
    for _ in range(BISECTIONS):
        middle = (strong + weak) / 2
        yield (solution := solve_at(middle))
        strong, weak = (strong, middle) if len(problem.units_of(solution.support)) > s else (middle, weak)
    while solution.d < problem.d and weak > 1e-3 * solve_at.ceiling:
        weak *= RATIO
        yield (solution := solve_at(weak))
