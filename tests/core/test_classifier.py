import numpy as np
from sklearn.linear_model import LogisticRegression

from sparsegev.model.predictors import Classifier


def samples(n):
    rng = np.random.default_rng(0)
    y = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    return rng.standard_normal((n, 2)) + np.eye(3)[y, :2], y


def test_a_large_sample_gives_plain_logistic_regression():
    X, y = samples(4000)
    weights = np.random.default_rng(1).uniform(0.5, 2, 4000)
    expected = LogisticRegression(C=1e6).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(Classifier.fit(X, y, weights).predict_proba(X), expected, atol=0.02)


def test_priors_move_the_odds_by_bayes_rule():
    X, y = samples(500)
    plain, equal = (Classifier.fit(X, y, priors=priors) for priors in (None, np.ones(3) / 3))
    change = equal.intercepts - plain.intercepts
    np.testing.assert_allclose(change - change[0], np.log(np.bincount(y)[0] / np.bincount(y)))


def test_mislabelled_samples_bound_the_confidence():
    y = np.arange(400) % 2
    scores = (6 * y + np.random.default_rng(0).standard_normal(400))[:, None]
    far = np.array([[100.0]])
    assert Classifier.fit(scores, y).predict_proba(far).max() > 0.99
    y[:20] = 1 - y[:20]
    assert Classifier.fit(scores, y).predict_proba(far).max() < 0.99


def test_constant_scores_give_the_shares_of_the_classes():
    y = np.repeat([0, 1], [300, 100])
    np.testing.assert_allclose(
        Classifier.fit(np.zeros((400, 1)), y).predict_proba(np.ones((1, 1))), [[0.75, 0.25]], atol=0.015
    )
