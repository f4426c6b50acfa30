"""Expand a study's grids into cells (one solver on one data setting), and cells into tasks."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from sparsegev.core.checks import as_groups, as_indices, whole_number
from sparsegev.core.config import load_config, validate
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.core.solving import make_solver
from sparsegev.errors import InputError, unknown
from sparsegev.study.config import SETTINGS, DataEntry, SolverEntry, Study, load
from sparsegev.study.draws import HeldOut, Origin, Simulated
from sparsegev.study.measure import solver_versions
from sparsegev.study.table import COLUMNS, column_of
from sparsegev.study.tasks import Record, Task, code_version, digest, task_key
from sparsegev.tables import read_groups

GRACE = 10.0
"""The seconds added to the time limit of a phase that may import or compile."""
ROUND = 10
"""The replicates of one data setting that run in a row, while its file is in memory."""
MAX_VALUES = 10**9
"""The most values in a simulated X."""


@dataclass(frozen=True)
class DataPoint:
    """One point of a data entry's grid. `parameters` label its rows, and `settings` are for every solver."""

    label: str
    parameters: dict[str, Any]
    origin: Origin
    settings: dict[str, Any]
    entry: int
    notes: list[str]


@dataclass(frozen=True)
class SolverPoint:
    """One point of a solver entry's grid. `options` has the defaults filled in."""

    label: str
    settings: dict[str, Any]
    options: dict[str, Any]
    versions: dict[str, str]


@dataclass(frozen=True)
class Cell:
    """One solver on one data setting. Its key hashes all that its results depend on."""

    key: str
    data: DataPoint
    solver: SolverPoint
    settings: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """A checked study, with a list of cells for each data setting and the version of each metric."""

    study: Study
    title: str
    folder: Path
    replicates: int
    cells: list[list[Cell]]
    metrics: dict[str, str]

    def batches(
        self, stored: Mapping[str, Record], replicates: int, solvers: Collection[str]
    ) -> Iterator[list[Task]]:
        """The tasks that have no result yet, a draw at a time.

        Each round of replicates goes through all the data, so a study that is cut short still covers its grid.
        """
        settings = [
            list(cells) for _, cells in itertools.groupby(self._distinct(solvers), lambda cell: id(cell.data))
        ]
        for first, cells in itertools.product(range(0, replicates, ROUND), settings):
            for replicate in range(first, min(first + ROUND, replicates)):
                keys = [(task_key(cell.key, replicate), cell) for cell in cells]
                if batch := [
                    self._task(key, cell, replicate)
                    for key, cell in keys
                    if not self._is_final(stored.get(key))
                ]:
                    yield batch

    def count(
        self, stored: Mapping[str, Record], replicates: int, solvers: Collection[str]
    ) -> tuple[int, int]:
        """The number of tasks, and of those that have no result yet."""
        keys = [task_key(cell.key, k) for cell in self._distinct(solvers) for k in range(replicates)]
        return len(keys), sum(not self._is_final(stored.get(key)) for key in keys)

    def labels(self, wanted: Collection[str] | None) -> Collection[str]:
        """The solvers' labels, or those asked for."""
        valid = [cell.solver.label for cell in self.cells[0]]
        for label in wanted or ():
            if label not in valid:
                raise InputError(unknown("solver label", label, valid))
        return wanted or valid

    def manifest(self) -> dict[str, Any]:
        """What is needed to read the folder later, with no plugins and no data files."""
        metrics = self.study.metrics or [*self.metrics, "objective_gap"]
        return {
            "title": self.title,
            "config": self.study.model_dump(exclude_none=True),
            "replicates": self.replicates,
            "metrics": list(dict.fromkeys([*metrics, "time"])),
            "notes": {cell.data.label: cell.data.notes for cell, *_ in self.cells if cell.data.notes},
            "cells": [
                {
                    "key": cell.key,
                    "data": cell.data.label,
                    "parameters": cell.data.parameters,
                    "origin": cell.data.origin.identity(),
                    "solver": cell.solver.label,
                    "settings": cell.settings | {"solver_options": cell.solver.options},
                    "versions": cell.solver.versions,
                }
                for cell in itertools.chain(*self.cells)
            ],
        }

    def _distinct(self, solvers: Collection[str]) -> list[Cell]:
        """These solvers' cells. Those that differ only in their labels run once."""
        return list(
            {cell.key: cell for cell in itertools.chain(*self.cells) if cell.solver.label in solvers}.values()
        )

    def _is_final(self, record: Record | None) -> bool:
        """A failure is never final, nor is a result that lacks a metric."""
        if record is None or record["status"] != "ok":
            return False
        values, versions = record.get("metrics", {}), record.get("metric_versions", {})
        return all(name in values and versions.get(name, "") == self.metrics[name] for name in self.metrics)

    def _task(self, key: str, cell: Cell, replicate: int) -> Task:
        return Task(
            key=key,
            origin=cell.data.origin,
            replicate=replicate,
            settings=cell.settings,
            versions=cell.solver.versions,
            metrics=self.metrics,
            family=f"{cell.data.entry} {cell.solver.label}",
            folder=self.folder,
            time_limit=self.study.time_limit,
            grace=GRACE,
        )


def make_plan(config: str | Path | Mapping[str, Any], replicates: int | None = None) -> Plan:
    """Check a whole study, files included. `replicates` may extend the config's."""
    folder = Path.cwd() if isinstance(config, Mapping) else Path(config).absolute().parent
    registry().look_in(folder)
    if isinstance(config, Mapping):
        source, study = "The study", validate(dict(config), Study, "The study")
    else:
        source, study = str(config), load_config(config, Study)
    if replicates is not None:
        whole_number("replicates", replicates, 1)
    replicates = max(study.replicates, replicates or 0)
    study.require_within_limits(replicates)

    solvers: dict[str, SolverPoint] = {}
    for k, solver_entry in enumerate(study.solvers):
        with _at(f"{source}, solvers[{k}]"):
            for solver in _solver_points(solver_entry):
                if solvers.setdefault(solver.label, solver) is not solver:
                    raise InputError(f"Two solvers are called {solver.label!r}. Give one a label.")

    cells: dict[str, list[Cell]] = {}
    for k, entry in enumerate(study.data):
        with _at(f"{source}, data[{k}]"):
            for point in _data_points(entry, k, study, folder):
                row = [_cell(point, solver, folder) for solver in solvers.values()]
                earlier = cells.setdefault(digest(point.label, point.parameters), row)
                if [cell.key for cell in earlier] != [cell.key for cell in row]:
                    raise InputError(f"Two different data sets are called {point.label!r}. Give one a label.")

    names = dict.fromkeys([*(study.metrics or registry().entries("metric")), "time"])
    names.pop("objective_gap", None)
    [(column, uses)] = Counter([*COLUMNS, "objective_gap", *map(column_of, names)]).most_common(1)
    if uses > 1:
        raise InputError(f"A metric is called {column!r}, as another column of the results is. Rename it.")
    metrics = {name: code_version(load("metric", name)) for name in names}
    title = study.title or ("Study" if isinstance(config, Mapping) else Path(config).stem)
    return Plan(study, title, folder, replicates, list(cells.values()), metrics)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    """Settings of the fit, checked and in their proper types."""
    if not given:
        return {}
    settings = validate(given, Settings)
    if settings.tuning != "auto":
        load("criterion", settings.tuning)
    if settings.random_state is None:
        raise InputError("random_state cannot be null in a study, whose results must repeat.")
    return {name: getattr(settings, name) for name in given}


def _solver_points(entry: SolverEntry) -> Iterator[SolverPoint]:
    settings_grid, options_grid = entry.grids()
    for given, options in itertools.product(settings_grid, options_grid):
        solver = make_solver(entry.name, options)
        varied = [f"{name}={given[name]}" for name in settings_grid.axes]
        varied += [f"{name}={options[name]}" for name in options_grid.axes]
        label = " ".join([entry.label or entry.name, *varied])
        settings = _checked(given) | {"solver": entry.name, "solver_options": options}
        yield SolverPoint(label, settings, asdict(solver), solver_versions(solver))


def _data_points(entry: DataEntry, place: int, study: Study, folder: Path) -> Iterator[DataPoint]:
    kind, own_keys, version = entry.kind, entry.own_keys, code_version(entry.kind)
    for point in entry.grid():
        own = {name: value for name, value in point.items() if name in own_keys}
        shared = _checked({name: value for name, value in point.items() if name not in own_keys})
        shown = {name: value for name, value in shared.items() if name not in ("groups", "always_include")}
        origin: Origin
        notes = []
        if entry.scenario is None:
            holdout, split = own.pop("holdout", 0.25), own.pop("split", None)
            if not (isinstance(holdout, int | float) and 0 <= holdout < 1):
                raise InputError(
                    f"holdout is the share of the samples to hold out, in [0, 1), not {holdout!r}."
                )
            paths = {name: _expanded(own[name]) for name in ("file", "labels", "names") if own.get(name)}
            origin = HeldOut.of(validate(own | paths, kind).under(folder), study.seed, float(holdout), split)
            label, response, notes = origin.source.file.name, origin.source.response, origin.notes()
            parameters = {"response": response, "holdout": origin.holdout} | shown
        else:
            scenario = validate(own, kind)
            values = {field.name: getattr(scenario, field.name) for field in fields(kind) if field.init}
            if isinstance(p := values.get("p", 1), int) and scenario.n * p > MAX_VALUES:
                raise InputError(f"X would have {scenario.n * p:,} values, past the limit of {MAX_VALUES:,}.")
            # A scenario draws no fewer than 3 samples.
            test_samples = study.test_samples and max(study.test_samples, 3)
            origin = Simulated(entry.scenario, values, version, study.seed, test_samples)
            label, parameters = entry.scenario, {"scenario": entry.scenario} | values | shown
            shared = {"method": scenario.method} | shared
        yield DataPoint(entry.label or label, parameters, origin, shared, place, notes)


def _cell(data: DataPoint, solver: SolverPoint, folder: Path) -> Cell:
    # Unless they are given, d and the seed of the folds follow the draw.
    settings = {
        name: getattr(Settings, name) for name in SETTINGS if name not in ("n_components", "random_state")
    }
    settings |= data.settings | solver.settings
    groups = settings["groups"] = None if settings["groups"] is False else settings["groups"]
    if isinstance(data.origin, HeldOut):
        samples = data.origin.data
        settings.setdefault("n_components", "auto")
        if samples.y is None and settings["method"] not in ("pca", "cca"):
            raise InputError(f"{solver.label} needs a response: name its column with response.")
        if samples.split is None and settings["method"] == "cca":
            raise InputError(f"{solver.label} needs split, the number of columns of the first table.")
        if groups is True:
            raise InputError("groups: true is for scenarios. With a file, give the path of a file of groups.")
        if isinstance(groups, str | Path):
            groups = read_groups(folder / _expanded(groups), list(samples.names or ()))
        if groups is not None:
            settings["groups"] = as_groups(groups, samples.p).tolist()  # type: ignore[union-attr]
        as_indices("always_include", settings["always_include"], samples.p, samples.names)
    elif isinstance(groups, str | Path):
        raise InputError(
            "With a scenario, groups is true (its own groups) or a list with a label for each variable."
        )
    key = digest(data.origin.identity(), settings | {"solver_options": solver.options}, solver.versions)
    return Cell(key, data, solver, settings)


def _expanded(path: Any) -> str:
    """A path with each ${NAME} replaced from the environment."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InputError(f"The path {path} needs the environment variable {match[1]}, which is not set.")
        return os.path.abspath(os.environ[match[1]]) if match.start() == 0 else os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, str(path))
