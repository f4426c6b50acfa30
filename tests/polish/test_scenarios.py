import numpy as np
import pytest
from scipy import stats

from sparsegev import InputError, simulate


@pytest.mark.parametrize("scenario", ["skewed", "curved", "heavy_tailed", "genotypes"])
def test_predictors_are_standardised_and_not_gaussian(scenario):
    X = simulate(scenario, n=50_000, p=20).X
    np.testing.assert_allclose(X.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(X.std(axis=0), 1, atol=0.25)
    assert stats.kstest(X[:, 7], "norm").statistic > 0.05


def test_seas_m1_is_the_published_model():
    assert simulate("seas_m1").X.shape == (200, 1000)
    data = simulate("seas_m1", n=50_000, p=12)
    published = [0.303, 0.228, 0.373, 0.387, 0.352, 0.203, 0.207, 0.229, 0.234, 0.221, 0, 0]
    np.testing.assert_allclose(np.linalg.lstsq(data.X, data.y)[0], published, atol=0.02)
    np.testing.assert_allclose(np.corrcoef(data.X.T)[0], 0.5 ** np.arange(12), atol=0.02)
    with pytest.raises(InputError, match="10 variables are active"):
        simulate("seas_m1", p=9)


@pytest.mark.parametrize("scenario", ["square", "variance"])
def test_the_second_index_is_uncorrelated_with_y(scenario):
    data = simulate(scenario, n=50_000, p=8)
    first, second = np.corrcoef(data.y, (data.X @ data.basis).T)[0, 1:]
    assert first > 0.5 and abs(second) < 0.02
