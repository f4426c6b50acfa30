"""A simulated model for PCA."""

from dataclasses import dataclass

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.scenarios.base import Scenario, Simulation


@dataclass(frozen=True)
class Spiked(Scenario):
    """For PCA: Gaussian X with covariance I + B diag(spike / k) B', k = 1, ..., d, and no y.

    The columns of B are the first d cosine waves on the first s variables, so they are orthonormal.
    """

    n: int = 200
    p: int = 500
    s: int = 10
    d: int = 1
    spike: float = 5.0
    method = "pca"

    def __post_init__(self) -> None:
        whole_number("n", self.n, 3)
        whole_number("p", self.p, 1)
        whole_number("s", self.s, 1, self.p)
        whole_number("d", self.d, 1, self.s)
        if not self.spike > 0:
            raise InputError(f"spike must be above 0, not {self.spike}.")

    def draw(self, rng: np.random.Generator) -> Simulation:
        waves = np.cos(np.outer(np.arange(self.s) + 0.5, np.arange(self.d)) * np.pi / self.s)
        basis = np.zeros((self.p, self.d))
        basis[: self.s] = waves / np.linalg.norm(waves, axis=0)
        factors = rng.standard_normal((self.n, self.d)) * np.sqrt(self.spike / np.arange(1, self.d + 1))
        X = rng.standard_normal((self.n, self.p))
        X[:, : self.s] += factors @ basis[: self.s].T
        return Simulation(X, None, basis)
