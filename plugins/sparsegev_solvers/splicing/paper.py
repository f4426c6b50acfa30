"""Algorithm 1 of Tang et al. (2025), with Tr(B'MB) as its objective and the largest ||D_j|| entering."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from sparsegev import COLLINEAR, Array, Problem, Solution, eigh

MAX_EXCHANGE = 5
MAX_ITERATIONS = 50
JITTER = 1e-8


def paper_path(problem: Problem, sizes: Sequence[int]) -> Iterator[Solution]:
    """Run the algorithm at each size, from the largest rows of the dense solution."""
    variance = problem.Sigma.diagonal()
    scale = np.sqrt(np.where(variance > 0, variance, np.inf))
    relevance = np.linalg.norm(_dense_directions(problem), axis=1) * np.sqrt(variance)
    order = np.argsort(-relevance, kind="stable")
    for s in sizes:
        yield _splice(problem, Solution.on_support(problem, order[:s]), scale)


def _splice(problem: Problem, current: Solution, scale: Array) -> Solution:
    """Exchange the T least relevant active rows for the T most relevant inactive ones, for the best T."""
    s = len(current.support)
    for _ in range(MAX_ITERATIONS):
        active, B = current.support, current.loadings
        D = 2 * (problem.Sigma.columns(active) @ B * current.eigenvalues - problem.M @ current.basis)
        pull = np.linalg.norm(D, axis=1) / scale
        pull[active] = -np.inf
        leaving = active[np.argsort(np.linalg.norm(B, axis=1) * scale[active], kind="stable")]
        entering = np.argsort(-pull, kind="stable")
        best = current
        for T in range(1, min(MAX_EXCHANGE, s, problem.p - s) + 1):
            candidate = Solution.on_support(problem, np.concatenate([leaving[T:], entering[:T]]))
            if (candidate.d, candidate.objective) > (best.d, best.objective + 1e-12 * abs(best.objective)):
                best = candidate
        if best is current:
            return current
        current = best
    return Solution.on_support(problem, current.support, converged=False)


def _dense_directions(problem: Problem) -> Array:
    """The top d generalized eigenvectors with no sparsity. A singular Sigma gets `JITTER` on its diagonal."""
    F, samples, variance = problem.M.factor, problem.samples, problem.Sigma.diagonal()
    if samples is not None and F is not None and samples.n <= problem.p:
        # (Z'Z/n + tI)^-1 Z' = Z'(ZZ'/n + tI)^-1, where Sigma's diagonal holds any shrinkage.
        Z, ridge = samples.Z.dense(), variance[0] - 1 + JITTER
        W = Z.T @ np.linalg.solve(Z @ Z.T + samples.n * ridge * np.eye(samples.n), samples.Phi)
    else:
        S = problem.Sigma.dense()
        try:
            L = cho_factor(S, lower=True)[0]
            singular = (L.diagonal() ** 2 < COLLINEAR * variance).any()
        except np.linalg.LinAlgError:
            singular = True
        if singular:
            floor = JITTER + 2 * max(-np.linalg.eigvalsh(S)[0] / variance.max(), 0)
            L = cho_factor(S + floor * np.diag(np.where(variance > 0, variance, 1)), lower=True)[0]
        if F is None:
            half = solve_triangular(L, problem.M.dense(), lower=True)
            vectors = eigh(solve_triangular(L, half.T, lower=True))[1][:, : problem.d]
            return solve_triangular(L, vectors, lower=True, trans="T")
        W = cho_solve((L, True), F)
    values, vectors = eigh(F.T @ W)
    return W @ vectors[:, : problem.d] / np.sqrt(np.maximum(values[: problem.d], 1e-300))
