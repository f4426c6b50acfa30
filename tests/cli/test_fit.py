import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sparsegev import Settings, SparseSIR
from sparsegev.cli import main
from sparsegev.cli.fit import command
from sparsegev.cli.fit_config import key_types
from sparsegev.core.settings import Transform
from sparsegev.tables import Source


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((150, 8)), columns=list("abcdefgh"))
    table["y"] = table["a"] + table["b"] + 0.3 * rng.standard_normal(150)
    table.index = pd.Index([f"s{i}" for i in range(150)], name="id")
    table.to_csv("data.csv")
    return table


def fit(line, code=0):
    result = CliRunner().invoke(main, ["fit", *line.split()], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def fit_json(line):
    return json.loads(fit(f"{line} --json").stdout, parse_constant=pytest.fail)


def test_json_agrees_with_the_estimator(table):
    result = fit_json("data.csv --response y -d 2 -s 3 --n-slices 4 --shrinkage 0.1 --always-include h")
    sir = SparseSIR(2, 3, n_slices=4, shrinkage=0.1, always_include=["h"]).fit(table.iloc[:, :8], table["y"])
    assert (result["solver"], result["selected"], result["n_components"]) == ("splicing", ["a", "b", "h"], 2)
    assert result["eigenvalues"] == pytest.approx(sir.eigenvalues_)
    assert result["objective"] == pytest.approx(sir.objective_)
    assert "assessment" not in result


def test_the_output_says_how_the_data_were_read(table):
    table.assign(flat=0.1, twin=2 * table["a"]).to_csv("data.csv")
    text = " ".join(fit("data.csv --response y").stdout.split())
    for words in (
        "150 samples x 10",
        "--response-type categorical",
        "Constant flat",
        "twin = a",
        "2 variables in 1",
    ):
        assert words in text


def test_noise_is_not_presented_as_a_finding(table):
    table.assign(y=np.random.default_rng(5).standard_normal(150)).to_csv("data.csv")
    text = fit("data.csv --response y --out out --no-assess").stdout
    assert "No signal was found" in text
    assert "Signature" not in text
    assert "<h2>Signature" not in Path("out/report.html").read_text(encoding="utf-8")
    assert fit_json("data.csv --response y")["signal"] is False


def test_the_example_finds_its_true_variables():
    assert fit_json("--example tang_c")["selected"] == [f"x{j}" for j in range(8)]
    assert fit_json("--example spiked -d 1 -s 10")["method"] == "pca"


def test_lymphoma_needs_no_setting(real_data):
    result = fit_json(f"{real_data('lymphoma')} --response y")
    assert (result["n_components"], result["n_variables"], result["signal"]) == (2, 4026, True)


def test_a_plain_fit_imports_nothing_heavy():
    script = "import sys; from sparsegev.cli import main; main(standalone_mode=False); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, "fit", "data.csv", "--response", "y"]
    modules = set(subprocess.run(arguments, capture_output=True, check=True, text=True).stdout.split())
    assert "pandas" in modules
    assert not modules & {"sklearn", "matplotlib", "pydantic", "joblib", "rich", "numba", "cvxpy", "jinja2"}


def test_out_writes_an_assessed_report(table):
    result = fit_json("data.csv --response y --out out --stability 4 --permutations 3")
    assert result["assessment"]["r2"]["mean"] > 0.9
    assert result["stability"]["frequency"]["a"] == 1
    assert result["permutation_test"]["p_values"] == [0.25]
    saved = json.loads(Path("out/summary.json").read_text())
    assert {path.name for path in Path("out").iterdir()} == set(saved.pop("files"))
    assert saved == result
    held_out = pd.read_csv("out/predictions.csv")
    np.testing.assert_allclose(held_out["observed"], table["y"][held_out["sample"]])


@pytest.mark.parametrize("flags", ["--method lda", "--method save", "--method pca", "--solver ridge"])
def test_every_method_is_reported_and_applied(table, flags):
    table.assign(y=table["y"] > 0, b=table["b"] + 3 * table["a"]).to_csv("data.csv")
    assert "Performance on new samples" in fit(f"data.csv --response y --out out --repeats 1 {flags}").stdout
    assert CliRunner().invoke(main, "apply out data.csv --out new.csv").exit_code == 0
    np.testing.assert_allclose(pd.read_csv("new.csv")["score_1"], pd.read_csv("out/scores.csv")["score_1"])


def test_cca_matches_its_tables_by_id(table):
    table[["y", "h"]].iloc[::-1].to_csv("second.csv")
    line = "data.csv --exclude y --exclude h --method cca --second second.csv -d 1 -s 3"
    result = fit_json(f"{line} --repeats 1 --out out")
    assert result["selected"] == ["a", "b", "y"]
    assert 0.95 < result["assessment"]["correlation_1"]["mean"] < result["eigenvalues"][0]
    applied = CliRunner().invoke(main, "apply out data.csv --second second.csv --json")
    assert json.loads(applied.stdout)["measures"]["correlation_1"] == pytest.approx(result["eigenvalues"][0])
    assert "Held-out correlation" in fit(line).stdout
    table[["y", "h"]].iloc[1:].to_csv("second.csv")
    assert "lacks 1 of the first table's samples: s0" in fit(line, 1).stderr


def test_the_bound_and_rivals_are_named(table):
    table.insert(0, "flat", 1.0)
    table.to_csv("data.csv")
    line = "data.csv --response y -d 1 -s 2 --solver exact --option k_best=3"
    assert "proved optimal" in fit(line).stdout
    rivals = fit_json(line)["best_supports"]
    assert (len(rivals), rivals[0]["selected"]) == (3, ["a", "b"])


def test_yaml_paths_are_relative_to_it_and_flags_override(table):
    Path("job").mkdir()
    table.drop(columns="y").T.to_csv("job/genes.csv")
    table["y"].iloc[::-1].to_csv("job/labels.csv")
    Path("job/groups.csv").write_text("variable,group\na,1\nb,1\nc,1\n")
    Path("job/fit.yaml").write_text(
        "data: genes.csv\ntranspose: true\nlabels: labels.csv\ngroups: groups.csv\nd: 1\ns: 1\nshrinkage: 1e-6\n"
    )
    assert fit_json("--config job/fit.yaml")["selected"] == ["a", "b", "c"]
    assert fit_json("--config job/fit.yaml -s 2 --always-include h")["selected"] == ["a", "b", "c", "h"]


def test_yaml_keys_mean_what_their_flags_do(table):
    table.assign(
        y=(table["y"] > 0).astype(int), w=np.arange(150) % 3 + 1, g=table["g"].mask(table["g"] > 2, -9)
    ).to_csv("data.csv")
    Path("fit.yaml").write_text(
        "data: data.csv\nresponse: y\nmethod: lda\nweights: w\nadjust_for: a\ntransform: rank\nmissing: -9\n"
        "polish: false\npriors: {0: 0.9, 1: 0.1}\ntime: ignored\nevent: ignored\n"
    )
    flags = "--method lda --weights w --adjust-for a --transform rank --missing -9 --no-polish"
    typed = fit_json(f"data.csv --response y {flags} --priors 0=0.9 --priors 1=0.1")
    assert fit_json("--config fit.yaml --response y") == typed
    assert typed["selected"] == ["b"]
    assert (typed["settings"]["priors"], typed["settings"]["polish"]) == ({"0": 0.9, "1": 0.1}, False)


def test_a_table_as_it_comes(table):
    table["sex"], table["site"] = ["F", "M"] * 75, ["u", "v", "w"] * 50
    table["y"] += 2 * (table["site"] == "w")
    table.loc["s1", "a"] = table.loc["s2", "y"] = table.loc[table.index[20:], "h"] = np.nan
    table.to_csv("data.csv")
    text = " ".join(fit("data.csv --response y --out out --repeats 1").stdout.split())
    for words in ("149 samples", "s2", "1 empty cell", "mostly empty: h", "site (u, v, w)"):
        assert words in text
    assert json.loads(Path("out/summary.json").read_text())["selected"] == ["a", "b", "site=v", "site=w"]
    assert CliRunner().invoke(main, "apply out data.csv --out new.csv").exit_code == 0
    applied = pd.read_csv("new.csv", index_col="sample")["score_1"].drop("s2")
    np.testing.assert_allclose(applied, pd.read_csv("out/scores.csv")["score_1"])


def test_the_results_outlast_a_failure_to_print(monkeypatch):
    monkeypatch.setattr("sparsegev.report.terminal.describe", lambda analysis: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fit("data.csv --response y --out out --no-assess")
    assert Path("out/model.json").exists()


def test_yaml_options_belong_to_the_yaml_solver():
    Path("fit.yaml").write_text("data: data.csv\nresponse: y\ns: 2\nsolver_options: {rule: paper}\n")
    assert fit_json("--config fit.yaml")["settings"]["solver_options"] == {"rule": "paper"}
    assert fit_json("--config fit.yaml --solver exact")["settings"]["solver_options"] is None


def test_every_setting_is_a_flag_a_key_and_documented():
    keys = key_types(command.params).keys()
    assert get_args(key_types(command.params)["transform"]) == get_args(Transform)
    assert {field.name for field in (*fields(Settings), *fields(Source))} - keys == {"file"}
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Give either a DATA file"),
        ("data.csv", "--response COLUMN"),
        ("data.csv --response y --solver splising", "Did you mean 'splicing'"),
        ("data.csv --response y --option rule", "KEY=VALUE"),
        ("data.csv --response y -s 99", "from 1 to 8"),
        ("data.csv --response y --stability -1", "stability must be"),
        ("data.csv --method cca", "--second FILE"),
        ("data.csv --response y --out data.csv", "it is a file"),
        ("scores.csv --response y --out .", "would replace the input"),
        ("absent.csv --response y --method sirr", "Did you mean 'sir'"),
        ("absent.csv --response y --jobs 0", "jobs must be"),
        ("absent.csv --response y --priors 0.5", "CLASS=P"),
        ("absent.csv --time y", "both --time and --event"),
        ("--example tang_b --weights x0", "leave out weights"),
        ("--example tang_z", "Unknown scenario"),
        ("--config typo.yaml", "Did you mean 'sparsity'"),
        ("--config twice.yaml", "both s and sparsity"),
    ],
)
def test_mistakes_get_a_plain_message(line, message):
    Path("typo.yaml").write_text("sparsty: 2\n")
    Path("twice.yaml").write_text("s: 2\nsparsity: 3\n")
    result = fit(line, 1)
    assert message in result.stderr
    assert not result.stdout
