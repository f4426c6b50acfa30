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
    """Samples, and the truth behind them.

    Attributes
    ----------
    X, y : ndarray
        y is None for PCA and CCA.
    basis : ndarray
        The true p x d basis, in the units of X.
    groups : ndarray or None
        A label for each variable. A solver sees them only if its entry in a study says `groups: true`.
    split : int or None
        With two tables side by side, as for CCA, the number of columns of the first.
    """

    X: Array
    y: Any
    basis: Array
    groups: Indices | None = None
    split: int | None = None

    @property
    def support(self) -> Indices:
        return np.flatnonzero(self.basis.any(axis=1))


@dataclass(frozen=True)
class Scenario:
    """A way to simulate data. Subclass it as a frozen dataclass, whose fields are its YAML settings.

    Studies get held-out samples from a second draw with another n, and only if it has the same basis.

    Attributes
    ----------
    method : str
        The front end that a study uses unless told otherwise.
    version : str
        Raise it when the draws change: studies then run them again.
    """

    n: int = 1000
    method: ClassVar[str] = "sir"
    version: ClassVar[str] = "1"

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


def simulate(scenario: str, *, seed: int | None = 0, **settings: Any) -> Simulation:
    """Draw one data set from a scenario, such as "tang_a".

    Examples
    --------
    >>> from sparsegev import simulate
    >>> simulate("tang_b", n=200, p=50, rho=0.5).X.shape
    (200, 50)
    """
    return registry().load("scenario", scenario)(**settings).draw(np.random.default_rng(seed))
