"""Plots with a mark for each training sample."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from sparsegev.analysis import Analysis
from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.methods.response import is_categorical
from sparsegev.model.predictors import Classifier, Link, response_names
from sparsegev.plots.style import (
    COLORS,
    GREY,
    MARKERS,
    MAX_LABELS,
    legend_above,
    literal,
    literal_legend,
    marks,
    new_axes,
    styled,
    tame_tails,
)

GRID = 300


@styled
def plot_scores(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The training samples along the first two directions, coloured by the response, or by the first of several.

    Classes get the decision regions of a classifier on the directions shown. For two tables, the axes are their
    first scores.
    """
    ax, fit, data = ax or new_axes(), analysis.fit, analysis.data
    tables = analysis.scores
    scores, labels = tables[0][:, :2], ["Direction 1", "Direction 2"]
    if len(tables) > 1:
        scores = np.column_stack([table[:, 0] for table in tables])
        labels = ["First table, direction 1", "Second table, direction 1"]
    y, classes = data.y, _classes(analysis)
    if scores.shape[1] == 1 and classes is None:
        if y is not None:
            return plot_response(analysis, ax)
        ax.hist(scores[:, 0], bins=int(np.clip(np.sqrt(data.n), 5, 60)), edgecolor="white")
        ax.set(xlabel=labels[0], ylabel="Samples")
        return ax

    if y is not None and classes is not None:
        _by_class(ax, scores, y, classes, literal(analysis.response))
        if fit.response:
            _regions(ax, Classifier.fit(scores, y, data.weights))
    elif y is not None:
        values, name = _numbers(analysis, 1)
        # Colouring by rank keeps a few extreme values from taking the whole scale.
        ranks = np.searchsorted(np.sort(values), values) / max(data.n - 1, 1)
        points = ax.scatter(
            scores[:, 0], scores[:, 1], c=ranks, vmin=0, vmax=1, cmap="viridis", **marks(data.n)
        )
        bar, ticks = ax.figure.colorbar(points, ax=ax, label=name), np.linspace(0, 1, 5)
        bar.set_ticks(ticks.tolist(), labels=[f"{q:.3g}" for q in np.quantile(values, ticks)])
    else:
        ax.scatter(*scores.T, **marks(data.n))
    ax.set(xlabel=labels[0], ylabel=labels[1] if scores.shape[1] > 1 else "")
    return ax


@styled
def plot_response(
    analysis: Analysis, ax: Axes | None = None, *, direction: int = 1, response: int = 1
) -> Axes:
    """The response, or one of several, against one direction, in the training samples. Both count from 1."""
    ax, fit, y = ax or new_axes(), analysis.fit, analysis.data.y
    whole_number("direction", direction, 1, fit.solution.d)
    if y is None:
        raise InputError("This analysis has no response to plot.")
    score = analysis.scores[0][:, [direction - 1]]
    ax.set_xlabel(f"Direction {direction}")
    if (classes := _classes(analysis)) is not None:
        _by_class(ax, score, y, classes, "")
        ax.set_ylabel(literal(analysis.response))
        return ax

    values, name = _numbers(analysis, response)
    if y.dtype.names:
        for own, label, color in ((y["event"], "event", COLORS[0]), (~y["event"], "censored", GREY)):
            ax.scatter(score[own], values[own], color=color, label=label, **marks(len(y)))
        legend_above(ax)
    else:
        grid = np.linspace(score.min(), score.max(), GRID)
        ax.scatter(score, values, **marks(len(y)))
        ax.plot(grid, Link.fit(score, values, analysis.data.weights).predict(grid[:, None]), color=COLORS[1])
    tame_tails(ax, values, "y")
    ax.set_ylabel(name)
    return ax


def _classes(analysis: Analysis) -> Array | None:
    """The classes of the response, or of labels that only colour the plots."""
    y, response = analysis.data.y, analysis.fit.response
    if y is None or y.ndim > 1 or y.dtype.names:
        return None
    return np.unique(y) if (response.categorical if response else is_categorical(y)) else None


def _numbers(analysis: Analysis, response: int) -> tuple[Array, str]:
    """One number for each sample, and its label: the response, its time, or one of several (counted from 1)."""
    y = np.asarray(analysis.data.y)
    whole_number("response", response, 1, y.shape[1] if y.ndim > 1 else 1)
    if y.ndim > 1:
        return y[:, response - 1], literal(response_names(y, analysis.data.y_names)[response - 1])
    return (y["time"], "Time") if y.dtype.names else (y.astype(float), literal(analysis.response))


def _by_class(ax: Axes, scores: Array, y: Array, classes: Array, name: str) -> None:
    """Points in a plane, or along a line with a jittered row for each class."""
    jitter, handles = np.random.default_rng(0).uniform(-0.25, 0.25, len(y)), []
    for k, label in enumerate(classes):
        own = y == label
        height = scores[own, 1] if scores.shape[1] > 1 else k + jitter[own]
        look = {"color": COLORS[k % len(COLORS)], "marker": MARKERS[k % len(MARKERS)], **marks(len(y))}
        handles.append(ax.scatter(scores[own, 0], height, **look))
    if len(classes) > MAX_LABELS:
        return
    labels = [literal(label, 20) for label in classes]
    if scores.shape[1] == 1:
        ax.set_yticks(range(len(classes)), labels)
        ax.set_ylim(-0.6, len(classes) - 0.4)
        return
    literal_legend(ax, handles, labels, title=name, loc="upper left", bbox_to_anchor=(1, 1))


def _regions(ax: Axes, classifier: Classifier) -> None:
    (left, right), (bottom, top), k = ax.get_xlim(), ax.get_ylim(), len(classifier.classes)
    across, d = np.linspace(left, right, 2 * GRID), len(classifier.weights)
    rows = (
        np.column_stack([across, np.full_like(across, height)]) for height in np.linspace(bottom, top, GRID)
    )
    winners = np.array([classifier.predict_proba(row[:, :d]).argmax(axis=1) for row in rows])
    colors = ListedColormap([COLORS[j % len(COLORS)] for j in range(k)])
    look: dict[str, Any] = {"cmap": colors, "vmin": -0.5, "vmax": k - 0.5, "alpha": 0.12, "zorder": 0}
    ax.imshow(
        winners,
        extent=(left, right, bottom, top),
        origin="lower",
        aspect="auto",
        interpolation_stage="rgba",
        **look,
    )
