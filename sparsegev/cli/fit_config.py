"""The YAML file of `sparsegev fit`. Its keys and their types are those of the command's flags."""

from collections.abc import Sequence
from dataclasses import make_dataclass
from pathlib import Path
from typing import Any, Literal

import click

from sparsegev.cli.fit_values import NumberOrAuto
from sparsegev.core.config import load_config
from sparsegev.core.registry import registry
from sparsegev.core.settings import Auto
from sparsegev.core.solving import DEFAULT_SOLVER
from sparsegev.errors import InputError

Text = str | int | float  # YAML reads a column called 2020, or the code -9, as a number
ALIASES = {"d": "n_components", "s": "sparsity", "seed": "random_state"}
FLAGS_ONLY = ("config", "as_json")
RICHER_THAN_FLAGS = {
    "solver_options": dict[str, Any],
    "priors": Literal["equal"] | dict[Text, float] | list[float],
    "polish": bool | Auto,
}
ALTERNATIVES = (("data", "example"), ("response", "time"), ("response", "event"))
"""Pairs of keys of which a flag for either replaces the file's value for both."""


def key_types(flags: Sequence[click.Parameter]) -> dict[str, Any]:
    """The type of each key."""
    types = {
        str(flag.name): _type_of(flag) for flag in flags if flag.name not in FLAGS_ONLY
    } | RICHER_THAN_FLAGS
    return types | {alias: types[name] for alias, name in ALIASES.items()}


def with_config(path: Path, flags: Sequence[click.Parameter], typed: dict[str, Any]) -> dict[str, Any]:
    """The settings of a YAML file, whose paths are relative to it, overridden by the flags that were typed."""
    given = _read(path, key_types(flags))
    registry().look_in(path.parent)
    for one, other in ALTERNATIVES:
        if one in typed or other in typed:
            given = {key: value for key, value in given.items() if key not in (one, other)}
    # The file's options belong to the file's solver.
    solver, options = given.get("solver", DEFAULT_SOLVER), given.pop("solver_options", {})
    options = (options if typed.get("solver", solver) == solver else {}) | typed.get("solver_options", {})
    return given | typed | ({"solver_options": options} if options else {})


def _read(path: Path, types: dict[str, Any]) -> dict[str, Any]:
    """The keys that the file has, each with the value that its flag would give."""
    config: Any = load_config(
        path, make_dataclass("Config", [(key, kind | None, None) for key, kind in types.items()])
    )
    given = {key: value for key, value in vars(config).items() if value is not None}
    for alias, name in ALIASES.items():
        if alias in given and name in given:
            raise InputError(f"{path} has both {alias} and {name}, which mean the same. Keep one.")
        if alias in given:
            given[name] = given.pop(alias)
    for key, value in given.items():
        if types[key] is Path:
            given[key] = path.parent / value.expanduser()
        elif types[key] == list[Text] | Text:
            given[key] = tuple(map(str, value if isinstance(value, list) else [value]))
        elif types[key] == Text:
            given[key] = str(value)
    return {key: value for key, value in given.items() if value != ()}


def _type_of(flag: click.Parameter) -> Any:
    if flag.multiple:
        return list[Text] | Text
    if isinstance(flag.type, click.Choice):
        return Literal[tuple(flag.type.choices)]
    if isinstance(flag.type, click.Path):
        return Path
    if isinstance(flag.type, NumberOrAuto):
        return flag.type.kind | Auto
    return {"integer": int, "boolean": bool, "text": Text}[flag.type.name]
