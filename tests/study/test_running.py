"""Failures, resuming, and the ways to run, through real processes."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from click.testing import CliRunner

from sparsegev import InputError, run_study
from sparsegev.cli import main
from sparsegev.study.run import count_tasks
from sparsegev.study.table import read_results

ONE = [{"scenario": "tang_c", "n": 60, "p": 12}]


def unruly(how):
    return {"name": "unruly:Unruly", "label": how, "options": {"how": how}, "sparsity": 3}


def run(config, out=None, **options):
    return run_study(config, out, report=False, **options)


def assert_same(first, second):
    first, second = (
        table.drop(columns="time").sort_values(["n", "solver", "replicate"], ignore_index=True)
        for table in (first, second)
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_failures_become_rows_and_are_retried(config, folder):
    bad = ["raise", "quit", "scribble", "print", "hang", "kill"]
    solvers = [*map(unruly, bad), {"name": "ridge", "sparsity": 3}, "splicing"]
    path = config(data=ONE, solvers=solvers, replicates=1, time_limit=1, metrics=["size", "unruly:fragile"])
    table = run(path, folder / "out").set_index("solver")
    assert table["status"].tolist() == [
        "error",
        "error",
        "error",
        "ok",
        "timeout",
        "crashed",
        "unsupported",
        "ok",
    ]
    assert table.at["raise", "reason"] == "ZeroDivisionError: no luck"
    assert "read-only" in table.at["scribble", "reason"]
    assert "time limit of 1 s" in table.at["hang", "reason"]
    assert "signal 9" in table.at["kill", "reason"]
    assert "metric unruly:fragile failed" in table.at["splicing", "reason"]
    assert table.at["splicing", "size"] > 0
    assert not is_running((folder / "hanging").read_text())

    (folder / "cured").touch()
    table = run(path, folder / "out").set_index("solver").drop("ridge")
    assert (table["status"] == "ok").all() and (table["reason"] == "").all() and (table["fragile"] == 1).all()


def test_a_death_that_an_earlier_task_caused_blames_nobody(config):
    assert run(config(data=ONE, solvers=[unruly("poison")]))["status"].tolist() == ["ok", "ok"]


@pytest.mark.usefixtures("in_process")
def test_only_new_work_runs_after_a_torn_line(config, folder):
    out = folder / "out"
    run(config(), out, replicates=1)
    journal = out / "results.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30])
    path = config(solvers=[{"label": "small", "sparsity": 2}, "splicing"])
    assert count_tasks(path, out, solvers=["splicing"]) == (4, 3)
    table = run(path, out)
    assert table.attrs["ran"] == 7 and len(table) == 8
    assert run(path, out).attrs["ran"] == 0
    assert_same(table, read_results(out))
    assert pd.read_csv(out / "results.csv")["objective"].tolist() == pytest.approx(
        table["objective"].tolist()
    )

    # Labels, order, spelt-out defaults, time limits and fewer metrics change no result.
    same = {"label": "renamed", "options": {"rule": "exact"}, "shrinkage": "auto", "cv": 5}
    data = [{"scenario": "tang_c", "n": [90, 60], "p": 12, "rho": 0}]
    assert count_tasks(config(solvers=[same], data=data, time_limit=9, metrics=["size"]), out) == (4, 0)
    for change in (
        {"seed": 1},
        {"test_samples": 50},
        {"metrics": ["size", "tpr"]},
        {"solvers": [{"cv": 4}]},
        {"solvers": [{"n_components": "auto"}]},
        {"solvers": [{"options": {"rule": "paper"}}]},
        {"data": [data[0] | {"noise": 2}]},
    ):
        assert count_tasks(config(**change), out) == (4, 4), change
    for target in ("sparsegev_solvers.splicing.Splicing.version", "sparsegev.study.cells.__version__"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(target, "next")
            assert count_tasks(config(), out) == (4, 4), target


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_study_resumes(config, folder, how):
    path, out = config(solvers=["splicing", unruly("hang")]), folder / "out"
    command = [sys.executable, "-m", "sparsegev", "bench", path, "--out", out]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as study:
        try:
            wait_until((folder / "hanging").exists)
            with pytest.raises(InputError, match="Another study is running"):
                run(path, out)
        finally:
            os.killpg(study.pid, getattr(signal, how))
        message = study.communicate(timeout=30)[1]
    if how == "SIGINT":
        assert study.returncode == 130 and "resumes" in message and "Traceback" not in message
        assert len(pd.read_csv(out / "results.csv")) == 1
    wait_until(lambda: not is_running((folder / "hanging").read_text()))
    assert read_results(out)["status"].tolist() == ["ok"]

    (folder / "cured").touch()
    table = run(path, out)
    assert table.attrs["ran"] == 7 and table["status"].tolist() == ["ok"] * 8
    assert len((out / "results.jsonl").read_text().splitlines()) == 8


@pytest.fixture
def scheduler(tmp_path):
    """The address of a scheduler with two worker processes, all on the loopback interface."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        yield cluster.scheduler_address


def test_every_way_to_run_gives_the_same_results(config, folder, scheduler, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    solvers = ["splicing", {"label": "cv", "tuning": "cv"}, unruly("random"), unruly("raise")]
    metrics = ["objective", "loss", "r2", "unruly:threads", "unruly:fingerprint"]
    alone = run(config(solvers=solvers, metrics=metrics))
    good = alone[alone["status"] == "ok"]
    assert len(good) == 12 and (good["threads"] == 1).all()
    assert (
        good["fingerprint"].nunique() == 4
        and (good.groupby(["n", "replicate"])["fingerprint"].nunique() == 1).all()
    )

    path = config(solvers=solvers[::-1], metrics=metrics)
    assert_same(alone, run(path, jobs=2))
    assert_same(alone, run(path, folder / "out", scheduler=scheduler))
    assert len((folder / "out/results.jsonl").read_text().splitlines()) == 16

    path = config(data=ONE, solvers=[unruly("exit"), unruly("hang"), "splicing"], replicates=1, time_limit=1)
    table = run(path, scheduler=scheduler)
    assert table["status"].tolist() == ["crashed", "timeout", "ok"] and "code 3" in table["reason"][0]


@pytest.mark.usefixtures("in_process")
def test_methods_groups_and_the_true_d(config):
    solvers = [{"label": "told"}, {"label": "one", "n_components": 1}]
    data = [
        {"scenario": "tang_a", "n": 100, "p": 12},
        {"scenario": "spiked", "n": 300, "p": 30, "s": 4, "d": 2, "spike": 20},
        {"scenario": "mohammed", "p": 20, "groups": True, "label": "asked"},
        {"scenario": "mohammed", "p": 20},
        {"scenario": "unruly:Wandering", "n": 100, "weights": [1, 2, 3]},
    ]
    metrics = ["dimension", "exact_recovery", "r2", "explained_variance", "unruly:groups"]
    table = run(config(data=data, solvers=solvers, metrics=metrics, replicates=1))
    assert (table["reason"] == "").all()
    assert table["dimension"].tolist() == [2, 1, 2, 1] + [1] * 6
    told = table[table["solver"] == "told"].set_index("data")
    assert told.at["spiked", "exact_recovery"] == 1
    assert told.at["spiked", "explained_variance"] == pytest.approx(21 + 11, rel=0.25)
    assert told["groups"].dropna().to_dict() == {"asked": 5}
    assert told["r2"].notna().tolist() == [True, False, True, True, False]


@pytest.mark.usefixtures("in_process")
def test_the_command(config, folder):
    def bench(*arguments):
        return CliRunner().invoke(main, ["bench", str(path), *arguments])

    path, out = config(solvers=["splicing", unruly("raise")]), folder / "out"
    assert bench("--dry-run", "--out", out).output == "8 tasks: 0 done, 8 to run.\n" and not out.exists()
    assert "Did you mean 'raise'" in bench("--out", out, "--solver", "rais").output
    assert "not both" in bench("--out", out, "--jobs", "2", "--scheduler", "unused").output
    result = bench("--out", out, "--solver", "raise", "--replicates", "1")
    assert result.exit_code == 0 and "raise, 2 x error: ZeroDivisionError" in result.output
    assert "ZeroDivisionError" in (out / "report.html").read_text()

    # A user's figure stays, and so does a table that the user has edited.
    (out / "figures").mkdir(exist_ok=True)
    (out / "figures" / "study-01-mine.pdf").write_text("precious")
    path = config(data=ONE, replicates=1, metrics=["size", "accuracy"])
    assert "No accuracy in 1 tasks (tang_c): It does not" in bench("--out", out, "--rerun", "splicing").output
    assert (out / "figures" / "study-01-mine.pdf").read_text() == "precious"
    (out / "summary.tex").write_text("precious")
    assert "would replace summary.tex" in bench("--out", out).output

    (folder / "results.csv").write_text("precious")
    assert "would replace results.csv" in bench("--out", folder).output
    assert (folder / "results.csv").read_text() == "precious"
