import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from sparsegev.model.predictors import Risk
from sparsegev.model.survival import concordance, kaplan_meier


def censored(risk, rng, decimals=1):
    """Times with many ties, about a third of them censored."""
    event, end = rng.exponential(np.exp(-risk)), rng.exponential(2, len(risk))
    return np.rec.fromarrays([event <= end, np.minimum(event, end).round(decimals) + 0.1], names="event,time")


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((120, 3))
    return X * [1, 100, 0.01] + 5, censored(X @ [1, -0.5, 0], rng), rng.integers(4, size=120).astype(float)


def test_the_risk_is_coxs_model(cohort):
    X, y, _ = cohort
    theirs = PHReg(y["time"], X, y["event"], ties="breslow").fit().params
    np.testing.assert_allclose(Risk.fit(X, y).predict(X), (X - X.mean(axis=0)) @ theirs, atol=1e-3)


def test_a_risk_that_orders_the_events_perfectly_stays_finite():
    y = np.rec.fromarrays([np.ones(30, dtype=bool), np.arange(30.0)], names="event,time")
    X = np.column_stack([-y["time"], np.ones(30), 2 * y["time"]])
    assert concordance(y, Risk.fit(X, y).predict(X)) == 1


def test_the_c_index_counts_every_pair(cohort):
    X, y, _ = cohort
    risk, event, time = X[:, 0].round(1), y["event"], y["time"]
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    agreeing = (risk[:, None] > risk) + (risk[:, None] == risk) / 2
    assert concordance(y, risk) == pytest.approx(agreeing[first].mean())


def test_the_survival_curve_agrees_with_statsmodels(cohort):
    _, y, _ = cohort
    theirs, (times, survival, error) = SurvfuncRight(y["time"], y["event"]), kaplan_meier(y)
    at_events = np.isin(times, theirs.surv_times)
    np.testing.assert_allclose(survival[at_events], theirs.surv_prob, atol=1e-12)
    np.testing.assert_allclose(error[at_events], np.nan_to_num(theirs.surv_prob_se), atol=1e-12)


def test_whole_number_weights_mean_repeated_rows(cohort):
    X, y, weights = cohort
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    np.testing.assert_allclose(
        Risk.fit(X, y, weights).predict(X), Risk.fit(X[rows], y[rows]).predict(X), atol=1e-3
    )
    assert concordance(y, X[:, 0], weights) == pytest.approx(concordance(y[rows], X[rows, 0]))
    (times, survival, _), (kept, repeated, _) = kaplan_meier(y, weights), kaplan_meier(y[rows])
    np.testing.assert_allclose(survival[np.isin(times, kept)], repeated, atol=1e-12)
