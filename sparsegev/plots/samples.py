"""Plots with a mark for each sample."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from sparsegev.analysis import Analysis
from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.methods.cca import table_scores
from sparsegev.methods.response import is_categorical
from sparsegev.model.predictors import Classifier, Link
from sparsegev.plots.style import COLORS, INK, MARKERS, MUTED, literal, new_axes, styled

MAX_LABELS = 20  # classes that a legend or an axis names
GRID = 300


@styled
def plot_scores(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The training samples along the first two directions, coloured by the response.

    Classes get the decision regions of a classifier on the directions shown. For CCA, the axes are the two
    tables' first scores.
    """
    ax, fit, data = ax or new_axes(), analysis.fit, analysis.data
    scores, labels = fit.transform(data.X)[:, :2], ["Direction 1", "Direction 2"]
    if data.split is not None:
        scores = np.column_stack([table[:, 0] for table in table_scores(fit, data)])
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
            _regions(ax, Classifier.fit(scores, y))
    elif y is not None:
        # Colouring by rank keeps a few extreme values from taking the whole scale.
        ranks = np.searchsorted(np.sort(y), y) / max(len(y) - 1, 1)
        marks = ax.scatter(
            scores[:, 0], scores[:, 1], c=ranks, vmin=0, vmax=1, cmap="viridis", **_marks(data.n)
        )
        bar, ticks = ax.figure.colorbar(marks, ax=ax, label=literal(analysis.response)), np.linspace(0, 1, 5)
        bar.set_ticks(ticks.tolist(), labels=[f"{q:.3g}" for q in np.quantile(y.astype(float), ticks)])
    else:
        ax.scatter(*scores.T, **_marks(data.n))
    ax.set(xlabel=labels[0], ylabel=labels[1] if scores.shape[1] > 1 else "")
    return ax


@styled
def plot_response(analysis: Analysis, ax: Axes | None = None, *, direction: int = 1) -> Axes:
    """The response against one direction (counted from 1), with a smooth of the training samples."""
    ax, fit, y = ax or new_axes(), analysis.fit, analysis.data.y
    whole_number("direction", direction, 1, fit.solution.d)
    if y is None:
        raise InputError("This analysis has no response to plot.")
    score = fit.transform(analysis.data.X)[:, [direction - 1]]
    if (classes := _classes(analysis)) is not None:
        _by_class(ax, score, y, classes, "")
    else:
        y, grid = y.astype(float), np.linspace(score.min(), score.max(), GRID)
        ax.scatter(score, y, **_marks(len(y)))
        ax.plot(grid, Link.fit(score, y).predict(grid[:, None]), color=COLORS[1])
        _tame_tails(ax, y, "y")
    ax.set(xlabel=f"Direction {direction}", ylabel=literal(analysis.response))
    return ax


@styled
def plot_predictions(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The assessment's held-out predictions against the truth; for classes, the confusion matrix."""
    if analysis.assessment is None or analysis.fit.response is None:
        raise InputError("There are no held-out predictions: they need a response, and a call of assess().")
    ax, table, name = ax or new_axes(), analysis.assessment.predictions, literal(analysis.response)
    if (classes := _classes(analysis)) is None:
        first = table[table["repeat"] == 1]
        ax.scatter(first["prediction"], first["observed"], **_marks(len(first)))
        ax.axline((first["observed"].median(),) * 2, slope=1, color=MUTED, linewidth=1)
        for axis in "xy":
            _tame_tails(ax, first["observed"].to_numpy(), axis)
    else:
        shares = np.zeros((len(classes),) * 2)
        np.add.at(
            shares, tuple(np.searchsorted(classes, table[c].tolist()) for c in ("observed", "prediction")), 1
        )
        shares /= shares.sum(axis=1, keepdims=True)
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        if len(classes) <= MAX_LABELS:
            labels = [literal(label, 16) for label in classes]
            ax.set_xticks(range(len(classes)), labels, rotation=90 * (sum(map(len, labels)) > 45))
            ax.set_yticks(range(len(classes)), labels)
        for (i, j), share in np.ndenumerate(shares) if len(classes) <= 10 else ():
            ax.text(j, i, f"{share:.0%}", ha="center", va="center", color="white" if share > 0.6 else INK)
    ax.set(xlabel=f"Predicted {name}, held out", ylabel=f"Observed {name}")
    return ax


def _classes(analysis: Analysis) -> Array | None:
    """The classes of the response, or of the labels that only colour a PCA or a CCA."""
    if response := analysis.fit.response:
        return response.levels if response.categorical else None
    if analysis.data.y is None:
        return None
    levels, counts = np.unique(analysis.data.y, return_counts=True)
    return levels if is_categorical(analysis.data.y, counts) else None


def _marks(n: int) -> dict[str, Any]:
    return {
        "s": np.clip(4000 / n, 5, 30),
        "alpha": 0.85 if n < 500 else 0.75,
        "linewidths": 0,
        "rasterized": n > 500,
    }


def _by_class(ax: Axes, scores: Array, y: Array, classes: Array, name: str) -> None:
    """Points in a plane, or along a line with a jittered row for each class."""
    jitter, handles = np.random.default_rng(0).uniform(-0.25, 0.25, len(y)), []
    for k, label in enumerate(classes):
        own = y == label
        height = scores[own, 1] if scores.shape[1] > 1 else k + jitter[own]
        look = {"color": COLORS[k % len(COLORS)], "marker": MARKERS[k % len(MARKERS)], **_marks(len(y))}
        handles.append(ax.scatter(scores[own, 0], height, **look))
    if len(classes) > MAX_LABELS:
        return
    labels = [literal(label, 20) for label in classes]
    if scores.shape[1] == 1:
        ax.set_yticks(range(len(classes)), labels)
        ax.set_ylim(-0.6, len(classes) - 0.4)
        return
    # Labels are set afterwards, because a legend drops those that start with an underscore.
    legend = ax.legend(
        handles, ["."] * len(labels), title=name, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.25
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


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


def _tame_tails(ax: Axes, values: Array, axis: str) -> None:
    """Compress the ends of an axis if a few values would flatten all the rest."""
    low, high = np.quantile(values, [0.1, 0.9])
    if 0 < 10 * max(-low, high) < np.abs(values).max():
        width = float(10 ** np.round(np.log10(max(-low, high))))
        (ax.set_xscale if axis == "x" else ax.set_yscale)("symlog", linthresh=width)
    else:
        (ax.xaxis if axis == "x" else ax.yaxis).set_major_locator(MaxNLocator(6))
