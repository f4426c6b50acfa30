import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from sparsegev import Criterion, Data, InputError, Settings, SparseSIR, fit_model, simulate
from sparsegev.linalg import arrays
from sparsegev.methods import pose
from sparsegev.tuning.criteria import HeldOutError, PenalizedLikelihood
from sparsegev.tuning.curves import Curve, choose
from sparsegev.tuning.folds import design_folds, tuning_folds


@pytest.mark.parametrize("model", "abcd")
def test_finds_the_support_and_d(model):
    data = simulate(f"tang_{model}", n=1500, p=300, rho=0.5)
    sir = SparseSIR().fit(data.X, data.y)
    assert sir.get_support(indices=True).tolist() == list(range(8))
    assert sir.n_components_ == data.basis.shape[1]


def test_a_weak_variable_in_a_strong_direction_is_found_while_d_is_open():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1000, 600))
    y = X[:, :3] @ [1, 1, 0.08] + 0.3 * rng.standard_normal(1000)
    assert SparseSIR().fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("s", [1, 3, 50])
def test_the_path_runs_as_far_as_it_must(s):
    rng = np.random.default_rng(s)
    X, support = rng.standard_normal((1000, 600)), np.sort(rng.choice(600, s, replace=False))
    y = X[:, support] @ rng.choice([-0.5, 0.5], s) + rng.standard_normal(1000)
    assert SparseSIR().fit(X, y).get_support(indices=True).tolist() == support.tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {"tuning": "cv"},
        {"screen": 40},
        {"n_slices": 5, "shrinkage": 0, "tuning": "dcor", "solver_options": {"rule": "paper"}},
    ],
)
def test_other_ways_to_tune_find_the_support(settings):
    data = simulate("tang_b", n=800, p=100, rho=0.5)
    support = SparseSIR(**settings).fit(data.X, data.y).get_support(indices=True).tolist()
    assert support[:8] == list(range(8))
    assert len(support) <= 11


def test_groups_enter_whole_and_s_counts_them():
    data, groups = simulate("tang_b", n=800, p=300), np.arange(300) // 3
    assert SparseSIR(groups=groups).fit(data.X, data.y).get_support(indices=True).tolist() == list(range(9))
    assert SparseSIR(sparsity=2, groups=groups, screen=20).fit(data.X, data.y).get_support().sum() == 6


def test_screening_is_redone_in_each_fold():
    rng = np.random.default_rng(0)
    data = Data.of(rng.standard_normal((60, 3000)), np.arange(60) % 2)
    fit = fit_model(data, screen=20, sparsity=10)
    assert min(curve.losses.mean() for curve in fit.tuning.curves) > 0  # worse than no model, as it must be


class Spy(Criterion):
    seen = []  # noqa: RUF012

    def loss(self, solution):
        self.seen.append((self.design, self.data))
        return 1.0


def test_a_criterion_sees_disjoint_samples_and_ties_go_to_the_smallest_model(base, monkeypatch):
    monkeypatch.setattr("sparsegev.Spy", Spy, raising=False)
    fit = fit_model(Data.of(*base), tuning="sparsegev:Spy", n_components=1)
    assert len(fit.support) == 1
    for design, held_out in Spy.seen[:5]:
        assert sorted([*design.data.y, *held_out.y]) == sorted(base[1])
        np.testing.assert_allclose(design.columns.Z.mean, design.data.X.mean(axis=0))


def test_folds_are_stratified_and_keep_batches_whole(base):
    X, labels, batches = base[0], np.repeat(["a", "b", "c"], [200, 70, 30]), np.arange(300) // 2
    for data in (Data.of(X, labels), Data.of(X, labels, batches=batches)):
        folds = design_folds(pose(data, Settings()), 5, 0)
        assert sorted(np.concatenate([test for _, test in folds])) == list(range(300))
        assert all(
            np.unique(labels[test], return_counts=True)[1].tolist() == [40, 14, 6] for _, test in folds
        )
    assert not any(set(batches[train]) & set(batches[test]) for train, test in folds)


def test_folds_of_a_large_table_are_views_with_the_same_result(base, monkeypatch):
    expected = fit_model(Data.of(*base), tuning="cv").components
    monkeypatch.setattr(arrays, "COPY_LIMIT", 0)
    np.testing.assert_allclose(fit_model(Data.of(*base), tuning="cv").components, expected)


def test_cv_takes_a_splitter_or_its_splits(base):
    data, splitter = Data.of(*base), KFold(3)
    fits = [fit_model(data, tuning="cv", cv=cv) for cv in (splitter, list(splitter.split(base[0])))]
    assert fits[0].tuning.curve.losses.shape[1] == 3
    np.testing.assert_array_equal(fits[0].tuning.curve.losses, fits[1].tuning.curve.losses)


def test_a_splitter_never_trains_on_a_held_out_batch(base):
    data = Data.of(*base, batches=np.arange(300) // 2)
    for train, test in tuning_folds(pose(data, Settings(cv=KFold(3, shuffle=True, random_state=0)))):
        assert len(train)
        assert not set(data.batches[train]) & set(data.batches[test])


def test_a_splitter_that_does_not_fit_is_an_error(base):
    with pytest.raises(InputError, match="cv cannot split"):
        fit_model(Data.of(*base), tuning="cv", cv=GroupKFold(3))


@pytest.mark.parametrize(("name", "kind"), [("criterion", PenalizedLikelihood), ("cv", HeldOutError)])
def test_a_plugin_s_criterion_is_treated_like_a_built_in_one(name, kind, monkeypatch):
    monkeypatch.setattr("sparsegev.Renamed", type("Renamed", (kind,), {}), raising=False)
    drawn = simulate("tang_b", n=90, p=60)
    ours, theirs = (fit_model(Data.of(drawn.X, drawn.y), tuning=each) for each in (name, "sparsegev:Renamed"))
    np.testing.assert_array_equal(ours.components, theirs.components)
    assert (ours.signal, ours.tuning.shrinkage) == (theirs.signal, theirs.tuning.shrinkage)


def test_a_given_shrinkage_is_that_of_the_search():
    drawn = simulate("tang_c", n=80, p=60)
    data = Data.of(drawn.X, drawn.y > 0)
    fit = fit_model(data, shrinkage=0.3)
    Z = drawn.X[:, fit.support] - drawn.X[:, fit.support].mean(axis=0)
    S = Z.T @ Z / 80
    expected = np.linalg.solve(S + 0.3 * np.diag(S.diagonal()), Z.T @ data.y)
    assert fit.tuning.shrinkage == 0.3
    np.testing.assert_allclose(fit.loadings[:, 0] / fit.loadings[0], expected / expected[0])


def test_exact_keeps_its_proof_when_samples_are_few():
    data = simulate("tang_c", n=40, p=30)
    solution = fit_model(Data.of(data.X, data.y), solver="exact", sparsity=3).solution
    assert solution.upper_bound == pytest.approx(solution.objective)


def test_d_above_the_rank_of_x_is_refused():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 2)) @ rng.standard_normal((2, 200))
    with pytest.raises(InputError, match="from 1 to 2"):
        fit_model(Data.of(X, X[:, 0]), n_components=3)


def test_a_larger_model_must_beat_a_smaller_one_by_more_than_the_folds_disagree():
    def chosen(gains):
        losses = np.stack([np.zeros(4), -np.array(gains)])[:, :, None]
        curve = Curve(0.0, [1, 2], np.array([1, 2]), np.ones(2, dtype=bool), losses)
        return choose("cv", [curve], 1, negligible=0.0, any_d=False).index

    assert (chosen([1.1, -0.9, 1.1, -0.9]), chosen([0.1, 0.1, 0.1, 0.1])) == (0, 1)
