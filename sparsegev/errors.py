"""The errors that users see, and the helpers that word them."""

from collections.abc import Iterable
from difflib import get_close_matches


class SparsegevError(Exception):
    """A failure with a cause that the user can act on. The command line prints it without a traceback."""


class InputError(SparsegevError, ValueError):
    """Data or settings that cannot be used."""


class UnsupportedError(InputError):
    """A solver was given something that it cannot honour, or a problem past its limit."""


class SolverError(SparsegevError, RuntimeError):
    """A solver did not reach an answer."""


class PluginError(SparsegevError, RuntimeError):
    """A plugin is broken, or clashes with another."""


class NoSignalWarning(UserWarning):
    """The data show no more association than chance would give."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Join the first few items, and count the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - limit} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that a name is not valid, and suggest the nearest one."""
    choices = sorted(valid)
    nearest = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} Valid: {listing(choices, 20) or 'none'}."
