import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from sparsegev import Data, InputError, fit_model, run_study
from sparsegev.study.plan import make_plan
from sparsegev.study.splits import held_out_rows


def write(path, X, y):
    pd.DataFrame(X).add_prefix("g").assign(y=y).to_csv(path, index=False)


@pytest.mark.parametrize("share", [0.1, 0.25, 0.4, 0.8])
def test_hold_outs_are_stratified_and_keep_every_class_in_training(share):
    y, seen = np.repeat(["a", "b", "c", "d"], [60, 30, 9, 1]), set()
    for seed in range(30):
        rows = held_out_rows(Data.of(np.zeros((100, 1)), y), share, True, np.random.default_rng(seed))
        assert len(set(rows)) == len(rows) and set(np.delete(y, rows)) == set(y)
        assert all(abs(np.sum(y[rows] == k) - share * np.sum(y == k)) <= 1 for k in "abc")
        seen.add(frozenset(rows))
    assert len(seen) == 30


def test_a_continuous_response_is_stratified_and_batches_stay_whole():
    y, rng = np.arange(200.0), np.random.default_rng(0)
    rows = held_out_rows(Data.of(y[:, None], y), 0.25, False, rng)
    assert np.bincount(rows // 20).tolist() == [5] * 10
    batches = rng.permutation(200) // 5
    rows = held_out_rows(Data.of(y[:, None], y, batches=batches), 0.25, False, rng)
    assert len(rows) == pytest.approx(50, abs=10) and set(batches[rows]).isdisjoint(np.delete(batches, rows))


@pytest.mark.usefixtures("in_process")
def test_noise_scores_as_chance_though_it_is_screened_and_tuned(config, folder):
    write(folder / "noise.csv", np.random.default_rng(0).standard_normal((40, 1500)), ["a", "b"] * 20)
    data = [{"file": "noise.csv", "response": "y", "screen": 10}]
    table = run_study(config(data=data, solvers=[{"sparsity": 8}], replicates=15, metrics=["accuracy"]))
    # Screening on all the samples gives over 0.85.
    assert (table["status"] == "ok").all() and table["accuracy"].mean() < 0.65


def test_keys_follow_the_content_of_files_and_not_their_place(config, folder):
    def key(name, **more):
        return make_plan(config(data=[{"file": name, "response": "y", **more}])).cells[0][0].key

    X = np.random.default_rng(0).standard_normal((30, 4))
    write(folder / "a.csv", X, X[:, 0])
    write(folder / "b.csv", X, X[:, 0])
    first = key("a.csv")
    assert key("b.csv") == first != key("a.csv", holdout=0.5)
    write(folder / "a.csv", X, X[:, 1])
    assert key("a.csv") != first

    keys = set()
    for groups in ("g0,u\ng1,u\n", "g0,u\ng2,u\n"):
        (folder / "groups.csv").write_text("variable,group\n" + groups)
        keys.add(key("b.csv", groups="groups.csv"))
    assert len(keys - {first}) == 2
    with pytest.raises(InputError, match="needs a response"):
        key("b.csv", response=None)


@pytest.mark.usefixtures("in_process")
def test_other_methods_on_a_file(config, folder):
    X = np.random.default_rng(0).standard_normal((200, 8))
    X[:, 5] = X[:, 1] + 0.3 * X[:, 5]
    write(folder / "a.csv", X, np.where(X[:, 3] > 0, "up", "down"))
    data = [{"file": "a.csv", "response": "y", "split": 4, "n_components": 1, "sparsity": 2}]
    solvers = [{"label": method, "method": method} for method in ("lda", "cca", "pca")]
    metrics = ["accuracy", "table_correlation", "explained_variance"]
    table = run_study(config(data=data, solvers=solvers, replicates=1, metrics=metrics)).set_index("solver")
    assert table.at["lda", "accuracy"] > 0.9 and table.at["cca", "table_correlation"] > 0.9
    assert table["selected"][1:].tolist() == ["g1; g5"] * 2
    assert table[metrics].notna().to_numpy().tolist() == np.eye(3, dtype=bool).tolist()


def test_a_method_that_takes_only_numbers_reads_a_score_as_numbers(config, folder):
    X = np.random.default_rng(0).standard_normal((200, 4))
    write(folder / "a.csv", X, np.digitize(X[:, 0] ** 2, [0.2, 0.7, 2]))
    plan = make_plan(config(data=[{"file": "a.csv", "response": "y"}], solvers=[{"method": "phd"}]))
    [[cell]] = plan.cells
    draw = cell.data.origin.draw(0)
    assert fit_model(draw.train, draw.settings(cell.settings)).support.tolist() == [0]


@pytest.mark.parametrize(
    ("y", "splitter"), [(np.arange(30.5, 60), RepeatedKFold), (["b", "a", "a"] * 10, RepeatedStratifiedKFold)]
)
def test_folds_are_those_of_scikit_learn(config, folder, y, splitter):
    write(folder / "a.csv", np.arange(60.0).reshape(2, 30).T, y)
    plan = make_plan(config(data=[{"file": "a.csv", "response": "y", "folds": 5, "repeats": 2}]))
    held_out = [cell.data.origin.draw(k).test.X[:, 0].tolist() for k, [cell] in plan.draws()]
    splits = splitter(n_splits=5, n_repeats=2, random_state=0).split(np.zeros(30), y)
    assert held_out == [test.tolist() for _, test in splits]


def test_copied_rows_are_held_out_together(config, folder):
    X = np.random.default_rng(0).standard_normal((30, 40))
    write(folder / "a.csv", np.vstack([X, X]), ["a", "b"] * 30)
    for more in ({}, {"folds": 3}):
        draw = (
            make_plan(config(data=[{"file": "a.csv", "response": "y", **more}]))
            .cells[0][0]
            .data.origin.draw(1)
        )
        assert draw.test.n >= 14 and set(draw.test.X[:, 0]).isdisjoint(draw.train.X[:, 0])


@pytest.mark.usefixtures("in_process")
def test_survival_several_responses_covariates_and_a_table_with_gaps_and_text(config, folder):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((200, 5))).add_prefix("g")
    table["site"] = rng.choice(["north", "south", "east"], 200)
    table["y1"], table["y2"] = table["g0"] + 3 * (table["site"] == "north"), table["g0"] - table["g1"]
    table[["y1", "y2"]] += 0.2 * rng.standard_normal((200, 2))
    table["t"], table["e"] = rng.exponential(np.exp(-2 * table["g2"])), rng.random(200) < 0.7
    table.loc[3, "g4"] = np.nan
    table.to_csv(folder / "a.csv", index=False)
    data = [
        {"label": "survival", "time": "t", "event": "e", "exclude": ["y1", "y2"]},
        {"label": "several", "response": [["y1", "y2"]], "exclude": ["t", "e"]},
        {"label": "adjusted", "response": "y1", "exclude": ["t", "e", "y2"], "adjust_for": ["site"]},
    ]
    metrics = ["r2", "c_index"]
    path = config(data=[{"file": "a.csv"} | entry for entry in data], replicates=1, metrics=metrics)
    rows = run_study(path).set_index("data")
    assert rows["reason"].tolist() == [""] * 3 and rows.at["survival", "c_index"] > 0.7
    assert rows["r2"][1:].min() > 0.9 and rows.at["adjusted", "selected"] == "g0"
