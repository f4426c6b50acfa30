"""Outside estimators, functions and R."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures

from sparsegev import Data, Outcome, Settings, UnsupportedError, run_study, simulate
from sparsegev.study import metrics
from sparsegev.study.outside import run_outside
from sparsegev.study.plan import make_plan

EXAMPLES = Path(__file__).parents[2] / "examples"
ONE = [{"scenario": "tang_c", "n": 80, "p": 12}]


def outcome_of(competitor, options=None, respond=lambda y: y, **settings):
    train, test = (simulate("tang_c", n=120, p=12, seed=seed) for seed in (0, 1))
    data, held_out = (Data.of(part.X, respond(part.y)) for part in (train, test))
    entrant = run_outside(competitor, options or {}, data, held_out, Settings(**settings))
    return Outcome(entrant.directions, data, held_out, train.basis, predicted=entrant.predictions)


def test_competitors_run_once_a_task_on_the_same_draws(config, folder):
    solvers = [
        {"estimator": "sklearn.linear_model:LassoCV", "label": "lasso", "options": {"cv": 3}},
        {"estimator": "unruly:marginal", "options": {"keep": [2, 4]}},
        "splicing",
    ]
    names = ["size", "r2", "projection_distance", "objective", "unruly:fingerprint", "unruly:shrinkage_used"]
    path = config(data=ONE, solvers=solvers, metrics=names)
    table = run_study(path, report=False)
    assert (table["status"] == "ok").all() and (table["reason"] == "").all()
    assert (table.groupby("replicate")["fingerprint"].nunique() == 1).all()
    assert len((folder / "calls").read_text().splitlines()) == 4
    assert table["keep"].dropna().tolist() == table["size"][2:6].tolist() == [2, 2, 4, 4]

    draw, row = make_plan(path).cells[0][0].data.origin.draw(0), table.iloc[0]
    lasso = LassoCV(cv=3).fit(draw.train.X, draw.train.y)
    assert row["r2"] == pytest.approx(r2_score(draw.test.y, lasso.predict(draw.test.X)))
    assert row["size"] == np.count_nonzero(lasso.coef_) and row["penalty"] == pytest.approx(lasso.alpha_)
    [angle] = subspace_angles(lasso.coef_[:, None], draw.truth)
    assert row["projection_distance"] == pytest.approx(np.sqrt(2) * np.sin(angle))
    assert json.loads(row["details"])["n_iter_"] == lasso.n_iter_
    assert "objective: An outside estimator has no M" in row["missing"] and "Fit.tuning" in row["missing"]


def test_a_classifier_is_scored_by_its_own_probabilities():
    outcome = outcome_of(
        LogisticRegression, respond=lambda y: np.array(["a", "b", "c"])[np.digitize(y, [-1, 1])]
    )
    own = LogisticRegression().fit(outcome.train.X, outcome.train.y)
    assert metrics.accuracy(outcome) == pytest.approx(own.score(outcome.test.X, outcome.test.y))
    assert metrics.log_loss(outcome) == pytest.approx(
        log_loss(outcome.test.y, own.predict_proba(outcome.test.X))
    )
    assert np.cov(outcome.train_scores.T, bias=True) == pytest.approx(np.eye(2), abs=1e-6)


def test_a_regression_on_class_codes_is_scored_through_its_direction():
    outcome = outcome_of(Lasso, {"alpha": 0.01}, respond=lambda y: (y > 0).astype(int))
    assert not outcome.predictions.own and metrics.accuracy(outcome) > 0.7


def test_an_estimator_with_components_is_told_d():
    outcome = outcome_of(PCA, method="pca", n_components=2)
    own = PCA(2).fit(outcome.train.X)
    assert metrics.explained_variance(outcome) == pytest.approx(
        np.sum(own.transform(outcome.test.X) ** 2) / 120
    )


@pytest.mark.parametrize("respond", [lambda y: y, lambda y: y > 0])
def test_a_competitor_that_chooses_nothing(respond):
    outcome = outcome_of(lambda X, y, d: np.zeros(12), respond=respond)
    assert [metric(outcome) for metric in (metrics.size, metrics.tpr, metrics.dcor)] == [0, 0, 0]
    assert metrics.projection_distance(outcome) == metrics.direction_mse(outcome) == 1
    assert metrics.loss(outcome) > 0 and len(np.unique(outcome.predictions.values)) == 1


def test_an_estimator_with_no_basis_is_unsupported():
    with pytest.raises(UnsupportedError, match="neither coef_ nor components_"):
        outcome_of(KNeighborsRegressor)


@pytest.mark.parametrize("searched", [False, True])
def test_a_pipeline_gives_its_basis_in_the_units_of_x(searched):
    pipeline = make_pipeline(MinMaxScaler(), SelectKBest(f_regression, k=5), PCA(4), Lasso(0.01))
    built = GridSearchCV(pipeline, {"lasso__alpha": [0.01, 9]}, cv=2) if searched else pipeline
    outcome = outcome_of(built)
    own = pipeline.fit(outcome.train.X, outcome.train.y)
    assert outcome.fit.support.tolist() == own[1].get_support(indices=True).tolist()
    assert np.corrcoef(outcome.test_scores[:, 0], own.predict(outcome.test.X))[0, 1] == pytest.approx(1)
    assert metrics.r2(outcome) == pytest.approx(own.score(outcome.test.X, outcome.test.y))


def test_a_pipeline_that_is_not_linear_is_unsupported():
    with pytest.raises(UnsupportedError, match="not linear"):
        outcome_of(make_pipeline(PolynomialFeatures(), Lasso(0.01)))


def test_abess_takes_part():
    abess = pytest.importorskip("abess")
    assert metrics.exact_recovery(outcome_of(abess.LinearRegression, {"support_size": [8]})) == 1
    classes = outcome_of(abess.MultinomialRegression, respond=lambda y: np.digitize(y, [-1, 1]))
    assert classes.predictions.own and metrics.accuracy(classes) > 0.5 and metrics.log_loss(classes) < 1.1


@pytest.mark.usefixtures("in_process")
def test_r_takes_part_without_its_start_up(config, monkeypatch):
    check = ["Rscript", "-e", "quit(status = !nzchar(system.file(package = 'glmnet')))"]
    if not shutil.which("Rscript") or subprocess.run(check).returncode:
        pytest.skip("R or glmnet is not installed")
    monkeypatch.syspath_prepend(EXAMPLES)
    solvers = [{"estimator": "r_glmnet:lasso"}, {"estimator": "r_glmnet:Glmnet"}]
    path = config(data=ONE, solvers=solvers, metrics=["r2", "tpr"], replicates=1)
    table = run_study(path, report=False).set_index("solver")
    assert (table["status"] == "ok").all() and (table["tpr"] == 1).all() and (table["time"] > 0).all()

    # glmnet's lasso is scikit-learn's on standardised columns.
    draw = make_plan(path).cells[0][0].data.origin.draw(0)
    scale = draw.train.X.std(axis=0)
    lasso = Lasso(table.at["Glmnet", "penalty"]).fit(draw.train.X / scale, draw.train.y)
    assert table.at["Glmnet", "r2"] == pytest.approx(lasso.score(draw.test.X / scale, draw.test.y), abs=1e-3)


def test_a_competitor_may_keep_its_own_time():
    data = Data.of(np.eye(4), np.arange(4.5, 8))
    assert run_outside(lambda X, y, d: (np.ones(4), 12.5), {}, data, None, Settings()).seconds == 12.5
