"""Figures of means with their intervals. Their rows have a solver, a metric, a mean, `low` and `high`."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform

from sparsegev.plots.style import INK, MUTED, literal
from sparsegev.report.study.labels import title
from sparsegev.report.study.panels import Palette, new_panels, scale, solver_labels

DODGE, MAX_DODGE = 2.2 / 72, 14 / 72
"""The inches between neighbouring solvers' error bars at one x, and across all of them."""


def curves(palette: Palette, rows: pd.DataFrame, metrics: list[str], x: str) -> Figure:
    """A panel for each metric against the column "x". A solver that has no x is drawn as a level line."""
    figure, panels = new_panels(metrics) if len(metrics) > 2 else new_panels(metrics, height=2.7, margin=1.8)
    places = sorted(rows["x"].dropna().unique())
    # Values that span decades from zero, as noise levels do, are spaced evenly.
    uneven = places[-1] >= 20 * min((place for place in places if place > 0), default=math.inf)
    position = {place: k if uneven and places[0] <= 0 else float(place) for k, place in enumerate(places)}
    curved = list(palette.split(rows.dropna(subset="x")))
    step = min(DODGE, MAX_DODGE / len(curved))
    for axes, metric in zip(panels, metrics, strict=True):
        means = rows[rows["metric"] == metric].sort_values("x")
        if uneven and places[0] > 0:
            axes.set_xscale("log")
            axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
        for solver, line in palette.split(means).items():
            look = palette.look(solver)
            if solver not in curved:
                axes.axhline(line["mean"].iloc[0], color=look["color"], linestyle="--", linewidth=1.1)
                continue
            shift = step * (curved.index(solver) - (len(curved) - 1) / 2)
            _curve(axes, line["x"].map(position).astype(float), line, shift, look)
        axes.margins(x=0.08)
        ticks = places[:: math.ceil(len(places) / 5)]
        axes.set_xticks([position[place] for place in ticks], [f"{place:g}" for place in ticks])
        axes.set_xlabel(literal(x))
        axes.grid(axis="y")
        scale(axes, "y", metric, means["mean"])
    palette.add_legend(figure, palette.split(rows), _failed(rows))
    return figure


def _curve(axes: Axes, x: pd.Series, line: pd.DataFrame, shift: float, look: dict[str, Any]) -> None:
    """Means with error bars, moved sideways by `shift` inches so that solvers that agree do not hide one another."""
    shifted = axes.transData + ScaledTranslation(shift, 0, axes.figure.dpi_scale_trans)
    axes.vlines(x, line["low"], line["high"], color=look["color"], linewidth=0.9, transform=shifted)
    axes.plot(x, line["mean"], markersize=3.6, linewidth=1.3, transform=shifted, **look)
    _ring(axes, x, line["mean"], line["failed"], shifted)
    for column in ("mean", "low", "high"):  # the axes do not follow what is drawn with a shift
        axes.update_datalim(np.column_stack([x, line[column]]))


def dots(palette: Palette, rows: pd.DataFrame, metrics: list[str], *, paired: bool = False) -> Figure:
    """A panel for each metric, with a row for each solver. Differences get a line at zero."""
    solvers = list(palette.split(rows))
    figure, panels = new_panels(metrics, height=0.75 + 0.24 * len(solvers), margin=1.1, sharey=True)
    for axes, metric in zip(panels, metrics, strict=True):
        means = rows[rows["metric"] == metric]
        for solver, row in palette.split(means).items():
            place, look = pd.Series(solvers.index(solver), row.index), palette.look(solver)
            axes.hlines(place, row["low"], row["high"], color=look["color"])
            axes.plot(row["mean"], place, markersize=5, **look)
            if not paired:
                _ring(axes, row["mean"], place, row["failed"], axes.transData)
        axes.set_yticks(range(len(solvers)), solver_labels(solvers, _failed(rows)))
        axes.set_ylim(len(solvers) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0, labelcolor=INK)
        axes.grid(axis="x")
        if paired:
            axes.axvline(0, color=MUTED, linewidth=0.8)
            axes.xaxis.set_major_locator(MaxNLocator(3))
        else:
            scale(axes, "x", metric, means["mean"])
    return figure


def trade_off(palette: Palette, overall: pd.DataFrame, metrics: dict[str, str]) -> Figure:
    """A panel for each data set: its chosen metric against time, with a point for each solver."""
    figure, panels = new_panels(list(metrics), height=2.7, margin=1.4)
    for axes, (data, metric) in zip(panels, metrics.items(), strict=True):
        rows = overall[overall["data"] == data]
        times, scores = (rows[rows["metric"] == name] for name in ("time", metric))
        for solver, score in palette.split(scores).items():
            time, look = (
                times.loc[times["solver"] == solver, "mean"].set_axis(score.index),
                palette.look(solver),
            )
            axes.vlines(time, score["low"], score["high"], color=look["color"], linewidth=1)
            axes.plot(time, score["mean"], markersize=6, **look)
            _ring(axes, time, score["mean"], score["failed"], axes.transData)
        axes.set(title=literal(data, 26), xlabel=title("time"), ylabel=literal(title(metric)))
        axes.grid()
        scale(axes, "x", "time", times["mean"])
        scale(axes, "y", metric, scores["mean"])
    palette.add_legend(figure, palette.split(overall), _failed(overall))
    return figure


def objective_against_time(palette: Palette, problems: dict[str, pd.DataFrame]) -> Figure:
    """A panel for each problem, whose rows have a solver, a time, an objective and the optimum, if it is proved."""
    figure, panels = new_panels(list(problems), height=2.7, margin=1.4)
    for axes, (name, rows) in zip(panels, problems.items(), strict=True):
        for solver, line in palette.split(rows.sort_values("time")).items():
            axes.plot(line["time"], line["objective"], markersize=5, linewidth=1.1, **palette.look(solver))
        if rows["optimum"].notna().all():
            optimum = rows["optimum"].iloc[0]
            axes.axhline(optimum, color=MUTED, linestyle="--", linewidth=0.9)
            axes.annotate(
                "proved optimum",
                (0.02, optimum),
                (0, 5),
                xycoords=axes.get_yaxis_transform(),
                textcoords="offset points",
                color=MUTED,
                fontsize=8,
            )
        axes.margins(y=0.14)
        axes.set(title=literal(name, 40), xlabel=title("time"), ylabel=title("objective"))
        axes.grid()
        axes.ticklabel_format(axis="y", useOffset=False)
        scale(axes, "x", "time", rows["time"])
    palette.add_legend(figure, palette.split(pd.concat(problems.values())))
    return figure


def _failed(rows: pd.DataFrame) -> set[str]:
    """The solvers that have no mean at all."""
    return set(rows["solver"]) - set(rows.loc[rows["count"] > 0, "solver"])


def _ring(axes: Axes, x: pd.Series, y: pd.Series, failed: pd.Series, transform: Transform) -> None:
    """Circle the means that leave out failed tasks."""
    if (some := failed > 0).any():
        ring = {"markersize": 10, "color": "black", "fillstyle": "none", "markeredgewidth": 0.7}
        axes.plot(x[some], y[some], "o", transform=transform, **ring)  # type: ignore[arg-type]
