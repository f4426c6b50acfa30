import numpy as np
import pytest

from sparsegev.analysis import analyze


def test_the_table_agrees_with_regression_and_pandas(frame):
    frame["g5"] = 1e3 * (frame["g5"] - frame["g1"])
    frame["g0"] *= 50
    y = (frame["g0"] / 25 + frame["g1"] > 0).to_numpy()
    table = analyze(frame, y, sparsity=2).variables.set_index("variable")
    assert table.index.tolist() == ["g0", "g1"]

    def explained(names):  # with two classes, the objective is the R^2 of the indicator
        design = np.column_stack([np.ones(len(y)), frame[names]])
        return 1 - np.linalg.lstsq(design, y)[1][0] / (len(y) * y.var())

    assert table.loc["g0", "drop_cost"] == pytest.approx(1 - explained(["g1"]) / explained(["g0", "g1"]))
    np.testing.assert_allclose(table["standardized_1"], table["loading_1"] * frame[table.index].std(ddof=0))
    assert table.loc["g1", "substitute_1"] == "g5"
    assert table.loc["g1", "correlation_1"] == pytest.approx(frame["g1"].corr(frame["g5"]))


def test_a_twin_is_the_closest_substitute(frame, number):
    row = analyze(frame.assign(copy=-2 * frame["g0"], flat=0.1), number).variables.loc[0]
    assert (row["substitute_1"], row["correlation_1"]) == ("copy", pytest.approx(-1))


def test_a_dense_solver_is_listed_by_loading():
    X = np.random.default_rng(0).standard_normal((200, 150))
    table = analyze(X, X[:, 9], solver="ridge", n_components=1).variables
    assert (len(table), table["variable"].iloc[0]) == (150, "x9")
    assert table["drop_cost"].isna().all()


def test_class_means_are_weighted_and_name_the_highest_class(frame, label):
    weights = 1 + np.arange(len(frame)) % 3
    table = analyze(frame, label, sample_weight=weights).variables.set_index("variable")
    repeated = frame.assign(kind=label.to_numpy()).iloc[np.repeat(np.arange(len(frame)), weights)]
    np.testing.assert_allclose(table.filter(like="mean_"), repeated.groupby("kind")[table.index].mean().T)
    assert table["high_in"][["g0", "g1"]].tolist() == ["a", "b"]


def test_standard_errors_are_in_the_units_of_the_loadings():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 10))
    y = np.tanh(X[:, 0] + X[:, 1]) + 0.2 * rng.standard_normal(600)
    plain, rescaled = (analyze(X * units, y, polish=True).variables.sort_index() for units in (1, 100))
    np.testing.assert_allclose(rescaled["standard_error_1"], plain["standard_error_1"] / 100, rtol=1e-3)
    assert (plain["p_value"] < 1e-6).all()
    assert "p_value" not in analyze(X, y, polish=False).variables
