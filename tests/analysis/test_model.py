import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsegev import InputError, SparseCCA
from sparsegev.analysis import analyze
from sparsegev.model import Model
from sparsegev.model.predictors import predictor_inputs

HERE = Path(__file__).parent
FIXTURE = HERE / "model_v1.json"


@pytest.mark.parametrize("kind", ["text", "integers", "booleans", "category", "linear", "curved"])
def test_a_saved_model_gives_the_same_answers(frame, number, label, kind, tmp_path):
    y = {
        "text": label,
        "integers": label.map({"a": 0, "b": 1, "c": 2}),
        "booleans": number > 0,
        "category": label.map({"a": 0.5, "b": 1, "c": 20}).astype("category"),
        "linear": number,
        "curved": np.exp(number),
    }[kind]
    analysis = analyze(frame, y)
    analysis.model.save(tmp_path / "model.json")
    model, shuffled = Model.load(tmp_path / "model.json"), frame.iloc[:, ::-1].assign(note="text")
    np.testing.assert_allclose(
        model.transform(shuffled), analysis.fit.transform(frame.to_numpy()), atol=1e-12
    )
    pd.testing.assert_frame_equal(model.apply(shuffled), analysis.model.apply(frame), check_dtype=False)
    np.testing.assert_array_equal(model.predict(sparse.csr_array(frame.to_numpy())), model.predict(frame))


def reloaded(model, folder):
    model.save(folder / "model.json")
    return Model.load(folder / "model.json")


@pytest.mark.parametrize("transform", [None, "log", "logcpm", "clr", "rank"])
@pytest.mark.parametrize("response", ["classes", "number", "several", "censored"])
def test_a_model_replays_the_fit_on_an_untidy_table(frame, number, transform, response, tmp_path):
    rng = np.random.default_rng(2)
    X = np.exp(frame).mask(rng.random(frame.shape) < 0.03)
    X = X.assign(site=rng.choice(["u", "v", "w"], 150), age=rng.normal(0, 9, 150), sex=["F", "M", None] * 50)
    y = number + 2 * (X["site"] == "v") + X["age"] / 9
    y = {
        "classes": y > 0.5,
        "number": y,
        "several": pd.DataFrame({"first": y, "second": frame["g2"]}),
        "censored": pd.DataFrame({"event": rng.random(150) < 0.8, "time": np.exp(-y)}),
    }[response]
    analysis = analyze(
        X, y, transform=transform, adjust_for=["age", "sex"], always_include=["site"], sparsity=4
    )
    model, inputs = reloaded(analysis.model, tmp_path), predictor_inputs(analysis.fit, analysis.data.X)
    np.testing.assert_allclose(model.inputs(X.iloc[:, ::-1]), inputs, atol=1e-10)
    np.testing.assert_allclose(model.inputs(X[2:3]), inputs[2:3], atol=1e-10)
    predictions = model.predict(X)
    np.testing.assert_array_equal(predictions, analysis.model.predict(X))
    assert predictions.shape == ((150, 2) if response == "several" else (150,))
    if response == "censored":
        assert np.corrcoef(predictions, np.log(y["time"]))[0, 1] < -0.7


@pytest.mark.parametrize("transform", ["logcpm", "clr"])
def test_shares_need_the_whole_sample(frame, number, transform):
    counts = np.round(3 * np.exp(frame))
    analysis = analyze(sparse.csr_array(counts), number, transform=transform, sparsity=2)
    expected = analysis.fit.transform(analysis.data.X)
    for X in (counts.to_numpy(), sparse.csr_array(5 * counts)):
        np.testing.assert_allclose(analysis.model.transform(X), expected, atol=1e-10)
    with pytest.raises(InputError, match=f"{transform} uses every column of a sample: g11"):
        analyze(counts, number, transform=transform).model.predict(counts.drop(columns="g11"))


def test_loading_imports_nothing_that_the_file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("absent.py").write_text("raise SystemExit")
    Path("model.json").write_text(json.dumps(json.loads(FIXTURE.read_text()) | {"method": "absent:Method"}))
    iris = pd.DataFrame({"petal_width": [0.2], "sepal_width": [3.5]})
    assert Model.load("model.json").predict(iris).tolist() == ["setosa"]


@pytest.mark.parametrize("name", ["v1_link", "v1_classifier", "v1_pca", "v1_cca"])
def test_a_model_of_release_0_1_gives_that_releases_answers(name, tmp_path):
    answers, model = (
        json.loads((HERE / "model_v1_answers.json").read_text()),
        Model.load(HERE / f"model_{name}.json"),
    )
    X, expected = pd.DataFrame(answers["samples"]), pd.DataFrame(answers[name.removeprefix("v1_")])
    for each in (model, reloaded(model, tmp_path)):
        pd.testing.assert_frame_equal(each.apply(*[X] * len(model.tables)), expected, rtol=1e-12)


def test_format_2_stays_readable():
    """The fixture has a transform, a text column and a covariate. The answer is worked out as the manual says."""
    stored = json.loads((HERE / "model_v2.json").read_text())
    table, risk = stored["tables"][0], stored["risk"]
    X = pd.DataFrame({"a": [30.0], "b": [np.nan], "c": [10.0], "site": ["v"], "age": [55.0]})
    assert (table["names"], table["indicates"]) == (["a", "b", "site", "site"], [None, None, "v", "w"])
    scores = (np.array([np.log2(1 + 1e6 * 30 / 40), table["fill"][1], 1, 0]) - table["mean"]) @ table[
        "loadings"
    ]
    expected = risk["intercept"] + np.append(scores, 55) @ risk["slopes"]
    assert Model.load(HERE / "model_v2.json").predict(X) == pytest.approx([expected])


def test_a_cca_model_scores_both_tables(frame):
    X, Y = frame.iloc[:, :6], frame.iloc[:, 6:].add(frame["g0"], axis=0)
    table = analyze(X, Y, method="cca").model.apply(X, Y[::-1])
    np.testing.assert_allclose(table, np.hstack(SparseCCA().fit(X, Y).transform(X, Y)))


def test_format_1_stays_readable():
    table = Model.load(FIXTURE).apply(
        pd.DataFrame({"petal_width": [0.2, 1.3, 2.3], "sepal_width": [3.5, 2.8, 3.0]})
    )
    assert table["prediction"].tolist() == ["setosa", "versicolor", "virginica"]
    np.testing.assert_allclose(table["score_1"], [-1.3968, 0.2336, 1.3504], atol=1e-4)


def test_columns_are_never_matched_by_guesswork(frame, number):
    model = analyze(frame, number).model
    with pytest.raises(InputError, match=r"lacks .*g1"):
        model.predict(frame.drop(columns="g1"))
    with pytest.raises(InputError, match="11 unnamed variables"):
        model.predict(frame.to_numpy()[:, 1:])
    with pytest.raises(InputError, match=r"Several columns .* g0"):
        model.predict(frame.rename(columns={"g5": "g0"}))
    with pytest.raises(InputError, match="empty in every sample: g1"):
        model.predict(frame.assign(g1=np.nan))
    with pytest.raises(InputError, match="NaN or infinity in columns g1"):
        model.predict(frame.assign(g1=np.nan).to_numpy())
    twins = analyze(frame.rename(columns={"g5": "g0"}), number).model
    with pytest.raises(InputError, match="'g0' was repeated in the training table"):
        twins.predict(frame.assign(g0=frame["g5"]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=3, novelty=1), "version 3.*Upgrade"),
        (lambda m: m.pop("format"), "not a model"),
        (lambda m: m.pop("tables"), "tables"),
        (lambda m: m.update(version=2, predictor="risk"), "`risk`, is missing"),
        (lambda m: m["tables"][0].update(indicates=["u", None]), "not among the levels"),
        (lambda m: m["tables"][0].update(mean=[1.0]), "mean must have shape"),
        (lambda m: m["tables"][0].update(mean=[1.0, float("nan")]), "not finite"),
        (lambda m: m["tables"][0].update(mean=[1.0, "a"]), r"mean\[1\]"),
        (lambda m: m["tables"][0].update(columns=[1, 9]), "below its width"),
        (lambda m: m["tables"][0]["loadings"][0].pop(), "loadings must have shape"),
        (lambda m: m["classifier"]["classes"].pop(), "weights must have shape"),
    ],
)
def test_a_damaged_model_is_refused(damage, message, tmp_path):
    content = json.loads(FIXTURE.read_text())
    damage(content)
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        Model.load(tmp_path / "model.json")


def test_a_gross_cell_of_a_new_sample_is_bounded_in_the_prediction_only(frame, times, tmp_path):
    model = reloaded(analyze(frame, times, adjust_for="g1").model, tmp_path)
    low, high = frame.min(), frame.max()
    gross, edge = frame[:30].copy(), frame[:30].copy()
    gross.iloc[0, 0], edge.iloc[0, 0] = 1e4, high["g0"] + (high - low)["g0"] / 2
    gross.iloc[1, 1], edge.iloc[1, 1] = -1e4, low["g1"] - (high - low)["g1"] / 2
    table = model.apply(gross)
    np.testing.assert_allclose(table["risk"], model.predict(edge))
    np.testing.assert_allclose(model.inputs(edge)[:, :1], model.transform(edge))
    assert abs(table["score_1"].iloc[0]) > 1000


def test_covariates_come_from_the_obs_of_an_anndata_object(frame, number):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"age": frame.pop("g0"), "site": ["u", "v", "w"] * 50, "y": number})
    cells, table = anndata.AnnData(frame, obs), frame.join(obs[["age", "site"]])
    model = analyze(cells, "y", adjust_for=["age", "site"]).model
    expected = analyze(table, number, adjust_for=["age", "site"]).model.predict(table)
    np.testing.assert_allclose(model.predict(cells), expected)
    np.testing.assert_allclose(model.predict(cells[1:3]), expected[1:3])
