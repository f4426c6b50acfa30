"""The look that all figures share. Nothing here touches pyplot."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from sparsegev.linalg.arrays import Array

P = ParamSpec("P")

INK, MUTED, GREY, FAINT = "#1c2430", "#66707f", "#b4bcc8", "#e3e7ed"
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a51a3", "#8c6d31", "#444444")
"""Okabe and Ito's palette, which colour-blind readers can tell apart, and three more."""
MARKERS = "os^DvPX*<>"
MAX_LABELS = 20  # classes that a legend or an axis names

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


def marks(n: int) -> dict[str, Any]:
    """The look of a scatter of n samples."""
    size, alpha = np.clip(4000 / n, 5, 30), 0.85 if n < 500 else 0.75
    return {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": n > 500}


def legend_above(ax: Axes, **options: Any) -> None:
    """A legend in a row above the axes, where it hides nothing."""
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0, **options)


def literal_legend(ax: Axes, handles: list[Any], labels: list[str], **options: Any) -> None:
    """A legend of users' labels. They are set afterwards, because a legend drops any that starts with "_"."""
    legend = ax.legend(handles, ["."] * len(labels), labelspacing=0.25, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def label_classes(ax: Axes, classes: Array) -> None:
    """Name the classes along the bottom of a heat map, slanted if they would run into each other."""
    labels = [literal(label, 22) for label in classes] if len(classes) <= MAX_LABELS else []
    is_crowded = len(labels) * max(map(len, labels), default=0) > 50
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(labels)), labels, **slant)


def tame_tails(ax: Axes, values: Array, axis: str) -> None:
    """Compress the ends of an axis if a few values would flatten all the rest."""
    low, high = np.quantile(values, [0.1, 0.9])
    if 0 < 10 * max(-low, high) < np.abs(values).max():
        width = float(10 ** np.round(np.log10(max(-low, high))))
        (ax.set_xscale if axis == "x" else ax.set_yscale)("symlog", linthresh=width)
    else:
        (ax.xaxis if axis == "x" else ax.yaxis).set_major_locator(MaxNLocator(6))


def styled(plot: Callable[P, Axes]) -> Callable[P, Axes]:
    """Draw a plot in the shared style."""

    @wraps(plot)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Axes:
        with style():
            return plot(*args, **kwargs)

    return wrapper
