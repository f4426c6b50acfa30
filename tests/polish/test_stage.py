"""When the polish runs, and what it leaves as the user set it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from sparsegev import Data, InputError, Settings, Solution, fit_model, simulate
from sparsegev.core.solving import default_solver
from sparsegev.methods import pose
from sparsegev.polish import search
from sparsegev.polish.policy import is_wanted


@pytest.fixture(scope="module")
def square():
    data = simulate("square", p=40)
    return Data.of(data.X, data.y)


def assert_unpolished(data, **settings):
    fit, plain = fit_model(data, **settings), fit_model(data, **settings | {"polish": False})
    assert fit.polish is None
    np.testing.assert_array_equal(fit.components, plain.components)


@pytest.mark.parametrize(
    "settings",
    [
        {"sparsity": 8},
        {"solver": "lasso_sir"},
        {"solver": "ridge"},
        {"solver_options": {"rule": "paper"}},
        {"tuning": "cv"},
        {"shrinkage": 0.1},
        {"method": "save"},
    ],
    ids=str,
)
def test_what_the_user_chose_is_polished_only_on_request(square, settings):
    assert_unpolished(square, **settings)
    fit = fit_model(square, polish=True, **settings)
    assert (fit.support.tolist(), fit.solution.d) == (list(range(8)), 2)


def test_a_polished_solution_carries_no_proof():
    data = simulate("tang_c", p=12)
    fit = fit_model(Data.of(data.X, data.y), solver="exact", sparsity=8, polish=True)
    assert fit.polish is not None and fit.solution.upper_bound is None


def test_few_samples_are_polished_only_on_request():
    data = simulate("tang_c", n=120, p=20, noise=0.3)
    assert_unpolished(Data.of(data.X, data.y))
    assert fit_model(Data.of(data.X, data.y), polish=True).polish is not None


def test_many_weak_variables_are_left_to_the_tuner():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 100))
    assert_unpolished(Data.of(X, X[:, :40] @ np.geomspace(0.5, 0.05, 40) + rng.standard_normal(500)))


def test_noise_is_not_polished_into_a_signal():
    rng = np.random.default_rng(0)
    for _ in range(10):
        data = Data.of(rng.lognormal(size=(300, 50)), rng.standard_t(3, 300))
        assert fit_model(data, tuning="criterion", polish=True).polish is None


def test_classes_are_not_polished(square):
    classes = Data.of(square.X, square.y > 1)
    assert_unpolished(classes)
    with pytest.raises(InputError, match="one continuous response, and y is categorical"):
        fit_model(classes, polish=True)


@pytest.mark.parametrize("s", [1, 5, 11])
def test_a_given_s_is_kept(square, s):
    support = set(fit_model(square, sparsity=s, polish=True).support.tolist())
    assert len(support) == s and len(support & set(range(8))) == min(s, 8)


@pytest.mark.parametrize(("d", "s"), [(1, 4), (2, 8), (3, 8)])
def test_a_given_d_is_kept(square, d, s):
    fit = fit_model(square, n_components=d, polish=True)
    assert fit.polish is not None and fit.solution.d == d and set(range(s)) <= set(fit.support)


def test_groups_enter_whole_and_forced_variables_stay(square):
    fit = fit_model(square, groups=np.arange(40) // 3, always_include=[31])
    assert (fit.support.tolist(), fit.solution.d) == ([*range(9), 30, 31, 32], 2)
    fit = fit_model(square, groups=np.arange(40) // 3, sparsity=4, polish=True)
    assert len(set(fit.support // 3)) == 4 and set(range(9)) < set(fit.support)


def test_a_group_may_hold_every_level_of_a_factor():
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(3)[rng.integers(3, size=600)], rng.standard_normal((600, 10))])
    y = np.exp((X[:, 0] - X[:, 2] + X[:, 3]) / 2) + 0.2 * rng.standard_normal(600)
    fit = fit_model(Data.of(X, y), groups=[0, 0, 0, *range(1, 11)], polish=True)
    assert fit.polish is not None and fit.support.tolist() == [0, 1, 2, 3]


def test_a_polish_that_does_not_converge_leaves_the_answer_whole(square, monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 0)
    monkeypatch.setattr(search, "MAX_CLIMBS", 0)
    assert_unpolished(square, polish=True)


@pytest.mark.parametrize("error", [np.linalg.LinAlgError, MemoryError])
def test_a_polish_that_fails_leaves_the_answer_whole(square, monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(search, "find_candidates", fail)
    assert_unpolished(square, polish=True)


def test_a_polish_that_confirms_the_folds_is_kept():
    for seed in range(4):
        data = simulate("tang_b", n=200, rho=0.5, seed=seed)
        fit = fit_model(Data.of(data.X, data.y))
        assert fit.polish is not None and fit.support.tolist() == data.support.tolist()


def test_a_polish_that_predicts_y_worse_is_refused(real_data):
    # The ranks of y need one direction of these spectra, but y itself needs two.
    table = pd.read_csv(real_data("meatspec"))
    train, _ = next(KFold(5, shuffle=True, random_state=0).split(table))
    assert_unpolished(Data.of(table.drop(columns="y").iloc[train], table["y"].iloc[train]))


def test_auto_leaves_an_answer_that_it_would_have_to_cut_down():
    rng = np.random.default_rng(0)
    data = Data.of(rng.standard_normal((1000, 300)), rng.standard_normal(1000))
    design = pose(data, Settings(n_components=1))
    wide = Solution.on_support(replace(design.problem, d=1), range(200))
    assert not is_wanted(design, default_solver(), wide)
