"""PCA, CCA and SAVE find no signal in noise that is skewed, mostly zero, or replicated, and still find real links."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom, norm

from sparsegev import Data, SparsePCA, fit_model
from sparsegev.methods.evidence import independent_parts, tempered_correlations
from sparsegev.methods.pca import PCA
from sparsegev.methods.two_tables import two_tables

N = 300
FORMS = {
    "log-normal": lambda latent: np.exp(1.5 * latent),
    "zero-inflated": lambda latent: np.where(latent > 1.2, np.exp(3 * latent), 0),
}


def has_signal(method, form, seed, linked):
    rng = np.random.default_rng(seed)
    X, Y = rng.standard_normal((N, 100)), rng.standard_normal((N, 30))
    if linked:
        X[:, 1], Y[:, 0] = 0.9 * X[:, 0] + 0.4 * X[:, 1], 0.9 * X[:, 0] + 0.4 * Y[:, 0]
    y, batches = Y[:, 0], None
    if form == "replicated":
        X, Y = (table[::3].repeat(3, axis=0) + 0.2 * rng.standard_normal(table.shape) for table in (X, Y))
        y, batches = y[::3].repeat(3), np.arange(N) // 3
    else:
        X, Y = FORMS[form](X), FORMS[form](Y)
    if linked and method == "pca":
        X[:, :2] *= 10
    data = two_tables(X, Y, batches=batches) if method == "cca" else Data.of(X, y, batches=batches)
    return fit_model(data, method=method).signal


@pytest.mark.parametrize("form", [*FORMS, "replicated"])
@pytest.mark.parametrize("method", ["pca", "cca", "save"])
def test_noise_is_not_signal_and_a_link_is(method, form):
    assert sum(has_signal(method, form, seed, linked=False) for seed in range(6)) <= 1
    assert has_signal(method, form, 0, linked=True)


def test_a_link_within_a_few_large_batches_is_signal():
    X = np.random.default_rng(0).standard_normal((N, 40))
    X[:, 1] += X[:, 0]
    assert fit_model(Data.of(X, batches=np.arange(N) % 3), method="pca").signal


def test_the_parts_of_batched_samples_are_orthogonal_and_complete():
    batches = np.random.default_rng(0).integers(6, size=30)
    means, contrasts = independent_parts(np.eye(30), batches)
    both = np.vstack([means * np.sqrt(np.bincount(batches))[:, None], contrasts])
    assert both @ both.T == pytest.approx(np.eye(30))


@pytest.mark.parametrize(("ones", "shared"), [(3, 2), (10, 5), (15, 15), (40, 18)])
def test_a_tempered_correlation_is_about_as_rare_as_the_overlap_behind_it(ones, shared):
    x = (np.arange(N) < ones)[:, None] * 1.0
    r = tempered_correlations(x, np.roll(x, ones - shared))[0, 0]
    exact = hypergeom.logsf(shared - 1, N, ones, ones)
    assert 0.6 < norm.logsf(r * np.sqrt(N)) / exact < 1.3


@pytest.mark.filterwarnings("ignore::sparsegev.NoSignalWarning")
def test_the_levels_of_a_text_column_are_no_component():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(0.1 * rng.standard_normal((N, 12))).add_prefix("g")
    table = noise.assign(site=rng.choice(list("xyz"), N))
    assert SparsePCA().fit(table).signal_ is False
    assert SparsePCA().fit(table.assign(g0=noise["g0"] + (table["site"] == "y"))).signal_ is True


def test_a_permutation_moves_the_levels_of_a_text_column_together():
    rng = np.random.default_rng(0)
    data = PCA.data_of(pd.DataFrame({"site": rng.choice(list("xyz"), N), "g": rng.standard_normal(N)}))
    moved = PCA.shuffle(data.X, lambda: rng.permutation(N), data.schema)
    assert (moved[:, 0] != data.X[:, 0]).any() and (moved[:, 0] + moved[:, 2]).max() == 1
