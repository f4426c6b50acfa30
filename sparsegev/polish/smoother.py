"""A smooth function of a few coordinates: a plane plus Gaussian bumps, whose heights are penalised."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from math import isqrt

import numpy as np
from scipy.linalg import lapack

from sparsegev.linalg.arrays import Array, chunks

LATTICES = {1: (0.4, 81, 0.9), 2: (0.76, 10, 0.9), 3: (1.0, 6, 1.1), 4: (1.1, 5, 1.3)}
"""The bumps' centres are the points of a lattice within a ball: 19, 37, 81 or 137 of them.

For each dimension: the lattice's step in standard deviations, then the ball's squared radius and a bump's width,
both in steps. Narrow bumps follow sharp links, but a coarse lattice needs wide ones, or it ripples.
"""

TREND, DETAIL = 1.5, 0.2
"""The heights' prior: a trend that is correlated over this distance, plus independent detail of this variance."""

STRENGTHS = (1e-3, 1e3)
"""The range of a penalty's multiplier. From above it, the multiplier would take many fits to come back."""

BLOCK = 4096  # samples whose products are formed at once, so that they stay in the processor's cache


def bumps(points: Array, centres: Array, out: Array | None = None) -> Array:
    """The m x n values exp(-|point - centre|^2 / 2), for d x n points and m x d centres."""
    left = np.column_stack([centres, np.vecdot(centres, centres) / -2, np.full(len(centres), -0.5)])
    right = np.vstack([points, np.ones(points.shape[1]), (points * points).sum(axis=0)])
    exponent = np.matmul(left, right, out=out)
    return np.exp(exponent, out=exponent)


def invert(A: Array) -> tuple[Array, float]:
    """The inverse of a positive definite matrix, and the logarithm of its determinant."""
    L, failed = lapack.dpotrf(A, lower=1)
    if failed:
        raise np.linalg.LinAlgError("An information matrix is not positive definite.")
    root = lapack.dtrtri(L, lower=1)[0]
    return root.T @ root, 2 * np.log(L.diagonal()).sum()


@dataclass(frozen=True, eq=False)
class Lattice:
    """Bumps on a lattice that reflecting any coordinate leaves unchanged, and the penalty h'Ph on their heights."""

    centres: Array
    width: float
    penalty: Array
    log_determinant: float


@cache
def lattice(d: int) -> Lattice:
    """The bumps for d coordinates with mean 0 and variance 1."""
    if d == 0:
        return Lattice(np.zeros((0, 0)), 1.0, np.zeros((0, 0)), 0.0)
    step, squared_radius, width = LATTICES[d]
    reach = isqrt(squared_radius)
    cube = np.array(list(product(range(-reach, reach + 1), repeat=d)))
    centres = cube[np.vecdot(cube, cube) <= squared_radius] * step
    prior = bumps(centres.T / TREND, centres / TREND) + DETAIL * np.eye(len(centres))
    penalty, log_determinant = invert(prior)
    return Lattice(centres, width * step, penalty, -log_determinant)


class Basis:
    """The smoother's functions at n samples, one a row: the bumps, the coordinates, and other linear terms."""

    def __init__(self, points: Array, linear: Array) -> None:
        self.points, self.lattice = points, lattice(len(points))
        centres, width = self.lattice.centres, self.lattice.width
        self.rows = np.empty((len(centres) + len(points) + len(linear), points.shape[1]))
        bumps(points / width, centres / width, out=self.rows[: len(centres)])
        np.concatenate([points, linear], out=self.rows[len(centres) :])

    def gram(self, weights: Array) -> Array:
        """The weighted sums of products of the functions."""
        root, total = np.sqrt(weights), np.zeros((len(self.rows), len(self.rows)))
        for block in chunks(len(root), BLOCK):
            part = self.rows[:, block] * root[block]
            total += part @ part.T
        return total


class Smoother:
    """Penalised least squares on a basis. Each sample's weight is the inverse variance of its target.

    Attributes
    ----------
    strength : float
        The penalty's multiplier.
    inverse : ndarray
        The inverse of the penalised Gram matrix.
    freedom : float
        The degrees of freedom of the bumps.
    target, coefficients, values : ndarray
        Those of the last fit, to which the methods refer.

    References
    ----------
    MacKay (1992). Bayesian interpolation. Neural Computation 4, 415-447.
    """

    def __init__(self, basis: Basis, weights: Array, strength: float) -> None:
        self.basis, self.weights, self.strength = basis, weights, strength
        m, gram = len(basis.lattice.centres), basis.gram(weights)
        self._penalty = strength * basis.lattice.penalty
        gram[:m, :m] += self._penalty
        gram.flat[:: len(gram) + 1] *= 1 + 1e-9  # a coordinate may repeat a linear term
        self.inverse, log_determinant = invert(gram)
        self.freedom = m - np.vdot(self.inverse[:m, :m], self._penalty)
        self._complexity = log_determinant - m * np.log(strength) - basis.lattice.log_determinant

    def fit(self, target: Array) -> Array:
        """The fitted values."""
        self.coefficients = self.inverse @ (self.basis.rows @ (self.weights * target))
        self.target, self.values = target, self.coefficients @ self.basis.rows
        return self.values

    def _roughness(self) -> float:
        heights = self.coefficients[: len(self._penalty)]
        return heights @ self._penalty @ heights

    def cost(self) -> float:
        """What the fit adds to a deviance to make it the Laplace approximation of the marginal one."""
        return self._roughness() + self._complexity

    def better_strength(self) -> float:
        """A step towards the largest marginal likelihood, at which the roughness equals the degrees of freedom."""
        strength = self.strength * self.freedom / (self._roughness() + 1e-12)
        return min(max(strength, STRENGTHS[0]), STRENGTHS[1])

    def gradient(self) -> Array:
        """The d x n derivatives of the last fit along the coordinates."""
        grid, points, m = self.basis.lattice, self.basis.points, len(self.basis.lattice.centres)
        heights = self.coefficients[:m] / grid.width**2
        sums = np.vstack([grid.centres.T * heights, heights]) @ self.basis.rows[:m]
        return sums[:-1] - points * sums[-1] + self.coefficients[m : m + len(points), None]
