"""Validate settings with pydantic, and word its errors with the place and the nearest valid name."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from sparsegev.core.yaml_file import Keys, read_yaml
from sparsegev.errors import InputError, unknown

T = TypeVar("T")

MAX_MESSAGES = 10
_CONFIG = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_NOT_A_MAPPING = ("model_type", "dataclass_type", "dict_type")


def load_config(path: str | Path, model: type[T]) -> T:
    """Read a YAML file into a dataclass, or into a pydantic model that forbids extra keys.

    Raises
    ------
    InputError
        With the file, the line, the key and, for a misspelling, the nearest valid name.
    """
    data, lines = read_yaml(path)
    return validate(data, model, str(path), lines)


def validate(data: Any, model: type[T], source: str = "", lines: Mapping[Keys, int] | None = None) -> T:
    """Turn a mapping into a dataclass or a pydantic model. Messages start with `source`."""
    # pydantic takes no config for a bare dataclass, but passes that of a list on to its items.
    listed: Any = GenericAlias(list, model)
    try:
        [result] = TypeAdapter(listed, config=_CONFIG).validate_python([data])
    except ValidationError as error:
        problems = _explain(error, data, model)
    else:
        problems = dict(_booleans_read_as_numbers(data, result, ()))
    if not problems:
        return result
    messages = [_placed(problem, keys, source, lines or {}) for keys, problem in problems.items()]
    raise InputError("\n".join(messages[:MAX_MESSAGES]))


def _placed(problem: str, keys: Keys, source: str, lines: Mapping[Keys, int]) -> str:
    line = next((f"line {lines[keys[:k]]}" for k in range(len(keys), 0, -1) if keys[:k] in lines), "")
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    place = ", ".join(filter(None, (source, line, path)))
    return f"{place}: {problem}" if place else problem


def _booleans_read_as_numbers(given: Any, result: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    """pydantic reads true as 1. Its strict mode does not, but would also refuse `1e3` for 1000 and `yes` for true."""
    if isinstance(given, bool) and type(result) in (int, float):
        yield keys, f"Expected a number, not {given}."
    elif isinstance(given, Mapping):
        for key, value in given.items():
            read = result.get(key) if isinstance(result, Mapping) else getattr(result, str(key), None)
            yield from _booleans_read_as_numbers(value, read, (*keys, key))
    elif isinstance(given, list | tuple) and isinstance(result, list | tuple):
        for k, (value, read) in enumerate(zip(given, result, strict=False)):
            yield from _booleans_read_as_numbers(value, read, (*keys, k))


def _explain(error: ValidationError, data: Any, model: type) -> dict[Keys, str]:
    """One problem for each place. A union fails once for each of its types, so only the deepest places count."""
    found: dict[Keys, list[Any]] = {}
    for detail in error.errors():
        found.setdefault(_place_in(data, detail["loc"][1:]), []).append(detail)
    outer = {keys[:k] for keys in found for k in range(len(keys))}
    return {keys: _problem(details, keys, model) for keys, details in found.items() if keys not in outer}


def _place_in(data: Any, location: Keys) -> Keys:
    """An error's location, without the steps that name a member of a union or a missing key."""
    keys = []
    for step in location:
        is_index = isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        if is_index or (isinstance(data, Mapping) and step in data):
            keys.append(step)
            data = data[step]
    return tuple(keys)


def _problem(details: list[Any], keys: Keys, model: type) -> str:
    for detail in details:
        if detail["type"] in ("value_error", "assertion_error"):
            return str(detail["ctx"]["error"])
        if detail["type"] in _UNKNOWN_KEY:
            return unknown("key", keys[-1], _valid_keys(model, keys[:-1]))
    if missing := [repr(detail["loc"][-1]) for detail in details if detail["type"] == "missing"]:
        return f"Missing key: {', '.join(dict.fromkeys(missing))}."
    if not all(detail["msg"].startswith("Input should be") for detail in details):
        return f"{details[0]['msg']}."
    return _mismatch(details)


def _valid_keys(hint: Any, keys: Keys) -> list[str]:
    """The keys that the mapping at this place may have, for the message about one that it may not."""
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        fields = {name: field.annotation for name, field in hint.model_fields.items()}
    elif dataclasses.is_dataclass(hint):
        types = get_type_hints(hint)
        fields = {field.name: types[field.name] for field in dataclasses.fields(hint) if field.init}
    else:  # a list or a union
        return [key for inner in get_args(hint) for key in _valid_keys(inner, keys)]
    names = [key for key in keys if isinstance(key, str)]
    return _valid_keys(fields.get(names[0]), tuple(names[1:])) if names else list(fields)


def _mismatch(details: list[Any]) -> str:
    """Say what a value should have been."""
    value = details[0]["input"]
    choices: list[str] = []
    wanted: list[str] = []
    for detail in details:
        if detail["type"] == "literal_error" and isinstance(value, str):
            choices += re.findall(r"'([^']*)'", detail["ctx"]["expected"])
        elif detail["type"] in _NOT_A_MAPPING:
            wanted.append("a mapping of keys to values")
        else:
            kind = re.sub(r"^Input should be |valid |, (unable|got) .*", "", detail["msg"])
            wanted.append(kind.replace("tuple", "list"))
    kinds = " or ".join(dict.fromkeys(wanted))
    if choices:
        return unknown("value", value, choices) + (f" Or give {kinds}." if kinds else "")
    quote = " Put it in quotes." if kinds == "a string" and isinstance(value, int | float) else ""
    return f"Expected {kinds or details[0]['ctx']['expected']}, not {value!r:.60}.{quote}"
