"""The common form of most scenarios: y depends on a few indices b'x of the first variables."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.scenarios.base import Scenario, Simulation


@dataclass(frozen=True)
class SparseIndex(Scenario):
    """y = link(B'x, epsilon), where `noise` is the standard deviation of epsilon.

    Unless a subclass says otherwise, x is Gaussian with correlations rho^|i - j|, and the d indices share out
    the first eight variables, each with a coefficient of 0.5.
    """

    p: int = 600
    rho: float = 0.0
    noise: float = 1.0
    d: ClassVar[int]
    coefficients: ClassVar[tuple[float, ...]] = (0.5,) * 8

    def __post_init__(self) -> None:
        s = len(self.coefficients)
        whole_number("n", self.n, 3)
        whole_number("p", self.p, s, why=f"{s} variables are active")
        if not (-1 < self.rho < 1 and self.noise >= 0):
            raise InputError(
                f"rho must be inside (-1, 1) and noise at least 0, not {self.rho} and {self.noise}."
            )

    def predictors(self, rng: np.random.Generator) -> Array:
        """The p x n transpose of X."""
        columns = rng.standard_normal((self.p, self.n))
        if self.rho:
            columns[1:] *= np.sqrt(1 - self.rho**2)
            for j in range(1, self.p):
                columns[j] += self.rho * columns[j - 1]
        return columns

    def link(self, index: Array, epsilon: Array) -> Array:
        """y from the d x n indices and the noise."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> Simulation:
        columns, s = self.predictors(rng), len(self.coefficients)
        basis = np.zeros((self.p, self.d))
        basis[np.arange(s), np.arange(s) * self.d // s] = self.coefficients
        y = self.link(basis[:s].T @ columns[:s], self.noise * rng.standard_normal(self.n))
        return Simulation(columns.T, y, basis)
