import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from sparsegev import InputError, SparseSIR
from sparsegev.analysis import analyze
from sparsegev.model.predictors import learn_predictor
from sparsegev.report.summary import warnings


def test_a_fold_is_predicted_by_a_fit_that_never_saw_it(frame, number):
    table = analyze(frame, number, screen=6).assess(repeats=1).predictions
    held = (table["fold"] == 2).to_numpy()
    sir = SparseSIR(screen=6)
    link = learn_predictor(sir.fit_transform(frame[~held], number[~held]), number[~held], False)
    np.testing.assert_allclose(table["prediction"][held], link.predict(sir.transform(frame[held])))


def test_screening_among_noise_is_assessed_as_chance():
    rng, scores = np.random.default_rng(0), []
    for _ in range(4):
        analysis = analyze(
            rng.standard_normal((60, 1000)), np.arange(60) % 3, screen=30, sparsity=8, shrinkage=0
        )
        assert np.mean(analysis.model.predict(analysis.data.X) == analysis.data.y) > 0.6
        scores.append(analysis.assess(repeats=1).summary.loc["balanced_accuracy", "mean"])
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)


def test_shuffled_lymphoma_labels_are_assessed_as_chance(real_data):
    table, rng = pd.read_csv(real_data("lymphoma")), np.random.default_rng(0)
    fits = [analyze(table.drop(columns="y"), rng.permutation(table["y"])) for _ in range(3)]
    scores = [each.assess(repeats=1).summary.loc["balanced_accuracy", "mean"] for each in fits]
    assert np.mean(scores) == pytest.approx(1 / 3, abs=0.1)


def test_a_patients_samples_stay_together():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    X = rng.standard_normal((30, 100))[patient] + 0.6 * rng.standard_normal((120, 100))
    settings = {"sparsity": 12, "shrinkage": 0}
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
        analysis.assess(repeats=2, jobs=jobs)
        analysis.measure_stability(6, jobs=jobs)
        analysis.permutation_test(5, jobs=jobs)
    pd.testing.assert_frame_equal(one.assessment.predictions, two.assessment.predictions, check_exact=True)
    np.testing.assert_array_equal(one.stability.frequency, two.stability.frequency)
    np.testing.assert_array_equal(one.evidence.null, two.evidence.null)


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
