"""What the columns of a table are, once its text has been turned into numbers."""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev.linalg.arrays import Indices


@dataclass(frozen=True)
class Factor:
    """A text column, held in X as a 0/1 indicator for each of its levels but the first.

    Attributes
    ----------
    name : str
    levels : tuple of str
    columns : tuple of int
        The indicators' places in X. The first is the text column's own place, and the others follow the table's
        last column, so that no column changes its number.
    """

    name: str
    levels: tuple[str, ...]
    columns: tuple[int, ...]

    @property
    def indicated(self) -> tuple[str, ...]:
        """The level that each column stands for. A lone level keeps a column, which is constant."""
        return self.levels[1:] or self.levels


@dataclass(frozen=True)
class Schema:
    """What is known about X because it came from a file or a data frame, and not from an array.

    Attributes
    ----------
    gaps : bool
        Whether X has empty cells, which it holds as NaN.
    factors : tuple of Factor
    annotations : tuple of int
        Columns that describe a sample, such as its age, among measurements.
    appended : tuple of int
        The columns that came from a file of labels.
    twins : tuple of int
        The columns whose name was repeated in the file.
    """

    gaps: bool = False
    factors: tuple[Factor, ...] = ()
    annotations: tuple[int, ...] = ()
    appended: tuple[int, ...] = ()
    twins: tuple[int, ...] = ()

    @property
    def unmeasured(self) -> list[int]:
        """The columns of X that are not measurements of the table's own kind, which transforms leave alone."""
        return [*self.annotations, *self.appended, *(j for factor in self.factors for j in factor.columns)]

    def owners(self, p: int) -> Indices:
        """For each of the p columns of X, the first column of its predictor."""
        owners = np.arange(p)
        for factor in self.factors:
            owners[list(factor.columns)] = factor.columns[0]
        return owners

    def beside(self, other: "Schema", split: int) -> "Schema":
        """The schema of two tables side by side, where `other` starts at column `split`."""

        def moved(columns: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(split + j for j in columns)

        return Schema(
            self.gaps or other.gaps,
            self.factors + tuple(replace(factor, columns=moved(factor.columns)) for factor in other.factors),
            self.annotations + moved(other.annotations),
            self.appended + moved(other.appended),
            self.twins + moved(other.twins),
        )
