import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import mmwrite
from scipy.sparse import coo_array
from sklearn.datasets import load_iris

from sparsegev.cli import main

NAMES = ["sepal_l", "sepal_w", "petal_l", "petal_w"]


def run(*arguments):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)], catch_exceptions=False)


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def iris(tmp_path, monkeypatch):
    """The between-class and total covariances, also saved as M.csv and S.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    X, y = load_iris(return_X_y=True)
    means = np.array([X[y == k].mean(axis=0) for k in y])
    M, S = (pd.DataFrame(np.cov(A.T, bias=True), NAMES, NAMES) for A in (means, X))
    M.to_csv("M.csv")
    S.to_csv("S.csv", index=False)
    return M, S


def test_known_answer_by_name(iris):
    result = answer("M.csv", "S.csv", "-d", 2, "-s", 2)
    assert result["selected"] == ["sepal_w", "petal_w"]
    assert result["objective"] == pytest.approx(1.143762, abs=1e-6)
    assert (result["solver"], result["n_components"], result["upper_bound"]) == ("splicing", 2, None)
    B, S = pd.DataFrame(result["loadings"]).T, iris[1]
    assert (B.T @ S.loc[B.index, B.index] @ B).to_numpy() == pytest.approx(np.eye(2))


def test_binary_and_sparse_files(iris):
    np.save("M.npy", iris[0].to_numpy())
    mmwrite("S.mtx", coo_array(iris[1].to_numpy()))
    result = answer("M.npy", "S.mtx", "-s", 2)
    assert result["selected"] == ["x0", "x2"]
    assert result["objective"] == pytest.approx(0.9589055)
    assert answer("M.npy", "S.csv", "-s", 2)["selected"] == ["sepal_l", "petal_l"]


def test_sigma_is_matched_by_name(iris):
    order = [2, 0, 3, 1]
    iris[1].iloc[order, order].to_csv("shuffled.csv")
    assert answer("M.csv", "shuffled.csv", "-s", 2)["objective"] == pytest.approx(0.9589055)
    iris[1].rename(columns={"petal_w": "stem"}).to_csv("other.csv", index=False)
    result = run("M.csv", "other.csv", "-s", 2)
    assert result.exit_code == 1 and "petal_w" in result.output and "stem" in result.output


def test_exact_shows_its_bound_and_the_best_supports(iris):
    arguments = "M.csv", "S.csv", "-s", 2, "--solver", "exact", "--option", "k_best=3"
    result = answer(*arguments)
    assert result["upper_bound"] == pytest.approx(0.9589055) and result["gap"] == pytest.approx(0)
    assert len(result["best_supports"]) == 3
    assert result["best_supports"][0]["selected"] == ["sepal_l", "petal_l"]
    text = run(*arguments).output
    assert "proved optimal" in text and "sepal_l, petal_l" in text


def test_always_include(iris):
    assert "sepal_w" in answer("M.csv", "S.csv", "-s", 2, "--always-include", "sepal_w")["selected"]


def test_sigma_defaults_to_the_identity(real_data):
    assert answer(real_data("pitprops"), "-s", 7)["objective"] == pytest.approx(3.996190)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("M.csv S.csv", "Give s"),
        ("M.csv S.csv -d 2 -s 1", "from 2 to 4"),
        ("M.csv -s 2 --always-include sepal", "Did you mean"),
        ("M.csv -s 2 --option rulee=paper", "'rule'"),
        ("triangle.csv -s 2", "not symmetric"),
        ("M.csv small.csv -s 2", "shapes differ"),
        ("M.csv negative.csv -s 2", "indefinite"),
    ],
)
def test_errors_name_the_cause(iris, arguments, cause):
    np.savetxt("triangle.csv", np.triu(iris[0]), delimiter=",")
    np.savetxt("small.csv", np.eye(3), delimiter=",")
    np.savetxt("negative.csv", np.diag([1, 1, 1, -1]), delimiter=",")
    result = run(*arguments.split())
    assert result.exit_code == 1 and cause in result.output


@pytest.mark.parametrize(
    "line",
    ["solve M -s 1 --sparsity=2", "fit x --second a --second b", "apply m x --transpose --no-transpose"],
)
def test_no_command_drops_a_repeated_flag(line):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 2 and "is given 2 times" in result.output


def test_a_name_outside_the_terminals_encoding_is_escaped(tmp_path):
    (path := tmp_path / "M.csv").write_text("IL-1\u03b2,b\n2,0\n0,1\n", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(main, ["solve", str(path), "-s", "1"])
    assert result.exit_code == 0 and "IL-1\\u03b2" in result.output
