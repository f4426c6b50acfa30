"""How each kind of response is read and expanded, and what weights and covariates do to it."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from statsmodels.duration.hazard_regression import PHReg

from sparsegev import Data, InputError, Settings, SparseGEV, SparseLDA, SparseSIR, UnsupportedError, fit_model
from sparsegev.methods import pose
from sparsegev.methods.response import Censored, response_class


def survival(event, time):
    return np.rec.fromarrays([np.asarray(event, dtype=bool), time], names=["event", "time"])


def sample(kind, n=200, p=20, seed=0):
    """Columns 0 and 1 drive the response."""
    rng = np.random.default_rng(seed)
    X, noise = rng.standard_normal((n, p)), rng.standard_normal((n, 2))
    index = X[:, 0] + X[:, 1] + 0.4 * noise[:, 0]
    responses = {
        "numbers": index,
        "classes": np.array(["a", "b", "c"])[np.digitize(index, [-0.5, 0.5])],
        "several": X[:, :2] + 0.5 * noise,
        "censored": survival(noise[:, 1] < 0.5, np.exp(-index).round(1)),
    }
    return X, responses[kind]


every = pytest.mark.parametrize("kind", ["classes", "numbers", "several", "censored"])


@every
def test_functions_are_orthonormal_under_the_weights_and_can_be_evaluated_again(kind):
    data, weights = Data.of(*sample(kind)), np.arange(200) % 4.0
    response, Phi = response_class(data.y, Settings()).fit(data.y, Settings(n_components=2), weights)
    assert response.kind == kind
    assert weights @ Phi == pytest.approx(0, abs=1e-9)
    assert (Phi.T * weights) @ Phi / weights.sum() == pytest.approx(np.eye(Phi.shape[1]))
    assert response(data.y[::-1]) == pytest.approx(Phi[::-1])


@every
@pytest.mark.parametrize("tuning", ["auto", "cv", "dcor"])
def test_each_kind_finds_its_variables(kind, tuning):
    chosen = SparseSIR(tuning=tuning).fit(*sample(kind)).get_support(indices=True)
    assert chosen[:2].tolist() == [0, 1] and len(chosen) <= 6


@every
def test_whole_weights_are_repeated_rows(kind):
    (X, y), weights = sample(kind), np.random.default_rng(1).integers(4, size=200)
    sir = SparseSIR(1, 4, n_slices=4, shrinkage=0)
    repeated = sir.fit(X.repeat(weights, axis=0), y.repeat(weights, axis=0)).components_
    assert sir.fit(X, y, sample_weight=weights).components_ == pytest.approx(repeated)


@every
def test_a_confounder_s_proxy_is_not_chosen_once_it_is_adjusted_for(kind):
    X, y = sample(kind, n=400)
    X[:, 5] = X[:, 0] + 0.1 * X[:, 5]
    assert SparseSIR(adjust_for=[0]).fit(X, y).get_support(indices=True).tolist() == [1]


def test_the_covariance_with_the_martingale_residual_is_cox_s_score():
    X, y = sample("censored", p=4)
    y = Data.of(X, y).y
    score = PHReg(y["time"], X, status=y["event"], ties="breslow").score(np.zeros(4))
    ours = X.T @ Censored.fit(y, Settings())[1][:, 0]
    assert ours / ours[0] == pytest.approx(score / score[0])


def test_residuals_of_new_times_use_the_training_hazard():
    # The hazard steps by 1/4 at time 1 and by 1/2 at time 3.
    response, Phi = Censored.fit(np.asarray(survival([1, 0, 1, 0], [1.0, 2, 3, 4])), Settings())
    new = response(survival([0, 1, 0, 1], [0.5, 0.5, 2.5, 9]))[:, 0] * 0.75 / Phi[0, 0]
    assert new == pytest.approx([0, 1, -0.25, 0.25])


def test_several_responses_on_every_variable_are_canonical_correlations():
    X, Y = sample("several", p=6)
    cosines = np.cos(subspace_angles(X - X.mean(axis=0), Y - Y.mean(axis=0)))[::-1]
    assert SparseSIR(2, 6, shrinkage=0).fit(X, Y).eigenvalues_ == pytest.approx(cosines**2)


def test_unusable_responses_name_their_cause():
    X, Y = sample("several")
    for y, settings, cause in [
        (survival(np.zeros(200), Y[:, 0] ** 2), {}, "every time is censored"),
        (survival(np.ones(200), np.ones(200)), {}, "no sample outlasts"),
        (Y * [1, 0], {}, "Response 1 .* is constant"),
        (Y, {"response": "categorical"}, "cannot be read as classes"),
        (Y, {"method": "lda"}, "LDA does not support several responses"),
        (sample("censored")[1], {"method": "save"}, "SAVE does not support censored times"),
        (sample("classes")[1], {"method": "phd"}, "pHd does not support classes"),
        (Y[:, 0], {"priors": "equal"}, "no classes"),
    ]:
        with pytest.raises(InputError, match=cause):
            fit_model(Data.of(X, y), **settings)


@pytest.mark.parametrize("method", ["pca", "cca", "save", "phd", "directional"])
def test_methods_refuse_what_they_cannot_honour(method):
    X, y = sample("numbers")
    with pytest.raises(UnsupportedError, match="sample weights"):
        SparseGEV(method).fit(X, y, sample_weight=np.arange(200))
    with pytest.raises(UnsupportedError, match="adjust_for"):
        SparseGEV(method, adjust_for=[3]).fit(X, y)


def test_priors_move_the_predictions_by_bayes_rule():
    X, y = sample("classes")
    flat = SparseLDA(1, 2, priors="equal").fit(X, y)
    for priors in ([0.7, 0.2, 0.1], {"c": 1, "b": 2, "a": 7}):
        lda, expected = SparseLDA(1, 2, priors=priors).fit(X, y), flat.predict_proba(X) * [7, 2, 1]
        assert lda.components_ == pytest.approx(flat.components_)
        # The classifier spreads a little probability evenly, after the priors.
        assert lda.predict_proba(X) == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=0.05)
    for priors, cause in (([0.5, 0.5], "each of the classes"), ({"a": 1, "b": 1}, "lacks the classes c")):
        with pytest.raises(InputError, match=cause):
            SparseLDA(priors=priors).fit(X, y)


@pytest.mark.parametrize(("middle", "n"), [(50, 60), (9, 60), (50, 400)])
@pytest.mark.parametrize("seed", range(3))
def test_a_whole_number_score_is_read_as_a_number(middle, n, seed):
    X = np.random.default_rng(seed).standard_normal((n, 500))
    X[:, 100:] = np.exp(X[:, 100:])
    y = np.round(2.5 * (X[:, 0] + X[:, 1])).clip(-9, 9) + middle
    whole, shifted = (pose(Data.of(X, each), Settings()) for each in (y, y + 0.5))
    assert whole.response.kind == "numbers"
    assert whole.problem.M.diagonal() == pytest.approx(shifted.problem.M.diagonal())


@pytest.mark.parametrize(("first", "step"), [(0, 1), (1, 1), (101, 1), (10, 10)])
@pytest.mark.parametrize("shift", [0, 3])
def test_class_codes_are_read_as_classes(first, step, shift):
    rng = np.random.default_rng(0)
    X, codes = rng.standard_normal((200, 100)), rng.integers(15, size=200)
    X[np.arange(200), codes] += shift
    assert pose(Data.of(X, first + step * codes), Settings()).response.kind == "classes"


@pytest.mark.parametrize("noise", ["rare", "skewed"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_tiny_class_is_named_and_chooses_no_variable(noise, count):
    rng = np.random.default_rng(count)
    y = np.array(["case", "control", "cotnrol"]).repeat([250, 250, count])
    shape = len(y), 2000
    X = (rng.random(shape) < 0.01) * 1.0 if noise == "rare" else np.exp(1.5 * rng.standard_normal(shape))
    X[:, :3] = rng.standard_normal((len(y), 3)) + (y == "case")[:, None]
    with pytest.warns(UserWarning, match=f"cotnrol: {count}"):
        lda = SparseLDA().fit(X, y)
    assert lda.get_support(indices=True).tolist() == [0, 1, 2] and lda.signal_


def test_classes_that_are_all_small_are_all_kept():
    X, y = np.random.default_rng(0).standard_normal((18, 10)), np.repeat(list("abcdef"), 3)
    assert pose(Data.of(X, y), Settings()).problem.d == 5


@pytest.mark.parametrize(("method", "n"), [("sir", 120), ("save", 100), ("directional", 220)])
def test_a_fold_fits_the_model_of_all_the_samples(method, n):
    data, rows = Data.of(*sample("numbers", n, p=60)), np.arange(n * 2 // 3)
    whole, alone = pose(data, Settings(method)), pose(data.take(rows), Settings(method))

    def model(design):
        return design.response.basis, design.response.size, design.problem.p

    assert model(whole.on_rows(rows)) == model(whole) != model(alone)


def test_a_fold_sets_aside_the_classes_that_all_the_samples_do():
    X, y = sample("numbers", 108)[0], np.repeat(list("abcd"), [50, 50, 5, 3])
    fold = pose(Data.of(X, y), Settings()).on_rows(np.delete(np.arange(108), [100, 101, 102]))
    assert fold.response.tiny.tolist() == [False, False, False, True]
