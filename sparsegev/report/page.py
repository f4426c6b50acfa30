"""One offline HTML page, with its figures and tables inside it.

A report is a template that extends base.html, fills its `content` block, and uses the macros of parts.html.
"""

import base64
import io
import warnings
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from sparsegev import __version__
from sparsegev.plots.style import style
from sparsegev.report.values import cell
from sparsegev.report.values import versions as versions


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
