"""What an analysis found: as plain data for JSON, and the warnings that go with it."""

from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis import Analysis, Performance
from sparsegev.errors import listing
from sparsegev.linalg.arrays import Indices
from sparsegev.preparation import describe
from sparsegev.report.values import count, versions

NO_SIGNAL = (
    "No signal was found: the best variables are no better than chance would give among so many. "
    "Do not read them as a finding."
)
MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "log_loss": "Log-loss",
    "r2": "R²",
    "rmse": "RMSE",
    "c_index": "C-index",
    "explained_variance": "Share of variance",
}


def summary(analysis: Analysis) -> dict[str, Any]:
    """Everything but the figures, as one JSON object."""
    fit, data, names = analysis.fit, analysis.data, analysis.names
    solution, response, assessment = fit.solution, fit.response, analysis.assessment
    result = {
        "method": fit.settings.method,
        "solver": solver_name(analysis),
        "selected": [names[j] for j in fit.support],
        "support": fit.support.tolist(),
        "n_components": solution.d,
        "objective": solution.objective,
        "eigenvalues": solution.eigenvalues.tolist(),
        "signal": fit.signal,
        "polished": fit.polish is not None,
        "warnings": warnings(analysis),
        "converged": bool(solution.converged),
        "upper_bound": solution.upper_bound,
        "best_supports": best_supports(analysis),
        "shrinkage": float(fit.tuning.shrinkage),
        "tuning": fit.tuning.criterion,
        **fit.summary,
        "data": analysis.source,
        "n_samples": data.n,
        "n_variables": data.p,
        "response": response and {"name": analysis.response, "read_as": response.describe()},
        "constant": [names[j] for j in analysis.constant],
        "covariates": [names[j] for j in fit.covariates],
        "twins": {names[copy]: names[kept] for copy, kept in fit.twins.items()},
        "copies": [list(map(str, analysis.sample_names[rows])) for rows in _copies(analysis)],
        "gross_cells": gross_cells(analysis),
        "notes": notes(analysis),
        "variables": records(analysis.variables),
    }
    if assessment:
        design = {"folds": assessment.folds, "repeats": len(assessment.repeats)}
        result["assessment"] = design | performance_summary(assessment)
    if stability := analysis.selections:
        table = stability.table(names, fit.support)
        frequency = dict(zip(table["variable"], table["frequency"].tolist(), strict=True))
        result["stability"] = {"fits": len(stability.supports), "on": stability.parts, "frequency": frequency}
        if "false_choices" in table:
            bounds = table.set_index("variable")["false_choices"].dropna()
            result["stability"]["false_choices"] = bounds.to_dict()
    if evidence := analysis.evidence:
        result["permutation_test"] = {
            "permutations": evidence.null.shape[1],
            "permuted": evidence.scheme,
            "p_values": evidence.p_values.tolist(),
        }
    return result | {"settings": analysis.settings, "versions": versions()}


def performance_summary(performance: Performance) -> dict[str, Any]:
    """Each measure with its interval and, for classes, the figures of each class."""
    result = dict(zip(performance.summary.index, records(performance.summary), strict=True))
    if performance.by_class is not None and performance.confusion is not None:
        by_class = performance.by_class.assign(predicted_as=performance.confusion.to_numpy().tolist())
        return result | {"by_class": records(by_class.reset_index())}
    return result


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a table, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def solver_name(analysis: Analysis) -> str:
    solver = analysis.fit.settings.solver
    return solver if isinstance(solver, str) else getattr(solver, "__name__", type(solver).__name__)


def best_supports(analysis: Analysis) -> list[dict[str, Any]]:
    """The rival signatures that the solver lists, by name."""
    fit = analysis.fit
    return [
        {
            "objective": float(each["objective"]),
            "selected": [analysis.names[j] for j in fit.variables[each["support"]]],
        }
        for each in fit.solution.details.get("best_supports", ())
    ]


def gross_cells(analysis: Analysis) -> list[dict[str, Any]]:
    """The cells that look mistyped, by name."""
    if (cells := analysis.fit.cells) is None:
        return []
    return [
        {"sample": str(analysis.sample_names[i]), "variable": analysis.names[j], "value": float(value)}
        for i, j, value in zip(cells.rows, cells.columns, cells.values, strict=True)
    ]


def _copies(analysis: Analysis) -> list[Indices]:
    """The sets of copies that were kept together. A plain fit that met none is spared the full search for them."""
    was_split = analysis.assessment or analysis.stability or analysis.evidence
    return analysis.copies if was_split or analysis.fit.n_copied else []


def measure_name(measure: str) -> str:
    """What people call a measure, such as "r2", or "r2_NAME" for one of several responses."""
    if measure in MEASURES:
        return MEASURES[measure]
    kind, _, which = measure.partition("_")
    return f"{MEASURES[kind]} of {which}" if kind in MEASURES else f"{kind.capitalize()} {which}"


def notes(analysis: Analysis) -> list[str]:
    """How the data were read and prepared."""
    return [*analysis.notes, *describe(analysis.data, analysis.fit.preparation)]


def warnings(analysis: Analysis) -> list[str]:
    """What a reader must know before trusting the result."""
    fit, found = analysis.fit, []
    p_values = analysis.evidence.p_values if analysis.evidence else np.zeros(1)
    if fit.signal is False:
        found.append(NO_SIGNAL)
        if analysis.evidence and p_values[0] <= 0.05:
            found.append(
                f"The permutation test disagrees (p = {p_values[0]:.2g}): there may be a weak signal."
            )
    elif analysis.evidence and analysis.evidence.null.shape[1] < 19:
        found.append("With fewer than 19 permutations, no p-value can reach 0.05.")
    elif len(weak := np.flatnonzero(p_values > 0.05)):
        found.append(
            f"The permutation test does not support direction {weak[0] + 1} (p = {p_values[weak[0]]:.2g})."
        )
    if fit.response is not None:
        found += fit.response.notes()
    if cells := gross_cells(analysis):
        places = listing(
            (f"{cell['variable']} = {cell['value']:g} in sample {cell['sample']}" for cell in cells), 5
        )
        outcome = (
            "The fit read each as its column's median." if fit.repaired else "The fit used them as they are."
        )
        found.append(
            f"Check these cells, which lie far beyond the rest of their columns: {places}. {outcome}"
        )
    if copies := _copies(analysis):
        sets = listing((" = ".join(map(str, analysis.sample_names[rows])) for rows in copies), 4)
        found.append(
            f"{sum(map(len, copies)):,} samples are copies of one another, exactly or nearly ({sets}). Copies stay "
            "together in every fold, subsample and permutation."
        )
    if not fit.solution.converged:
        found.append("The solver stopped at its limit, so a better answer may exist.")
    for result, part, outcome in (
        (analysis.assessment and analysis.assessment.stability, "fold", "scored as finding nothing"),
        (analysis.stability, "subsample", "not counted"),
        (analysis.evidence, "permutation", "counted against the direction"),
    ):
        if result and result.failures:
            found.append(
                f"The fit failed on {count(len(result.failures), part)}, {outcome}: {result.failures[0]}"
            )
    return found
