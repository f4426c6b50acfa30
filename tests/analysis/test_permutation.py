import numpy as np
import pytest

from sparsegev import Data
from sparsegev.analysis import analyze
from sparsegev.analysis.permutation import Shuffler


def p_values_of_a_missing(direction):
    rng, p_values = np.random.default_rng(direction), []
    for _ in range(60):
        X = rng.standard_normal((200, 20))
        y = (direction - 1) * (X[:, 0] + X[:, 1]) + rng.standard_normal(200)
        p_values.append(analyze(X, y, n_components=direction).permutation_test(4).p_values[-1])
    return np.array(p_values)


def test_no_signal_gets_uniform_p_values():
    assert p_values_of_a_missing(1).mean() == pytest.approx(0.6, abs=0.12)


def test_a_second_direction_that_is_not_there_is_rejected_no_more_than_its_level():
    p_values = p_values_of_a_missing(2)
    assert all(np.mean(p_values <= level) <= level for level in (0.2, 0.4, 0.6, 0.8))


def test_real_directions_are_found(frame, label):
    assert analyze(frame, label).permutation_test(19).p_values.tolist() == [0.05, 0.05]


@pytest.mark.parametrize("method", ["pca", "cca", "save"])
def test_other_methods_are_tested_too(method):
    X, Y = np.random.default_rng(0).standard_normal((2, 200, 8))
    X[:, 1] += 2 * X[:, 0]
    Y[:, 0] += X[:, 1]
    y = {"pca": None, "cca": Y, "save": X[:, 2] ** 2}[method]
    first, second = analyze(X, y, method=method, n_components=2, sparsity=4).permutation_test(9).p_values
    assert first == 0.1 < second


def test_patients_with_one_label_trade_labels_whole():
    patient = np.random.default_rng(0).integers(12, size=50)
    shuffler = Shuffler.of(Data.of(np.eye(50), patient % 2, batches=patient), supervised=True)
    donors = patient[shuffler.draw(np.random.default_rng(1))]
    assert len(set(zip(patient, donors, strict=True))) == len(set(donors)) == len(set(patient))
    assert (donors != patient).any()


def test_a_batch_effect_is_not_evidence():
    rng, batch = np.random.default_rng(0), np.arange(200) % 4
    X, y = rng.standard_normal((200, 10)) + 2 * batch[:, None], rng.standard_normal(200) + 2 * batch
    assert analyze(X, y, n_components=1).permutation_test(19).p_values[0] == 0.05
    evidence = analyze(X, y, n_components=1, batches=batch).permutation_test(19)
    assert evidence.p_values[0] > 0.05
    assert "within each batch" in evidence.scheme
