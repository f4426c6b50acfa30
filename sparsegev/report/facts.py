"""An analysis in words, for the terminal and the page."""

import numpy as np

from sparsegev.analysis import Analysis
from sparsegev.errors import listing
from sparsegev.preparation import table_names
from sparsegev.report.summary import notes, solver_name
from sparsegev.report.values import count

CRITERIA = {
    "criterion": "penalised likelihood",
    "average": "copying an average of cross-validated models with few variables",
    "cv": "held-out error",
    "dcor": "held-out distance correlation",
}
STEADY = 0.75  # the frequency from which the bound on false choices is quoted; it has no force at one half


def title(analysis: Analysis) -> str:
    subject = f"{analysis.response} in " if analysis.fit.response else ""
    return f"Sparse {analysis.fit.method.title} of {subject}{analysis.source}"


def headline(analysis: Analysis) -> str:
    fit = analysis.fit
    return f"{count(len(fit.support), 'variable')} in {count(fit.solution.d, 'direction')}"


def data_facts(analysis: Analysis) -> dict[str, str]:
    """How the data were read."""
    fit, data, names = analysis.fit, analysis.data, analysis.names
    facts = {"Data": _shape(analysis)}
    if response := fit.response:
        facts["Response"] = f"{analysis.response}, read as {response.describe()}"
        is_numeric = np.asarray(data.y).dtype.kind in "fiu" and response.kind in ("classes", "numbers")
        if is_numeric and {"classes", "numbers"} <= set(analysis.fit.method.responses):
            other = "continuous" if response.categorical else "categorical"
            facts["Response"] += f". To override: --response-type {other}"
    if len(fit.covariates):
        facts["Adjusted for"] = listing(dict.fromkeys(table_names(data, fit.covariates)), 12)
    if data.weights is not None:
        facts["Weights"] = f"given; the samples are worth {data.effective_n:,.0f} of equal weight"
    if len(constant := analysis.constant):
        facts["Constant"] = f"{listing(names[j] for j in constant)} (set aside)"
    if len(fit.explained):
        facts["Redundant"] = (
            f"{listing(names[j] for j in fit.explained)} (the covariates explain them wholly)"
        )
    if fit.twins:
        twins = sorted(fit.twins.items(), key=lambda pair: pair[1] not in fit.support)
        facts["Twins"] = listing((f"{names[copy]} = {names[kept]}" for copy, kept in twins), 6)
        facts["Twins"] += " (copies up to units; the first of each pair is set aside)"
    if len(fit.variables) < analysis.n_candidates:
        facts["Screening"] = f"kept {count(len(fit.variables), 'variable')}"
    if sentences := notes(analysis):
        facts["Notes"] = " ".join(sentences)
    return facts


def _shape(analysis: Analysis) -> str:
    data, tables = analysis.data, analysis.fit.method.tables(analysis.data)
    shape = f"{count(data.n, 'sample')} x {count(data.p - len(analysis.fit.covariates), 'variable')}"
    if len(tables) > 1:
        shape += f" ({len(tables[0]):,} in the first table, {len(tables[1]):,} in the second)"
    if data.batches is not None:
        shape += f", in {len(np.unique(data.batches)):,} batches"
    return shape


def fit_facts(analysis: Analysis) -> dict[str, str]:
    """How the model was found."""
    tuning, solution = analysis.fit.tuning, analysis.fit.solution
    facts = {"Solver": solver_name(analysis)}
    if tuning.criterion:
        facts["Solver"] += f", tuned by {CRITERIA.get(tuning.criterion, tuning.criterion)}"
        if (folds := tuning.curve.losses.shape[1]) > 1:
            facts["Solver"] += f" in {folds} folds"
    if tuning.shrinkage:
        facts["Solver"] += f", with shrinkage {tuning.shrinkage:.3g}"
    if analysis.fit.polish is not None:
        facts["Polished"] = "yes: a smooth model of the response revised the variables and directions"
    elif analysis.fit.response is not None and analysis.fit.response.kind == "numbers":
        facts["Polished"] = "no"
    facts["Objective"] = f"{solution.objective:.5g} on the training samples"
    if (bound := solution.upper_bound) is not None:
        gap = bound - solution.objective
        verdict = "proved optimal" if gap <= 1e-9 * abs(bound) else f"gap {gap:.3g}"
        facts["Upper bound"] = f"{bound:.5g} ({verdict})"
    elif "gap" in solution.details and solution.converged:
        facts["Upper bound"] = "none for this objective: the search is proved optimal for the shrunk one"
    return facts


def assessment_words(analysis: Analysis) -> str:
    assert analysis.assessment is not None
    design = f"{len(analysis.assessment.repeats)} x {analysis.assessment.folds}-fold nested cross-validation"
    if analysis.data.batches is not None:
        return f"{design}, with each batch kept whole"
    return f"{design}, with copies kept together" if analysis.copies else design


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


def certainty_words(analysis: Analysis) -> str:
    """How sure the choice of variables is: by the p-values if there are any, or else by stability selection."""
    if "p_value" in analysis.variables:
        return f"Each p-value allows for the variable's having been picked from {analysis.n_candidates:,}."
    lacking = "This fit has no standard errors or p-values that would allow for the selection."
    if (stability := analysis.stability) is None:
        return f"{lacking} For a bound on the number of false choices, add --stability 100."
    steady = np.flatnonzero((stability.frequency >= STEADY) & np.isfinite(stability.false_choices))
    if not len(steady):
        return f"{lacking} No variable was chosen in {STEADY:.0%} of the halves, so none is vouched for."
    bound, chosen = stability.false_choices[steady].max(), listing(analysis.names[j] for j in steady)
    if bound >= len(steady):
        return f"{lacking} The halves choose too large a share of the variables to bound the false choices."
    return (
        f"{lacking} In their place: at least {STEADY:.0%} of the halves chose {chosen}, and the expected number of "
        f"false choices among those is at most {bound:.2g}."
    )
