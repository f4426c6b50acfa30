import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsegev.report.study import _views, write_report
from sparsegev.report.study.statistics import Results
from sparsegev.study.table import results_table

NASTY = "=<script>$x_{$"


def study(parameters, solvers=("first", NASTY), replicates=12):
    """A manifest and its table. The second solver fails in replicate 0."""
    rng, cells, records = np.random.default_rng(0), [], {}
    for values in parameters:
        for solver in solvers:
            cells.append({"key": str(len(cells)), "data": NASTY, "parameters": values, "solver": solver})
            for k in range(replicates):
                metrics = {"exact_recovery": float(rng.random() < 0.7), "loss": 5 + rng.random(), "time": 0.1}
                record = {"status": "ok", "reason": "", "metrics": metrics, "problem": "", "objective": 1}
                failure = {"status": "error", "reason": NASTY}
                records[f"{cells[-1]['key']}-{k}"] = (
                    failure if solver == NASTY and not k else record | {"size": 1, "budget": 1}
                )
    manifest = {
        "title": NASTY,
        "config": {"metrics": []},
        "versions": {},
        "cells": cells,
        "replicates": replicates,
    }
    manifest["metrics"] = ["exact_recovery", "loss", "time"]
    return manifest, results_table(manifest, records)


def test_intervals_agree_with_scipy():
    table = study([{"n": 10}])[1]
    results = Results.of(table)
    summary, paired = results.summary().set_index(["solver", "metric"]), results.paired().set_index("metric")
    first, second = (table[table["solver"] == solver] for solver in ("first", NASTY))
    ends = ["low", "high"]
    wilson = stats.binomtest(int(first["exact_recovery"].sum()), 12).proportion_ci(method="wilson")
    assert summary.loc[("first", "exact_recovery"), ends].tolist() == pytest.approx(list(wilson))
    student = stats.ttest_1samp(first["loss"], 0).confidence_interval()
    assert summary.loc[("first", "loss"), ends].tolist() == pytest.approx(list(student))
    difference = stats.ttest_rel(second["loss"][1:], first["loss"][1:]).confidence_interval()
    assert paired.loc["loss", ends].tolist() == pytest.approx(list(difference))
    assert summary.loc[(NASTY, "loss"), ["tasks", "failed", "count"]].tolist() == [12, 1, 11]


def test_hold_outs_of_one_file_get_wider_intervals():
    plain, shared = (Results.of(study([values])[1]).summary() for values in ({"n": 10}, {"holdout": 0.25}))
    assert shared["se"][1] / plain["se"][1] == pytest.approx(np.sqrt(1 + 12 / 3))


def test_the_gap_is_to_the_best_with_the_same_problem_and_no_more_variables():
    found = {"a": ("M", 5, 5, 1.0), "b": ("M", 4, 5, 0.7), "c": ("M", 9, 9, 2.0), "d": ("other M", 5, 5, 3.0)}
    cells = [{"key": name, "data": "x", "parameters": {}, "solver": name} for name in found]
    records = {
        f"{name}-0": dict(zip(("problem", "size", "budget", "objective"), values, strict=True), status="ok")
        for name, values in found.items()
    }
    table = results_table({"metrics": ["objective_gap"], "cells": cells, "replicates": 1}, records)
    assert table["objective_gap"].tolist() == pytest.approx([0, 0.3, 0, 0])


def test_curves_cover_a_grid_that_is_not_a_product():
    settings = pd.DataFrame({"n": [1, 2, 3, 9, 9, 9, 7], "p": [5, 5, 5, 6, 7, 8, 1]})
    views = [(x, part.index.tolist()) for x, part in _views(settings)]
    assert views == [("n", [0, 1, 2]), ("p", [3, 4, 5]), (None, [6])]


@pytest.mark.parametrize("replicates", [1, 5])
def test_the_report_is_offline_and_keeps_text_as_text(tmp_path, replicates):
    manifest, table = study([{"noise": noise} for noise in (0, 0.1, 10)], replicates=replicates)
    (tmp_path / "figures").mkdir()
    for name in ("mine.pdf", "study-09-stale.pdf"):
        (tmp_path / "figures" / name).touch()
    write_report(table, manifest, tmp_path)

    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "3 tasks failed" in page
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image"}
    figures = {f"figures/{path.name}" for path in (tmp_path / "figures").iterdir()}
    assert figures == {"figures/mine.pdf", *re.findall(r"figures/[^)]*", page)}
    assert len(figures) == 3 + (replicates > 1)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert len(summary) == 3 * 2 * 3 and set(summary["solver"]) == {"first", f"'{NASTY}"}
    assert r"\textless{}script\textgreater{}\$x\_\{\$ &" in (tmp_path / "summary.tex").read_text()
