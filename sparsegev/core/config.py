"""Reading YAML into validated settings, with errors that give the place and the nearest valid name."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import GenericAlias
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError

from sparsegev.errors import InputError, unknown

T = TypeVar("T")
Keys = tuple[Any, ...]

MAX_BYTES = 256_000
MAX_VALUES = 100_000  # After aliases are expanded.
MAX_DEPTH = 30
_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]{0,30})",
    "float": r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?|[-+]?\.inf|\.nan",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """YAML in which ``1e-6`` is a number, and ``no``, ``on``, ``007`` and dates are text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(f"(?:{pattern})$")) for tag, pattern in _PLAIN.items()]
    }


def load_config(path: str | Path, model: type[T]) -> T:
    """Read a YAML file into a pydantic model or a dataclass.

    Raises
    ------
    InputError
        With the file, the line, the key and, for a misspelling, the nearest valid name.
    """
    try:
        with open(path, encoding="utf-8-sig") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise InputError(
            f"{path} is too large for a file of settings: the limit is {MAX_BYTES:,} characters."
        )
    lines: dict[Keys, int] = {}
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            raise InputError(f"{path} is empty.")
        _survey(root, (), lines)
        data = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = error.context_mark
        context = f" ({error.context} from line {start.line + 1})" if start and error.context else ""
        raise InputError(f"{path}{line}: {error.problem}{context}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep.") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    return _validate(data, model, str(path), lines)


def validate(data: Any, model: type[T], source: str = "") -> T:
    """Turn a mapping into a pydantic model or a dataclass. Messages start with `source`."""
    return _validate(data, model, source, {})


def _survey(node: yaml.Node, keys: Keys, lines: dict[Keys, int]) -> None:
    """Record the line of each value, and refuse tags, repeated keys and aliases that blow up."""

    def refuse(problem: str, at: yaml.Node = node) -> None:
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)

    lines.setdefault(keys, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES or len(keys) > MAX_DEPTH:
        refuse(f"the settings expand past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")
    if node.tag.removeprefix(_TAG) not in (*_PLAIN, "str", "seq", "map"):
        refuse(f"tags such as {node.tag.replace(_TAG, '!!')} are not allowed")
    if isinstance(node, yaml.SequenceNode):
        for i, item in enumerate(node.value):
            _survey(item, (*keys, i), lines)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                refuse("a key must be a plain name", key)
            if (place := (*keys, key.value)) in lines:
                refuse(f"the key {key.value!r} is repeated: it is also on line {lines[place]}", key)
            _survey(key, place, lines)
            _survey(value, place, lines)


def _validate(data: Any, model: type[T], source: str, lines: dict[Keys, int]) -> T:
    # Unknown keys come first: a misspelt key also shows up as a missing one, and pydantic may ignore it.
    problems = dict(_strays(data, [model], ()))
    if not problems:
        try:
            # Inside a list, a dataclass takes on this config, and so may have fields such as arrays.
            listed: Any = GenericAlias(list, model)
            return TypeAdapter(listed, config={"arbitrary_types_allowed": True}).validate_python([data])[0]
        except ValidationError as error:
            problems = _explain(error, data, model)
    messages = []
    for keys, problem in list(problems.items())[:10]:
        line = next((lines[keys[:k]] for k in range(len(keys), 0, -1) if keys[:k] in lines), None)
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        place = ", ".join(part for part in (source, line and f"line {line}", path) if part)
        messages.append(f"{place}: {problem}" if place else problem)
    raise InputError("\n".join(messages))


def _alternatives(hints: list[Any]) -> list[Any]:
    """Flatten unions and annotations into the types that a value may have."""
    flat = []
    for hint in hints:
        kind = getattr(get_origin(hint), "__name__", "")
        if kind in ("Union", "UnionType", "Annotated"):
            flat += _alternatives(list(get_args(hint)[: 1 if kind == "Annotated" else None]))
        else:
            flat.append(hint)
    return flat


def _fields(hint: Any) -> dict[str, Any] | None:
    """Return the type of each key of a model or a dataclass."""
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        return {field.alias or name: field.annotation for name, field in hint.model_fields.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        types = get_type_hints(hint)
        return {field.name: types[field.name] for field in dataclasses.fields(hint) if field.init}
    return None


def _inside(hints: list[Any], key: Any) -> list[Any]:
    """Return the types allowed for an item of a value that has one of the types `hints`."""
    inner = []
    for hint in _alternatives(hints):
        if fields := _fields(hint):
            inner += [fields[key]] if key in fields else []
        elif get_origin(hint) is not Literal:
            inner += [each for each in get_args(hint) if each is not ...][-1:] or [Any] * (hint is Any)
    return _alternatives(inner)


def _is_open(hint: Any) -> bool:
    """Tell whether a type takes any key, or may rewrite the keys that it is given."""
    kind = get_origin(hint) or hint
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        validators = kind.__pydantic_decorators__.model_validators.values()
        return kind.model_config.get("extra") == "allow" or any(v.info.mode != "after" for v in validators)
    return hint is Any or (isinstance(kind, type) and issubclass(kind, Mapping))


def _strays(data: Any, hints: list[Any], keys: Keys) -> Iterator[tuple[Keys, str]]:
    """Find what pydantic would let pass: unknown keys, and true or false in place of a number."""
    if isinstance(data, Mapping):
        # Of a union, the member that knows most keys is the one meant.
        members = [set(_fields(hint) or ()) for hint in hints]
        best = max(members, key=lambda names: len(names.intersection(data)), default=set())
        valid = best if best.intersection(data) else set().union(*members)
        for key, value in data.items():
            if valid and key not in valid and not any(map(_is_open, hints)):
                yield (*keys, str(key)), unknown("key", key, valid)
            else:
                yield from _strays(value, _inside(hints, key), (*keys, key))
    elif isinstance(data, list | tuple):
        inner = _inside(hints, 0)
        for i, item in enumerate(data):
            yield from _strays(item, inner, (*keys, i))
    elif isinstance(data, bool) and (int in hints or float in hints) and bool not in hints:
        yield keys, f"Expected a number, not {data}."


def _explain(error: ValidationError, data: Any, model: type) -> dict[Keys, str]:
    """Word one problem for each place. A union fails once for each of its types: keep the most telling."""
    found: dict[Keys, list[Any]] = {}
    context: dict[Keys, tuple[Any, list[Any]]] = {}
    for detail in error.errors():
        keys: Keys = ()
        value, hints, owners = data, [model], [model]
        for step in detail["loc"][1:]:  # Steps that are not in the data name the members of unions.
            in_list = isinstance(value, list | tuple) and isinstance(step, int) and step < len(value)
            if in_list or (isinstance(value, Mapping) and step in value):
                keys, value, hints, owners = (*keys, step), value[step], _inside(hints, step), hints
        found.setdefault(keys, []).append(detail)
        context[keys] = value, owners if detail["type"] == "extra_forbidden" else hints

    problems = {}
    for keys, details in found.items():
        value, hints = context[keys]
        kinds = {detail["type"]: detail for detail in details}
        is_outer = any(len(other) > len(keys) and other[: len(keys)] == keys for other in found)
        choices = [str(x) for hint in hints if get_origin(hint) is Literal for x in get_args(hint)]
        if raised := kinds.get("value_error") or kinds.get("assertion_error"):
            problems[keys] = str(raised["ctx"]["error"])
        elif "extra_forbidden" in kinds:
            problems[keys] = unknown("key", keys[-1], {name for h in hints for name in _fields(h) or ()})
        elif "missing" in kinds and not (is_outer and len(hints) > 1):
            needed = dict.fromkeys(repr(d["loc"][-1]) for d in details if d["type"] == "missing")
            problems[keys] = f"Missing key: {(' or ' if len(hints) > 1 else ', ').join(needed)}."
        elif not is_outer:
            problems[keys] = _mismatch(value, details, choices)
    return problems


def _mismatch(value: Any, details: list[Any], choices: list[str]) -> str:
    """Say what a value should have been."""
    wanted = dict.fromkeys(
        "a mapping of keys to values"
        if detail["type"] in ("model_type", "dataclass_type", "dict_type")
        else re.sub(r"^Input should be |valid |, (unable|got) .*", "", detail["msg"]).replace("tuple", "list")
        for detail in details
        if not (detail["type"] == "literal_error" and choices and isinstance(value, str))
    )
    if choices and isinstance(value, str):
        return unknown("value", value, choices) + (f" Or give {' or '.join(wanted)}." if wanted else "")
    quote = " Put it in quotes." if list(wanted) == ["a string"] and isinstance(value, int | float) else ""
    if not all(detail["msg"].startswith("Input should be") for detail in details):
        return f"{details[0]['msg']}."
    return f"Expected {' or '.join(wanted)}, not {value!r:.60}.{quote}"
