import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import confusion_matrix, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from sparsegev import BasisMethod, InputError, SparseSIR, hookimpl, register
from sparsegev.analysis import analyze, validate
from sparsegev.analysis.performance import MAX_DRAWN
from sparsegev.core.registry import registry
from sparsegev.model.predictors import learn_predictor
from sparsegev.report.summary import warnings


def test_a_fold_is_predicted_by_a_fit_that_never_saw_it(frame, number):
    frame.iloc[7, 0] = 100  # a mistyped cell, which the two must treat alike
    table = analyze(frame, number, screen=6).assess(folds=3, repeats=1).predictions
    held = (table["fold"] == table["fold"][7]).to_numpy()
    model = analyze(frame[~held], number[~held], screen=6).model
    np.testing.assert_allclose(table["prediction"][held], model.predict(frame[held]))


def test_screening_among_noise_is_assessed_as_chance():
    rng, scores = np.random.default_rng(0), []
    settings = {"screen": 30, "n_components": 2, "sparsity": 8, "shrinkage": 0}
    for _ in range(4):
        analysis = analyze(rng.standard_normal((60, 1000)), np.arange(60) % 3, **settings)
        assert analysis.fit.solution.eigenvalues[0] > 0.5
        scores.append(analysis.assess(repeats=1).summary.loc["balanced_accuracy", "mean"])
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)


def test_shuffled_lymphoma_labels_are_assessed_as_chance(real_data):
    table, rng = pd.read_csv(real_data("lymphoma")), np.random.default_rng(0)
    fits = [analyze(table.drop(columns="y"), rng.permutation(table["y"])) for _ in range(2)]
    scores = [each.assess(folds=3, repeats=1).summary.loc["balanced_accuracy", "mean"] for each in fits]
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)


def test_a_patients_samples_stay_together():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    X = rng.standard_normal((30, 100))[patient] + 0.6 * rng.standard_normal((120, 100))
    settings = {"n_components": 1, "sparsity": 12, "shrinkage": 0}
    leaky = analyze(X, patient % 2, **settings).assess(repeats=2)
    honest = analyze(X, patient % 2, batches=patient, **settings).assess(repeats=2)
    assert leaky.summary.loc["accuracy", "mean"] > honest.summary.loc["accuracy", "mean"] + 0.1
    table = honest.predictions
    assert (table.groupby(["repeat", patient[table["sample"]]])["fold"].nunique() == 1).all()


def test_copies_stay_together_without_being_labelled():
    rng, original = np.random.default_rng(0), np.tile(np.arange(40), 2)
    X = rng.standard_normal((40, 200))[original] + 0.01 * rng.standard_normal((80, 200))
    analysis = analyze(X, original % 2, sparsity=8, shrinkage=0)
    assert [rows.tolist() for rows in analysis.copies] == [[i, i + 40] for i in range(40)]
    assessment = analysis.assess(repeats=1)
    assert (assessment.predictions.groupby(original)["fold"].nunique() == 1).all()
    assert assessment.summary.loc["accuracy", "mean"] < 0.7
    assert analysis.permutation_test(19).p_values[0] > 0.05
    assert "Copies stay together in every fold" in " ".join(warnings(analysis))


def test_a_perfect_score_is_not_a_certain_one(frame):
    y = np.arange(len(frame)) % 2
    row = analyze(frame.assign(g0=frame["g0"] + 50 * y), y).assess(repeats=1).summary.loc["accuracy"]
    wilson = binomtest(150, 150).proportion_ci(method="wilson")
    assert row[["mean", "low", "high"]].tolist() == pytest.approx([1, wilson.low, 1], abs=1e-5)


def test_a_nonlinear_model_is_not_scored_as_a_line(frame):
    row = analyze(frame, frame["g0"] ** 2, method="save").assess(repeats=2).summary.loc["r2"]
    assert 0.8 < row["low"] <= row["mean"] <= row["high"] <= 1


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_of_one_sample_is_held_out_too(frame, classes):
    y = np.where((frame["g0"] > 0) | (classes == 2), "a", "b")
    y[7] = "z"
    table = analyze(frame, y, n_components=classes - 1).assess(repeats=1).predictions
    assert table.loc[7, "probability_z"] == 0
    np.testing.assert_allclose(table.filter(like="probability").sum(axis=1), 1)


def test_held_out_variance_is_that_of_the_samples_held_out(frame):
    frame["g1"] += 3 * frame["g0"] + 100
    table = analyze(frame, method="pca", n_components=1, sparsity=2).assess(repeats=1).predictions
    held = (table["fold"] == 1).to_numpy()
    centred = (frame[held] - frame[~held].mean()).to_numpy()
    component = np.linalg.eigh(frame[~held][["g0", "g1"]].cov())[1][:, -1]
    np.testing.assert_allclose(table["total_squares"][held], (centred**2).sum(axis=1))
    np.testing.assert_allclose(table["explained_squares"][held], (centred[:, :2] @ component) ** 2)


def test_held_out_correlations_expose_a_spurious_pair():
    X, Y = np.random.default_rng(0).standard_normal((2, 80, 40))
    Y[:, 0] += 3 * X[:, 0]
    analysis = analyze(X, Y, method="cca", n_components=2, sparsity=10, shrinkage=0)
    held_out = analysis.assess(repeats=1).summary["mean"]
    assert analysis.fit.solution.eigenvalues[1] > 0.5 > 0.3 > held_out["correlation_2"]
    assert held_out["correlation_1"] > 0.85


def test_interchangeable_variables_share_their_frequency(frame, number):
    noise = 0.1 * np.random.default_rng(2).standard_normal((2, len(frame)))
    frame["g11"], frame["g0"] = frame["g0"].to_numpy() + noise
    mirrored = pd.concat([frame, frame.rename(columns={"g0": "g11", "g11": "g0"})])
    frequency = analyze(mirrored, np.tile(number, 2), sparsity=2).measure_stability(21).frequency
    assert frequency[1] == 1
    assert frequency[0] + frequency[11] == pytest.approx(1)
    assert min(frequency[0], frequency[11]) > 0.1


def test_results_do_not_depend_on_the_jobs(frame, label):
    one, two = analyze(frame, label), analyze(frame, label)
    for analysis, jobs in ((one, 1), (two, 2)):
        analysis.assess(folds=2, repeats=2, jobs=jobs)
        analysis.measure_stability(6, jobs=jobs)
        analysis.permutation_test(5, jobs=jobs)
    pd.testing.assert_frame_equal(one.assessment.predictions, two.assessment.predictions, check_exact=True)
    np.testing.assert_array_equal(one.stability.frequency, two.stability.frequency)
    np.testing.assert_array_equal(one.evidence.null, two.evidence.null)


def test_a_plugin_of_this_process_reaches_the_workers(frame, number):
    class Linear(BasisMethod):
        def basis(self, y):
            return y[:, None]

    class Plugin:
        @hookimpl
        def sparsegev_methods(self):
            return {"only_here": Linear}

    register(Plugin(), "only here")
    try:
        assessment = analyze(frame, number, method="only_here").assess(repeats=1, jobs=2)
    finally:
        registry().manager.unregister(name="only here")
    assert assessment.summary.loc["r2", "mean"] > 0.9
    assert not assessment.stability.failures


def test_each_of_several_responses_has_a_prediction_and_a_score(frame, several):
    analysis = analyze(frame, several)
    assessment = analysis.assess(repeats=1)
    predicted = assessment.predictions[["prediction_fat", "prediction_water"]]
    shares = r2_score(several, predicted, multioutput="raw_values")
    assert assessment.summary["mean"][["r2", "r2_fat", "r2_water"]].tolist() == pytest.approx(
        [shares.mean(), *shares]
    )
    assert shares.min() > 0.7
    assert analysis.model.predict(frame.head(3)).shape == (3, 2)


def test_held_out_risk_groups_have_their_events_in_order(frame, times):
    assessment = analyze(frame, times).assess(repeats=1)
    assert 0.7 < assessment.summary.loc["c_index", "low"] < assessment.summary.loc["c_index", "mean"]
    curves = assessment.survival_curves
    early = curves[curves["time"] < np.median(times["time"])].groupby("risk_group")["survival"].min()
    assert early["low"] > early["middle"] > early["high"]
    assert curves.groupby("risk_group")["at_risk"].max().tolist() == [50, 50, 50]


def test_the_covariates_alone_are_set_beside_the_signature(frame, number):
    assessment = analyze(frame, number, adjust_for="g0").assess(repeats=1)
    row, folds = assessment.summary.loc["r2"], PredefinedSplit(assessment.predictions["fold"])
    alone = cross_val_predict(LinearRegression(), frame[["g0"]], number, cv=folds)
    assert row["covariates_alone"] == pytest.approx(r2_score(number, alone), abs=0.01)
    assert row["mean"] > 0.9
    assert 0 < row["change_low"] < row["mean"] - row["covariates_alone"] < row["change_high"]


def test_samples_of_no_weight_count_for_nothing(frame, number):
    weights, spoilt = np.arange(len(frame)) % 3, number.copy()
    spoilt[weights == 0] = -5 * spoilt[weights == 0]
    assessment = analyze(frame, spoilt, sample_weight=weights).assess(repeats=1)
    expected = r2_score(spoilt, assessment.predictions["prediction"], sample_weight=weights)
    assert assessment.summary.loc["r2", "mean"] == pytest.approx(expected)
    assert assessment.summary.loc["r2", "low"] > 0.9


def test_a_second_cohort_gets_each_classs_rates_and_counts(frame, label):
    model, new, y = analyze(frame[:100], label[:100].to_numpy()).model, frame[100:], label[100:].to_numpy(str)
    performance, predicted = validate(model.predictor, model.inputs(new), y), model.predict(new)
    np.testing.assert_array_equal(performance.confusion, confusion_matrix(y, predicted))
    for name, among, right in (
        ("sensitivity", y == "b", predicted == "b"),
        ("specificity", y != "b", predicted != "b"),
    ):
        test = binomtest(right[among].sum(), among.sum())
        found = performance.by_class.loc["b", [name, f"{name}_low", f"{name}_high"]]
        assert found.tolist() == pytest.approx(
            [test.statistic, *test.proportion_ci(method="wilson")], abs=1e-4
        )


def test_the_interval_of_a_large_cohort_has_the_width_that_theory_gives():
    n, plane = 8 * MAX_DRAWN, learn_predictor(np.arange(9.0)[:, None], np.arange(9.0), False)
    row = validate(plane, np.zeros((n, 1)), np.random.default_rng(0).standard_normal(n)).summary.loc["rmse"]
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 / np.sqrt(2 * n), rel=0.15)


def test_the_bound_on_false_choices_needs_complementary_halves(frame, number):
    analysis = analyze(frame, number, sparsity=2)
    assert np.isnan(analysis.assess(repeats=1).stability.false_choices).all()
    bounds = analysis.measure_stability(10).false_choices
    assert bounds[:2].tolist() == pytest.approx([2**2 / 12] * 2)  # both are always chosen
    assert np.isnan(bounds[2:]).all()


def test_other_kinds_of_table_and_seed_give_the_same_analysis(frame, number):
    polars, arrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    columns = {name: frame[name].to_numpy() for name in frame}
    results = [
        analyze(X, y, random_state=np.random.RandomState(0)).assess(repeats=1).predictions
        for X, y in [
            (frame, number),
            (polars.DataFrame(columns), polars.Series(number.to_numpy())),
            (arrow.table(columns), arrow.array(number)),
        ]
    ]
    for other in results[1:]:
        pd.testing.assert_frame_equal(other, results[0])


@pytest.mark.parametrize("as_list", [False, True])
def test_tuning_folds_given_row_by_row_do_not_stop_the_assessment(frame, number, as_list):
    cv = PredefinedSplit(np.arange(len(frame)) % 3)
    analysis = analyze(frame, number, tuning="cv", cv=list(cv.split()) if as_list else cv, n_components=1)
    assert not analysis.assess(folds=2, repeats=1).stability.failures


def test_priors_move_the_predictions_of_the_covariates_too(frame, label):
    priors = {"a": 1e-9, "b": 1e-9, "c": 1}
    row = (
        analyze(frame, label, priors=priors, adjust_for="g5")
        .assess(folds=2, repeats=1)
        .summary.loc["accuracy"]
    )
    assert row["covariates_alone"] == pytest.approx(np.mean(label == "c"))


def test_an_estimator_lends_its_settings(frame, number):
    estimator = SparseSIR(sparsity=4, always_include=["g7"])
    support = analyze(frame, number, estimator).fit.support
    assert support.tolist() == estimator.fit(frame, number).get_support(indices=True).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.assess(folds=1), "outer folds"),
        (lambda a: a.assess(jobs=0), "jobs"),
        (lambda a: a.measure_stability(10**9), "subsamples"),
        (lambda a: a.permutation_test(0), "permutations"),
        (lambda a: analyze(a.data.X, a.data.y, sparsty=2), "Did you mean 'sparsity'"),
    ],
)
def test_bad_requests_are_refused(frame, number, call, message):
    with pytest.raises(InputError, match=message):
        call(analyze(frame, number))
