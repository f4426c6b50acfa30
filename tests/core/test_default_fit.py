"""Each rule of the default fit, on data where the fit is worse without it."""

import numpy as np
import pandas as pd
import pytest

from sparsegev import Data, SparseLDA, SparseSIR, fit_model, simulate
from sparsegev.model.predictors import fit_predictor

pytestmark = pytest.mark.filterwarnings("ignore::sparsegev.NoSignalWarning")


def fit_of(X, y, **settings):
    return fit_model(Data.of(X, y), polish=False, **settings)


def held_out_error(X, y, n):
    """The mean squared error on the rows after the first n, as a share of y's variance, and the fit."""
    data = Data.of(X[:n], y[:n])
    fit = fit_model(data)
    predicted = fit_predictor(fit, data).predict(fit.transform(X[n:]))
    return np.mean((predicted - y[n:]) ** 2) / y.var(), fit


def test_a_few_strong_variables_need_no_folds():
    drawn = simulate("tang_b", n=1000, p=300)
    assert fit_of(drawn.X, drawn.y).tuning.criterion == "criterion"


def test_variables_near_their_price_need_folds():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2000, 40))
    y = X[:, :6].sum(axis=1) * 0.1 + rng.standard_normal(2000)
    assert fit_of(X, y).tuning.criterion == "average"


def test_a_small_sample_needs_folds_even_for_a_strong_variable():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 300))
    assert fit_of(X, X[:, 0] + 0.5 * rng.standard_normal(50)).tuning.criterion == "average"


def test_an_excess_of_barely_significant_variables_needs_folds():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((800, 400))
    y = 0.6 * X[:, :8].sum(axis=1) + 0.065 * X[:, 8:308].sum(axis=1) + 0.3 * rng.standard_normal(800)
    assert fit_of(X, y).tuning.criterion == "average"


def test_many_weak_variables_are_kept():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((800, 400))
    y = 0.6 * X[:, :8].sum(axis=1) + 0.1 * X[:, 8:128].sum(axis=1) + 0.3 * rng.standard_normal(800)
    assert len(fit_of(X, y).support) > 50


def test_paths_outlast_the_dip_between_strong_and_weak_variables():
    rng = np.random.default_rng(0)
    for _ in range(3):
        X = rng.standard_normal((1500, 400))
        y = X[:, :2].sum(axis=1) + 0.1 * X[:, 2:102].sum(axis=1) + rng.standard_normal(1500)
        assert len(fit_of(X, y).support) > 30


def test_a_signal_too_spread_out_for_any_one_variable_is_still_a_signal():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 150))
    y = X.sum(axis=1) + 4 * rng.standard_normal(400)
    fit = fit_of(X, y)
    assert fit.tuning.predicts
    assert fit.signal


def test_spectra_get_almost_no_shrinkage():
    rng, wavelengths = np.random.default_rng(0), np.linspace(0, 1, 80)
    peaks = np.exp(-((wavelengths - np.linspace(0, 1, 10)[:, None]) ** 2) / 0.04)
    amounts = rng.standard_normal((400, 10))
    X = amounts @ peaks + 1e-4 * rng.standard_normal((400, 80))
    assert held_out_error(X, amounts[:, 4] + 0.1 * rng.standard_normal(400), 60)[0] < 0.03


def test_noisy_copies_of_one_factor_get_much_shrinkage():
    rng = np.random.default_rng(0)
    factor, X = rng.standard_normal(1060), rng.standard_normal((1060, 300))
    X[:, :150] += 0.5 * factor[:, None]
    error, fit = held_out_error(X, factor + 0.1 * rng.standard_normal(1060), 60)
    assert fit.tuning.shrinkage > 0.05
    assert error < 0.25


def test_a_sparse_truth_is_copied_without_spare_variables():
    rng, exact = np.random.default_rng(0), 0
    for _ in range(8):
        X = rng.standard_normal((120, 500))
        exact += fit_of(X, X[:, :4].sum(axis=1) + rng.standard_normal(120)).support.tolist() == [0, 1, 2, 3]
    assert exact >= 6


def test_a_second_direction_is_kept_only_where_it_predicts():
    curved = simulate("tang_b", n=200, p=300, rho=0.5)
    assert fit_of(curved.X, curved.y).solution.d == 2
    rng = np.random.default_rng(0)
    X = rng.standard_normal((150, 60))
    y = X[:, :8].sum(axis=1) + 1.5 * rng.standard_normal(150)
    X[:, 59] += 0.5 * y**2 / y.var()  # it moves with a function of y, and says nothing of its mean
    assert 59 in fit_of(X, y, tuning="criterion").support
    assert fit_of(X, y).support.tolist() == list(range(8))


def test_classes_on_a_line_get_one_direction():
    rng, y, found = np.random.default_rng(0), np.arange(60) % 3, []
    for _ in range(6):
        X = rng.standard_normal((60, 200))
        X[:, :6] += y[:, None]
        found.append(fit_of(X, y.astype(str)).solution.d)
    assert found.count(1) >= 4


def test_a_gross_response_does_not_hide_the_signal():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 300))
    y = X[:, :3].sum(axis=1) + 0.7 * rng.standard_normal(100)
    y[0] = 1000
    assert set(fit_of(X, y).support) >= {0, 1, 2}


def test_a_variable_that_moves_only_the_spread_is_found():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((150, 100))
    fit = fit_of(X, np.exp(X[:, 0] + X[:, 1]) * rng.standard_normal(150))
    assert fit.tuning.criterion == "average"
    assert fit.support.tolist() == [0, 1]


def test_noise_is_predicted_by_its_mean():
    rng = np.random.default_rng(0)
    errors = [
        held_out_error(rng.standard_normal((550, 200)), rng.standard_normal(550), 50)[0] for _ in range(6)
    ]
    assert np.mean(errors) < 1.12


def test_probabilities_can_be_believed():
    rng, wrong, sure, losses = np.random.default_rng(0), 0, 0, []
    for _ in range(5):
        y, X = np.arange(1060) % 2, rng.standard_normal((1060, 400))
        X[:, :20] += y[:, None]
        right = SparseLDA().fit(X[:60], y[:60]).predict_proba(X[60:])[np.arange(1000), y[60:]]
        wrong, sure = wrong + np.sum(right < 0.01), sure + np.sum(np.abs(right - 0.5) > 0.49)
        losses.append(-np.log(right).mean())
    assert wrong <= 0.015 * sure
    assert np.mean(losses) < 0.35


def test_replicates_of_noise_are_no_signal():
    rng, patients, found = np.random.default_rng(0), np.arange(90) // 3, []
    for _ in range(8):
        X = rng.standard_normal((30, 300))[patients] + 0.3 * rng.standard_normal((90, 300))
        found.append(fit_model(Data.of(X, patients % 2, batches=patients)).signal)
    assert sum(found) <= 1


def test_tecator_is_predicted_as_well_as_by_partial_least_squares(real_data):
    table = pd.read_csv(real_data("meatspec"))
    error, fit = held_out_error(table.drop(columns="y").to_numpy(), table["y"].to_numpy(), 172)
    assert np.sqrt(error * table["y"].var()) < 2.0
    assert len(fit.support) <= 20


def test_lymphoma_gets_two_directions(real_data):
    table = pd.read_csv(real_data("lymphoma"))
    sir = SparseSIR().fit(table.drop(columns="y"), table["y"])
    assert (sir.n_components_, sir.signal_) == (2, True)
    assert 2 < sir.get_support().sum() <= 32
