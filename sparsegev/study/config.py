"""The YAML of a study. Names are checked here, where the line is known; values when the grids are expanded."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sparsegev.core.registry import Kind, registry
from sparsegev.core.settings import Settings
from sparsegev.core.solving import DEFAULT_SOLVER
from sparsegev.errors import InputError, PluginError, unknown
from sparsegev.tables import Source

MAX_TASKS = 1_000_000
MAX_CELLS = 50_000
SETTINGS = tuple(field.name for field in fields(Settings) if not field.name.startswith("solver"))
"""The settings that an entry may give."""


class Grid:
    """A mapping in which each list is an axis. For the keys in `whole`, only a list of lists is."""

    def __init__(self, given: Mapping[str, Any], whole: Collection[str] = ()) -> None:
        self.given = dict(given)
        self.axes = {}
        for name, value in given.items():
            value = value.tolist() if hasattr(value, "tolist") else value
            self.given[name] = value
            if not isinstance(value, list | tuple | range):
                continue
            if name not in whole or (value and all(isinstance(item, list | tuple) for item in value)):
                if not value:
                    raise InputError(f"{name} is an empty list.")
                self.axes[name] = value
        self.size = math.prod(map(len, self.axes.values()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.axes.values()):
            yield self.given | dict(zip(self.axes, values, strict=True))


def _list_fields(kind: type) -> list[str]:
    """The fields of a dataclass that take a list as one value."""

    def takes_list(hint: Any) -> bool:
        origin = get_origin(hint) or hint
        if origin in (Union, UnionType):
            return any(map(takes_list, get_args(hint)))
        return hint is Any or (
            isinstance(origin, type) and issubclass(origin, Collection) and origin is not str
        )

    return [name for name, hint in get_type_hints(kind).items() if takes_list(hint)]


def load(kind: Kind, name: str) -> Any:
    """Something from the registry that workers can load too."""
    if name.startswith("__main__:"):
        raise InputError(f"Workers cannot import {name}. Move it to a module, and give that module's name.")
    try:
        return registry().load(kind, name)
    except PluginError as error:
        raise InputError(str(error)) from error


def _require_known(what: str, given: Collection[str], valid: Collection[str]) -> None:
    for name in given:
        if name not in valid:
            raise InputError(unknown(what, name, valid))


class DataEntry(BaseModel):
    """A scenario or a file, with its own settings and any settings of the fit that all solvers share."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    scenario: str | None = None
    label: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return {"scenario": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_extra or {}
        if self.scenario is None and "file" not in given:
            _require_known("key", given.keys() - {"n", "p"}, ["scenario", "label", *self.own_keys, *SETTINGS])
            raise InputError("Give a scenario or a file.")
        _require_known("key", given, ["label", *self.own_keys, *SETTINGS])
        self.grid()
        return self

    @property
    def kind(self) -> Any:
        """The dataclass that the entry's own settings fill."""
        return Source if self.scenario is None else load("scenario", self.scenario)

    @property
    def own_keys(self) -> list[str]:
        keys = [field.name for field in fields(self.kind) if field.init]
        return keys if self.scenario else [*keys, "holdout", "split"]

    def grid(self) -> Grid:
        return Grid(self.model_extra or {}, _list_fields(self.kind) + _list_fields(Settings))


class SolverEntry(BaseModel):
    """A solver, its options, and any settings of the fit."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    name: str = DEFAULT_SOLVER
    label: str | None = None
    options: dict[str, Any] | None = None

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
        _require_known("key", self.model_extra or {}, ["name", "label", "options", *SETTINGS])
        valid = [field.name for field in fields(load("solver", self.name))]
        _require_known(f"option of {self.name}:", self.options or {}, valid)
        self.grids()
        return self

    def grids(self) -> tuple[Grid, Grid]:
        """Of the settings, and of the options."""
        return (
            Grid(self.model_extra or {}, _list_fields(Settings)),
            Grid(self.options or {}, _list_fields(load("solver", self.name))),
        )


def _known_metric(name: str) -> str:
    if name != "objective_gap":
        load("metric", name)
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
    solvers: list[SolverEntry] = Field([SolverEntry.model_construct()], min_length=1)

    def require_within_limits(self, replicates: int) -> None:
        """Count the tasks without listing them, and refuse too many."""
        data = sum(entry.grid().size for entry in self.data)
        solvers = sum(math.prod(grid.size for grid in entry.grids()) for entry in self.solvers)
        if data * solvers * replicates > MAX_TASKS or data * solvers > MAX_CELLS:
            raise InputError(
                f"The study has {data * solvers * replicates:,} tasks ({data:,} data settings x {solvers:,} solvers "
                f"x {replicates:,} replicates). The limit is {MAX_TASKS:,} tasks, in at most {MAX_CELLS:,} pairs of "
                "data and solver. Thin the grid, or split it into several studies."
            )
