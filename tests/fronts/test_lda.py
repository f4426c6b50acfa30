import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from sparsegev import InputError, SparseLDA


@pytest.mark.parametrize(
    ("d", "s", "support", "objective"),
    [(1, 2, [0, 2], 0.9589055), (1, 3, [1, 2, 3], 0.9678971), (2, 2, [1, 3], 1.143762)],
)
def test_known_answers_on_iris(d, s, support, objective):
    lda = SparseLDA(d, s).fit(*load_iris(return_X_y=True))
    assert lda.get_support(indices=True).tolist() == support
    assert lda.objective_ == pytest.approx(objective, abs=1e-6)


def test_with_every_variable_it_is_plain_lda():
    X, y = load_iris(return_X_y=True)
    ours, plain = SparseLDA(2, 4).fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    assert (ours.predict(X) == plain.predict(X)).all()
    assert np.abs(ours.predict_proba(X) - plain.predict_proba(X)).mean() < 0.05  # ours are calibrated


@pytest.mark.parametrize("labels", [["b", "a"], [True, False], [10, 2], pd.Categorical([10, 2])])
def test_separated_classes_keep_their_labels(labels):
    X = np.random.default_rng(0).standard_normal((60, 5))
    X[:, 3] = np.arange(60) % 2
    y = pd.Series(labels).iloc[np.arange(60) % 2]
    lda = SparseLDA().fit(X, y)
    assert lda.get_support(indices=True).tolist() == [3]
    assert lda.predict(X).tolist() == y.tolist() and np.isfinite(lda.predict_proba(X)).all()


def test_many_integer_classes_are_not_merged():
    y = np.repeat(np.arange(40) * 7, 5)
    X = np.random.default_rng(0).standard_normal((200, 4))
    X[:, 0] += 10 * y
    assert SparseLDA().fit(X, y).score(X, y) == 1


def test_a_class_smaller_than_the_folds():
    X, y = load_iris(return_X_y=True)
    lda = SparseLDA(tuning="cv").fit(X[:102], y[:102])
    assert lda.predict_proba(X).shape == (150, 3)
    with pytest.raises(InputError, match="from 1 to 2"):
        SparseLDA(3).fit(X, y)


def test_lymphoma_held_out(real_data):
    table = pd.read_csv(real_data("lymphoma"))
    assert cross_val_score(SparseLDA(), table.drop(columns="y").to_numpy(), table["y"], cv=3).mean() > 0.85
