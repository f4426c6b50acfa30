"""The scales in which penalties are stated."""

import numpy as np

from sparsegev import Array, Operator, Samples


def inverse_scale(Sigma: Operator) -> Array:
    """1 / sqrt(Sigma_jj), which frees a problem of its units. It is 0 for a variable with no variance."""
    variance = Sigma.diagonal()
    return np.where(variance > 0, variance, np.inf) ** -0.5


def effective_n(samples: Samples) -> float:
    """The number of plain samples that would be as noisy: Kish's number for the weights, less the covariates."""
    weights, covariates = samples.Z.factors**2, samples.Z.basis.shape[1] - 1
    return max(float(weights.sum() ** 2 / (weights @ weights)) - covariates, 1.0)
