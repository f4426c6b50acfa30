"""Carry out a task: draw, warm up, fit and measure. This runs inside a worker's child process."""

import math
import time
from collections.abc import Callable
from functools import cache

import numpy as np

from sparsegev import __version__
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.core.solver import Solver
from sparsegev.core.solving import make_solver
from sparsegev.errors import PluginError, SparsegevError, UnsupportedError
from sparsegev.model.fitting import Fit, fit_model
from sparsegev.study.draws import Draw, Origin
from sparsegev.study.metrics import Outcome
from sparsegev.study.tasks import Record, Task, code_version, digest

LONG = 60.0
"""A warm-up of this many seconds is kept as the fit: starting up is then a small share of it."""
MAX_LISTED = 100
"""The most chosen variables that a record names."""


def solver_versions(solver: Solver) -> dict[str, str]:
    """The versions that a solver's results depend on."""
    return {"sparsegev": __version__, "solver": code_version(type(solver))}


class Bench:
    """Runs tasks, keeping the last draw for the next solver. It announces each phase that has a time limit."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self.announce = announce
        self.load = cache(registry().load)
        self.solvers: dict[str, Solver] = {}
        self.warm: set[str] = set()
        self.drawn: tuple[Origin, int, Draw] | None = None

    def run(self, task: Task) -> Record:
        """The task's record. Whatever is raised becomes its status and reason."""
        registry().look_in(task.folder)
        try:
            solver, draw = self._solver(task), self._draw(task)
            settings = draw.settings(task.settings | {"solver": solver, "solver_options": None})
            fit, seconds = self._fit(task, draw, settings)
        except UnsupportedError as error:
            return task.failure("unsupported", _reason(error))
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return task.failure("error", _reason(error))
        self.announce("The metrics")
        return self._record(task, Outcome(fit, draw.train, draw.test, draw.truth, seconds))

    def _solver(self, task: Task) -> Solver:
        """The task's solver, made outside the time of the fit."""
        if task.family not in self.solvers:
            solver = make_solver(task.settings["solver"], task.settings["solver_options"])
            if (found := solver_versions(solver)) != task.versions:
                raise PluginError(f"The worker has the versions {found}, and the study {task.versions}.")
            self.solvers[task.family] = solver
        return self.solvers[task.family]

    def _draw(self, task: Task) -> Draw:
        if self.drawn is None or self.drawn[:2] != (task.origin, task.replicate):
            self.drawn = None  # free one draw before making the next
            self.drawn = task.origin, task.replicate, task.origin.draw(task.replicate)
        return self.drawn[2]

    def _fit(self, task: Task, draw: Draw, settings: Settings) -> tuple[Fit, float]:
        def timed(phase: str) -> tuple[Fit, float]:
            self.announce(phase)
            np.random.seed(draw.seed)  # noqa: NPY002 - for plugins that use the global generator
            start = time.perf_counter()
            return fit_model(draw.train, settings), time.perf_counter() - start

        if task.family not in self.warm:
            fit, seconds = timed("The warm-up")
            self.warm.add(task.family)
            if LONG < seconds <= (task.time_limit or math.inf):
                return fit, seconds
        return timed("The fit")

    def _record(self, task: Task, outcome: Outcome) -> Record:
        """A metric that raises is left out and named in the reason, so that the next run tries it again."""
        fit, values, reasons = outcome.fit, {}, []
        for name in task.metrics:
            try:
                value = self.load("metric", name)(outcome)
                values[name] = float(value) if value is not None and math.isfinite(value) else None
            except Exception as error:
                reasons.append(f"The metric {name} failed: {_reason(error)}")
        listed = fit.support.tolist() if len(fit.support) <= MAX_LISTED else []
        return {
            "key": task.key,
            "status": "ok",
            "reason": " ".join(reasons),
            "metrics": values,
            "metric_versions": {name: version for name, version in task.metrics.items() if version},
            "converged": bool(fit.solution.converged),
            "selected": [outcome.train.name(column) for column in listed],
            "problem": _problem(fit),
            "objective": fit.solution.objective,
            "size": len(fit.support),
            "budget": max(len(fit.support), _given_size(fit.settings)),
        }


def _problem(fit: Fit) -> str:
    """What, besides the draw, fixes M, Sigma and d. Objectives can be compared only where it is the same."""
    settings, response = fit.settings, fit.response
    # SAVE's M depends on the shrinkage.
    tau = fit.tuning.shrinkage if settings.method == "save" else 0
    basis = response and (response.basis, response.size)
    return digest(settings.method, basis, tau, settings.screen, settings.always_include, fit.solution.d)[:8]


def _given_size(settings: Settings) -> int:
    return 0 if settings.sparsity == "auto" or settings.groups is not None else settings.sparsity


def _reason(error: BaseException) -> str:
    text = str(error) if isinstance(error, SparsegevError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:500]
