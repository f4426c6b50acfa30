import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from sparsegev import simulate
from sparsegev.model.measures import class_scores, held_out_scores, number_scores
from sparsegev.model.predictors import learn_predictor


def test_the_classifier_is_close_to_logistic_regression():
    rng = np.random.default_rng(0)
    y = rng.choice(["a", "b", "c"], 3000, p=[0.6, 0.3, 0.1])
    scores = rng.standard_normal((3000, 2)) @ [[1, 0.5], [0, 1]] + np.column_stack([y == "b", y == "c"])
    ours, theirs = learn_predictor(scores, y, True), LogisticRegression(C=100).fit(scores, y)
    np.testing.assert_allclose(ours.predict_proba(scores), theirs.predict_proba(scores), atol=0.02)


def test_perfect_separation_gives_finite_probabilities():
    y = np.repeat([0, 1], 10)
    classifier = learn_predictor(y[:, None] * 1.0, y, True)
    assert np.isfinite(classifier.predict_proba(np.array([[0.5], [1e6]]))).all()
    assert classifier.predict(np.array([[-3], [0.4], [0.6]])).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("model", "least"), [("a", 0.85), ("b", 0.4), ("c", 0.6), ("d", 0.6)])
def test_the_link_learns_the_simulated_models(model, least):
    train, test = (simulate(f"tang_{model}", n=1000, p=8, seed=seed) for seed in (0, 1))
    link = learn_predictor(train.X @ train.basis, train.y, False)
    assert held_out_scores(link, test.X @ test.basis, test.y)["r2"] > least


def test_the_link_does_not_fit_noise_and_stays_bounded():
    rng, scores = np.random.default_rng(0), []
    for _ in range(30):
        link = learn_predictor(rng.standard_normal((60, 2)), rng.standard_normal(60), False)
        scores.append(held_out_scores(link, rng.standard_normal((2000, 2)), rng.standard_normal(2000))["r2"])
        assert np.abs(link.predict(1e6 * rng.standard_normal((20, 2)))).max() < 10
    assert np.mean(scores) > -0.1


@pytest.mark.parametrize("weighted", [False, True])
def test_the_measures_agree_with_scikit_learn(weighted):
    rng = np.random.default_rng(0)
    y, probabilities = rng.integers(3, size=200), (1 + rng.multinomial(4, [0.5, 0.3, 0.2], 200)) / 7
    predicted, w = probabilities.argmax(axis=1), rng.random(200) if weighted else None
    assert class_scores(y, probabilities, np.arange(3), w) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, sample_weight=w),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=w),
            "auc": metrics.roc_auc_score(y, probabilities, multi_class="ovr", sample_weight=w),
            "log_loss": metrics.log_loss(y, probabilities, sample_weight=w),
        }
    )
    assert number_scores(y, probabilities[:, 0], w) == pytest.approx(
        {
            "r2": metrics.r2_score(y, probabilities[:, 0], sample_weight=w),
            "rmse": np.sqrt(metrics.mean_squared_error(y, probabilities[:, 0], sample_weight=w)),
        }
    )
