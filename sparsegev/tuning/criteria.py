"""The losses by which the tuner compares solutions."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.solution import Solution
from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.dcor import distance_correlation
from sparsegev.methods.base import Method


class Criterion:
    """A loss to minimise along a solver's path. Subclass it, and write `loss`.

    Attributes
    ----------
    cross_validated : bool
        If true, the tuner makes one instance a fold and averages them. If false, it makes one, on all the data.
    negligible : float
        Losses within this share of the best one count as tied with it.
    design : Method
        The training samples and their problem. `design.scores(solution, data)` projects any samples.
    data : Data
        The held-out samples, or the training samples when there are no folds.
    """

    cross_validated: ClassVar[bool] = True
    negligible = 0.0

    def __init__(self, design: Method, data: Data) -> None:
        self.design, self.data = design, data

    def loss(self, solution: Solution) -> float:
        """How bad the solution is."""
        raise NotImplementedError(f"{type(self).__name__} must define loss().")

    def has_turned(self, losses: list[float]) -> bool:
        """Whether the path can stop, given its mean losses so far."""
        best = int(np.argmin(losses))
        return len(losses) - 1 - best >= 10 + best // 3


class NestedCriterion(Criterion):
    """A criterion that scores the first 1, 2, ..., d directions on one scale, and so can choose d."""

    losses: Callable[[Solution], Array]

    def loss(self, solution: Solution) -> float:
        return float(self.losses(solution)[-1]) if solution.d else 0.0


class PenalizedLikelihood(NestedCriterion):
    """-n sum log(1 - lambda_k), with a price on each variable and direction. It needs no folds."""

    cross_validated = False

    def __init__(self, design: Method, data: Data) -> None:
        super().__init__(design, data)
        self.losses = design.information()

    def has_turned(self, losses: list[float]) -> bool:
        best = losses.index(min(losses))
        # A noise variable loses about 5 against its price. Where a new direction needs two variables before it
        # gains anything, as in PCA and CCA, the path must go one further.
        patience, excess = (2, 8) if self.design.problem.samples is not None else (3, 20)
        return len(losses) - 1 - best >= patience and losses[-1] - losses[best] > excess


class HeldOutError(NestedCriterion):
    """The method's own held-out loss: for SIR, the squared error in predicting the functions of y."""

    def __init__(self, design: Method, data: Data) -> None:
        super().__init__(design, data)
        self.losses = design.validator(data)


class DistanceCorrelation(Criterion):
    """Minus the held-out distance correlation of y and XB, as in Tang et al."""

    def loss(self, solution: Solution) -> float:
        response, y = self.design.response, self.data.y
        if response is None or y is None:
            raise UnsupportedError("tuning='dcor' needs a response. Use tuning='cv'.")
        if not solution.d:
            return 0.0
        scores = self.design.scores(solution, self.data)
        y = y if response.kind == "several" else response.as_vector(y)
        return -distance_correlation(scores, y, categorical=response.categorical)
