"""The check of a new cohort's scale."""

import numpy as np
import pandas as pd
import pytest

from sparsegev import InputError
from sparsegev.analysis import analyze
from sparsegev.model import ScaleError


def draw(n, seed, level=8.0, distance=2.0):
    """Log expression of eight genes, of which a and c differ between two classes."""
    X = pd.DataFrame(level + np.random.default_rng(seed).standard_normal((n, 8)), columns=list("abcdefgh"))
    y = np.arange(n) % 2
    X[["a", "c"]] += np.outer(y - 0.5, [distance, -distance])
    return X, y


def model_of(X, y, **settings):
    return analyze(X, y, sparsity=2, shrinkage=0, always_include=["a", "c"], **settings).model


@pytest.mark.parametrize("distance", [2, 50])
@pytest.mark.parametrize("shape", [np.positive, np.exp2])
def test_ordinary_samples_pass(distance, shape):
    X, y = draw(40, 0, distance=distance)
    model, (new, truth) = model_of(shape(X), y), draw(200, 1, distance=distance)
    cohorts = [new, new[truth == 0], new[truth == 1], new + 0.5]
    cohorts += [new[start : start + size] for size in (1, 2, 3, 6) for start in range(0, 120, 6)]
    for cohort in cohorts:
        assert len(model.predict(shape(cohort))) == len(cohort)


@pytest.mark.parametrize(
    ("train", "change", "named"),
    [
        (np.positive, np.exp2, "a has .*; c has"),
        (np.positive, lambda X: np.exp2(X[:1]), "a has .*; c has"),
        (np.positive, lambda X: X + 5, "a has .*; c has"),
        (np.positive, lambda X: (X - X.mean()) / X.std(), "a has .*; c has"),
        (np.positive, lambda X: X[:3].assign(c=1000 * X["c"]), "samples: c has [^;]*$"),
        (np.exp2, np.positive, "a has .*; c has"),
        (lambda X: X - 8, lambda X: (X - 8) / 100, "a has .*; c has"),
        (lambda X: (X - 8) / 2, lambda X: np.exp2((X - 8) / 2), "a has .*; c has"),
    ],
)
def test_another_scale_is_refused_and_named(train, change, named):
    X, y = draw(60, 0)
    model, cohort = model_of(train(X), y), change(draw(30, 1)[0])
    with pytest.raises(ScaleError, match=named):
        model.predict(cohort)
    assert len(model.predict(cohort, check=False)) == len(cohort)


def test_a_lone_extreme_value_is_only_named():
    model, cohort = model_of(*draw(60, 0)), draw(30, 1)[0]
    cohort.loc[7, "c"] = 800
    assert model.apply(cohort).attrs["notes"] == ["Values far outside the training range, in c (samples 7)."]


@pytest.mark.parametrize(("transform", "change"), [(None, lambda X: 10 * X - 3), ("rank", np.exp2)])
def test_rescaling_undoes_a_change_of_units(transform, change):
    X, y = draw(60, 0)
    model = model_of(X, y, transform=transform)
    with pytest.raises(ScaleError):
        model.transform(change(X))
    np.testing.assert_allclose(model.transform(change(X), rescale=True), model.transform(X), atol=1e-10)
    with pytest.raises(InputError, match="at least 5 samples"):
        model.transform(X[:2], rescale=True)


@pytest.mark.parametrize("name", ["colon", "hmp_16s", "christensen"])
def test_held_out_real_samples_pass(real_data, name):
    X = pd.read_csv(real_data(name))
    y, held_out = X.pop("y"), np.arange(len(X)) % 3 == 0
    model = analyze(X[~held_out], y[~held_out], sparsity=8, shrinkage=0.1).model
    new = X.loc[held_out, model.tables[0].names]
    cohorts = [new, *(part for _, part in new.groupby(y)), *(new[i : i + 1] for i in range(len(new)))]
    assert sum(len(model.predict(cohort)) for cohort in cohorts) == 3 * len(new)
