"""The tables of an analysis as people read them, in the terminal and on the page."""

import numpy as np
import pandas as pd

from sparsegev.analysis import Analysis, Performance
from sparsegev.analysis.targets import Pairs, Several
from sparsegev.errors import listing
from sparsegev.report.summary import measure_name, records
from sparsegev.report.values import cell

MAX_RAW, MAX_STANDARDIZED = 4, 2  # directions up to which a table has room for each one's loadings
TEXT = (
    "Variable",
    "Variables",
    "Measure",
    "Class",
    "Risk group",
    "High in",
    "Closest substitute",
    "Closest substitutes",
)
"""The columns that align to the left."""


def direction_table(analysis: Analysis) -> pd.DataFrame:
    """A row for each direction."""
    fit, assessment = analysis.fit, analysis.assessment
    table = pd.DataFrame({"Direction": np.arange(1, fit.solution.d + 1)})
    table[f"{analysis.fit.method.eigenvalue_name} (training)"] = fit.solution.eigenvalues
    if "explained_variance_ratio" in fit.summary:
        table["Share of variance (training)"] = fit.summary["explained_variance_ratio"]
    if assessment and isinstance(assessment.target, Pairs):
        table["Held-out correlation"] = assessment.summary["mean"].to_numpy()
    if analysis.evidence:
        table["Permutation p"] = analysis.evidence.p_values
    return table


def signature_table(analysis: Analysis, limit: int, substitutes: int) -> pd.DataFrame:
    """The leading variables."""
    variables = analysis.variables.head(limit)
    table = variables.filter(["variable", "table"]).rename(columns=str.capitalize)
    if "high_in" in variables:
        table = table.assign(**_class_columns(variables))
    table = table.assign(**_loading_columns(variables, analysis.fit.solution.d))
    if "p_value" in variables:
        table["p"] = [f"{p:.2g}" if p >= 1e-12 else "<1e-12" for p in variables["p_value"]]
    elif variables["drop_cost"].notna().any():
        table["Drop cost"] = variables["drop_cost"].map("{:.1%}".format)
    if stability := analysis.selections:
        table["Chosen"] = [f"{share:.0%}" for share in stability.frequency[variables.index]]
    if "substitute_1" in variables and variables["substitute_1"].notna().any():
        table["Closest substitutes" if substitutes > 1 else "Closest substitute"] = [
            ", ".join(
                f"{row[f'substitute_{k}']} ({row[f'correlation_{k}']:.2f})"
                for k in range(1, substitutes + 1)
                if row.get(f"substitute_{k}") is not None
            )
            for row in records(variables)
        ]
    return table


def _class_columns(variables: pd.DataFrame) -> dict[str, list[str]]:
    """The classes that each variable is high in, which are those above the widest gap between its class means."""
    labels, levels = [], []
    for _, row in variables.filter(regex="^mean_").iterrows():
        means = row.dropna().sort_values(ascending=False).rename(lambda name: name.removeprefix("mean_"))
        cut = np.diff(means).argmin() + 1
        high, low = means.iloc[:cut], means.iloc[cut:]
        labels.append(
            f"all but {listing(low.index, 3)}" if len(high) > 2 * len(low) else listing(high.index, 3)
        )
        levels.append((high.mean(), low.mean()))
    text = _aligned(pd.DataFrame(levels))
    return {"High in": labels, "Mean": list(text[0]), "Others": list(text[1])}


def _loading_columns(variables: pd.DataFrame, d: int) -> dict[str, pd.Series]:
    raw = _aligned(variables.filter(regex="^(loading|standard_error)_"))
    standardized, columns = variables.filter(regex="^standardized_"), {}
    suffixes = {k: f" {k}" if d > 1 else "" for k in range(1, d + 1)}
    if d <= MAX_RAW:
        for k, suffix in suffixes.items():
            columns[f"Raw{suffix}"] = raw.filter([f"loading_{k}", f"standard_error_{k}"]).agg(
                " ± ".join, axis=1
            )
    if d > MAX_STANDARDIZED:
        return columns | {"Std.": _aligned(np.sqrt((standardized**2).sum(axis=1)).to_frame())[0]}
    text = _aligned(standardized)
    return columns | {f"Std.{suffix}": text[f"standardized_{k}"] for k, suffix in suffixes.items()}


def _aligned(numbers: pd.DataFrame) -> pd.DataFrame:
    """Numbers as text, with their decimal points in line unless their units are too far apart."""
    sizes = np.log10(numbers.abs().max(axis=1).clip(lower=1e-300))
    decimals = 2 - int(np.floor(sizes.median()))
    if sizes.max() - sizes.min() > 2 or not 0 <= decimals <= 6:
        return numbers.map(cell)
    return numbers.map(lambda value: f"{value:z.{decimals}f}")


def signature_key(analysis: Analysis) -> str:
    """What the columns of the signature mean."""
    variables, d, key = analysis.variables, analysis.fit.solution.d, []
    if "high_in" in variables:
        key.append("Mean, Others: the average of the class means where the variable is high, and elsewhere.")
    if d <= MAX_RAW:
        key.append("Raw: loading in the variable's units.")
    if d <= MAX_STANDARDIZED:
        key.append("Std.: loading per standard deviation.")
    else:
        key.append("Std.: length of its loadings per standard deviation; --json and variables.csv list them.")
    if "standard_error_1" in variables:
        key.append("±: one standard error.")
    if "p_value" not in variables and variables["drop_cost"].notna().any():
        key.append("Drop cost: share of the objective lost by refitting without it.")
    if stability := analysis.selections:
        key.append(f"Chosen: in what share of {len(stability.supports)} {stability.parts}.")
    if "substitute_1" in variables:
        key.append("Substitute: most correlated of those not chosen.")
    return " ".join(key)


def class_mean_table(analysis: Analysis, limit: int) -> pd.DataFrame:
    """The leading variables' mean in every class."""
    variables = analysis.variables.head(limit)
    means = _aligned(variables.filter(regex="^mean_")).rename(
        columns=lambda name: name.replace("mean_", "In ", 1)
    )
    return variables[["variable"]].rename(columns=str.capitalize).join(means)


def performance_table(performance: Performance) -> pd.DataFrame:
    """A row for each held-out measure."""
    rows = [
        {
            "Measure": name,
            "Held out": _fixed(row["mean"], decimals),
            "95% interval": _interval(row["low"], row["high"], decimals),
            "SD over repeats": _fixed(row["sd"], decimals),
            "Chance": _fixed(row["chance"], decimals),
        }
        for name, row, decimals in _measures(performance)
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def covariate_table(performance: Performance) -> pd.DataFrame | None:
    """What the signature adds to the covariates, or None if there are none."""
    if "covariates_alone" not in performance.summary:
        return None
    return pd.DataFrame(
        {
            "Measure": name,
            "Covariates alone": _fixed(row["covariates_alone"], decimals),
            "Covariates and signature": _fixed(row["mean"], decimals),
            "Change": f"{row['change']:+.{decimals}f}",
            "95% interval": _interval(row["change_low"], row["change_high"], decimals),
        }
        for name, row, decimals in _measures(performance)
    )


def class_table(performance: Performance) -> pd.DataFrame | None:
    """Each class against the rest, or None if there are no classes."""
    if performance.by_class is None:
        return None
    table = pd.DataFrame({"Class": list(map(str, performance.by_class.index))})
    table["Samples"] = performance.by_class["samples"].to_numpy()
    for rate in ("sensitivity", "specificity"):
        rows = performance.by_class[[rate, f"{rate}_low", f"{rate}_high"]].to_numpy()
        table[f"{rate.capitalize()} (95% interval)"] = [
            None if np.isnan(share) else f"{share:.2f} ({_interval(low, high, 2)})"
            for share, low, high in rows
        ]
    return table


def risk_table(performance: Performance) -> pd.DataFrame | None:
    """The thirds of held-out risk, or None unless the response is censored times."""
    if performance.survival_curves is None:
        return None
    rows = []
    for group, curve in performance.survival_curves.groupby("risk_group", sort=False):
        halved = curve["time"][curve["survival"] <= 0.5]
        rows.append(
            {
                "Risk group": group,
                "Samples": curve["at_risk"].iloc[0],
                "Events": curve["events"].sum(),
                "Median time to event": cell(halved.iloc[0]) if len(halved) else "not reached",
            }
        )
    return pd.DataFrame(rows)


def performance_tables(performance: Performance) -> list[pd.DataFrame]:
    """All of those tables that apply."""
    makers = (performance_table, covariate_table, class_table, risk_table)
    return [table for make in makers if (table := make(performance)) is not None and len(table)]


def cards(performance: Performance) -> list[tuple[str, str | None, str]]:
    """The headline measures, each as a label, a value and a note."""
    return [
        (name, _fixed(row["mean"], decimals), f"held out; {_interval(row['low'], row['high'], decimals)}")
        for name, row, decimals in _measures(performance)[:3]
    ]


def _measures(performance: Performance) -> list[tuple[str, pd.Series, int]]:
    """Each measure that has a value: its name, its figures, and the decimals that they need."""
    measures = []
    for measure, row in performance.summary.dropna(subset="mean").iterrows():
        has_units = measure.startswith("rmse") and row["mean"] > 0
        decimals = max(2 - int(np.floor(np.log10(row["mean"]))), 0) if has_units else 3
        is_mean = measure == "r2" and isinstance(performance.target, Several)
        measures.append(("Mean R²" if is_mean else measure_name(measure), row, decimals))
    return measures


def _fixed(value: float, decimals: int) -> str | None:
    return None if np.isnan(value) else f"{value:z,.{decimals}f}"


def _interval(low: float, high: float, decimals: int) -> str | None:
    return None if np.isnan(low) else f"{_fixed(low, decimals)} to {_fixed(high, decimals)}"
