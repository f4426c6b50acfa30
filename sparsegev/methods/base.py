"""What every front end provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.methods.columns import Columns
from sparsegev.methods.response import Response


class Method(ABC):
    """A problem posed on one set of training samples.

    Attributes
    ----------
    data : Data
    settings : Settings
        With anything that must not vary between folds pinned.
    columns : Columns
    problem : Problem
        With the largest d worth considering, and no s.
    response : Response or None
    nested : bool
        Whether a path for the largest d also shows which smaller d is best.
    max_automatic_s : int or None
        Where an automatic search along s ends at the latest.
    """

    columns: Columns
    problem: Problem
    response: Response | None = None
    nested: ClassVar[bool] = True
    max_automatic_s: int | None = None

    def __init__(self, data: Data, settings: Settings, *, strict: bool = True) -> None:
        self.data, self.settings = data, settings
        self.pose(strict)

    @abstractmethod
    def pose(self, strict: bool) -> None:
        """Set `columns` and `problem`. `strict` is False inside a fold."""

    @abstractmethod
    def validator(self, held_out: Data) -> Callable[[Solution], Array]:
        """A function that gives the held-out loss of a solution's first 1, 2, ..., d directions.

        The loss of having no direction is zero, so a useful solution has a negative loss.
        """

    @abstractmethod
    def information(self) -> Callable[[Solution], Array]:
        """Like `validator`, but a penalised likelihood on the training samples. It is called along one path."""

    def finish(self, solution: Solution) -> Solution:
        """Put the final solution in the method's own normal form."""
        return solution

    def summary(self, solution: Solution) -> dict[str, Any]:
        """Figures particular to the method, as plain data."""
        return {}

    def default_tuning(self) -> str:
        """The criterion that chooses s when the user names none."""
        return "cv"

    def shrinkages(self) -> tuple[float, ...]:
        """The values of tau to choose from by cross-validation."""
        return (0.0,)

    def has_signal(self, solution: Solution) -> bool | None:
        """Whether the training samples alone show more than chance would; None if there is no such test."""
        return None

    @property
    def max_d(self) -> int:
        """The largest d that a user may ask for."""
        return self.problem.d

    def max_s(self, enough: int) -> int:
        """The largest s that a user may ask for, or any number from `enough` up if it is that large."""
        return self.columns.Z.rank(enough)

    def on_rows(self, rows: Indices) -> "Method":
        """The same design, built afresh from these samples alone."""
        return type(self)(self.data.take(rows), self.settings, strict=False)

    def scores(self, solution: Solution, data: Data) -> Array:
        """The coordinates of any samples along a solution's directions."""
        Z, support = self.columns.Z, solution.support
        centred = take_columns(data.X, Z.origin[support]) - Z.mean[support]
        return centred @ (solution.loadings / Z.scale[support, None])

    @property
    def scarce(self) -> bool:
        """Whether samples are too few, for this many variables, to trust large-sample theory."""
        return self.has_fewer_samples_than(40)

    def has_fewer_samples_than(self, multiple: float) -> bool:
        """Whether n is below this multiple of log p, in a table that is not tall."""
        n, p = self.data.n, self.data.p
        return bool(n < 4 * p and n < multiple * np.log(p))
