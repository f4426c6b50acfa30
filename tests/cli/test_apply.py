import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sparsegev.analysis import analyze
from sparsegev.cli import main


@pytest.fixture(autouse=True)
def cohort(tmp_path, monkeypatch):
    """New samples with their true classes and the model's own answers. The model is saved as model.json."""
    monkeypatch.chdir(tmp_path)
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((200, 6)), columns=list("abcdef"))
    X.index = pd.Index([f"s{i}" for i in range(200)], name="id")
    y = np.where(X["a"] - X["b"] > 0, "=ill", "well")
    model = analyze(X[:150], y[:150]).model
    model.save("model.json")
    return X[150:], y[150:], model.apply(X[150:])


def apply(line, code=0):
    result = CliRunner().invoke(main, ["apply", *line.split()], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize("layout", ["reordered", "untidy", "transposed"])
def test_columns_are_matched_by_name(cohort, layout):
    X, y, expected = cohort
    {"reordered": X.iloc[:, ::-1], "untidy": X.assign(c=np.nan, y=y), "transposed": X.T}[layout].to_csv(
        "new.csv"
    )
    text = apply("model.json new.csv" + " --transpose" * (layout == "transposed")).stdout
    table = pd.read_csv(io.StringIO(text), index_col="sample")
    assert table.index.tolist() == X.index.tolist()
    np.testing.assert_allclose(table.select_dtypes("number"), expected.select_dtypes("number"), atol=1e-12)
    assert table["prediction"].tolist() == expected["prediction"].replace("=ill", "'=ill").tolist()


def test_predictions_are_measured_against_a_response(cohort):
    X, y, expected = cohort
    X.assign(y=y).to_csv("new.csv")
    result = json.loads(apply("model.json new.csv --response y --json").stdout)
    assert result["measures"]["accuracy"] == np.mean(expected["prediction"] == y) > 0.9
    assert [row["prediction"] for row in result["samples"]] == expected["prediction"].tolist()
    X.assign(y=np.char.upper(y)).to_csv("new.csv")
    assert "does not know: =ILL, WELL" in apply("model.json new.csv --response y", 1).stderr


def test_unnamed_columns_must_all_be_there(cohort):
    X = cohort[0].to_numpy()
    analyze(X, X[:, 1]).model.save("model.json")
    np.save("same.npy", X)
    np.save("narrow.npy", X[:, 1:])
    assert len(apply("model.json same.npy").stdout.splitlines()) == 51
    assert "5 unnamed variables" in apply("model.json narrow.npy", 1).stderr


def test_a_model_of_noise_says_so(cohort):
    analyze(cohort[0], np.arange(50) % 2).model.save("model.json")
    cohort[0].to_csv("new.csv")
    assert "No signal was found" in apply("model.json new.csv").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.json short.csv", "'b'"),
        ("new.csv model.json", "is not a model"),
        ("model.json new.csv --second new.csv", "Only CCA"),
        ("model.json new.csv --out new.csv", "would replace the input"),
    ],
)
def test_mistakes_get_a_plain_message(cohort, line, message):
    cohort[0].to_csv("new.csv")
    cohort[0].drop(columns="b").to_csv("short.csv")
    before = Path("new.csv").read_bytes()
    assert message in apply(line, 1).stderr
    assert Path("new.csv").read_bytes() == before
