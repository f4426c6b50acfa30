"""The folder that holds an analysis: the model, the report and its tables."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from sparsegev.analysis import Analysis
from sparsegev.analysis.targets import observed_columns
from sparsegev.report import facts, readable, summary
from sparsegev.report.folder import RECORD, fit_folder
from sparsegev.report.galleries import galleries
from sparsegev.report.page import render_page
from sparsegev.report.values import versions
from sparsegev.tables import write_table, write_text

ROWS = 120
TABLES = (
    "variables",
    "scores",
    "tuning",
    "assessment",
    "predictions",
    "survival",
    "stability",
    "permutations",
)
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
    samples = analysis.sample_names
    scores: dict[str, Any] = {"sample": samples}
    if data.y is not None:
        scores |= observed_columns(data.y, data.y_names)
    for prefix, table in zip(("score", "second_score"), analysis.scores, strict=False):
        scores |= {f"{prefix}_{k}": column for k, column in enumerate(table.T, 1)}
    tables = {"variables": analysis.variables, "scores": pd.DataFrame(scores)}
    if fit.tuning.curves:
        tables["tuning"] = analysis.tuning_curves
    if assessment := analysis.assessment:
        tables["assessment"] = assessment.summary
        tables["predictions"] = assessment.predictions.assign(
            sample=samples[assessment.predictions["sample"]]
        )
        if assessment.survival_curves is not None:
            tables["survival"] = assessment.survival_curves
    if stability := analysis.selections:
        tables["stability"] = stability.table(analysis.names, fit.support)
    if analysis.evidence:
        tables["permutations"] = analysis.evidence.table()
    return tables


def _page(analysis: Analysis, files: list[str], record: dict[str, Any]) -> str:
    fit, assessment, found = analysis.fit, analysis.assessment, analysis.fit.signal is not False
    cards: list[tuple[str, str | None, str]] = []
    if found:
        size = ("Variables", f"{len(fit.support):,}", f"of {fit.p - len(fit.covariates):,}")
        cards += [size, ("Directions", str(fit.solution.d), "")]
    if assessment:
        cards += readable.cards(assessment)
    rivals = [
        (f"{each['objective']:.6g}", ", ".join(each["selected"])) for each in summary.best_supports(analysis)
    ]
    settings = analysis.settings | {"groups": "given" if fit.settings.groups is not None else None}
    for part in record.values():
        settings |= {name: value for name, value in part.items() if value}
    return render_page(
        "fit.html",
        title=facts.title(analysis),
        subtitle=facts.headline(analysis) if found else "No signal was found",
        analysis=analysis,
        warnings=summary.warnings(analysis),
        say=facts,
        readable=readable,
        found=found,
        cards=cards,
        rows=ROWS if len(fit.support) <= ROWS else ROWS // 4,
        figures=galleries(analysis),
        rivals=pd.DataFrame(rivals, columns=["Objective", "Variables"]),
        settings={
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in settings.items()
            if value is not None
        },
        versions=versions(("numpy", "scipy", "pandas", "matplotlib")),
        files=files[1:],
    )
