"""Plots of held-out predictions. Each takes an assessed `Analysis`, or the `Performance` on a second cohort."""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sparsegev.analysis import Analysis, Performance
from sparsegev.analysis.performance import wilson
from sparsegev.analysis.targets import Classes, Predicted, Several, Target, Times
from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.model.measures import roc_curve
from sparsegev.plots.style import (
    COLORS,
    GREY,
    INK,
    MAX_LABELS,
    MUTED,
    label_classes,
    legend_above,
    literal,
    literal_legend,
    marks,
    new_axes,
    styled,
    tame_tails,
)

T = TypeVar("T", bound=Target)
MAX_WRITTEN = 12  # classes whose counts a confusion matrix has room to write
RISK_COLORS = {"low": COLORS[0], "middle": MUTED, "high": COLORS[1]}


@styled
def plot_predictions(analysis: Analysis | Performance, ax: Axes | None = None, *, response: int = 1) -> Axes:
    """The first repeat's predictions against the truth, for the response or for one of several (counted from 1).

    Classes get their confusion matrix, and censored times get `plot_survival`.
    """
    performance, target = _held_out(analysis, Predicted, "a response")  # type: ignore[type-abstract]
    if isinstance(target, Times):
        return plot_survival(analysis, ax)
    ax, name = ax or new_axes(), literal(analysis.response) if isinstance(analysis, Analysis) else "response"
    if performance.confusion is not None:
        _confusion(ax, performance.confusion)
    else:
        n, names = len(target.y), target.names if isinstance(target, Several) else None
        whole_number("response", response, 1, len(names) if names else 1)
        observed, predicted = (
            each.reshape(n, -1)[:, response - 1] for each in (target.y, performance.answers[0])
        )
        ax.scatter(predicted, observed, **marks(n))
        ax.axline((np.median(observed),) * 2, slope=1, color=MUTED, linewidth=1)
        for axis in "xy":
            tame_tails(ax, observed, axis)
        name = literal(names[response - 1]) if names else name
    ax.set(xlabel=f"Predicted {name}, held out", ylabel=f"Observed {name}")
    return ax


@styled
def plot_roc(analysis: Analysis | Performance, ax: Axes | None = None) -> Axes:
    """The ROC curve of each class against the rest, over all the repeats. Two classes share one curve."""
    (performance, target), ax = _held_out(analysis, Classes, "classes"), ax or new_axes()
    assert performance.by_class is not None
    repeats, areas, lines, labels = len(performance.answers), performance.by_class["auc"].to_numpy(), [], []
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    for k, label in enumerate(target.classes):
        if np.isnan(areas[k]) or (k == 0 and len(areas) == 2):
            continue
        inside, weights = np.tile(target.y == label, repeats), np.tile(target.weights, repeats)
        curve = roc_curve(inside, performance.answers[:, :, k].ravel(), weights)
        lines += ax.plot(*curve, color=COLORS[k % len(COLORS)])
        labels.append(f"{literal(label, 20)} (AUC {areas[k]:.2f})")
    if 0 < len(lines) <= MAX_LABELS:
        literal_legend(ax, lines, labels, loc="lower right", ncols=1 + (len(lines) > 10))
    ax.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return ax


@styled
def plot_calibration(analysis: Analysis | Performance, ax: Axes | None = None) -> Axes:
    """How often a probability came true, in bins of the first repeat's probabilities, with 95% intervals.

    The probability is that of the second of two classes, or else that of the predicted class.
    """
    (performance, target), ax = _held_out(analysis, Classes, "classes"), ax or new_axes()
    answers, is_binary = performance.answers[0], len(target.classes) == 2
    claimed = np.ones(len(answers), dtype=int) if is_binary else answers.argmax(axis=1)
    probability, came_true = answers[np.arange(len(answers)), claimed], target.y == target.classes[claimed]
    count = 5 if len(answers) < 1000 else 10
    bins, points = np.minimum(probability * count, count - 1).astype(int), []
    for each in np.unique(bins[target.weights > 0]):
        own = bins == each
        said, share = (
            np.average(values, weights=target.weights * own) for values in (probability, came_true)
        )
        low, high = wilson(share, target.independent(performance.batch, own))
        ax.vlines(said, low, high, color=COLORS[0], linewidth=1, alpha=0.6)
        ax.annotate(
            f"{own.sum():,}", (said, share), (5, -10), textcoords="offset points", color=MUTED, fontsize=8
        )
        points.append((said, share))
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    ax.plot(*np.transpose(points), "o-", color=COLORS[0], markersize=5)
    subject = literal(target.classes[1], 20) if is_binary else "the predicted class"
    ax.set(xlabel=f"Probability given to {subject}", xlim=(-0.02, 1.05), ylim=(-0.07, 1.02))
    ax.set_ylabel(f"Share that were {subject}" if is_binary else "Share that were right")
    return ax


@styled
def plot_survival(analysis: Analysis | Performance, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier curves for the thirds of held-out risk, with 95% bands and the numbers still at risk."""
    (performance, target), ax = _held_out(analysis, Times, "censored times"), ax or new_axes(height=4.2)
    assert performance.survival_curves is not None
    start, end = min(target.y["time"].min(), 0), target.y["time"].max()
    ticks = [tick for tick in MaxNLocator(6).tick_values(start, end) if start <= tick <= end]
    at_risk = []
    for group, curve in performance.survival_curves.groupby("risk_group", sort=False):
        times, color = np.r_[start, curve["time"]], RISK_COLORS[group]
        survival, low, high = (np.r_[1, curve[name]] for name in ("survival", "low", "high"))
        ax.step(times, survival, where="post", color=color, label=f"{group} risk")
        ax.fill_between(
            times, low, high, step="post", color=color, alpha=0.12, linewidth=0, rasterized=len(times) > 500
        )
        if len(censored := curve[curve["censored"] > 0]) <= 100:
            ax.plot(censored["time"], censored["survival"], "|", color=color, markersize=5)
        at_risk.append((group, np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], ticks)]))
    ax.set(xlabel="Time", ylabel="Share without an event", ylim=(0, 1.02), xticks=ticks)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _numbers_at_risk(ax, ticks, at_risk)
    legend_above(ax)
    return ax


def _held_out(analysis: Analysis | Performance, kind: type[T], needs: str) -> tuple[Performance, T]:
    performance = analysis.assessment if isinstance(analysis, Analysis) else analysis
    if performance is None or not isinstance(performance.target, kind):
        raise InputError(
            f"There are no held-out predictions for this plot: it needs {needs}, and a call of assess()."
        )
    return performance, performance.target


def _confusion(ax: Axes, table: pd.DataFrame) -> None:
    """Counts, shaded by their share of the observed class."""
    counts, classes = table.to_numpy(), table.index.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    label_classes(ax, classes)
    ax.set_yticks(ax.get_xticks(), [label.get_text() for label in ax.get_xticklabels()])
    if len(classes) > MAX_WRITTEN:
        return
    for (i, j), share in np.ndenumerate(shares):
        text = f"{counts[i, j]:,}\n({share:.0%})" if len(classes) <= 5 else f"{counts[i, j]:,}"
        color = "white" if share > 0.6 else INK if share else GREY
        ax.text(j, i, text, ha="center", va="center", color=color, in_layout=False)


def _numbers_at_risk(ax: Axes, ticks: list[float], groups: list[tuple[str, Array]]) -> None:
    """A row under the axis for each group."""
    look: dict[str, Any] = {"textcoords": "offset points", "va": "top", "fontsize": 8}
    ax.annotate("At risk", (0, 0), (-12, -24), xycoords="axes fraction", ha="right", **look)
    for row, (group, counts) in enumerate(groups):
        drop, color = -36 - 11 * row, RISK_COLORS[group]
        ax.annotate(group, (0, 0), (-12, drop), xycoords="axes fraction", ha="right", color=color, **look)
        for tick, count in zip(ticks, counts, strict=True):
            place = ax.get_xaxis_transform()
            ax.annotate(f"{count:,}", (tick, 0), (0, drop), xycoords=place, ha="center", color=color, **look)
