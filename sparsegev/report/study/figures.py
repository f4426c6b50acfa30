"""The figures of a study. A solver has the same colour and marker in all of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from sparsegev.plots.style import COLORS, MARKERS, MUTED, literal

TITLES = {
    "exact_recovery": "Exact recovery",
    "active_recovery": "Active set recovered",
    "inactive_recovery": "Inactive set recovered",
    "tpr": "True positive rate",
    "fpr": "False positive rate",
    "size": "Variables chosen",
    "dimension": "Directions",
    "max_correlation": "Largest canonical corr.",
    "min_correlation": "Smallest canonical corr.",
    "projection_distance": "Projection distance",
    "loss": "Loss",
    "direction_mse": "MSE of the direction",
    "prediction_mse": "Held-out MSE",
    "dcor": "Held-out distance corr.",
    "accuracy": "Held-out accuracy",
    "r2": "Held-out R²",
    "table_correlation": "Held-out correlation",
    "explained_variance": "Held-out variance",
    "objective": "Objective",
    "objective_gap": "Gap to best objective",
    "time": "Time (s)",
}
PANEL = 2.45, 2.05  # inches
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


@dataclass(frozen=True)
class Painter:
    """Draws rows of statistics, which have a solver, a metric, a mean and an interval."""

    solvers: list[str]

    def curves(self, summary: pd.DataFrame, metrics: list[str], x: str) -> Figure:
        """A panel for each metric against the column `x`, with a band round each solver's line."""
        figure, panels = _panels(metrics) if len(metrics) > 2 else _panels(metrics, height=2.7, margin=1.8)
        places = sorted(summary["x"].unique())
        # Values that span decades from zero, as noise levels do, are spaced evenly.
        uneven = places[-1] >= 20 * min((place for place in places if place > 0), default=math.inf)
        position = {place: k if uneven and places[0] <= 0 else float(place) for k, place in enumerate(places)}
        for axes, metric in zip(panels, metrics, strict=True):
            rows = summary[summary["metric"] == metric].sort_values("x")
            for solver, line in self._by_solver(rows):
                at, look = line["x"].map(position).astype(float), self._look(solver)
                axes.fill_between(at, line["low"], line["high"], color=look["color"], alpha=0.14, lw=0)
                axes.plot(at, line["mean"], markersize=3.6, linewidth=1.3, **look)
                _ring(axes, at, line["mean"], line["failed"])
            if uneven and places[0] > 0:
                axes.set_xscale("log")
                axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
            shown = places[:: math.ceil(len(places) / 5)]
            axes.set_xticks([position[place] for place in shown], [f"{place:g}" for place in shown])
            axes.set_xlabel(literal(x))
            axes.grid(axis="y")
            _scale(axes, "y", metric, rows)
        return self._with_legend(figure, summary)

    def dots(self, statistics: pd.DataFrame, metrics: list[str], *, paired: bool = False) -> Figure:
        """A panel for each metric, with a row for each solver. Differences get a line at zero."""
        solvers = [solver for solver, _ in self._by_solver(statistics)]
        figure, panels = _panels(metrics, height=0.75 + 0.24 * len(solvers), margin=1.1, sharey=True)
        for axes, metric in zip(panels, metrics, strict=True):
            rows = statistics[statistics["metric"] == metric]
            for solver, row in self._by_solver(rows):
                place, look = [solvers.index(solver)], self._look(solver)
                axes.hlines(place, row["low"], row["high"], color=look["color"])
                axes.plot(row["mean"], place, markersize=5, **look)
                if not paired:
                    _ring(axes, row["mean"], pd.Series(place, row.index), row["failed"])
            axes.set_yticks(range(len(solvers)), _labels(solvers, statistics))
            axes.set_ylim(len(solvers) - 0.4, -0.6)
            axes.tick_params(axis="y", length=0, labelcolor="black")
            axes.grid(axis="x")
            if paired:
                axes.axvline(0, color=MUTED, linewidth=0.8)
                axes.xaxis.set_major_locator(MaxNLocator(3))
            else:
                _scale(axes, "x", metric, rows)
        return figure

    def trade_off(self, overall: pd.DataFrame, metrics: dict[str, str]) -> Figure:
        """A panel for each data set: its chosen metric against time, with a point for each solver."""
        figure, panels = _panels(list(metrics), height=2.7, margin=1.4)
        for axes, (data, metric) in zip(panels, metrics.items(), strict=True):
            rows = overall[overall["data"] == data]
            times, scores = (rows[rows["metric"] == name] for name in ("time", metric))
            for solver, score in self._by_solver(scores):
                time, look = times[times["solver"] == solver], self._look(solver)
                axes.vlines(time["mean"], score["low"], score["high"], color=look["color"], linewidth=1)
                axes.plot(time["mean"], score["mean"], markersize=6, **look)
                _ring(axes, time["mean"].set_axis(score.index), score["mean"], score["failed"])
            axes.set(title=literal(data, 26), xlabel=title("time"), ylabel=literal(title(metric)))
            axes.grid()
            _scale(axes, "x", "time", times)
            _scale(axes, "y", metric, scores)
        return self._with_legend(figure, overall)

    def _by_solver(self, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        groups = dict(list(rows.groupby("solver")))
        return ((solver, groups[solver]) for solver in self.solvers if solver in groups)

    def _look(self, solver: str) -> dict[str, Any]:
        k = self.solvers.index(solver)
        return {
            "color": COLORS[k % len(COLORS)],
            "marker": MARKERS[k % len(MARKERS)],
            "zorder": 3 - k / len(self.solvers),
        }

    def _with_legend(self, figure: Figure, rows: pd.DataFrame) -> Figure:
        solvers = [solver for solver, _ in self._by_solver(rows)]
        handles = [Line2D([], [], markersize=4.5, **self._look(solver)) for solver in solvers]
        labels = _labels(solvers, rows)
        width, height = figure.get_size_inches()
        columns = max(int(width / (0.6 + 0.07 * max(map(len, labels)))), 1)
        lines = math.ceil(len(labels) / columns)
        figure.set_size_inches(width, height + 0.1 + 0.2 * lines)
        figure.legend(handles, labels, loc="outside lower center", ncols=math.ceil(len(labels) / lines))
        return figure


def _panels(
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


def _labels(solvers: list[str], rows: pd.DataFrame) -> list[str]:
    drawn = set(rows.loc[rows["count"] > 0, "solver"])
    return [literal(solver) + " (failed)" * (solver not in drawn) for solver in solvers]


def _ring(axes: Axes, x: pd.Series, y: pd.Series, failed: pd.Series) -> None:
    """Circle the means that leave out failed tasks."""
    if (some := failed > 0).any():
        axes.plot(x[some], y[some], "o", markersize=10, color="black", fillstyle="none", markeredgewidth=0.7)


def _scale(axes: Axes, which: str, metric: str, rows: pd.DataFrame) -> None:
    """Rates get all of [0, 1]. Times, and anything else that spans decades, get a logarithmic axis."""
    axis, (least, most) = getattr(axes, f"{which}axis"), (rows["mean"].min(), rows["mean"].max())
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
