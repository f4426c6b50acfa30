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
        Columns that describe a sample, such as its age from a file of labels. Transforms leave them alone.
    """

    gaps: bool = False
    factors: tuple[Factor, ...] = ()
    annotations: tuple[int, ...] = ()

    @property
    def indicators(self) -> list[int]:
        """The columns of X that stand for text."""
        return [column for factor in self.factors for column in factor.columns]

    def owners(self, p: int) -> Indices:
        """For each of the p columns of X, the first column of its predictor."""
        owners = np.arange(p)
        for factor in self.factors:
            owners[list(factor.columns)] = factor.columns[0]
        return owners

    def beside(self, other: "Schema", split: int) -> "Schema":
        """The schema of two tables side by side, where `other` starts at column `split`."""
        moved = (replace(each, columns=tuple(split + j for j in each.columns)) for each in other.factors)
        annotations = (*self.annotations, *(split + j for j in other.annotations))
        return Schema(self.gaps or other.gaps, (*self.factors, *moved), annotations)
