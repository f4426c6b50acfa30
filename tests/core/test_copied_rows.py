"""Samples that are present more than once."""

import numpy as np
import pytest
from scipy import sparse

from sparsegev import Data, fit_model
from sparsegev.methods.copied_rows import group_copies

RNG = np.random.default_rng(0)


def same_groups(labels, others):
    return len(set(labels)) == len(set(others)) == len(set(zip(labels, others, strict=True)))


@pytest.mark.parametrize(
    ("n", "p", "times", "noise"),
    [(30, 500, 3, 0.2), (100, 4, 2, 0), (300, 60, 2, 0.1), (20, 30, 6, 0.01), (1200, 20, 2, 0.02)],
)
def test_copies_become_batches(n, p, times, noise):
    sample = RNG.permutation(np.repeat(np.arange(n), times))
    X = RNG.standard_normal((n, p))[sample] + noise * RNG.standard_normal((n * times, p))
    data = group_copies(Data.of(X * 10 ** RNG.uniform(-5, 5, p) + 3, RNG.standard_normal(n)[sample]))
    assert same_groups(data.batches, sample)
    assert (data.n_copied, data.effective_n) == (n * (times - 1), pytest.approx(n))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_copies_among_counts_that_are_mostly_zero(store):
    sample = np.arange(300) % 150
    assert same_groups(group_copies(Data.of(store(RNG.poisson(0.03, (150, 2000))[sample]))).batches, sample)


def test_a_thorough_search_finds_one_copy_despite_empty_cells():
    X = RNG.standard_normal((900, 40))
    X[::7, 3] = np.nan
    X[800] = X[14]
    assert np.flatnonzero(group_copies(Data.of(X), thorough=True).copies == 14).tolist() == [14, 800]


@pytest.mark.parametrize(
    "X",
    [
        RNG.standard_normal((300, 1)),
        RNG.standard_normal((300, 2)) @ np.sin(np.outer([1, 2], np.linspace(0, 3, 200))),  # like spectra
        RNG.random((200, 10)) < 0.5,
        RNG.integers(1, 6, (600, 5)),
        np.column_stack([RNG.integers(20, 80, 300), RNG.random((300, 4)) < 0.4]),
        RNG.lognormal(size=(300, 30)) * (RNG.random((300, 30)) < 0.1),
        np.zeros((50, 3)),
    ],
)
def test_neighbours_and_chance_ties_are_not_copies(X):
    data = Data.of(X)
    assert group_copies(data, thorough=True) is data


def test_noise_that_is_present_three_times_has_no_signal():
    rng, sample = np.random.default_rng(1), np.arange(90) // 3
    tables = (rng.standard_normal((30, 200))[sample] + 0.1 * rng.standard_normal((90, 200)) for _ in range(6))
    fits = [fit_model(Data.of(X, sample % 2)) for X in tables]
    assert [fit.n_copied for fit in fits] == [60] * 6
    assert sum(fit.signal for fit in fits) <= 1


def test_a_tight_class_is_not_one_sample():
    classes = np.arange(60) // 4
    X = 10 * RNG.standard_normal((15, 50))[classes] + RNG.standard_normal((60, 50))
    assert group_copies(Data.of(X, classes)).copies is None
    assert same_groups(group_copies(Data.of(X, classes % 2)).batches, classes)


def test_given_batches_are_joined_by_the_copies_between_them():
    X, patients = RNG.standard_normal((40, 30)), (np.arange(40) // 2).astype(str)
    X[39] = X[0]
    assert same_groups(group_copies(Data.of(X, batches=patients)).batches, np.arange(40) // 2 % 19)
    assert same_groups(group_copies(Data.of(X, batches=np.arange(40) // 20)).batches, np.arange(40) // 20)
