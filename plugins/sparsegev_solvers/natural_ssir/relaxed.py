"""The answer of the convex relaxation, whichever back end found it."""

from dataclasses import dataclass

import numpy as np

from sparsegev import Array, Indices, Problem, eigh, whitener
from sparsegev_solvers.penalized.scales import inverse_scale

NEGLIGIBLE = 1e-3  # an eigenvalue of P is near 1, or larger, for a direction that is fully in


@dataclass(frozen=True, eq=False)
class Relaxed:
    """P for the penalty rho, in the units that give Sigma a unit diagonal. It is zero outside `rows`."""

    rho: float
    rows: Indices
    P: Array
    backend: str
    converged: bool = True

    @property
    def details(self) -> dict[str, object]:
        """What a solution reports of this step."""
        return {"relaxation_penalty": self.rho, "backend": self.backend}

    def basis(self, d: int) -> Array:
        """P's top eigenvectors, on `rows`: d of them, or as many as its rank."""
        values, vectors = eigh(self.P)
        return vectors[:, : min(d, np.count_nonzero(values > NEGLIGIBLE))]

    def target(self, problem: Problem) -> Array:
        """M B0 for the basis B0, normalised under Sigma: what the refinement regresses on."""
        unit = inverse_scale(problem.Sigma)[:, None]
        basis = unit[self.rows] * self.basis(problem.d)
        if not basis.size:
            return np.zeros((problem.p, 1))
        basis = basis @ whitener(basis.T @ problem.Sigma.block(self.rows) @ basis)
        return unit * (problem.M.columns(self.rows) @ basis)
