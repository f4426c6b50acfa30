"""Values as reports show them. This module is light, so that the terminal can use it too."""

import math
import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from numbers import Integral, Real
from typing import Any

from sparsegev import __version__


def cell(value: Any) -> str:
    """A value as a table shows it: three significant digits, and nothing for a missing one."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return (
            "" if math.isnan(number) else f"{number:,.0f}" if 100 <= abs(number) < 1e7 else f"{number:#.3g}"
        )
    return "" if value is None else str(value)


def versions(packages: Iterable[str] = ("numpy", "scipy", "pandas")) -> dict[str, str]:
    """The versions of sparsegev, Python and those of these packages that are installed."""
    found = {"sparsegev": __version__, "python": platform.python_version()}
    for package in packages:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def count(number: int, noun: str) -> str:
    """A number with its noun, as in "1 direction" and "4,026 variables"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
