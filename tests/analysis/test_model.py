import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsegev import InputError, SparseCCA
from sparsegev.analysis import analyze
from sparsegev.model import Model

FIXTURE = Path(__file__).parent / "model_v1.json"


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


def test_a_cca_model_scores_both_tables(frame):
    X, Y = frame.iloc[:, :6], frame.iloc[:, 6:].add(frame["g0"], axis=0)
    table = analyze(X, Y, method="cca").model.apply(X, Y)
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
    with pytest.raises(InputError, match="NaN or infinity in columns g1"):
        model.predict(frame.assign(g1=np.nan))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=2, novelty=1), "version 2.*Upgrade"),
        (lambda m: m.pop("format"), "not a model"),
        (lambda m: m.pop("tables"), "tables"),
        (lambda m: m.pop("classifier"), "classifier or link"),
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
