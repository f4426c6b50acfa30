"""What every method declares and provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.problem import Problem
from sparsegev.core.schema import Schema
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.errors import InputError, UnsupportedError
from sparsegev.linalg.arrays import Array, Indices, Matrix
from sparsegev.methods.columns import Columns
from sparsegev.methods.response import Classes, Response, ResponseKind, response_class
from sparsegev.preparation import learn, table_data

TALL = 4  # samples a variable, from which chance correlations are small whatever p is
SAMPLES_PER_LOG_P = 40  # the best of p noise variables has an R^2 near 2 log(p) / n, which is then 5%


class Method(ABC):
    """A way to turn samples into a `Problem`. An instance is the problem posed on one set of training samples.

    Most methods are shorter as a `BasisMethod` or a `MatrixMethod`. The class attributes, and the class methods,
    tell the rest of the package how to treat the method without posing it.

    Attributes
    ----------
    title : str
        The name that reports show. The default is the name of the class.
    needs_response : bool
    responses : tuple of str
        The kinds of response that it takes, among "classes", "numbers", "several" and "censored".
    n_tables : int
        The number of tables that it relates, 1 or 2.
    supports_weights, supports_covariates : bool
        It honours `data.weights`, and the setting `adjust_for`.
    assessed_by : {"prediction", "correlation", "variance"}
        What held-out samples measure: predictions of the response, the correlation of two tables' scores, or the
        share of variance along the directions.
    permuted : str
        What the permutation test moves, in words. See `shuffle`.
    eigenvalue_name : str
        What its eigenvalues are called in a table.
    orthonormal_directions : bool
        Sigma is the identity, and not a covariance.
    m_depends_on_shrinkage : bool
        Objectives can be compared only at the same shrinkage.
    polished_by_default : bool
        `polish="auto"` may replace its directions.
    nested : bool
        A path for the largest d also shows which smaller d is best.
    raw, data : Data
        The training samples as given, and as prepared: transformed, and with no empty cells.
    parent : Method or None
        In a fold, the method on all the samples. Choices that depend on n are taken from it, so that the fold
        fits the same model.
    preparation : Preparation or None
    settings : Settings
        With anything that must not vary between folds pinned.
    columns : Columns
    problem : Problem
        With the largest d worth considering, and no s.
    response : Response or None
    max_automatic_s : int or None
        Where an automatic search along s ends at the latest.
    """

    title: ClassVar[str]
    needs_response: ClassVar[bool] = True
    responses: ClassVar[tuple[ResponseKind, ...]] = ("classes", "numbers")
    n_tables: ClassVar[int] = 1
    supports_weights: ClassVar[bool] = False
    supports_covariates: ClassVar[bool] = False
    assessed_by: ClassVar[Literal["prediction", "correlation", "variance"]] = "prediction"
    permuted: ClassVar[str] = "the response"
    eigenvalue_name: ClassVar[str] = "Eigenvalue"
    orthonormal_directions: ClassVar[bool] = False
    m_depends_on_shrinkage: ClassVar[bool] = False
    polished_by_default: ClassVar[bool] = False
    nested: ClassVar[bool] = True

    columns: Columns
    problem: Problem
    response: Response | None = None
    max_automatic_s: int | None = None

    def __init_subclass__(cls) -> None:
        cls.title = vars(cls).get("title", cls.__name__)

    def __init__(
        self, data: Data, settings: Settings, *, strict: bool = True, parent: Self | None = None
    ) -> None:
        if parent is None:
            self.check(data, settings)
        self.parent = parent
        self.raw, self.settings, self.preparation = data, settings, learn(data, settings)
        self.data = data if self.preparation is None else self.preparation(data)
        self._last_prepared = self.raw, self.data
        self.pose(strict)

    @classmethod
    def check(cls, data: Data, settings: Settings) -> None:
        """Raise an `InputError` if the method cannot honour these data and settings. It does not read X."""
        if cls.n_tables == 2 and data.split is None:
            raise InputError(f"{cls.title} needs two tables, and was given one.")
        if cls.n_tables == 1 and data.split is not None:
            raise InputError(f"{cls.title} takes one table, and was given two.")
        if data.weights is not None and not cls.supports_weights:
            raise UnsupportedError(f"{cls.title} does not support sample weights. SIR and LDA do.")
        if settings.adjust_for is not None and np.size(settings.adjust_for) and not cls.supports_covariates:
            raise UnsupportedError(f"{cls.title} cannot adjust for covariates (adjust_for). SIR and LDA can.")
        kind = response_class(data.y, cls._reading(data, settings)) if cls.needs_response else None
        if kind and kind.kind not in cls.responses:
            raise UnsupportedError(f"{cls.title} does not support {kind.noun}. SIR does.")
        if settings.priors is not None and kind is not Classes:
            raise UnsupportedError("priors are the probabilities of classes, and this fit has no classes.")

    @classmethod
    def response_class(cls, data: Data, settings: Settings) -> type[Response]:
        """The kind of response that the method reads y as."""
        # X may overrule the look of y, unless it has empty cells or the user's priors say that y is classes.
        X = None if settings.priors is not None or (data.schema and data.schema.gaps) else data.X
        return response_class(data.y, cls._reading(data, settings), X)

    @classmethod
    def _reading(cls, data: Data, settings: Settings) -> Settings:
        """The settings, with `response` decided if the method allows one reading of y only."""
        y = data.y
        if y is None or y.ndim > 1 or y.dtype.names:
            return settings
        if "numbers" not in cls.responses:
            return replace(settings, response="categorical")
        if "classes" not in cls.responses and settings.response == "auto" and y.dtype.kind in "fiub":
            return replace(settings, response="continuous")
        return settings

    @classmethod
    def data_of(cls, X: Any, y: Any = None, **labels: Any) -> Data:
        """The samples, from the arguments of an estimator's `fit`. `labels` are the keywords of `Data.of`."""
        return table_data(X, y, **labels)

    @classmethod
    def tables(cls, data: Data) -> list[range]:
        """The columns of each table."""
        return [range(data.p)] if data.split is None else [range(data.split), range(data.split, data.p)]

    @classmethod
    def table_loadings(cls, loadings: Array) -> Array:
        """A fit's loadings as users see them: those that give each table's own scores."""
        return loadings

    @classmethod
    def table_scores(cls, fit: Any, data: Data) -> list[Array]:
        """The n x d scores of each table of any samples, along the directions of a `Fit`."""
        return [fit.transform(data.X)]

    @classmethod
    def transform(cls, fit: Any, X: Matrix) -> Array:
        """The n x d scores of any samples of the first table."""
        return fit.transform(X)

    @classmethod
    def shuffle(cls, values: Array, draw: Callable[[], Indices], schema: Schema | None = None) -> Array:
        """Permute the first table's values, or residuals, so as to break the link that the method looks for.

        Each call of `draw` gives a random order of the rows. `schema` says which columns stand for one text column.
        """
        return values[draw()]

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

    def on_rows(self, rows: Indices) -> Self:
        """The same method, built afresh from these samples alone."""
        return type(self)(self.raw.take(rows), self.settings, strict=False, parent=self)

    def prepared(self, data: Data) -> Data:
        """Other samples, prepared by what was learnt from the training ones."""
        if self.preparation is None or data is self.data:
            return data
        if data is not self._last_prepared[0]:  # a criterion asks for the same samples all along a path
            self._last_prepared = data, self.preparation(data)
        return self._last_prepared[1]

    def scores(self, solution: Solution, data: Data) -> Array:
        """The coordinates of any samples along a solution's directions, less what the covariates explain."""
        return self.columns.Z.on(self.prepared(data).X).residuals(solution.support) @ solution.loadings

    @property
    def has_few_samples(self) -> bool:
        """Whether samples are too few, for this many variables, to trust large-sample theory."""
        if self.parent is not None:
            return self.parent.has_few_samples
        n, p = self.data.effective_n, self.data.p
        return bool(n < TALL * p and n < SAMPLES_PER_LOG_P * np.log(p))
