"""What an analysis found: as plain data for JSON, and in words for the terminal and the page."""

import json
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis import Analysis, Assessment
from sparsegev.errors import listing
from sparsegev.report.values import cell, count, versions

NO_SIGNAL = (
    "No signal was found: the best variables are no better than chance would give among so many. "
    "Do not read them as a finding."
)
WIDE = 3  # directions above which a table has no room for both kinds of loading
MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "r2": "R²",
    "explained_variance": "Share of variance",
}
CRITERIA = {
    "criterion": "penalised likelihood",
    "cv": "held-out error",
    "dcor": "held-out distance correlation",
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
        "constant": [names[j] for j in fit.constant],
        "twins": {names[copy]: names[kept] for copy, kept in fit.twins.items()},
        "notes": analysis.notes,
        "variables": _records(analysis.variables),
    }
    if assessment:
        measures = json.loads(assessment.summary.to_json(orient="index", double_precision=15))
        result["assessment"] = {"folds": assessment.folds, "repeats": len(assessment.repeats), **measures}
    if stability := analysis.selections:
        table = stability.table(names, fit.support)
        frequency = dict(zip(table["variable"], table["frequency"].tolist(), strict=True))
        result["stability"] = {"fits": len(stability.supports), "on": stability.parts, "frequency": frequency}
    if evidence := analysis.evidence:
        result["permutation_test"] = {
            "permutations": evidence.null.shape[1],
            "permuted": evidence.scheme,
            "p_values": evidence.p_values.tolist(),
        }
    return result | {"settings": analysis.settings, "versions": versions()}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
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


def title(analysis: Analysis) -> str:
    subject = f"{analysis.response} in " if analysis.fit.response else ""
    return f"Sparse {analysis.fit.settings.method.upper()} of {subject}{analysis.source}"


def headline(analysis: Analysis) -> str:
    fit = analysis.fit
    return f"{count(len(fit.support), 'variable')} in {count(fit.solution.d, 'direction')}"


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


def data_facts(analysis: Analysis) -> dict[str, str]:
    """How the data were read."""
    fit, data, names = analysis.fit, analysis.data, analysis.names
    shape = f"{count(data.n, 'sample')} x {count(data.p, 'variable')}"
    if data.split is not None:
        shape += f" ({data.split:,} in the first table, {data.p - data.split:,} in the second)"
    if data.batches is not None:
        shape += f", in {len(np.unique(data.batches)):,} batches"
    facts = {"Data": shape}
    if response := fit.response:
        facts["Response"] = f"{analysis.response}, read as {response.describe()}"
        if fit.settings.method != "lda" and response.levels.dtype.kind in "fiu":
            other = "continuous" if response.categorical else "categorical"
            facts["Response"] += f". To override: --response-type {other}"
    if len(fit.constant):
        facts["Constant"] = f"{listing(names[j] for j in fit.constant)} (set aside)"
    if fit.twins:
        twins = sorted(fit.twins.items(), key=lambda pair: pair[1] not in fit.support)
        facts["Twins"] = listing((f"{names[copy]} = {names[kept]}" for copy, kept in twins), 6)
        facts["Twins"] += " (copies up to units; the first of each pair is set aside)"
    if len(fit.variables) < data.p - len(fit.constant) - len(fit.twins):
        facts["Screening"] = f"kept {count(len(fit.variables), 'variable')}"
    if analysis.notes:
        facts["Notes"] = " ".join(analysis.notes)
    return facts


def fit_facts(analysis: Analysis) -> dict[str, str]:
    """How the model was found."""
    tuning, solution = analysis.fit.tuning, analysis.fit.solution
    how = solver_name(analysis)
    if tuning.criterion:
        folds = tuning.curve.losses.shape[1]
        how += f", tuned by {CRITERIA.get(tuning.criterion, tuning.criterion)}" + f" in {folds} folds" * (
            folds > 1
        )
    facts = {"Solver": how + f", with shrinkage {tuning.shrinkage:g}" * bool(tuning.shrinkage)}
    facts["Objective"] = f"{solution.objective:.5g} on the training samples"
    if (bound := solution.upper_bound) is not None:
        gap = bound - solution.objective
        verdict = "proved optimal" if gap <= 1e-9 * abs(bound) else f"gap {gap:.3g}"
        facts["Upper bound"] = f"{bound:.5g} ({verdict})"
    elif "gap" in solution.details and solution.converged:
        facts["Upper bound"] = "none for this objective: the search is proved optimal for the shrunk one"
    return facts


def direction_table(analysis: Analysis) -> pd.DataFrame:
    """A row for each direction."""
    fit, assessment = analysis.fit, analysis.assessment
    name = "Training correlation" if fit.settings.method == "cca" else "Eigenvalue (training)"
    table = pd.DataFrame({"Direction": np.arange(1, fit.solution.d + 1), name: fit.solution.eigenvalues})
    if "explained_variance_ratio" in fit.summary:
        table["Share of variance (training)"] = fit.summary["explained_variance_ratio"]
    if fit.settings.method == "cca" and assessment:
        table["Held-out correlation"] = assessment.summary["mean"].to_numpy()
    if analysis.evidence:
        table["Permutation p"] = analysis.evidence.p_values
    return table


def signature_table(analysis: Analysis, limit: int, substitutes: int) -> pd.DataFrame:
    """The leading variables, for reading."""
    variables, d = analysis.variables.head(limit), analysis.fit.solution.d
    table = variables.filter(["variable", "table"]).rename(columns=str.capitalize)
    for prefix, heading in [("loading", "Raw")] * (d <= WIDE) + [("standardized", "Std.")]:
        headings = [heading + f" {k}" * (d > 1) for k in range(1, d + 1)]
        table[headings] = _aligned(variables.filter(like=f"{prefix}_"))
    if variables["drop_cost"].notna().any():
        table["Drop cost"] = variables["drop_cost"].map("{:.1%}".format)
    if stability := analysis.selections:
        table["Chosen"] = [f"{share:.0%}" for share in stability.frequency[variables.index]]
    if "substitute_1" in variables and variables["substitute_1"].notna().any():
        table[f"Closest substitute{'s' * (substitutes > 1)}"] = [
            ", ".join(
                f"{row[f'substitute_{k}']} ({row[f'correlation_{k}']:.2f})"
                for k in range(1, substitutes + 1)
                if row.get(f"substitute_{k}") is not None
            )
            for row in _records(variables)
        ]
    return table


def _aligned(loadings: pd.DataFrame) -> pd.DataFrame:
    """Loadings as text, with their decimal points in line unless their units are too far apart."""
    sizes = np.log10(loadings.abs().max(axis=1).clip(lower=1e-300))
    decimals = 2 - int(np.floor(sizes.median()))
    if sizes.max() - sizes.min() > 2 or not 0 <= decimals <= 6:
        return loadings.map(cell)
    return loadings.map(lambda value: f"{value:z.{decimals}f}")


def signature_key(analysis: Analysis) -> str:
    """What the columns of the signature mean."""
    key = "Raw: loading in the variable's units. Std.: loading per standard deviation."
    if analysis.fit.solution.d > WIDE:
        key = "Std.: loading per standard deviation; --json and variables.csv have the raw ones too."
    if analysis.variables["drop_cost"].notna().any():
        key += " Drop cost: share of the objective lost by refitting without it."
    if stability := analysis.selections:
        key += f" Chosen: in what share of {len(stability.supports)} {stability.parts}."
    if "substitute_1" in analysis.variables:
        key += " Substitute: most correlated of those not chosen."
    return key


def measure_name(measure: str) -> str:
    return MEASURES.get(measure, measure.replace("_", " ").capitalize())


def performance_table(assessment: Assessment) -> pd.DataFrame:
    """A row for each held-out measure, as text."""
    rows = [
        {
            "Measure": measure_name(measure),
            "Held out": f"{row['mean']:.3f}",
            "95% interval": f"{row['low']:.2f} to {row['high']:.2f}",
            "SD over repeats": None if np.isnan(row["sd"]) else f"{row['sd']:.3f}",
            "Chance": None if np.isnan(row["chance"]) else f"{row['chance']:.2f}",
        }
        for measure, row in assessment.summary.iterrows()
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def assessment_words(analysis: Analysis) -> str:
    assert analysis.assessment is not None
    design = f"{len(analysis.assessment.repeats)} x {analysis.assessment.folds}-fold nested cross-validation"
    return design + ", with each batch kept whole" * (analysis.data.batches is not None)


def stability_words(analysis: Analysis) -> str:
    stability = analysis.selections
    assert stability is not None
    frequency, size = stability.frequency, np.median([len(support) for support in stability.supports])
    steady = np.count_nonzero(frequency[analysis.fit.support] >= 0.5)
    return (
        f"Fits to {len(stability.supports)} {stability.parts} drew on "
        f"{count(len(frequency.nonzero()[0]), 'variable')}, {size:,.0f} in a typical fit. At least half of the fits "
        f"chose {steady:,} of the signature's {len(analysis.fit.support):,}."
    )
