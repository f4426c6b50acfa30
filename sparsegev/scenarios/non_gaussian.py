"""Predictors that are not Gaussian, which bias inverse regression and give it directions that y does not have."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sparsegev.linalg.arrays import Array
from sparsegev.scenarios.sparse_index import SparseIndex


@dataclass(frozen=True)
class NonGaussian(SparseIndex):
    """y = 2 tanh(b'x / 2) + 0.3 epsilon. Each x_j has mean 0 and variance 1, and is made from Gaussian ones."""

    rho: float = 0.5
    d = 1
    coefficients = (0.5, 0.5, -0.5, 0.5, 0.5, -0.5)

    def link(self, index: Array, epsilon: Array) -> Array:
        return 2 * np.tanh(index[0] / 2) + 0.3 * epsilon


class Skewed(NonGaussian):
    """Log-normal predictors."""

    def predictors(self, rng: np.random.Generator) -> Array:
        return (np.exp(super().predictors(rng) - 0.5) - 1) / np.sqrt(np.e - 1)


class Curved(NonGaussian):
    """Up to twelve inactive variables are noisy squares and products of the active ones."""

    def predictors(self, rng: np.random.Generator) -> Array:
        columns, s = super().predictors(rng), len(self.coefficients)
        pairs = [(j, j) for j in range(s)] + [(j, (j + 1) % s) for j in range(s)]
        for column, (i, j) in zip(columns[s:], pairs, strict=False):
            correlation = self.rho ** abs(i - j)
            product = (columns[i] * columns[j] - correlation) / np.sqrt(1 + correlation**2)
            column[:] = 0.96 * product + 0.28 * rng.standard_normal(self.n)
        return columns


class HeavyTailed(NonGaussian):
    """Each predictor has Student's t distribution on three degrees of freedom."""

    def predictors(self, rng: np.random.Generator) -> Array:
        return super().predictors(rng) / np.sqrt(rng.chisquare(3, (self.p, self.n)))


class Genotypes(NonGaussian):
    """Standardised counts of a minor allele, whose frequency runs from 0.05 to 0.45 along every five variables."""

    def predictors(self, rng: np.random.Generator) -> Array:
        frequency = np.resize(np.linspace(0.05, 0.45, 5), self.p)[:, None]
        haplotypes = super().predictors(rng), super().predictors(rng)
        counts = np.sum(haplotypes < ndtri(frequency), axis=0)
        return (counts - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency))
