import numpy as np
import pytest

from sparsegev import Data
from sparsegev.analysis import analyze
from sparsegev.analysis.performance import numbered
from sparsegev.analysis.shuffling import NEIGHBOURS, Shuffler


def no_signal(rng):
    return analyze(rng.standard_normal((100, 12)), rng.standard_normal(100), n_components=1, sparsity=1)


def one_index(rng):
    X = rng.standard_normal((200, 12))
    return analyze(X, X[:, 0] + X[:, 1] + rng.standard_normal(200), n_components=2, sparsity=3, shrinkage=0)


def classes_in_line(rng):
    X, y = rng.standard_normal((90, 12)), np.arange(90) % 3
    X[:, :2] += 1.5 * y[:, None]
    return analyze(X, y, n_components=2, sparsity=3, shrinkage=0)


def one_component(rng):
    X = rng.standard_normal((100, 8))
    X[:, :4] += 1.5 * rng.standard_normal((100, 1))
    return analyze(X, method="pca", n_components=2, sparsity=8)


def confounded(rng):
    """Age drives every gene and the response, along a curve that a linear adjustment leaves in."""
    age = rng.uniform(-2, 2, 150)
    X = np.column_stack([age, rng.standard_normal((150, 12)) + (age + age**2 / 2)[:, None]])
    y = age + age**2 / 2 + rng.standard_normal(150)
    return analyze(X, y, adjust_for=[0], n_components=1, sparsity=1)


@pytest.mark.parametrize("draw", [no_signal, one_index, classes_in_line, one_component, confounded])
def test_a_direction_that_is_not_there_gets_a_uniform_p_value(draw):
    rng = np.random.default_rng(0)
    p_values = np.array([draw(rng).permutation_test(4).p_values[-1] for _ in range(60)])
    # With 4 permutations, each of 0.2, 0.4, ..., 1 should come up a fifth of the time. Allow 2.5 standard errors.
    assert np.mean(p_values <= 0.2) <= 0.33
    assert p_values.mean() == pytest.approx(0.6, abs=0.1)


def test_real_directions_are_found(frame, label):
    assert analyze(frame, label).permutation_test(19).p_values.tolist() == [0.05, 0.05]


def test_a_weak_direction_that_is_spread_over_many_variables_is_found():
    rng, y, found = np.random.default_rng(0), np.arange(60) % 2, 0
    for _ in range(6):
        X = rng.standard_normal((60, 1000)) + 0.11 * y[:, None]
        found += analyze(X, y, n_components=1, sparsity=1).permutation_test(19).p_values[0] <= 0.05
    assert found >= 5


def test_a_second_direction_is_found_among_classes_that_the_first_separates():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = rng.standard_normal((90, 20))
    X[:, 0] += 10 * y
    X[:, 1] += 2 * (y == 1)
    assert analyze(X, y, n_components=2).permutation_test(19).p_values.tolist() == [0.05, 0.05]


def test_a_direction_that_only_the_polish_can_see_is_found():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 20))
    analysis = analyze(X, X[:, 0] + X[:, 1] ** 2 + 0.3 * rng.standard_normal(600))
    assert analysis.permutation_test(19).p_values.tolist() == [0.05, 0.05]


def test_what_a_variable_adds_to_a_confounder_is_found(frame):
    y = 3 * frame["g0"] + 0.5 * frame["g1"] + np.random.default_rng(1).standard_normal(len(frame))
    evidence = analyze(frame, y, adjust_for="g0", n_components=1).permutation_test(19)
    assert evidence.p_values.tolist() == [0.05]
    assert "covariates" in evidence.scheme


@pytest.mark.parametrize("method", ["pca", "cca", "save"])
def test_other_methods_are_tested_too(method):
    X, Y = np.random.default_rng(0).standard_normal((2, 200, 8))
    X[:, 1] += 2 * X[:, 0]
    Y[:, 0] += X[:, 1]
    y = {"pca": None, "cca": Y, "save": X[:, 2] ** 2 + Y[:, 1] / 4}[method]
    first, second = analyze(X, y, method=method, n_components=2, sparsity=4).permutation_test(19).p_values
    assert first == 0.05 < second


def test_patients_with_one_label_trade_labels_whole():
    patient = np.random.default_rng(0).integers(12, size=50)
    shuffler = Shuffler.of(Data.of(np.eye(50), patient % 2, batches=patient), supervised=True)
    donors = patient[shuffler.draw(np.random.default_rng(1))]
    assert len(set(zip(patient, donors, strict=True))) == len(set(donors)) == len(set(patient))
    assert (donors != patient).any()


def test_neighbours_share_a_level_and_are_close_in_a_number():
    rng = np.random.default_rng(0)
    sex, age = rng.integers(2, size=200), rng.uniform(20, 80, 200)
    shuffler = Shuffler.of(Data.of(np.eye(200)), supervised=False).among_neighbours(
        np.column_stack([sex, age])
    )
    rows = shuffler.draw(rng)
    assert sorted(rows) == list(range(200))
    assert (sex[rows] == sex).all()
    assert 0 < np.abs(age[rows] - age).mean() < 3
    assert np.bincount(numbered(shuffler.stratum, 200)).max() <= NEIGHBOURS


def test_a_batch_effect_is_not_evidence():
    rng, batch = np.random.default_rng(0), np.arange(200) % 4
    X, y = rng.standard_normal((200, 10)) + 2 * batch[:, None], rng.standard_normal(200) + 2 * batch
    assert analyze(X, y, n_components=1).permutation_test(19).p_values[0] == 0.05
    evidence = analyze(X, y, n_components=1, batches=batch).permutation_test(19)
    assert evidence.p_values[0] > 0.05
    assert "within each batch" in evidence.scheme
