"""The folder that holds an analysis: the model, the report and its tables."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsegev import plots
from sparsegev.analysis import Analysis
from sparsegev.report import summary
from sparsegev.report.folder import RECORD, fit_folder
from sparsegev.report.page import render_page
from sparsegev.report.values import versions
from sparsegev.tables import write_table, write_text

ROWS = 120
TABLES = ("variables", "scores", "tuning", "assessment", "predictions", "stability", "permutations")
FILES = ("report.html", "model.json", "summary.json", *(f"{name}.csv" for name in TABLES))


def write_report(analysis: Analysis, folder: str | Path, record: dict[str, Any] | None = None) -> Path:
    """Write report.html, model.json, summary.json and the tables as CSV. Return the path of the page.

    A failure leaves an earlier report in the folder whole. `record` adds to the settings that are recorded.
    """
    folder, tables, result = Path(folder), _tables(analysis), summary.summary(analysis) | (record or {})
    result["files"] = [*FILES[:3], *(f"{name}.csv" for name in tables), RECORD]
    with fit_folder(folder).writing() as stage:
        for name, table in tables.items():
            write_table(table, stage / f"{name}.csv")
        analysis.model.save(stage / "model.json")
        write_text(stage / "summary.json", json.dumps(result, indent=2) + "\n")
        write_text(stage / "report.html", _page(analysis, result["files"], record or {}))
    return folder / "report.html"


def require_room(folder: Path, inputs: Iterable[Path], unwritten: Iterable[str] = ()) -> None:
    """Refuse, before any long work, a folder in which the report would replace an input or a user's file.

    `unwritten` names those of `TABLES` that this report will not have.
    """
    fit_folder(folder).require_room(set(FILES) - {f"{name}.csv" for name in unwritten}, inputs)


def _tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    fit, data = analysis.fit, analysis.data
    samples = np.arange(1, data.n + 1) if analysis.ids is None else analysis.ids
    scores: dict[str, Any] = {"sample": samples} | ({} if data.y is None else {"observed": data.y})
    parts = [data.X] if data.split is None else [data.X[:, : data.split], data.X[:, data.split :]]
    scores |= dict(analysis.model.apply(*parts).filter(regex=r"^(second_)?score_").items())
    tables = {"variables": analysis.variables, "scores": pd.DataFrame(scores)}
    if fit.tuning.curves:
        tables["tuning"] = analysis.tuning_curves
    if assessment := analysis.assessment:
        tables["assessment"] = assessment.summary
        tables["predictions"] = assessment.predictions.assign(
            sample=samples[assessment.predictions["sample"]]
        )
    if stability := analysis.selections:
        tables["stability"] = stability.table(analysis.names, fit.support)
    if analysis.evidence:
        tables["permutations"] = analysis.evidence.table()
    return tables


def _figures(analysis: Analysis) -> dict[str, list[tuple[Any, str]]]:
    """For each section, its axes and their captions."""
    fit, response = analysis.fit, analysis.fit.response
    figures: dict[str, list[tuple[Any, str]]] = {
        name: [] for name in ("samples", "held", "choice", "steady", "null")
    }
    shown = range(1, min(fit.solution.d, 4) + 1)
    if response and response.categorical:
        caption = "The training samples by class, over the decision regions of the directions shown."
        figures["samples"].append((plots.plot_scores(analysis), caption))
    elif not response or fit.solution.d > 1:
        figures["samples"].append((plots.plot_scores(analysis), "The scores of the training samples."))
    for k in shown if response and not response.categorical else ():
        caption = f"The response against direction {k} in the training samples, with a smooth."
        figures["samples"].append((plots.plot_response(analysis, direction=k), caption))
    if analysis.assessment and response:
        caption = (
            "Where each class is put when held out."
            if response.categorical
            else "Held-out predictions, from the first repeat."
        )
        figures["held"].append((plots.plot_predictions(analysis), caption))
    selective = len(fit.support) < len(fit.variables)
    if analysis.stability or (analysis.selections and selective):
        figures["steady"].append((plots.plot_stability(analysis), "The variables chosen most often."))
    if len(fit.support) > 1:
        caption = "Correlations among the leading variables of the signature."
        figures["steady"].append((plots.plot_correlations(analysis), caption))
    if fit.tuning.curves:
        folds = fit.tuning.curve.losses.shape[1] > 1
        caption = (
            "The tuning curve; lower is better." + " Bands are one standard error over the folds." * folds
        )
        figures["choice"].append((plots.plot_tuning(analysis), caption))
    if len({len(solution.support) for solution in fit.tuning.path}) > 1:
        caption = "The leading variables along the path. Darker is a larger loading; the line is the tuner's choice."
        figures["choice"].append((plots.plot_path(analysis), caption))
    for k in shown if analysis.evidence else ():
        figures["null"].append(
            (plots.plot_permutations(analysis, direction=k), f"The test of direction {k}.")
        )
    return figures


def _page(analysis: Analysis, files: list[str], record: dict[str, Any]) -> str:
    fit, assessment, found = analysis.fit, analysis.assessment, analysis.fit.signal is not False
    cards = [
        ("Variables", f"{len(fit.support):,}", f"of {fit.p:,}"),
        ("Directions", str(fit.solution.d), ""),
    ] * found
    for measure, row in assessment.summary.head(3).iterrows() if assessment else ():
        interval = f"held out; {row['low']:.2f} to {row['high']:.2f}"
        cards.append((summary.measure_name(measure), f"{row['mean']:.2f}", interval))
    rivals = [
        (f"{each['objective']:.6g}", ", ".join(each["selected"])) for each in summary.best_supports(analysis)
    ]
    settings = analysis.settings | {"groups": "given" if fit.settings.groups is not None else None}
    for part in record.values():
        settings |= {name: value for name, value in part.items() if value}
    return render_page(
        "fit.html",
        title=summary.title(analysis),
        subtitle=summary.headline(analysis) if found else "No signal was found",
        analysis=analysis,
        say=summary,
        found=found,
        cards=cards,
        rows=ROWS if len(fit.support) <= ROWS else ROWS // 4,
        figures=_figures(analysis),
        rivals=pd.DataFrame(rivals, columns=["Objective", "Variables"]),
        settings={
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in settings.items()
            if value is not None
        },
        versions=versions(("numpy", "scipy", "pandas", "matplotlib")),
        files=files[1:],
    )
