"""The simulated models of published papers."""

from dataclasses import dataclass

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.scenarios.base import Scenario, Simulation
from sparsegev.scenarios.sparse_index import SparseIndex


class Tang(SparseIndex):
    """The designs of Tang et al.: Gaussian X with correlations rho^|i - j|, and eight active variables."""


class TangA(Tang):
    """y = b1'x / (0.5 + (1.5 + b2'x)^2) + 0.2 epsilon."""

    d = 2

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] / (0.5 + (1.5 + index[1]) ** 2) + 0.2 * epsilon


class TangB(Tang):
    """y = b1'x exp(b2'x + 0.5 epsilon)."""

    d = 2

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] * np.exp(index[1] + 0.5 * epsilon)


class TangC(Tang):
    """y = b'x + epsilon."""

    d = 1

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] + epsilon


class TangD(Tang):
    """y = exp(b'x) + epsilon."""

    d = 1

    def link(self, index: Array, epsilon: Array) -> Array:
        return np.exp(index[0]) + epsilon


@dataclass(frozen=True)
class SeasM1(SparseIndex):
    """Model M1 of Zeng, Mai and Zhang: y = b'x + epsilon, with ten weak and correlated active variables."""

    n: int = 200
    p: int = 1000
    rho: float = 0.5
    d = 1
    coefficients = (0.303, 0.228, 0.373, 0.387, 0.352, 0.203, 0.207, 0.229, 0.234, 0.221)

    def link(self, index: Array, epsilon: Array) -> Array:
        return index[0] + epsilon


@dataclass(frozen=True)
class Mohammed(Scenario):
    """The design of Mohammed et al.: y = b'x + epsilon, with b = (0.2, 1.3, 0.2, ...) on the first s variables.

    The first 18 variables share a factor, with three strengths that `r` sets: those blocks are the groups.
    Variables 1 to 5 are sines of normal ones, and 6 to 12 exponentials.
    """

    n: int = 100
    p: int = 1000
    r: float = 0.5
    s: int = 10
    noise: float = 1.0

    def __post_init__(self) -> None:
        whole_number("n", self.n, 3)
        whole_number("p", self.p, 18, why="18 variables are correlated")
        whole_number("s", self.s, 1, self.p)
        if not (0 <= self.r < 1 and self.noise >= 0):
            raise InputError(f"r must be in [0, 1) and noise at least 0, not {self.r} and {self.noise}.")

    def draw(self, rng: np.random.Generator) -> Simulation:
        blocks = np.repeat([0, 1, 2], [7, 5, 6])
        a = np.sqrt(self.r / (1 - self.r)) ** (2 ** blocks[:, None])
        columns = rng.standard_normal((self.p, self.n))
        columns[:18] = (columns[:18] + a * rng.standard_normal(self.n)) / np.sqrt(1 + a**2)
        columns[:5], columns[5:12] = np.sin(columns[:5]), np.exp(columns[5:12])
        basis = np.zeros((self.p, 1))
        basis[: self.s, 0] = np.resize([0.2, 1.3], self.s)
        y = basis[: self.s, 0] @ columns[: self.s] + self.noise * rng.standard_normal(self.n)
        return Simulation(columns.T, y, basis, groups=np.concatenate([blocks, np.arange(3, self.p - 15)]))
