"""Grids: in a study's config, a list of values stands for each of them in turn."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from sparsegev.errors import InputError

SINGLE = ("cv", "response")
"""Keys that mostly take one value, so that a list of them is an axis although their types would allow a list."""


class Grid:
    """A mapping in which each list is an axis. For the keys in `whole`, only a list of lists is."""

    def __init__(self, given: Mapping[str, Any], whole: Collection[str] = ()) -> None:
        self.given = {
            name: value.tolist() if hasattr(value, "tolist") else value for name, value in given.items()
        }
        self.axes = {name: value for name, value in self.given.items() if _is_axis(value, name in whole)}
        for name, values in self.axes.items():
            if not values:
                raise InputError(f"{name} is an empty list.")
        self.size = math.prod(map(len, self.axes.values()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.axes.values()):
            yield self.given | dict(zip(self.axes, values, strict=True))


def list_fields(kind: type) -> list[str]:
    """The fields of a dataclass that take a list as one value."""
    return [name for name, hint in get_type_hints(kind).items() if name not in SINGLE and _takes_list(hint)]


def _is_axis(value: Any, takes_list: bool) -> bool:
    if not isinstance(value, list | tuple | range):
        return False
    return not takes_list or (len(value) > 0 and all(isinstance(item, list | tuple) for item in value))


def _takes_list(hint: Any) -> bool:
    origin = get_origin(hint) or hint
    if origin in (Union, UnionType):
        return any(map(_takes_list, get_args(hint)))
    return hint is Any or (isinstance(origin, type) and issubclass(origin, Collection) and origin is not str)
