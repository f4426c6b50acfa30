"""Figures 4 and 5 of Tang et al., and the metric `separable` of tang-lymphoma.yaml.

Run `python examples/tang_lymphoma.py FOLDER` to write the figures there, with SPARSEGEV_DATA set.
"""

import os
import sys
from pathlib import Path

import numpy as np
import yaml
from sklearn.linear_model import LogisticRegression

from sparsegev import Data, fit_model
from sparsegev.tables import Source, read_dataset


def logistic(scores, y):
    """Multinomial logistic regression with next to no penalty."""
    return LogisticRegression(C=1e6, max_iter=10_000).fit(scores, y)


def separable(outcome):
    """Whether logistic regression on the coordinates puts every training sample in its own class."""
    scores, y = outcome.train_scores, outcome.train.y
    return float(logistic(scores, y).score(scores, y) == 1)


def fits(data):
    """Each solver of the study, fitted to all the samples."""
    study = yaml.safe_load(Path(__file__).with_name("tang-lymphoma.yaml").read_text())
    for entry in study["solvers"]:
        entry = {"name": entry} if isinstance(entry, str) else entry
        name, options = entry.pop("name"), entry.pop("options", None)
        label = entry.pop("label", name)
        yield label, fit_model(data, solver=name, solver_options=options, screen=100, n_components=2, **entry)


def draw_correlations(figure, X):
    correlations = np.corrcoef(X.T)
    axes = figure.add_subplot(xlabel="Screened gene", ylabel="Screened gene")
    figure.colorbar(axes.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1), label="Correlation")
    strong = np.mean(np.abs(correlations[np.triu_indices_from(correlations, 1)]) > 0.5)
    print(f"{strong:.0%} of the pairs of screened genes have a correlation above 0.5 in size.")


def draw_boundaries(axes, label, fit, data):
    from sparsegev.plots.style import COLORS, MARKERS

    scores = fit.transform(data.X)
    model = logistic(scores, data.y)
    u, v = np.meshgrid(*np.linspace(scores.min(axis=0) - 0.4, scores.max(axis=0) + 0.4, 300).T)
    odds = model.decision_function(np.column_stack([u.ravel(), v.ravel()]))
    for k, name in enumerate(model.classes_):
        lead = odds[:, k] - np.delete(odds, k, axis=1).max(axis=1)
        axes.contourf(u, v, lead.reshape(u.shape), [0, np.inf], colors=COLORS[k], alpha=0.12)
        axes.scatter(*scores[data.y == name].T, s=14, color=COLORS[k], marker=MARKERS[k], label=name)
    axes.set(title=f"{label}: {len(fit.support)} genes", xlabel="First direction")
    print(f"{label}: {len(fit.support)} genes, training accuracy {model.score(scores, data.y):.3f}")


def main(folder):
    from matplotlib.figure import Figure

    from sparsegev.plots.style import style

    dataset = read_dataset(Source(Path(os.environ["SPARSEGEV_DATA"], "lymphoma.csv.gz"), response="y"))
    data = Data.of(dataset.X, dataset.y)
    fitted = dict(fits(data))
    folder.mkdir(parents=True, exist_ok=True)
    with style():
        correlations = Figure((4.6, 3.8), layout="constrained")
        draw_correlations(correlations, data.X[:, fitted["default"].variables])
        boundaries = Figure((2.3 * len(fitted), 2.7), layout="constrained")
        panels = boundaries.subplots(1, len(fitted))
        for axes, (label, fit) in zip(panels, fitted.items(), strict=True):
            draw_boundaries(axes, label, fit, data)
        panels[0].set_ylabel("Second direction")
        boundaries.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        for suffix in ("pdf", "png"):
            correlations.savefig(folder / f"tang-figure-4.{suffix}", dpi=150)
            boundaries.savefig(folder / f"tang-figure-5.{suffix}", dpi=150)


if __name__ == "__main__":
    if len(sys.argv) != 2 or "SPARSEGEV_DATA" not in os.environ:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
