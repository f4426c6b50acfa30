"""The small, seeded problems of the conformance suite. Each call builds its problem afresh."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.settings import Settings
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods import pose

ACTIVE = np.array([2, 5, 7, 10])  # scattered, so that no rule of position finds them
P = 16


@dataclass(frozen=True, eq=False)
class Case:
    """A problem, with the true basis if it is easy to find."""

    name: str
    problem: Problem
    truth: Array | None = None

    def changed(self, **changes: Any) -> "Case":
        return replace(self, problem=replace(self.problem, **changes))


def true_basis(d: int, p: int = P, active: Indices = ACTIVE) -> Array:
    basis = np.zeros((p, d))
    basis[active, np.arange(len(active)) % d] = [1, 1, -1, 1]
    return basis


def samples(d: int = 1, n: int = 500, p: int = P, *, classes: bool = False, active: Indices = ACTIVE) -> Data:
    """A strong signal through d indices: a number for one, or else a class for each quadrant."""
    rng = np.random.default_rng(d)
    X = rng.standard_normal((n, p))
    index = X @ true_basis(d, p, active) + 0.2 * rng.standard_normal((n, d))
    y = ((index > 0) @ 2 ** np.arange(d)).astype(str) if classes or d > 1 else np.sinh(index[:, 0] / 2)
    return Data.of(X, y)


def sir(
    name: str, d: int = 1, n: int = 500, p: int = P, *, classes: bool = False, active: Indices = ACTIVE
) -> Case:
    problem = pose(samples(d, n, p, classes=classes, active=active), Settings()).problem
    return Case(name, replace(problem, d=d, s=len(active)), true_basis(d, p, active) if n > p else None)


def matrices(kind: str) -> Case:
    """A problem with no samples. M is "thin", "full-rank" or "indefinite", and Sigma's diagonal is uneven."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20 * P, P)) * rng.uniform(0.8, 1.25, P)
    Sigma, truth, noise = X.T @ X / len(X), true_basis(1), 0.03 * rng.standard_normal((P, P))
    F = Sigma @ truth + noise[:, :1]
    M = F @ F.T + {"thin": 0 * noise, "full-rank": noise @ noise.T, "indefinite": noise + noise.T}[kind]
    return Case(f"matrices with {kind} M", Problem.from_matrices(M, Sigma, d=1, s=len(ACTIVE)), truth)


def hard(seed: int) -> Case:
    """Noise on correlated variables: few enough to enumerate, and a greedy search often misses the optimum."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((40, 10)).cumsum(axis=1)
    y = X[:, 3] - X[:, 4] + X[:, 7] - X[:, 8] + rng.standard_normal(40)
    return Case("correlated variables", replace(pose(Data.of(X, y), Settings()).problem, d=1, s=3))
