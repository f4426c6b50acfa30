"""The new solver of competitors.yaml."""

from dataclasses import dataclass

import numpy as np

from sparsegev import Solution, Solver


@dataclass(frozen=True)
class Thresholding(Solver):
    """Solve on the `screened` * s variables with the largest M_jj / Sigma_jj, and keep the s largest rows."""

    screened: int = 3

    def solve(self, problem):
        variance = problem.Sigma.diagonal()
        alone = problem.M.diagonal() / variance
        wide = Solution.on_support(problem, np.argsort(-alone)[: self.screened * problem.s])
        sizes = variance[wide.support] * (wide.loadings**2 @ wide.eigenvalues)
        return Solution.on_support(problem, wide.support[np.argsort(-sizes)[: problem.s]])
