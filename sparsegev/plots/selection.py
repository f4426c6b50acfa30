"""Plots of the variables: what they mark, how they were chosen, and how firmly."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sparsegev.analysis import Analysis
from sparsegev.analysis.variables import class_means
from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.plots.style import COLORS, GREY, INK, label_classes, legend_above, literal, new_axes, styled

ROWS = 30  # variables that a plot names
MAX_WRITTEN = 10  # classes whose means a heat map has room to write


@styled
def plot_tuning(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The tuner's loss along each path, with one standard error over the folds, and the point it chose."""
    ax, table = ax or new_axes(), analysis.tuning_curves
    # A dense solver's size never changes, so its penalty takes the axis.
    by_penalty = (
        table["variables"].nunique() == 1 < table["grid"].nunique() and table["grid"].dtype.kind == "f"
    )
    x, several = "grid" if by_penalty else "variables", table["shrinkage"].nunique() > 1
    for shrinkage, curve in table.groupby("shrinkage"):
        mean, error, weight = curve["loss"], curve["standard_error"], 1 if curve["chosen"].any() else 0.45
        label = f"shrinkage {shrinkage:g}" if several else None
        (line,) = ax.plot(curve[x], mean, marker=".", markersize=4, linewidth=2 * weight, label=label)
        ax.fill_between(
            curve[x], mean - error, mean + error, color=line.get_color(), alpha=0.2 * weight, linewidth=0
        )
    chosen = table[table["chosen"]]
    ax.plot(chosen[x], chosen["loss"], "o", color=INK, fillstyle="none", markersize=10, label="chosen")
    if by_penalty:
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend()
    ax.set_xlabel("Penalty" if by_penalty else "Variables")
    ax.set_ylabel("Held-out loss" if table["standard_error"].notna().any() else "Penalised loss")
    return ax


@styled
def plot_path(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """Which variables each point of the solver's path holds, in order of entry. Darker means a larger loading."""
    fit, path = analysis.fit, analysis.fit.tuning.path
    if not path:
        raise InputError("This fit had a single point to solve, so it has no path.")
    seen = np.unique(np.concatenate([solution.support for solution in path]))
    weights = np.zeros((len(seen), len(path)))
    for step, solution in enumerate(path):
        size = np.linalg.norm(solution.loadings, axis=1)
        weights[np.searchsorted(seen, solution.support), step] = size / (size.max(initial=0) or 1)
    rows = np.argsort(-weights.sum(axis=1), kind="stable")[:ROWS]
    rows = rows[(weights[rows] > 0).argmax(axis=1).argsort(kind="stable")]

    ax = ax or new_axes(height=_height(len(rows)))
    ax.pcolormesh(
        np.arange(len(path) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        np.ma.masked_equal(weights[rows], 0),
        cmap="Blues",
        vmin=-0.3,
        vmax=1,
        edgecolors="white",
        linewidth=0.3,
    )
    ax.axvline(min(fit.tuning.index, len(path) - 1), color=COLORS[1], linewidth=1.2)
    ticks = range(0, len(path), -(-len(path) // 10))
    ax.set_xticks(ticks, [str(len(path[step].support)) for step in ticks])
    ax.set_xlabel("Variables at each point of the path")
    _name_rows(ax, analysis, fit.variables[seen[rows]])
    return ax


@styled
def plot_stability(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The variables that subsamples chose most often or, without those, the assessment's training folds."""
    if (stability := analysis.selections) is None:
        raise InputError("There are no selection frequencies: call measure_stability() or assess() first.")
    frequency = stability.frequency
    columns = np.argsort(-frequency, kind="stable")[: min(ROWS, np.count_nonzero(frequency))]
    ax = ax or new_axes(height=_height(len(columns)))
    ax.barh(
        range(len(columns)),
        frequency[columns],
        color=np.where(np.isin(columns, analysis.fit.support), COLORS[0], GREY),
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlim=(0, 1), xlabel=f"Share of {len(stability.supports)} {stability.parts}")
    ax.grid(axis="x")
    keys = [Patch(color=COLORS[0], label="in the signature"), Patch(color=GREY, label="not in it")]
    legend_above(ax, handles=keys)
    _name_rows(ax, analysis, columns)
    return ax


@styled
def plot_correlations(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """The correlations among the leading chosen variables, with similar ones side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    columns = analysis.variables.index.to_numpy()[:ROWS]
    R = np.atleast_2d(np.corrcoef(take_columns(analysis.prepared.X, columns).T))
    order = leaves_list(linkage(1 - R[np.triu_indices_from(R, 1)], "average")) if len(R) > 1 else [0]
    ax = ax or new_axes(height=_height(len(columns)))
    mesh = _heat_map(ax, R[np.ix_(order, order)], 1)
    ax.figure.colorbar(mesh, ax=ax, label="Correlation", shrink=0.7)
    _name_rows(ax, analysis, columns[order])
    ax.set_xticks(
        range(len(R)), [label.get_text() for label in ax.get_yticklabels()], rotation=90, fontsize=8
    )
    return ax


@styled
def plot_class_means(analysis: Analysis, ax: Axes | None = None) -> Axes:
    """A heat map of the leading variables' class means, with the variables grouped by the class that they mark.

    The colour is the distance from the variable's average over the classes, in its standard deviations.
    """
    if analysis.fit.response is None or not analysis.fit.response.categorical:
        raise InputError("This analysis has no classes.")
    data, columns = analysis.prepared, analysis.variables.index.to_numpy()[: 2 * ROWS]
    table = class_means(data, columns).dropna(axis=1)
    means = table.to_numpy()
    shades = (means - means.mean(axis=1, keepdims=True)) / take_columns(data.X, columns).std(axis=0)[:, None]
    # A variable marks the class that stands out most. Of two classes, which stand out alike, it marks the higher.
    marked = (np.abs(shades) + 1e-6 * shades).argmax(axis=1)
    order = np.lexsort((-shades[np.arange(len(shades)), marked], marked))
    means, shades, limit = means[order], shades[order], max(np.quantile(np.abs(shades), 0.98), 1)

    ax = ax or new_axes(height=1.5 + 0.17 * max(len(columns), 6))
    mesh = _heat_map(ax, shades, limit)
    ax.figure.colorbar(
        mesh, ax=ax, label="Standard deviations from average", shrink=min(12 / len(columns), 1)
    )
    for edge in np.flatnonzero(np.diff(marked[order])):
        ax.axhline(edge + 0.5, color=INK, linewidth=0.8)
    if means.shape[1] <= MAX_WRITTEN:
        for (i, k), mean in np.ndenumerate(means):
            color = "white" if abs(shades[i, k]) > 0.6 * limit else INK
            text = f"{mean:z.2f}" if 0.1 <= np.abs(means[i]).max() < 100 else f"{mean:.3g}"
            ax.text(k, i, text, ha="center", va="center", fontsize=7, color=color, in_layout=False)
    label_classes(ax, table.columns.to_numpy())
    ax.set_xlabel(literal(analysis.response))
    _name_rows(ax, analysis, columns[order])
    return ax


@styled
def plot_permutations(analysis: Analysis, ax: Axes | None = None, *, direction: int = 1) -> Axes:
    """The strength of one direction (counted from 1), against its strengths in permuted data."""
    if (evidence := analysis.evidence) is None:
        raise InputError("There is no permutation test: call permutation_test() first.")
    whole_number("direction", direction, 1, len(evidence.gains))
    ax, k = ax or new_axes(height=2.8), direction - 1
    null = evidence.null[k, np.isfinite(evidence.null[k])]
    low, high = null.min(initial=evidence.gains[k]), null.max(initial=evidence.gains[k])
    margin = 0.01 * max(abs(low), abs(high)) or 1
    ax.hist(null, bins=40, range=(low - margin, high + margin), color=GREY, label="permuted")
    ax.axvline(evidence.gains[k], color=COLORS[1], label=f"observed (p = {evidence.p_values[k]:.2g})")
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(ax)
    ax.set(xlabel=f"Strength of direction {direction}, in standard deviations", ylabel="Permutations")
    return ax


def _heat_map(ax: Axes, values: Array, limit: float) -> QuadMesh:
    """Cells centred on whole coordinates, from blue at minus the limit to red at the limit."""
    rows, columns = (np.arange(size + 1) - 0.5 for size in values.shape)
    return ax.pcolormesh(
        columns, rows, values, cmap="RdBu_r", vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.3
    )


def _height(rows: int) -> float:
    return max(3.8, 1 + 0.14 * rows)


def _name_rows(ax: Axes, analysis: Analysis, columns: Indices) -> None:
    ax.set_yticks(range(len(columns)), [literal(analysis.names[j], 22) for j in columns], fontsize=8)
    ax.set_ylim(max(len(columns), 1) - 0.5, -0.5)
