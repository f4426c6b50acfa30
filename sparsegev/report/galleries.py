"""The figures of a report, with their captions."""

import numpy as np
from matplotlib.axes import Axes

from sparsegev import plots
from sparsegev.analysis import Analysis, Performance
from sparsegev.analysis.targets import Classes, Numbers, Several, Times
from sparsegev.tuning.curves import AVERAGE

Gallery = list[tuple[Axes, str]]
MAX_DIRECTIONS, MAX_RESPONSES = 4, 8  # that get a figure each


def galleries(analysis: Analysis) -> dict[str, Gallery]:
    """The figures of each section of a fit's page."""
    return {
        "held_out": held_out(analysis),
        "signature": _signature(analysis),
        "samples": _samples(analysis),
        "stability": _stability(analysis),
        "tuning": _tuning(analysis),
        "evidence": _evidence(analysis),
    }


def held_out(result: Analysis | Performance) -> Gallery:
    """The figures of an analysis's assessment, or of a second cohort."""
    performance = result.assessment if isinstance(result, Analysis) else result
    if performance is None:
        return []
    target, when = performance.target, ", in the first repeat" if len(performance.answers) > 1 else ""
    if isinstance(target, Classes):
        return _classes(result, target, when)
    if isinstance(target, Times):
        caption = f"Kaplan-Meier curves for the thirds of held-out risk{when}, with 95% bands."
        return [(plots.plot_survival(result), caption)]
    if isinstance(target, Several):
        return [
            (plots.plot_predictions(result, response=k), f"Held-out predictions of {name}{when}.")
            for k, name in enumerate(target.names[:MAX_RESPONSES], 1)
        ]
    if isinstance(target, Numbers):
        return [(plots.plot_predictions(result), f"Held-out predictions{when}.")]
    return []


def _classes(result: Analysis | Performance, target: Classes, when: str) -> Gallery:
    gallery = [(plots.plot_predictions(result), f"The confusion matrix: counts of held-out samples{when}.")]
    if (target.y != target.y[0]).any():
        gallery.append(
            (plots.plot_roc(result), "ROC curves of the held-out probabilities, each class against the rest.")
        )
    caption = (
        f"The calibration curve{when}. Probabilities that can be believed lie on the diagonal. Each point has its "
        "95% interval and its number of samples."
    )
    return [*gallery, (plots.plot_calibration(result), caption)]


def _signature(analysis: Analysis) -> Gallery:
    gallery = []
    if "high_in" in analysis.variables:
        caption = (
            "A heat map of the class means (red is high), with variables grouped by the class they mark."
        )
        gallery.append((plots.plot_class_means(analysis), caption))
    if len(analysis.fit.support) > 1:
        gallery.append((plots.plot_correlations(analysis), "Correlations among the leading variables."))
    return gallery


def _samples(analysis: Analysis) -> Gallery:
    response, d, gallery = analysis.fit.response, analysis.fit.solution.d, []
    if response is not None and response.categorical:
        caption = "The training samples by class, over the decision regions of the directions shown."
        return [(plots.plot_scores(analysis), caption)]
    if response is None or d > 1:
        gallery.append((plots.plot_scores(analysis), "The scores of the training samples."))
    for k in _directions(analysis) if response is not None else ():
        y = np.asarray(analysis.data.y)
        if y.ndim == 1:
            ax, subject = plots.plot_response(analysis, direction=k), "The response"
        else:
            closest = np.abs(analysis.scores[0][:, k - 1] @ ((y - y.mean(axis=0)) / y.std(axis=0))).argmax()
            ax = plots.plot_response(analysis, direction=k, response=int(closest) + 1)
            subject = "The most correlated response"
        gallery.append((ax, f"{subject} against direction {k} in the training samples."))
    return gallery


def _stability(analysis: Analysis) -> Gallery:
    is_selective = len(analysis.fit.support) < len(analysis.fit.variables)
    if analysis.stability or (analysis.selections and is_selective):
        return [(plots.plot_stability(analysis), "The variables chosen most often.")]
    return []


def _tuning(analysis: Analysis) -> Gallery:
    tuning, gallery = analysis.fit.tuning, []
    if tuning.curves:
        caption = "The tuning curve; lower is better."
        if tuning.criterion == AVERAGE:
            caption += (
                " It is the estimated error of each sparse copy of the average, plus a price on its size."
            )
        elif tuning.curve.losses.shape[1] > 1:
            caption += " Bands are one standard error over the folds."
        gallery.append((plots.plot_tuning(analysis), caption))
    if len({len(solution.support) for solution in tuning.path}) > 1:
        caption = "The leading variables along the path. Darker is a larger loading; the line is the tuner's choice."
        gallery.append((plots.plot_path(analysis), caption))
    return gallery


def _evidence(analysis: Analysis) -> Gallery:
    if analysis.evidence is None:
        return []
    return [
        (plots.plot_permutations(analysis, direction=k), f"The test of direction {k}.")
        for k in _directions(analysis)
    ]


def _directions(analysis: Analysis) -> range:
    return range(1, min(analysis.fit.solution.d, MAX_DIRECTIONS) + 1)
