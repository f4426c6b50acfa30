"""What metrics read of a fit, for an outside estimator or for a fit that was stored."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array, Indices, Matrix
from sparsegev.linalg.eigen import whitener
from sparsegev.methods import Method, method_class
from sparsegev.model.fit import Fit
from sparsegev.preparation import Preparation, learn, prepared_columns


class NeedsFit(Exception):
    """A metric asked for a part of a `Fit` that `Directions` lacks."""


def _lacking(whole: type, name: str) -> NoReturn:
    if not name.startswith("_") and (hasattr(whole, name) or name in [field.name for field in fields(whole)]):
        raise NeedsFit(f"{whole.__name__}.{name}")
    raise AttributeError(f"{whole.__name__!r} object has no attribute {name!r}")


@dataclass(frozen=True, eq=False)
class Solved:
    """The figures of a `Solution`. An outside estimator has no M, so its objective is NaN."""

    d: int
    objective: float = np.nan
    converged: bool = True
    upper_bound: float | None = None

    def __getattr__(self, name: str) -> Any:
        _lacking(Solution, name)


@dataclass(frozen=True, eq=False)
class Directions:
    """Stands in for a `Fit`, with the attributes of the same names. Its other attributes raise `NeedsFit`."""

    settings: Settings
    p: int
    support: Indices
    loadings: Array
    mean: Array
    preparation: Preparation | None
    solution: Solved

    @classmethod
    def of(
        cls, train: Data, settings: Settings, support: Any, loadings: Any, solution: Solved
    ) -> "Directions":
        """Directions that were fitted to these samples, which give the rest."""
        support, preparation = np.asarray(support, dtype=np.intp), learn(train, settings)
        loadings = np.asarray(loadings, dtype=float).reshape(len(support), solution.d)
        shares = np.ones(train.n) if train.weights is None else train.weights
        mean = shares @ prepared_columns(preparation, train.X, support) / shares.sum()
        return cls(settings, train.p, support, loadings, mean, preparation, solution)

    @property
    def components(self) -> Array:
        components = np.zeros((self.solution.d, self.p))
        components[:, self.support] = self.loadings.T
        return components

    @cached_property
    def method(self) -> type[Method]:
        return method_class(self.settings.method)

    def values(self, X: Matrix, columns: Indices) -> Array:
        return prepared_columns(self.preparation, X, columns)

    def transform(self, X: Matrix) -> Array:
        return (self.values(X, self.support) - self.mean) @ self.loadings

    def __getattr__(self, name: str) -> Any:
        _lacking(Fit, name)


def normalised(B: Array, columns: Indices, values: Array, method: type[Method], train: Data) -> Array:
    """A basis of the same span with B'Sigma B = I. Its rows are these columns of `train`, which have these values."""
    if method.orthonormal_directions:
        return B @ whitener(B.T @ B)
    centred = values - values.mean(axis=0)
    # With two tables, Sigma has no cross-covariances.
    tables = [(table.start <= columns) & (columns < table.stop) for table in method.tables(train)]
    scores = np.vstack([centred[:, table] @ B[table] for table in tables])
    return B @ whitener(scores.T @ scores / train.n)
