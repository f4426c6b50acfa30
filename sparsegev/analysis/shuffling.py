"""Random orders of the samples that leave intact whatever a null hypothesis grants."""

from dataclasses import dataclass, replace

import numpy as np

from sparsegev.analysis.performance import numbered
from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices

NEIGHBOURS = 8
"""The most units in a stratum of neighbours. Fewer would leave too much of the signal in place, and cost power."""


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Units, which are single samples or sets of them, trade places whole within their strata.

    Attributes
    ----------
    unit : ndarray
        Each sample's unit, numbered from 0.
    stratum : ndarray
        Each unit's stratum.
    words : str
        The scheme, for a report.
    """

    unit: Indices
    stratum: Indices
    words: str

    @classmethod
    def of(cls, data: Data, supervised: bool) -> "Shuffler":
        """The scheme for samples whose copies, if any, share a batch.

        Batches with one response each, such as patients, trade places whole. Otherwise samples move within their
        batch, so that a batch effect is no evidence.
        """
        batch, copies, y = numbered(data.batches, data.n), numbered(data.copies, data.n), data.y
        first = np.unique(batch, return_index=True)[1]
        together = ", with copies kept together" if copies.max() + 1 < len(copies) else ""
        if batch.max() == copies.max():
            return cls(batch, np.zeros_like(first), f"among the samples{together}")
        if supervised and y is not None and (y == y[first][batch]).all():
            return cls(batch, np.zeros_like(first), "among whole batches")
        return cls(copies, batch[np.unique(copies, return_index=True)[1]], f"within each batch{together}")

    def among_neighbours(self, values: Array) -> "Shuffler":
        """The same scheme, with each stratum cut up until its units have nearly the same n x k values."""
        values = values[:, np.ptp(values, axis=0) > 0]
        if not values.size:
            return self
        sizes = np.bincount(self.unit)
        points = np.column_stack([np.bincount(self.unit, column) / sizes for column in values.T])
        points /= values.std(axis=0)
        order = self.stratum.argsort(kind="stable")
        pending = np.split(order, np.flatnonzero(np.diff(self.stratum[order])) + 1)
        stratum = np.empty_like(self.stratum)
        while pending:
            units = pending.pop()
            if len(units) > NEIGHBOURS and np.ptp(points[units], axis=0).any():
                pending += _halves(units, points[units])
            else:
                stratum[units] = units[0]
        return replace(self, stratum=stratum)

    def draw(self, rng: np.random.Generator) -> Indices:
        """For each sample, the one whose values it takes. A unit that is too small lends its samples in turn."""
        donors = np.empty_like(self.stratum)
        donors[self.stratum.argsort(kind="stable")] = np.lexsort((rng.random(len(donors)), self.stratum))
        grouped, sizes = self.unit.argsort(kind="stable"), np.bincount(self.unit)
        own, starts = self.unit[grouped], sizes.cumsum() - sizes
        donor, rows = donors[own], np.empty_like(grouped)
        rows[grouped] = grouped[starts[donor] + (np.arange(len(own)) - starts[own]) % sizes[donor]]
        return rows


def _halves(units: Indices, points: Array) -> list[Indices]:
    """Cut across the coordinate of most spread, as near the middle as keeping equal values together allows."""
    along = points[:, (points - points[0]).var(axis=0).argmax()]
    order = along.argsort(kind="stable")
    cuts = np.flatnonzero(np.diff(along[order])) + 1
    return np.split(units[order], [cuts[np.abs(cuts - len(units) / 2).argmin()]])
