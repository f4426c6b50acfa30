import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsegev.report.study.latex import latex
from sparsegev.report.study.page import write_report
from sparsegev.report.study.ranking import Ranking
from sparsegev.report.study.statistics import Results
from sparsegev.report.study.tables import paper_table
from sparsegev.report.study.views import fixed_problems, option_curves, setting_curves
from sparsegev.study.table import results_table

NASTY = "=<script>$x_{$"


def study(parameters, solvers=("first", NASTY), replicates=12):
    """A manifest and its table. The second solver fails in replicate 0."""
    rng, cells, records = np.random.default_rng(0), [], {}
    for values in parameters:
        for solver in solvers:
            cells.append({"key": str(len(cells)), "data": NASTY, "parameters": values, "solver": solver})
            cells[-1]["replicates"] = replicates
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
        "notes": {},
        "higher_is_better": {"exact_recovery": True, "loss": False},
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
    views = [(x, part.index.tolist()) for x, part in setting_curves(settings)]
    assert views == [("n", [0, 1, 2]), ("p", [3, 4, 5]), (None, [6])]


@pytest.mark.parametrize("replicates", [1, 5])
def test_the_report_is_offline_and_keeps_text_as_text(tmp_path, replicates):
    manifest, table = study([{"noise": noise} for noise in (0, 0.1, 10)], replicates=replicates)
    write_report(table, manifest, tmp_path)

    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "3 tasks failed" in page
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image"}
    figures = {f"figures/{path.name}" for path in (tmp_path / "figures").iterdir()}
    assert figures == set(re.findall(r"figures/[^)]*", page))
    assert len(figures) == 4 + (replicates > 1)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert len(summary) == 3 * 2 * 3 and set(summary["solver"]) == {"first", f"'{NASTY}"}
    assert r"\textless{}script\textgreater{}\$x\_\{\$" in (tmp_path / "summary.tex").read_text()


def test_a_swept_option_is_an_axis():
    cells = {f"a k={k} rule={r}": {"entry": "a", "swept": {"k": k, "rule": r}} for k in (1, 2) for r in "xy"}
    cells["b"] = {"entry": "b", "swept": {}}
    [(option, rows)] = option_curves(pd.DataFrame({"solver": list(cells)}), cells)
    assert option == "k" and rows["solver"].tolist() == ["a rule=x", "a rule=y"] * 2 + ["b"]
    assert rows["x"].fillna(0).tolist() == [1, 1, 2, 2, 0]


def test_objectives_are_compared_on_the_draws_that_all_solved():
    found = {"quick-0": (1.0, None), "exact-0": (2.0, 2.0), "quick-1": (9.0, None), "wider-0": (5.0, None)}
    records = {
        key: {
            "status": "ok",
            "problem": "M",
            "objective": objective,
            "upper_bound": bound,
            "metrics": {"time": 1},
        }
        | dict.fromkeys(("size", "budget", "given_size"), 5 if key == "wider-0" else 3)
        for key, (objective, bound) in found.items()
    }
    cells = {
        name: {"key": name, "data": "x", "parameters": {}, "solver": name}
        for name in ("quick", "exact", "wider")
    }
    table = results_table({"metrics": ["time"], "cells": list(cells.values()), "replicates": 2}, records)
    [(name, means)] = fixed_problems(Results.of(table), cells)
    assert name == "x, s=3" and means[["objective", "optimum"]].to_numpy().tolist() == [[1, 2], [2, 2]]


def test_ranks_agree_with_scipy_and_the_published_critical_difference():
    table = study([{"n": n} for n in range(14)], solvers=list("abcd"), replicates=2)[1]
    ranking = Ranking.of(Results.of(table).summary(), list("abcd"), {"loss": False})
    losses = table.groupby(["n", "solver"])["loss"].mean().unstack()
    assert ranking.table()["mean_rank"].tolist() == pytest.approx(stats.rankdata(losses, axis=1).mean(axis=0))
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)  # Demsar (2006): 4 methods, 14 sets


def table_of(parameters, solvers):
    results = Results.of(study(parameters, solvers, replicates=3)[1])
    summary = results.summary()
    return summary, paper_table(summary, results.settings, results.solvers, {"loss": False})


def test_the_table_has_even_decimals_and_marks_the_best():
    summary, table = table_of([{"n": 10}, {"n": 20}], list("abc"))
    losses = summary[summary["metric"] == "loss"].groupby("setting")["mean"]
    for row, (_, means) in zip(table.blocks["Loss"], losses, strict=True):
        assert [each.mean for each in row.estimates] == [f"{mean:.2f}" for mean in means]
        assert [each.best for each in row.estimates] == list(means == means.min())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize(("points", "extra"), [(10, 0), (12, 8)])
def test_a_large_table_compiles_and_fits_the_page(tmp_path, points, extra):
    solvers = [NASTY, "IL-1β", "W" * 40, *(f"natural_ssir penalty={k / 7}" for k in range(6))]
    parameters = [{"n": 1000 * n} | {f"long_name_{k}": 0.125 for k in range(extra)} for n in range(45)]
    (tmp_path / "summary.tex").write_text(latex(table_of(parameters, solvers)[1]), encoding="utf-8")
    paper = rf"\documentclass[{points}pt]{{article}}"
    paper += r"\usepackage{booktabs}\begin{document}\input{summary}\end{document}"
    done = subprocess.run(["pdflatex", "-halt-on-error", paper], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout
