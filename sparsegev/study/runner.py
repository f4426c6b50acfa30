"""Carry out a task: draw, warm up, fit and measure. This runs inside a worker's child process."""

import math
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from sparsegev import __version__
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.core.solver import Solver
from sparsegev.core.solving import make_solver
from sparsegev.errors import PluginError, SparsegevError, UnsupportedError
from sparsegev.methods import method_class
from sparsegev.model.fitting import fit_model
from sparsegev.study import records
from sparsegev.study.config import load_plugin
from sparsegev.study.directions import NeedsFit
from sparsegev.study.draws import Draw, Origin
from sparsegev.study.fingerprint import code_version
from sparsegev.study.outcome import Outcome
from sparsegev.study.outside import load_estimator, run_outside
from sparsegev.study.tasks import Record, Task

LONG = 60.0
"""A warm-up of this many seconds is kept as the fit: starting up is then a small share of it."""
MAX_REASON = 500  # characters


class Runner:
    """Runs tasks, keeping the last draw for the next solver.

    It announces each phase that has a time limit, as its name and whether it may import or compile.
    """

    def __init__(self, announce: Callable[[tuple[str, bool]], None]) -> None:
        self._announce = announce
        self._metric = cache(lambda name: registry().load("metric", name))
        self._version = cache(lambda kind, name: code_version(load_plugin(kind, name), name))
        self._solvers: dict[str, Solver] = {}
        self._warm: set[str] = set()
        self._drawn: tuple[Origin, int, Draw] | None = None

    def run(self, task: Task) -> Record:
        """The task's record. Whatever is raised becomes its status and reason."""
        try:
            task.context.plugins.install()
            self._check_versions(task)
            draw = self._draw(task)
            if task.earlier is not None:
                with suppress(NeedsFit):
                    return self._measure_stored(task, task.earlier, draw)
            return self._fit_and_measure(task, draw)
        except UnsupportedError as error:
            return task.failure("unsupported", _reason(error))
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            return task.failure("error", _reason(error))

    def _check_versions(self, task: Task) -> None:
        """A result must not be stored under the key of other code than that which made it."""
        # Plugins that came with the task are the study's own, and may have no file here.
        plugins = task.cell.versions if task.context.plugins.entries is None else ["sparsegev"]
        for plugin in plugins:
            found = __version__ if plugin == "sparsegev" else self._version(*plugin.split(" ", 1))
            # Only the hashes are compared: the study's process may have imported `version` before an edit.
            if found.rpartition("+")[2] != task.cell.versions[plugin].rpartition("+")[2]:
                raise PluginError(
                    f"The worker has another version of {plugin} than the study. If it was edited while the "
                    "study ran, run the study again."
                )

    def _draw(self, task: Task) -> Draw:
        origin = task.cell.data.origin
        if self._drawn is None or self._drawn[:2] != (origin, task.replicate):
            self._drawn = None  # free one draw before making the next
            self._drawn = origin, task.replicate, origin.draw(task.replicate)
        draw = self._drawn[2]
        if draw.train.split is not None and method_class(task.cell.settings["method"]).n_tables == 1:
            return draw.as_one_table()
        return draw

    def _measure_stored(self, task: Task, earlier: Record, draw: Draw) -> Record:
        """Add to a record the metrics that it lacks, from its stored directions."""
        outcome = records.restored(earlier, draw, draw.settings(task.cell.settings))
        record = {name: value for name, value in earlier.items() if name != "directions"}
        return self._measured(task, record, outcome, records.metrics_due(earlier, task.context.metrics))

    def _fit_and_measure(self, task: Task, draw: Draw) -> Record:
        family, limit = task.cell.family, task.context.time_limit or math.inf
        settings, fitted = self._settings(task, draw), None
        if family not in self._warm and task.cell.solver.warm_up:
            self._announce(("The warm-up", True))
            fitted = self._fit(task, draw, settings)
            self._warm.add(family)
        if fitted is None or not LONG < fitted[0].time <= limit:
            self._announce(("The fit", family not in self._warm))
            fitted = self._fit(task, draw, settings)
            self._warm.add(family)
        outcome, described = fitted
        if outcome.time > limit:
            return task.failure("timeout", f"The fit ran past the time limit of {limit:g} s.")
        record = {"key": task.key, "status": "ok", "seconds": outcome.time} | described
        record = self._measured(task, record, outcome, task.context.metrics)
        return record | {"directions": records.stored(outcome)}

    def _settings(self, task: Task, draw: Draw) -> Settings:
        """The settings, with a solver that was made outside the time of the fit."""
        settings, family = draw.settings(task.cell.settings), task.cell.family
        if task.cell.solver.estimator:
            return settings
        if family not in self._solvers:
            self._solvers[family] = make_solver(settings.solver, settings.solver_options)
        return replace(settings, solver=self._solvers[family], solver_options=None)

    def _fit(self, task: Task, draw: Draw, settings: Settings) -> tuple[Outcome, Record]:
        """The outcome, and the part of its record that says what was fitted."""
        np.random.seed(draw.seed)  # noqa: NPY002 - for plugins that use the global generator
        solver = task.cell.solver
        if solver.estimator:
            # Its warnings go in the record, as thousands of tasks would bury the terminal in them.
            with warnings.catch_warnings(record=True) as raised:
                warnings.simplefilter("always", UserWarning)
                competitor = load_estimator(solver.estimator)
                entrant = run_outside(competitor, solver.options, draw.train, draw.test, settings)
            outcome = draw.outcome(entrant.directions, entrant.seconds, entrant.predictions)
            return outcome, records.of_entrant(entrant, draw.train, raised)
        start = time.perf_counter()
        fit = fit_model(draw.train, settings)
        return draw.outcome(fit, time.perf_counter() - start), records.of_fit(fit, draw.train)

    def _measured(self, task: Task, record: Record, outcome: Outcome, names: Iterable[str]) -> Record:
        """The record with these metrics. One that raises is left out, so that the next run tries it again."""
        self._announce(("The metrics", True))
        values, versions, missing = (
            dict(record.get(k, {})) for k in ("metrics", "metric_versions", "missing")
        )
        failures = []
        for name in names:
            for known in (values, versions, missing):
                known.pop(name, None)
            try:
                values[name] = _finite(self._metric(name)(outcome))
            except UnsupportedError as error:
                values[name], missing[name] = None, _reason(error)
            except NeedsFit as error:
                if not task.cell.solver.estimator:
                    raise
                values[name], missing[name] = None, f"An outside estimator has no {error}."
            except Exception as error:
                failures.append(f"The metric {name} failed: {_reason(error)}")
            if version := task.context.metrics[name]:
                versions[name] = version
        reason = " ".join(failures)
        return record | {"reason": reason, "metrics": values, "metric_versions": versions, "missing": missing}


def _finite(value: Any) -> float:
    if value is None or not math.isfinite(value):
        raise UnsupportedError(f"The metric returned {value}.")
    return float(value)


def _reason(error: BaseException) -> str:
    text = str(error) if isinstance(error, SparsegevError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:MAX_REASON]
