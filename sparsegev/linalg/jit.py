"""Compile a loop with numba, wherever the package is installed."""

from collections.abc import Callable
from typing import Any


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`numba.njit`, with the machine code kept on disk if there is a writable place for it.

    Use it as a decorator; `options` go to numba.
    """
    import numba

    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # a read-only install with no writable home: each process compiles for itself
        return numba.njit(function, **options)
