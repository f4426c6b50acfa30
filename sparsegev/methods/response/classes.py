"""A response that puts each sample in a class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods.response.base import Response, orthonormal, require_few, tabulate

# Some noise column that is skewed, or seldom nonzero, singles out any three samples as well as a marker would.
TINY = 3
DWARFED = (
    10  # a class is tiny only beside one this many times its size: a study may have triplicates throughout
)


@dataclass(frozen=True, eq=False)
class Classes(Response):
    """The contrasts between the classes.

    Attributes
    ----------
    levels, counts : ndarray
        The sorted labels, and the number of samples of each.
    table : ndarray
        The functions at each level.
    tiny : ndarray of bool
        The classes too small to choose variables for. Their functions are zero.
    priors : ndarray or None
        The probabilities that the user gave the classes. They move the classifier, not the directions.
    """

    kind, noun = "classes", "classes"

    levels: Array
    counts: Array
    table: Array
    tiny: Array
    priors: Array | None

    @classmethod
    def fit(
        cls, y: Array, settings: Settings, weights: Array | None = None, n: float | None = None
    ) -> tuple[Self, Array]:
        levels, _, counts, totals = tabulate(y, weights)
        size = len(levels)
        if size == len(y) > 2:
            raise InputError(
                f"y was read as classes, and all its {size} values differ, such as {levels[-1]!s}. "
                "Is it an id, or a number stored as text?"
            )
        require_few(size, "classes")
        tiny = (counts <= TINY) & (DWARFED * counts <= counts.max())
        d = 1 if settings.n_components == "auto" else settings.n_components
        if np.count_nonzero(totals[~tiny]) <= d:  # the other classes cannot give d directions
            tiny[:] = False
        return cls._of(y, weights, levels[tiny], _priors(settings.priors, levels))

    def refit(self, y: Array, weights: Array | None = None) -> tuple[Self, Array]:
        return self._of(y, weights, self.levels[self.tiny], None)

    @classmethod
    def _of(
        cls, y: Array, weights: Array | None, set_aside: Array, priors: Array | None
    ) -> tuple[Self, Array]:
        levels, codes, counts, totals = tabulate(y, weights)
        tiny = np.isin(levels, set_aside) if len(set_aside) else np.zeros(len(levels), dtype=bool)
        if np.count_nonzero(totals[~tiny]) < 2:
            tiny[:] = False
        kept = totals[~tiny]
        contrasts = orthonormal(np.eye(len(kept)), kept / kept.sum()) * np.sqrt(totals.sum() / kept.sum())
        table = np.zeros((len(levels), contrasts.shape[1]))
        table[~tiny] = contrasts
        return cls("classes", len(levels), levels, counts, table, tiny, priors), table[codes]

    def __call__(self, y: Array) -> Array:
        """The functions at any labels. A class that training lacked gets the mean, zero."""
        place = np.minimum(np.searchsorted(self.levels, y), len(self.levels) - 1)
        return self.table[place] * (self.levels[place] == y)[:, None]

    def describe(self) -> str:
        return f"categorical, {self.size} classes ({self._listing(slice(None))})"

    def notes(self) -> list[str]:
        if not self.tiny.any():
            return []
        return [f"No variables were sought for classes with so few samples ({self._listing(self.tiny)})."]

    def pin(self, settings: Settings) -> Settings:
        if self.priors is None:
            return replace(settings, response="categorical")
        # By label, since a fold may lack a class.
        priors = dict(zip(self.levels.tolist(), self.priors.tolist(), strict=True))
        return replace(settings, response="categorical", priors=priors)

    def as_vector(self, y: Array) -> Array:
        return y

    def strata(self, y: Array, folds: int, order: Indices, guide: Array) -> Array:
        return y

    def _listing(self, which: Array | slice) -> str:
        pairs = zip(self.levels[which], self.counts[which], strict=True)
        return listing((f"{level}: {count}" for level, count in pairs), 12)


def _priors(given: Any, levels: Array) -> Array | None:
    """The classes' probabilities, from "equal", a list in the order of the sorted labels, or a mapping by label."""
    if given is None:
        return None
    if isinstance(given, str) and given == "equal":
        given = np.ones(len(levels))
    elif isinstance(given, Mapping) or hasattr(given, "to_dict"):
        by_label = {str(label): value for label, value in given.items()}
        values = [given.get(level, by_label.get(str(level))) for level in levels.tolist()]
        if missing := [level for level, value in zip(levels, values, strict=True) if value is None]:
            raise InputError(f"priors lacks the classes {listing(missing)}.")
        given = values
    wanted = f"priors must be 'equal', or a positive number for each of the classes {listing(levels)}"
    try:
        priors = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{wanted}, not {given!r}.") from None
    if priors.shape != levels.shape or not (np.isfinite(priors) & (priors > 0)).all():
        raise InputError(f"{wanted}, not {priors.tolist()}.")
    return priors / priors.sum()
