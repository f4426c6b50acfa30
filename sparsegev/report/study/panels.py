"""The frames, axes and legends that a study's figures share."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from sparsegev.plots.style import COLORS, MARKERS, literal
from sparsegev.report.study.labels import title

PANEL = 2.45, 2.05  # inches
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


@dataclass(frozen=True)
class Palette:
    """Gives each solver the same colour and marker in every figure."""

    solvers: list[str]

    def look(self, solver: str) -> dict[str, Any]:
        k = self.solvers.index(solver)
        return {
            "color": COLORS[k % len(COLORS)],
            "marker": MARKERS[k % len(MARKERS)],
            "zorder": 3 - k / len(self.solvers),
        }

    def split(self, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """The rows of each solver that has a colour, in order."""
        groups = dict(list(rows.groupby("solver")))
        return {solver: groups[solver] for solver in self.solvers if solver in groups}

    def add_legend(self, figure: Figure, solvers: Collection[str], failed: Collection[str] = ()) -> None:
        """Put a legend under the panels, and make room for it."""
        handles = [Line2D([], [], markersize=4.5, **self.look(solver)) for solver in solvers]
        labels = solver_labels(solvers, failed)
        width, height = figure.get_size_inches()
        columns = max(int(width / (0.6 + 0.07 * max(map(len, labels)))), 1)
        lines = math.ceil(len(labels) / columns)
        figure.set_size_inches(width, height + 0.1 + 0.2 * lines)
        figure.legend(handles, labels, loc="outside lower center", ncols=math.ceil(len(labels) / lines))


def solver_labels(solvers: Collection[str], failed: Collection[str] = ()) -> list[str]:
    return [f"{literal(solver)} (failed)" if solver in failed else literal(solver) for solver in solvers]


def new_panels(
    names: list[str], height: float = PANEL[1], margin: float = 0, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """A titled panel for each name, in even rows of at most four."""
    rows = math.ceil(len(names) / 4)
    columns = math.ceil(len(names) / rows)
    figure = Figure((max(columns * PANEL[0], 3.8) + margin, rows * height), layout="constrained")
    gaps = {"wspace": 0.08 if sharey else 0.03, "hspace": 0.06}
    panels = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False, gridspec_kw=gaps).flat)
    for axes in panels[len(names) :]:
        axes.remove()
    for axes, name in zip(panels, names, strict=False):
        axes.set_title(literal(title(name), 28))
    return figure, panels[: len(names)]


def scale(axes: Axes, which: str, metric: str, values: pd.Series) -> None:
    """Rates get all of [0, 1]. Times, and anything else that spans decades, get a logarithmic axis."""
    axis, (least, most) = getattr(axes, f"{which}axis"), (values.min(), values.max())
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(PLAIN)
    if metric.endswith("_recovery"):
        axes.set(**{f"{which}lim": (-0.05, 1.05)})
    elif least > 0 and (metric == "time" or (most > 12 * least and metric not in ("tpr", "min_correlation"))):
        pad = max(1.4, (most / least) ** 0.1)
        axes.set(**{f"{which}scale": "log", f"{which}lim": (least / pad, most * pad)})
        decades = math.log10(most / least)
        axis.set_major_locator(
            LogLocator(subs=(1,) if decades > 1.7 else (1, 3) if decades > 0.8 else (1, 2, 5))
        )
        axis.set_major_formatter(PLAIN)
        axis.set_minor_formatter(NullFormatter())
