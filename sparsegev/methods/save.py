"""Sliced average variance estimation: M measures how the covariance of X changes from slice to slice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sparsegev.core.checks import as_groups, as_indices
from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import CHUNK, Array, Indices, chunks
from sparsegev.linalg.eigen import COLLINEAR, eigh, whitener
from sparsegev.linalg.operators import Covariance, Explicit
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.chance import chance_r2, variable_costs
from sparsegev.methods.columns import Columns, choose_columns
from sparsegev.methods.response import Response

MAX_AUTOMATIC_D = 4
SCREEN = (10, 200)  # the range of the number of variables that screening keeps by default
PURSUED = 24  # the variables that screening picks in turn, each given the earlier ones
HEAVY = 10  # the kurtosis above which tails are heavy; a normal variable has 3
FLOOR = 0.1  # the least variance of a score in a slice: SAVE's directions are too rough to be held to less


def save_matrix(Z: Array, slices: Indices, S: Array, tau: float = 0.0) -> Array:
    """sum_h (n_h / n) (S - S_h) (S + tau I)^-1 (S - S_h), for standardised Z with covariance S."""
    T, M = whitener(S + tau * np.eye(len(S))), np.zeros_like(S)
    for h in range(slices.max() + 1):
        rows = Z[slices == h]
        rows = rows - rows.mean(axis=0)
        change = (S - rows.T @ rows / len(rows)) @ T
        M += len(rows) / len(Z) * (change @ change.T)
    return M


class SAVE(Method):
    """Every variable adds noise to all of M, so M is formed on the screened variables only, and is small.

    Solutions are scored by the likelihood of scores that are normal within each slice.
    """

    response: Response
    responses = ("classes", "numbers")
    m_depends_on_shrinkage = True
    nested = False

    def pose(self, strict: bool) -> None:
        n, settings = self.data.n, self.settings
        if settings.basis == "splines":
            raise InputError("SAVE compares slices, so basis cannot be 'splines'.")
        size = int(np.clip(n // 20, 3, 5)) if settings.n_slices == "auto" else settings.n_slices
        self.response, self._Phi = self.response_class(self.data, settings).fit(
            self.data.y, replace(settings, basis="slices", n_slices=size)
        )
        self.settings = self.response.pin(settings)
        self._vertices, self._slices = np.unique(self._Phi.round(9), axis=0, return_inverse=True)

        self.columns = columns = self._screened(strict)
        S, self._Z = Covariance(columns.Z).dense(), columns.Z.dense()
        tau = float(2 * len(S) > n) if settings.shrinkage == "auto" else settings.shrinkage
        M = save_matrix(self._Z, self._slices, S, tau)
        d = min(MAX_AUTOMATIC_D if settings.n_components == "auto" else settings.n_components, self.max_d)
        self.max_automatic_s = n // 4
        self.problem = Problem(Explicit(M), Explicit(S), d, None, columns.groups, columns.forced)

    def _screened(self, strict: bool) -> Columns:
        """By default: half the samples of an average slice, twice the variables asked for, and none erratic."""
        data, settings = self.data, self.settings

        def best(count: int) -> Columns:
            return choose_columns(
                data, replace(settings, screen=count), self._Phi, self._relevance, strict=strict
            )

        if settings.screen is not None:
            return best(settings.screen)
        groups = as_groups(settings.groups, data.p)
        asked = max(1 if size == "auto" else size for size in (settings.sparsity, settings.n_components))
        asked *= 1 if groups is None else int(np.bincount(groups).max())
        asked += len(as_indices("always_include", settings.always_include, data.p, data.names))
        columns = best(max(int(np.clip(data.n // (2 * len(self._vertices)), *SCREEN)), 2 * asked))
        erratic = self._marginal(columns.Z)[1]
        return best(max(int(np.sum(~erratic)), asked)) if erratic.any() else columns

    def _marginal(self, Z: Standardized) -> tuple[Array, Array]:
        """The R^2 on the slices of each variable and of its size (2 x p), and which variables are erratic.

        An erratic variable has heavy tails and shows no link with y. Its few extreme values change its variance
        from slice to slice by chance, and would outweigh every real link in M.
        """
        n, p = Z.shape
        explained, heavy = np.zeros((2, p)), np.zeros(p, dtype=bool)
        for part in chunks(p, CHUNK // n):
            values = Z.take(np.arange(p)[part])
            squares = values**2
            heavy[part] = np.vecdot(squares.T, squares.T) > HEAVY * n
            sizes = np.where(heavy[part], np.abs(values), squares)
            explained[:, part] = [np.sum((self._Phi.T @ f / n) ** 2, axis=0) for f in (values, sizes)]
            explained[1, part] /= np.maximum(sizes.var(axis=0), COLLINEAR)
        return explained, heavy & (explained.max(axis=0) < self._chance)

    @property
    def _chance(self) -> float:
        return chance_r2(self.data.n, 2 * self.data.p, self._Phi.shape[1])

    def _relevance(self, Z: Standardized) -> Array:
        """How much a variable's mean, variance and covariance with the leading scores change between slices.

        The last finds variables that are too weak alone. It is renewed as the best variables are picked.
        """
        n = Z.shape[0]
        explained, erratic = self._marginal(Z)
        relevance = marginal = np.where(erratic, -2, explained.sum(axis=0))
        picked = np.zeros(0, dtype=np.intp)
        while len(picked) < min(PURSUED, n // 8, np.sum(~erratic)):
            count = min(len(picked) + max(len(picked) // 2, 1), np.sum(~erratic))
            picked = np.argsort(-relevance, kind="stable")[:count]
            values, S = Z.take(picked), Z.gram(picked)
            white = values @ whitener(S)
            scores = white @ eigh(save_matrix(white, self._slices, np.eye(white.shape[1])))[1][:, :2]
            V = (scores[:, :, None] * self._Phi[:, None, :]).reshape(n, -1)
            V -= V.mean(axis=0) + white @ (white.T @ V / n)
            relevance = marginal + np.sum(Z.covariance_with(V @ whitener(V.T @ V / n)) ** 2, axis=1)
            relevance[picked] = 4 + np.arange(len(picked), 0, -1)  # above any sum of three R^2
        return relevance

    @property
    def max_d(self) -> int:
        d = self.settings.n_components
        return self.columns.Z.rank(MAX_AUTOMATIC_D if d == "auto" else d)

    def default_tuning(self) -> str:
        return "criterion"

    def _deviances(self, solution: Solution, scores: Array, slices: Indices) -> Array:
        """-2 log likelihood a sample of the first 1, 2, ..., d scores given their slices, less that without."""
        training, terms = self._Z[:, solution.support] @ solution.loadings, -(scores**2)
        for h in np.unique(slices):
            inside = training[self._slices == h]
            weight = len(inside) / (len(inside) + solution.d + 1) * (1 - FLOOR)
            mean = inside.mean(axis=0)
            V = weight * (inside - mean).T @ (inside - mean) / len(inside) + (1 - weight) * np.eye(solution.d)
            L = np.linalg.cholesky(V)
            terms[slices == h] += np.linalg.solve(L, (scores[slices == h] - mean).T).T ** 2 + 2 * np.log(
                L.diagonal()
            )
        return terms.mean(axis=0).cumsum()

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        assert held_out.y is not None
        closeness = self.response(held_out.y) @ self._vertices.T - np.sum(self._vertices**2, axis=1) / 2
        slices = closeness.argmax(axis=1)
        return lambda solution: self._deviances(solution, self.scores(solution, held_out), slices)

    def information(self) -> Callable[[Solution], Array]:
        """The penalised likelihood of the first 1, 2, ..., d directions."""
        n, r = self._Phi.shape

        def losses(solution: Solution) -> Array:
            scores, d = self._Z[:, solution.support] @ solution.loadings, np.arange(1, solution.d + 1)
            # Heavy tails make variances differ by chance: a variance has variance (kurtosis - 1) / n, not 2 / n.
            inflation = np.maximum((np.mean(scores**4, axis=0) - 1) / 2, 1)
            gains = np.diff(self._deviances(solution, scores, self._slices), prepend=0) / inflation
            moments = r * d * (d + 3) / 2
            return n * gains.cumsum() + variable_costs(self, solution).sum(axis=0) + moments * np.log(n) / 2

        return losses

    def has_signal(self, solution: Solution) -> bool:
        if self._marginal(self.columns.Z)[0].max() > self._chance:
            return True
        return bool(4 * len(solution.support) < self.data.n and self.information()(solution).min() < 0)
