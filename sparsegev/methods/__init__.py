"""Methods: each turns samples into a `Problem`, and says how its solutions are scored and described."""

from dataclasses import replace
from typing import Any

from sparsegev.core.data import Data
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.methods.base import Method


def method_class(method: Any) -> type[Method]:
    """The method with this name, which may be "module:Class". A subclass of `Method` stands for itself."""
    return registry().load("method", registry().name_of("method", method))


def pose(data: Data, settings: Settings, *, strict: bool = True) -> Method:
    """Pose the problem of `settings.method` on the data. The result's settings hold the method by name."""
    if not isinstance(settings.method, str):
        settings = replace(settings, method=registry().name_of("method", settings.method))
    return method_class(settings.method)(data, settings, strict=strict)
