"""What rows say, stored directions, and the folder."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sparsegev
from sparsegev import InputError, Solution, Solver, fit_model, hookimpl, read_results, run_study
from sparsegev.core.registry import registry
from sparsegev.methods.sir import SIR
from sparsegev.study.plan import make_plan
from sparsegev.study.run import count_tasks

ONE = [{"scenario": "tang_c", "n": 80, "p": 12}]
COUNTED = {"name": "unruly:Counted", "label": "counted", "sparsity": 3, "shrinkage": 0}


def run(config, out=None, **options):
    return run_study(config, out, report=False, **options)


def calls(folder):
    """The number of fits since this was last asked."""
    count = len((folder / "calls").read_text().splitlines())
    (folder / "calls").write_text("")
    return count


@pytest.mark.usefixtures("in_process")
def test_rows_say_what_was_fitted_and_what_is_missing(config):
    solvers = [
        {"name": "lasso_sir", "options": {"penalty": [0.05, 0.2]}},
        {"name": "lasso_sir", "label": "tuned"},
        {"label": "ours", "shrinkage": [0.5, "auto"], "basis": "slices", "n_slices": 4, "tuning": "cv"},
        COUNTED,
        {"name": "exact", "sparsity": 3, "shrinkage": 0},
    ]
    data = [*ONE, {"scenario": "unruly:Wandering", "n": 80}]
    path = config(data=data, solvers=solvers, replicates=1, metrics=["r2", "accuracy"])
    table = run(path)
    rows = table[table["data"] == "tang_c"].set_index("solver")
    assert rows["penalty"][:2].tolist() == [0.05, 0.2] and rows.at["tuned", "penalty"] > 0
    assert rows.at["ours shrinkage=0.5", "shrinkage"] == 0.5
    cell = make_plan(path).cells[0][4]
    draw = cell.data.origin.draw(0)
    fit = fit_model(draw.train, draw.settings(cell.settings))
    described = rows.loc["ours shrinkage=auto", ["shrinkage", "basis", "n_slices", "criterion"]]
    assert described.tolist() == [fit.tuning.shrinkage, "slices", 4, "cv"]
    assert json.loads(rows.at["counted", "details"]) == {"steps": 7}
    assert rows.at["counted", "optimum"] == rows.at["exact", "objective"] > rows.at["counted", "objective"]
    assert set(rows["missing"]) == {"accuracy: It does not apply to a numeric response."}
    assert "r2: There are no held-out samples: the scenario's true basis changes" in table["missing"].iloc[-1]


@pytest.mark.usefixtures("in_process")
def test_a_new_metric_needs_no_refit_and_rerun_forces_one(config, folder):
    X = np.random.default_rng(0).lognormal(size=(60, 6))
    table = pd.DataFrame(X).add_prefix("g").assign(y=(X[:, 0] > X[:, 4]).astype(int))
    table.to_csv(folder / "a.csv", index=False)
    study = {
        "data": [*ONE, {"file": "a.csv", "response": "y", "transform": "log"}],
        "solvers": [COUNTED, {"estimator": "unruly:Line"}],
        "replicates": 1,
    }
    out = folder / "out"
    first = run(config(**study, metrics=["size"]), out)
    calls(folder)
    path = config(**study, metrics=[*registry().entries("metric"), "unruly:weight_of_first"])
    second = run(path, out)
    assert calls(folder) == 0 and second.attrs["remeasured"] == 4 and second["time"].equals(first["time"])

    assert count_tasks(path, out) == (4, 0) and count_tasks(path, out, rerun="counted") == (4, 2)
    fresh = run(path, out, rerun=["counted", "Line"])
    assert calls(folder) == 4 and fresh.attrs["remeasured"] == 0  # with two warm-ups
    pd.testing.assert_frame_equal(second.drop(columns="time"), fresh.drop(columns="time"))

    # A metric that reads more of the fit than is stored gets a new one.
    assert run(config(**study, metrics=["unruly:shrinkage_used"]), out)["shrinkage_used"].count() == 2
    assert calls(folder) > 0


def test_plugins_of_this_process_reach_two_workers(config):
    @dataclass(frozen=True)
    class Last(Solver):
        def solve(self, problem):
            return Solution.on_support(problem, np.arange(problem.p - problem.s, problem.p))

    class Plugin:
        @hookimpl
        def sparsegev_solvers(self):
            return {"last": Last}

        @hookimpl
        def sparsegev_methods(self):
            return {"mine": type("Mine", (SIR,), {})}

        @hookimpl
        def sparsegev_metrics(self):
            return {"least": lambda outcome: outcome.fit.support.min()}

    sparsegev.register(Plugin(), "in process")
    try:
        table = run(
            config(solvers=[{"name": "last", "sparsity": 2, "method": "mine"}], metrics=["least"]), jobs=2
        )
    finally:
        registry().manager.unregister(name="in process")
    assert table["reason"].tolist() == [""] * 4 and table["least"].tolist() == [10] * 4


@pytest.mark.parametrize(
    "name",
    [
        "results.csv",
        "report.html",
        "summary.tex",
        "manifest.json",
        "results.jsonl",
        "directions.jsonl",
        ".lock",
    ],
)
def test_a_users_file_is_a_refusal_before_any_work(config, folder, name):
    out = folder / "out"
    out.mkdir()
    (out / name).write_text('{"precious": 1}')
    with pytest.raises(InputError, match=name):
        run_study(config(), out)
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [(name, '{"precious": 1}')]


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens_whole(version):
    stored = Path(__file__).with_name(f"format-{version}")
    written, table = pd.read_csv(stored / "results.csv"), read_results(stored)
    for column in written.dropna(axis=1, how="all"):
        rows = written[column].notna()
        assert table.loc[rows, column].tolist() == pytest.approx(written.loc[rows, column].tolist()), column


@pytest.mark.usefixtures("in_process")
def test_a_folder_of_format_1_is_carried_on(folder):
    out = shutil.copytree(Path(__file__).with_name("format-1"), folder / "out")
    (out / "summary.csv").write_text("precious")
    manifest, before = json.loads((out / "manifest.json").read_text()), (out / "results.jsonl").read_bytes()
    with pytest.raises(InputError, match=r"would replace summary\.csv,"):
        run_study(manifest["config"], out)
    assert run(manifest["config"], out)["status"].tolist() == ["ok", "ok", "error", "error"]
    assert (out / "results.jsonl").read_bytes().startswith(before)
    assert (out / "summary.csv").read_text() == "precious"
    assert read_results(out / "sparsegev-0.1.0").equals(read_results(Path(__file__).with_name("format-1")))

    (out / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        run(manifest["config"], out)
