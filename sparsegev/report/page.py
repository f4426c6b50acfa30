"""One offline HTML page, with its figures and tables inside it.

A report is a template that extends base.html, fills its `content` block, and uses the macros of parts.html.
"""

import base64
import io
import math
import platform
import warnings
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from numbers import Integral, Real
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from sparsegev import __version__
from sparsegev.plots.style import style


def render_page(template: str, *, title: str, subtitle: str = "", **context: Any) -> str:
    """Fill a template of report/templates. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader("sparsegev.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=cell, data_uri=data_uri)
    return environment.get_template(template).render(
        title=title, subtitle=subtitle, version=__version__, **context
    )


def data_uri(figure: Figure) -> str:
    """A figure as the source of an SVG image."""
    buffer = io.BytesIO()
    with style(), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the browser draws the text, with its own fonts
        figure.savefig(
            buffer, format="svg", dpi=160, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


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
