"""What a scenario is, and how to draw from one."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sparsegev.core.registry import registry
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
        The method that a study uses unless told otherwise.
    version : str
        Raise it when the draws change: studies then run them again.
    """

    n: int = 1000
    method: ClassVar[str] = "sir"
    version: ClassVar[str] = "1"

    def draw(self, rng: np.random.Generator) -> Simulation:
        """Draw n samples, taking all randomness from `rng`."""
        raise NotImplementedError(f"{type(self).__name__} must define draw().")


def simulate(scenario: str, *, seed: int | None = 0, **settings: Any) -> Simulation:
    """Draw one data set from a scenario, such as "tang_a".

    Examples
    --------
    >>> from sparsegev import simulate
    >>> simulate("tang_b", n=200, p=50, rho=0.5).X.shape
    (200, 50)
    """
    return registry().load("scenario", scenario)(**settings).draw(np.random.default_rng(seed))
