"""The hooks that plugins implement.

Each returns a mapping from a name to an object, or to a "module:attribute" string that is imported only when
the name is chosen.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("sparsegev")
hookimpl = pluggy.HookimplMarker("sparsegev")


@hookspec
def sparsegev_methods() -> Mapping[str, object]:
    """Name subclasses of `Method`, for the setting `method`."""


@hookspec
def sparsegev_solvers() -> Mapping[str, object]:
    """Name subclasses of `Solver`."""


@hookspec
def sparsegev_criteria() -> Mapping[str, object]:
    """Name subclasses of `Criterion`, for the setting `tuning`."""


@hookspec
def sparsegev_metrics() -> Mapping[str, object]:
    """Name functions that take an `Outcome` and return a number, or None where they do not apply."""


@hookspec
def sparsegev_scenarios() -> Mapping[str, object]:
    """Name subclasses of `Scenario`."""
