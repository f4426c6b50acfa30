"""Methods that are given by their matrix M, such as SAVE."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from sparsegev.core.checks import as_groups, as_indices
from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.solution import Solution
from sparsegev.errors import InputError, PluginError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import whitener
from sparsegev.linalg.operators import Covariance, Explicit
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.base import Method
from sparsegev.methods.chance import chance_r2, variable_costs
from sparsegev.methods.columns import Columns, choose_columns
from sparsegev.methods.evidence import independent_parts, normal_scores, tempered_correlations
from sparsegev.methods.response import Response
from sparsegev.methods.screening import MomentScreen, slice_moments

MAX_AUTOMATIC_D = 4
SCREEN = (10, 200)  # the range of the number of variables that screening keeps by default
SLICES = (3, 5)  # the range of their default number
SLICE_SAMPLES = 20  # what a covariance needs
NOISE_DRAWS = 8  # their mean has a third of the error of the one held-out figure that it corrects
MIN_VARIANCE = 0.1  # of a score in a slice: the directions are too rough to be held to less


class MatrixMethod(Method):
    """A method with any symmetric M, and Sigma the covariance of X. Subclass it, and write `matrix`.

    Each variable adds noise to the whole of such an M, so it is formed on the best variables by `relevance` only.
    By default s and d are chosen by the likelihood of scores that are normal within each slice of y, which sees any
    change in their means or covariances. `tuning="cv"` asks instead how much of M they keep on held-out samples.
    """

    m_depends_on_shrinkage = True
    nested = False

    response: Response
    _shrinkage: float  # inside M
    _kept: int  # by screening, before the mere outliers go

    @abstractmethod
    def matrix(self, Z: Array, y: Array) -> Array:
        """The k x k matrix M of n samples. The k columns of Z have mean 0 and variance 1; y is numbers or labels.

        Only its positive eigenvalues are sought, so square a matrix whose negative ones matter too.
        Cross-validation also calls it on held-out samples, with the scores along a few directions as Z.
        """

    def relevance(self, Z: Standardized) -> Array:
        """A score for each variable, by which the best are kept: how its first two moments change with y."""
        return self._screen.relevance(Z)

    def slices(self, y: Array) -> Indices:
        """The slice, or class, of each of these responses, numbered from 0."""
        closeness = self.response(y) @ self._vertices.T - np.sum(self._vertices**2, axis=1) / 2
        return closeness.argmax(axis=1)

    def whitener(self, Z: Array) -> Array:
        """T such that TT' is the inverse of Z's covariance, shrunk if the variables are many for the samples."""
        return whitener(Z.T @ Z / len(Z) + self._shrinkage * np.eye(Z.shape[1]))

    def pose(self, strict: bool) -> None:
        n, y, parent = int(self.data.effective_n), self.data.y, self.parent
        assert y is not None
        self.response, self._Phi = self._slice(y) if parent is None else parent.response.refit(y)
        self.settings = settings = self.response.pin(self.settings)
        self._vertices, self._slices = np.unique(self._Phi.round(9), axis=0, return_inverse=True)
        chance = chance_r2(self.data.effective_n, 2 * self.data.p, self._Phi.shape[1])
        self._screen = MomentScreen(self._Phi, self._slices, chance)

        self.columns = columns = self._screened(strict)
        S, self._Z = Covariance(columns.Z).dense(), columns.Z.dense()
        if settings.shrinkage != "auto":
            self._shrinkage = settings.shrinkage
        else:
            self._shrinkage = parent._shrinkage if parent else float(2 * len(S) > n)
        M = self._checked_matrix(self._Z, y)
        d = min(MAX_AUTOMATIC_D if settings.n_components == "auto" else settings.n_components, self.max_d)
        self.max_automatic_s = max(n // 4, 1)
        self.problem = Problem(Explicit(M), Explicit(S), d, None, columns.groups, columns.forced)

    def _slice(self, y: Array) -> tuple[Response, Array]:
        settings = self.settings
        if settings.basis == "splines":
            raise InputError(f"{self.title} compares slices, so basis cannot be 'splines'.")
        size = (
            int(np.clip(self.data.effective_n // SLICE_SAMPLES, *SLICES))
            if settings.n_slices == "auto"
            else settings.n_slices
        )
        return self.response_class(self.data, settings).fit(
            y, replace(settings, basis="slices", n_slices=size)
        )

    def _checked_matrix(self, Z: Array, y: Array) -> Array:
        M, k = np.asarray(self.matrix(Z.copy(), self.response.as_vector(y).copy()), dtype=float), Z.shape[1]
        if M.shape != (k, k):
            raise PluginError(f"{self.title}.matrix gave shape {M.shape} for {k} variables, not {(k, k)}.")
        if not np.isfinite(M).all():
            raise PluginError(f"{self.title}.matrix gave NaN or infinity on {len(Z)} samples.")
        if np.abs(M - M.T).max() > 1e-6 * np.abs(M).max():
            raise PluginError(f"{self.title}.matrix gave a matrix that is not symmetric.")
        return (M + M.T) / 2

    def _screened(self, strict: bool) -> Columns:
        """By default: half the samples of an average slice, twice the variables asked for, and no mere outliers."""
        data, settings = self.data, self.settings

        def best(count: int) -> Columns:
            return choose_columns(
                data, replace(settings, screen=count), self._Phi, self.relevance, strict=strict
            )

        if settings.screen is not None:
            return best(settings.screen)
        groups = as_groups(settings.groups, data.p)
        asked = max(1 if size == "auto" else size for size in (settings.sparsity, settings.n_components))
        asked *= 1 if groups is None else int(np.bincount(groups).max())
        asked += len(as_indices("always_include", settings.always_include, data.p, data.names))
        half_slice = int(np.clip(data.effective_n // (2 * len(self._vertices)), *SCREEN))
        self._kept = self.parent._kept if self.parent else max(half_slice, 2 * asked)
        columns = best(self._kept)
        outlying = self._screen.marginal(columns.Z)[1]
        return best(max(int(np.sum(~outlying)), asked)) if outlying.any() else columns

    @property
    def max_d(self) -> int:
        d = self.settings.n_components
        return self.columns.Z.rank(MAX_AUTOMATIC_D if d == "auto" else d)

    def default_tuning(self) -> str:
        return "criterion"

    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        """The squared error of the scores' own M as an estimate of their M on held-out samples, less that of zero."""
        assert held_out.y is not None and self.data.y is not None
        y, training_y = held_out.y, self.data.y
        unit = np.abs(self.problem.M.diagonal()).max() or 1.0

        @cache
        def floor(k: int) -> float:
            """What a k-th direction that is only noise keeps of M on these few samples."""
            noise = np.random.default_rng(0).standard_normal((NOISE_DRAWS, len(y), k))
            return float(np.mean([self._last_strength(scores, np.sort(y)) for scores in noise]))

        def losses(solution: Solution) -> Array:
            training = self._Z[:, solution.support] @ solution.loadings
            scores, counts = self.scores(solution, held_out), range(1, solution.d + 1)
            # A direction is measured without the later ones, or adding noise would change the earlier losses.
            fitted = np.array([self._last_strength(training[:, :k], training_y) for k in counts])
            found = np.array([self._last_strength(scores[:, :k], y) - floor(k) for k in counts])
            return np.cumsum(fitted * (fitted - 2 * found)) / unit**2

        return losses

    def _last_strength(self, scores: Array, y: Array) -> float:
        """The last diagonal entry of M, with the scores as the only variables. It is 0 if the samples are too few."""
        scores = scores - scores.mean(axis=0)
        if not self.response.varies(y) or whitener(scores.T @ scores).shape[1] < scores.shape[1]:
            return 0.0
        return self._checked_matrix(scores / scores.std(axis=0), y)[-1, -1]

    def information(self) -> Callable[[Solution], Array]:
        """The penalised likelihood of the first 1, 2, ..., d scores, if they are normal within each slice."""
        n, r = self.columns.effective_n, self._Phi.shape[1]

        def losses(solution: Solution) -> Array:
            scores, d = self._Z[:, solution.support] @ solution.loadings, np.arange(1, solution.d + 1)
            # Heavy tails make variances differ by chance: a variance has variance (kurtosis - 1) / n, not 2 / n.
            inflation = np.maximum((np.mean(scores**4, axis=0) - 1) / 2, 1)
            gains = np.diff(self._deviances(scores), prepend=0) / inflation
            moments = r * d * (d + 3) / 2
            return n * gains.cumsum() + variable_costs(self, solution).sum(axis=0) + moments * np.log(n) / 2

        return losses

    def _deviances(self, scores: Array) -> Array:
        """-2 log likelihood a sample of the first 1, 2, ..., d scores given their slices, less that without."""
        (n, d), (shares, _, covariances) = scores.shape, slice_moments(scores, self._slices)
        weights = (n * shares / (n * shares + d + 1) * (1 - MIN_VARIANCE))[:, None, None]
        L = np.linalg.cholesky(weights * covariances + (1 - weights) * np.eye(d))
        inverse = np.linalg.inv(L)
        squares = np.sum(inverse @ covariances * inverse, axis=2)
        return np.cumsum(shares @ (squares + 2 * np.log(L.diagonal(axis1=1, axis2=2))) - 1)

    def has_signal(self, solution: Solution) -> bool:
        """Whether the size or the value of a chosen variable, or of the first score, changes between the slices."""
        values, s, r = self._Z[:, solution.support], len(solution.support), self._Phi.shape[1]
        values = np.column_stack([values, values @ solution.loadings[:, 0]])
        features = np.hstack([values, np.abs(values - np.median(values, axis=0))])
        cost = variable_costs(self, solution)[:, 0].sum()
        for part in independent_parts(np.hstack([self._Phi, features]), self.data.batches):
            n, contrasts = len(part), part[:, :r] - part[:, :r].mean(axis=0)
            contrasts = contrasts @ whitener(contrasts.T @ contrasts)
            correlations = tempered_correlations(normal_scores(part[:, r:]), contrasts)
            r2 = np.sum(correlations**2, axis=1).reshape(2, -1)
            if r2[:, :-1].max() > chance_r2(n, 2 * self.data.p, r):
                return True
            if 4 * s < n and -n * np.log(max(1 - r2[:, -1].max(), 1e-10)) > cost + r * np.log(n):
                return True
        return False
