"""Read a YAML file of settings as plain data, within limits, and note the line of each value."""

import re
from pathlib import Path
from typing import Any

import yaml

from sparsegev.errors import InputError

Keys = tuple[Any, ...]
"""The place of a value: the keys and indices that lead to it."""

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


def read_yaml(path: str | Path) -> tuple[Any, dict[Keys, int]]:
    """The file's content, and the line of each place in it."""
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
    return data, lines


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
