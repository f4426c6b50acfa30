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


def test_a_validation_has_intervals_and_a_report(cohort):
    cohort[0].assign(y=["", *cohort[1][1:]]).to_csv("new.csv")
    result = json.loads(apply("model.json new.csv --response y --json --report page.html").stdout)
    accuracy = result["validation"]["accuracy"]
    assert 0.75 < accuracy["low"] < result["measures"]["accuracy"] <= accuracy["high"]
    assert [row["observed"] for row in result["samples"]] == [None, *cohort[1][1:]]
    page = Path("page.html").read_text(encoding="utf-8")
    assert "ROC" in page
    assert "<title>The model of X on new.csv</title>" in page


def test_whole_labels_stay_whole_beside_an_empty_one(cohort):
    X = cohort[0]
    analyze(X, (X["a"] > 0) + 7).model.save("model.json")
    X.assign(y=["", *["7"] * 49]).to_csv("new.csv")
    rows = apply("model.json new.csv --response y").stdout.splitlines()
    assert [row.split(",")[1] for row in rows[:3]] == ["observed", "", "7"]


def test_another_scale_is_refused_until_it_is_rescaled(cohort):
    X, y, _ = cohort
    (100 * X + 7).assign(y=y).to_csv("new.csv")
    assert "a has mean" in apply("model.json new.csv --out out.csv", 1).stderr
    assert not Path("out.csv").exists()
    result = json.loads(apply("model.json new.csv --response y --rescale --json").stdout)
    assert result["measures"]["accuracy"] > 0.85


def test_several_responses_are_matched_by_name(cohort):
    X = cohort[0]
    X.assign(u=X["a"] + 0.1 * X["f"] ** 2, v=50 * X["b"] + X["f"] ** 3).to_csv("new.csv")
    assert (
        CliRunner().invoke(main, "fit new.csv --response u --response v --out out --no-assess").exit_code == 0
    )
    result = json.loads(apply("out new.csv --response v --response u --json").stdout)
    assert min(result["measures"]["r2_u"], result["measures"]["r2_v"]) > 0.9


def test_a_risk_uses_covariates_from_the_labels(cohort):
    X, rng = cohort[0], np.random.default_rng(1)
    labels = pd.DataFrame({"age": rng.normal(60, 10, 50), "sex": ["F", "M"] * 25, "died": 1}, index=X.index)
    labels["months"] = np.exp(-X["a"] - labels["age"] / 10 + 0.1 * rng.standard_normal(50))
    X.to_csv("new.csv"), labels[::-1].to_csv("labels.csv")
    flags = "new.csv --labels labels.csv --time months --event died"
    fitted = CliRunner().invoke(main, f"fit {flags} --adjust-for age --adjust-for sex --out out --no-assess")
    assert fitted.exit_code == 0, fitted.output
    assert json.loads(apply(f"out {flags} --json").stdout)["measures"]["c_index"] > 0.9
    assert len(apply("out new.csv --labels labels.csv").stdout.splitlines()) == 51
    assert "'age'" in apply("out new.csv", 1).stderr


def test_a_new_site_is_refused_unless_it_is_declared_missing(cohort):
    X, y, _ = cohort
    analyze(X.assign(site=["u", "v"] * 25), y, adjust_for=["site"]).model.save("model.json")
    X.assign(site="w").to_csv("new.csv")
    assert "did not: 'w'" in apply("model.json new.csv", 1).stderr
    assert "imputed by the training mean, in site" in apply("model.json new.csv --missing w").stderr


def test_a_repeated_name_never_gives_the_wrong_twin(cohort):
    table = cohort[0].assign(y=cohort[0]["a"] > 0)
    table.rename(columns={"f": "a"}).to_csv("train.csv")
    table.rename(columns={"f": "a"}).iloc[:, ::-1].to_csv("swapped.csv")
    table.drop(columns="a").rename(columns={"f": "a"}).to_csv("other.csv")
    assert CliRunner().invoke(main, "fit train.csv --response y -s 1 --out out --no-assess").exit_code == 0
    assert json.loads(apply("out train.csv --response y --json").stdout)["measures"]["accuracy"] > 0.9
    for file in ("swapped.csv", "other.csv"):
        assert "'a' was repeated in the training table" in apply(f"out {file}", 1).stderr
    assert "Several columns of the new samples are called a" in apply("model.json swapped.csv", 1).stderr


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
        ("model.json new.csv --second new.csv", "takes no second"),
        ("model.json new.csv --out new.csv", "would replace the input"),
        ("model.json new.csv --response c --out x --report x", "would replace what --out writes"),
        ("model.json new.csv --report page.html", "give --response"),
        ("model.json new.csv --time c --event d", "one response"),
    ],
)
def test_mistakes_get_a_plain_message(cohort, line, message):
    cohort[0].to_csv("new.csv")
    cohort[0].drop(columns="b").to_csv("short.csv")
    before = Path("new.csv").read_bytes()
    assert message in apply(line, 1).stderr
    assert Path("new.csv").read_bytes() == before
