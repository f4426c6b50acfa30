"""Simulated problems whose answer is known."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.registry import registry
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Simulation:
    """Samples, and the p x d basis through which y depends on them."""

    X: Array
    y: Array
    basis: Array

    @property
    def support(self) -> Indices:
        return np.flatnonzero(self.basis.any(axis=1))


@dataclass(frozen=True)
class Scenario:
    """A way to simulate data. Subclass it as a frozen dataclass, whose fields are its YAML settings."""

    n: int = 1000

    def draw(self, rng: np.random.Generator) -> Simulation:
        """Draw n samples, taking all randomness from `rng`."""
        raise NotImplementedError(f"{type(self).__name__} must define draw().")


@dataclass(frozen=True)
class Tang(Scenario):
    """The designs of Tang et al.: Gaussian X with correlations rho^|i - j|, and eight active variables.

    `noise` is the standard deviation of epsilon.
    """

    p: int = 600
    rho: float = 0.0
    noise: float = 1.0
    d: ClassVar[int]

    def __post_init__(self) -> None:
        whole_number("n", self.n, 3)
        whole_number("p", self.p, 8, why="eight variables are active")
        if not (-1 < self.rho < 1 and self.noise >= 0):
            raise InputError(
                f"rho must be inside (-1, 1) and noise at least 0, not {self.rho} and {self.noise}."
            )

    def link(self, index: Array, epsilon: Array) -> Array:
        """y from the d x n indices and the noise."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> Simulation:
        columns = rng.standard_normal((self.p, self.n))
        if self.rho:
            columns[1:] *= np.sqrt(1 - self.rho**2)
            for j in range(1, self.p):
                columns[j] += self.rho * columns[j - 1]
        basis = np.zeros((self.p, self.d))
        basis[np.arange(8), np.arange(8) * self.d // 8] = 0.5
        y = self.link(basis[:8].T @ columns[:8], self.noise * rng.standard_normal(self.n))
        return Simulation(columns.T, y, basis)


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


def simulate(scenario: str, *, seed: int | None = 0, **settings: Any) -> Simulation:
    """Draw one data set from a scenario, such as "tang_a".

    Examples
    --------
    >>> from sparsegev import simulate
    >>> simulate("tang_b", n=200, p=50, rho=0.5).X.shape
    (200, 50)
    """
    return registry().load("scenario", scenario)(**settings).draw(np.random.default_rng(seed))
