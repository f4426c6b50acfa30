"""The YAML of a study. Names are checked here, where the line is known; values when the grids are expanded."""

import math
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.core.solving import DEFAULT_SOLVER
from sparsegev.errors import InputError, PluginError, unknown
from sparsegev.study import outside
from sparsegev.study.files import Splitting
from sparsegev.study.grid import Grid, list_fields
from sparsegev.tables import Source

MAX_TASKS = 1_000_000
MAX_CELLS = 50_000
SETTINGS = tuple(field.name for field in fields(Settings) if not field.name.startswith("solver"))
"""The settings that an entry may give."""


def load_plugin(kind: Any, name: str) -> Any:
    """An outside estimator, or something from the registry, that workers can load too."""
    if name.startswith("__main__:"):
        raise InputError(f"Workers cannot import {name}. Move it to a module, and give that module's name.")
    try:
        return outside.load_estimator(name) if kind == "estimator" else registry().load(kind, name)
    except PluginError as error:
        raise InputError(str(error)) from error


def _require_known(what: str, given: Collection[str], valid: Collection[str]) -> None:
    for name in given:
        if name not in valid:
            raise InputError(unknown(what, name, valid))


class DataEntry(BaseModel):
    """Scenarios or a file, with their own settings and any settings of the fit that all solvers share."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    scenario: str | Annotated[list[str], Field(min_length=1)] | None = None
    label: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return {"scenario": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_extra or {}
        if self.scenario is None and "file" not in given:
            _require_known(
                "key", given.keys() - {"n", "p"}, ["scenario", "label", *own_keys(None), *SETTINGS]
            )
            raise InputError("Give a scenario or a file.")
        for scenario in self.grids():
            what = f"key of {scenario}:" if isinstance(self.scenario, list) else "key"
            _require_known(what, given, ["label", *own_keys(scenario), *SETTINGS])
        return self

    def grids(self) -> dict[str | None, Grid]:
        """The grid of each scenario. That of a file is under None."""
        scenarios = self.scenario if isinstance(self.scenario, list) else [self.scenario]
        return {
            name: Grid(self.model_extra or {}, list_fields(_kind(name)) + list_fields(Settings))
            for name in scenarios
        }


def own_keys(scenario: str | None) -> list[str]:
    """The keys of a data entry that are not settings of the fit: a scenario's, or for None a file's."""
    kinds = [_kind(scenario)] if scenario else [Source, Splitting]
    return [field.name for kind in kinds for field in fields(kind) if field.init]


def _kind(scenario: str | None) -> Any:
    return Source if scenario is None else load_plugin("scenario", scenario)


class SolverEntry(BaseModel):
    """A solver or an outside estimator, its options, and any settings of the fit."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    name: str | None = None
    estimator: str | None = None
    label: str | None = None
    options: dict[str, Any] | None = None
    warm_up: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        """An entry is a name or a mapping, which may use the names that `Settings` has."""
        if not isinstance(entry, Mapping):
            return {"name": entry} if isinstance(entry, str) else entry
        short = {"solver": "name", "solver_options": "options"}
        return {key if short.get(key) in entry else short.get(key, key): entry[key] for key in entry}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_extra or {}
        _require_known("key", given, [*type(self).model_fields, *SETTINGS])
        if self.estimator is None:
            self.name = self.name or DEFAULT_SOLVER
            valid = [field.name for field in fields(load_plugin("solver", self.name))]
            _require_known(f"option of {self.name}:", self.options or {}, valid)
        elif self.name is not None:
            raise InputError(
                "Give the name of a solver or an estimator, not both. Use label for its name in results."
            )
        elif unused := [key for key in given if key not in outside.SETTINGS]:
            raise InputError(
                f"The setting {unused[0]} has no effect on an estimator. Put its own under options."
            )
        else:
            outside.check_options(
                load_plugin("estimator", self.estimator), self.estimator, self.options or {}
            )
        self.grids()
        return self

    def grids(self) -> tuple[Grid, Grid]:
        """Of the settings, and of the options."""
        whole = list_fields(load_plugin("solver", self.name)) if self.name else []
        return Grid(self.model_extra or {}, list_fields(Settings)), Grid(self.options or {}, whole)


def _known_metric(name: str) -> str:
    if name != "objective_gap":
        load_plugin("metric", name)
    return name


class Study(BaseModel):
    """A grid of data and solvers. docs/studies.md describes each key."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    title: str | None = None
    seed: int = Field(0, ge=0)
    replicates: int = Field(20, ge=1)
    time_limit: float | None = Field(None, gt=0, allow_inf_nan=False)
    test_samples: int = Field(200, ge=0, le=100_000)
    metrics: list[Annotated[str, AfterValidator(_known_metric)]] | None = Field(None, min_length=1)
    data: list[DataEntry] = Field(min_length=1)
    solvers: list[SolverEntry] = Field([SolverEntry.model_construct(name=DEFAULT_SOLVER)], min_length=1)

    def require_within_limits(self, replicates: int) -> None:
        """Count the tasks without listing them, and refuse too many."""
        data = sum(grid.size for entry in self.data for grid in entry.grids().values())
        solvers = sum(math.prod(grid.size for grid in entry.grids()) for entry in self.solvers)
        if data * solvers * replicates > MAX_TASKS or data * solvers > MAX_CELLS:
            raise InputError(
                f"The study has {data * solvers * replicates:,} tasks ({data:,} data settings x {solvers:,} solvers "
                f"x {replicates:,} replicates). The limit is {MAX_TASKS:,} tasks, in at most {MAX_CELLS:,} pairs of "
                "data and solver. Thin the grid, or split it into several studies."
            )
