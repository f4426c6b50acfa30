"""Expand a study's grids into cells. A cell is one solver on one data setting."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sparsegev import __version__
from sparsegev.core.checks import as_groups, as_indices
from sparsegev.core.config import validate
from sparsegev.core.settings import Settings
from sparsegev.core.solving import make_solver
from sparsegev.errors import InputError
from sparsegev.preparation import table_names
from sparsegev.study import outside
from sparsegev.study.config import SETTINGS, DataEntry, SolverEntry, Study, load_plugin, own_keys
from sparsegev.study.draws import Origin, Simulated
from sparsegev.study.files import HeldOut, Splitting
from sparsegev.study.fingerprint import code_version
from sparsegev.study.tasks import digest
from sparsegev.tables import Source, read_groups

MAX_VALUES = 10**9
"""The most values in a simulated X."""


@dataclass(frozen=True)
class DataPoint:
    """One point of a data entry's grid.

    Attributes
    ----------
    label : str
    parameters : dict
        The values that label its rows.
    origin : Origin
    settings : dict
        Settings of the fit, for every solver.
    entry : int
        The entry's place in the config.
    notes : list of str
        How its files were read.
    replicates : int or None
        Their number, if a cross-validation fixes it.
    """

    label: str
    parameters: dict[str, Any]
    origin: Origin
    settings: dict[str, Any]
    entry: int
    notes: list[str]
    replicates: int | None = None


@dataclass(frozen=True)
class SolverPoint:
    """One point of a solver entry's grid.

    Attributes
    ----------
    entry : str
        The entry's label.
    swept : dict
        The values of the settings and options that the entry lists.
    settings, options : dict
        A solver's options have their defaults filled in.
    estimator : str or None
        The name of an outside competitor.
    warm_up : bool
        Whether each worker first runs an untimed fit.
    """

    entry: str
    swept: dict[str, Any]
    settings: dict[str, Any]
    options: dict[str, Any]
    estimator: str | None
    warm_up: bool

    @property
    def label(self) -> str:
        return " ".join([self.entry, *(f"{name}={value}" for name, value in self.swept.items())])


@dataclass(frozen=True)
class Cell:
    """Its key hashes all that its results depend on, such as the `versions` of sparsegev and of its plugins."""

    key: str
    data: DataPoint
    solver: SolverPoint
    settings: dict[str, Any]
    versions: dict[str, str]

    @property
    def family(self) -> str:
        """Cells of one family run the same code, and so share a warm-up."""
        return f"{self.data.entry} {self.solver.label}"


def make_cells(study: Study, source: str, folder: Path) -> list[list[Cell]]:
    """For each data setting, the cell of each solver. Messages start with `source`, and paths with `folder`."""
    solvers: dict[str, SolverPoint] = {}
    for k, solver_entry in enumerate(study.solvers):
        with _at(f"{source}, solvers[{k}]"):
            for solver in _solver_points(solver_entry):
                if solvers.setdefault(solver.label, solver) is not solver:
                    raise InputError(f"Two solvers are called {solver.label!r}. Give one a label.")

    version = cache(lambda kind, name: code_version(load_plugin(kind, name), name))
    cells: dict[str, list[Cell]] = {}
    for k, entry in enumerate(study.data):
        with _at(f"{source}, data[{k}]"):
            for data in _data_points(entry, k, study, folder):
                row = []
                for solver in solvers.values():
                    settings = _settings(data, solver, folder)
                    plugins = _plugins(data, solver, settings)
                    versions = {"sparsegev": __version__} | {
                        " ".join(each): version(*each) for each in plugins
                    }
                    key = digest(
                        data.origin.identity(), settings | {"solver_options": solver.options}, versions
                    )
                    row.append(Cell(key, data, solver, settings, versions))
                earlier = cells.setdefault(digest(data.label, data.parameters), row)
                if [cell.key for cell in earlier] != [cell.key for cell in row]:
                    raise InputError(f"Two different data sets are called {data.label!r}. Give one a label.")
    return list(cells.values())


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
    load_plugin("method", settings.method)
    if settings.tuning != "auto":
        load_plugin("criterion", settings.tuning)
    if settings.random_state is None:
        raise InputError("random_state cannot be null in a study, whose results must repeat.")
    return {name: getattr(settings, name) for name in given}


def _solver_points(entry: SolverEntry) -> Iterator[SolverPoint]:
    settings_grid, options_grid = entry.grids()
    label = entry.label or entry.name or str(entry.estimator).rpartition(":")[2]
    warm_up = entry.estimator is None if entry.warm_up is None else entry.warm_up
    for given, options in itertools.product(settings_grid, options_grid):
        swept = {name: given[name] for name in settings_grid.axes}
        swept |= {f"option_{name}" if name in swept else name: options[name] for name in options_grid.axes}
        settings = _checked(given)
        if entry.name:
            settings |= {"solver": entry.name, "solver_options": options}
            options = asdict(make_solver(entry.name, options))
        yield SolverPoint(label, swept, settings, options, entry.estimator, warm_up)


def _data_points(entry: DataEntry, place: int, study: Study, folder: Path) -> Iterator[DataPoint]:
    for scenario, grid in entry.grids().items():
        keys = own_keys(scenario)
        for point in grid:
            own = {name: value for name, value in point.items() if name in keys}
            shared = _checked({name: value for name, value in point.items() if name not in keys})
            shown = {
                name: value for name, value in shared.items() if name not in ("groups", "always_include")
            }
            if scenario is None:
                files = _held_out(own, shared, study, folder)
                parameters = {
                    "response": ", ".join(files.source.responses) or None,
                    "holdout": files.splitting.share,
                }
                # The rows of a grid must differ, and without a label its files already give them their names.
                listed = [name for name in grid.axes if name in keys and (entry.label or name != "file")]
                parameters = {name: point[name] for name in listed} | parameters | shown
                label, replicates = entry.label or files.source.file.name, files.splitting.replicates
                yield DataPoint(label, parameters, files, shared, place, files.notes(), replicates)
            else:
                simulated = _simulated(scenario, own, study)
                parameters = {"scenario": scenario} | simulated.settings | shown
                shared = {"method": load_plugin("scenario", scenario).method} | shared
                yield DataPoint(entry.label or scenario, parameters, simulated, shared, place, [])


def _held_out(own: dict[str, Any], shared: dict[str, Any], study: Study, folder: Path) -> HeldOut:
    splitting = validate({f.name: own.pop(f.name) for f in fields(Splitting) if f.name in own}, Splitting)
    paths = {name: _expanded(own[name]) for name in ("file", "labels", "names") if own.get(name)}
    source = validate(own | paths, Source).under(folder)
    if source.labels:  # covariates may be its columns
        covariates = [
            name for name in np.ravel(shared.get("adjust_for") or []).tolist() if isinstance(name, str)
        ]
        source = replace(source, predictors=tuple(dict.fromkeys([*source.predictors, *covariates])))
    return HeldOut.of(source, splitting, study.seed)


def _simulated(name: str, own: dict[str, Any], study: Study) -> Simulated:
    scenario = validate(own, load_plugin("scenario", name))
    values = {field.name: getattr(scenario, field.name) for field in fields(scenario) if field.init}
    if isinstance(p := values.get("p", 1), int) and scenario.n * p > MAX_VALUES:
        raise InputError(f"X would have {scenario.n * p:,} values, past the limit of {MAX_VALUES:,}.")
    # A scenario draws no fewer than 3 samples.
    return Simulated(name, values, study.seed, study.test_samples and max(study.test_samples, 3))


def _settings(data: DataPoint, solver: SolverPoint, folder: Path) -> dict[str, Any]:
    """A cell's settings, checked against its data. Unless they are given, d and the seed follow the draw."""
    settings = {
        name: getattr(Settings, name) for name in SETTINGS if name not in ("n_components", "random_state")
    }
    settings |= data.settings | solver.settings
    if settings["groups"] is False:
        settings["groups"] = None
    if isinstance(data.origin, HeldOut):
        _check_against_file(settings, data.origin, solver.label, folder)
    elif isinstance(settings["groups"], str | Path):
        raise InputError(
            "With a scenario, groups is true (its own groups) or a list with a label for each variable."
        )
    if solver.estimator:
        return {name: value for name, value in settings.items() if name in outside.SETTINGS}
    return settings


def _check_against_file(settings: dict[str, Any], origin: HeldOut, label: str, folder: Path) -> None:
    """Refuse settings that the file cannot meet, and put a file of groups in as its content."""
    samples, method, groups = origin.data, load_plugin("method", settings["method"]), settings["groups"]
    if samples.y is None and method.needs_response:
        raise InputError(f"{label} needs a response: name its column with response.")
    if samples.split is None and method.n_tables == 2:
        raise InputError(f"{label} needs split, the number of columns of the first table.")
    if groups is True:
        raise InputError("groups: true is for scenarios. With a file, give the path of a file of groups.")
    names = table_names(samples)
    if isinstance(groups, str | Path):
        groups = read_groups(folder / _expanded(groups), names)
    if (numbers := as_groups(groups, len(names))) is not None:
        settings["groups"] = numbers.tolist()
    for name in ("always_include", "adjust_for"):
        as_indices(name, settings[name], len(names), names)


def _plugins(data: DataPoint, solver: SolverPoint, settings: dict[str, Any]) -> list[tuple[str, str]]:
    """The kind and name of each plugin whose code a cell runs, apart from the metrics."""
    plugins = [("estimator", solver.estimator) if solver.estimator else ("solver", settings["solver"])]
    plugins.append(("method", settings["method"]))
    if not solver.estimator:
        default = load_plugin("solver", settings["solver"]).default_criterion
        if criterion := (default if settings["tuning"] == "auto" else settings["tuning"]):
            plugins.append(("criterion", criterion))
    if isinstance(data.origin, Simulated):
        plugins.append(("scenario", data.origin.scenario))
    return plugins


def _expanded(path: Any) -> str:
    """A path with each ${NAME} replaced from the environment."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise InputError(f"The path {path} needs the environment variable {match[1]}, which is not set.")
        return os.path.abspath(os.environ[match[1]]) if match.start() == 0 else os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, str(path))
