"""The look that all figures share. Nothing here touches pyplot."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

P = ParamSpec("P")

INK, MUTED, FAINT = "#1c2430", "#66707f", "#e3e7ed"
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a51a3", "#8c6d31", "#444444")
"""Okabe and Ito's palette, which colour-blind readers can tell apart, and three more."""
MARKERS = "os^DvPX*<>"

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#aab2bf",
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "sparsegev",
    "text.color": INK,
    "text.parse_math": True,
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def style() -> AbstractContextManager[None]:
    """A context in which to make and draw figures."""
    return rc_context(STYLE)


def new_axes(width: float = 5.6, height: float = 3.8) -> Axes:
    """The axes of a new figure, whose size is in inches."""
    with style():
        return Figure((width, height), layout="constrained").add_subplot()


def literal(text: object, limit: int = 32) -> str:
    """A user's text as a label: on one line, cut to a length, and never read as mathematics."""
    words = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    if len(words) > limit:
        words = f"{words[: limit // 2]}…{words[1 - limit // 2 :]}"
    return words.replace("$", r"\$")


def styled(plot: Callable[P, Axes]) -> Callable[P, Axes]:
    """Draw a plot in the shared style."""

    @wraps(plot)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Axes:
        with style():
            return plot(*args, **kwargs)

    return wrapper
