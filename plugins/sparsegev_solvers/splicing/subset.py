"""What the search needs from a subset of variables."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from typing import Self

from sparsegev import Array, Problem


class Subset(ABC):
    """The active units (variables or groups), within a pool of candidates whose matrices are held densely.

    Units are numbered as in the problem. Forced units never leave.

    Attributes
    ----------
    active : frozenset
    value : float
        The objective on the active units.
    """

    problem: Problem
    active: frozenset[int]
    value: float

    @abstractmethod
    def __init__(self, problem: Problem, pool: Array, active: Iterable[int]) -> None:
        """Start from `active`, less any free unit that is collinear with earlier ones; `pool` is sorted."""

    @classmethod
    @abstractmethod
    def scout(cls, problem: Problem, active: Iterable[int], growing: bool) -> Array:
        """An estimate of what every unit of the problem would add to these; -inf for those that cannot.

        If `growing`, a unit also counts for what it could start together with another.
        """

    @abstractmethod
    def toggle(self, unit: int) -> None:
        """Let a unit of the pool enter or leave."""

    @abstractmethod
    def best_entry(self, barred: Iterable[int] = ()) -> int | None:
        """The unit of the pool that adds most, or None if all are collinear with the active ones."""

    @abstractmethod
    def best_exit(self, floor: float, newest: int | None = None) -> int | None:
        """The unit, `newest` aside, whose exit costs least, if the value stays above `floor`."""

    @abstractmethod
    def best_swap(self, floor: float) -> tuple[int, int] | None:
        """The (leaving, entering) pair that gives the highest value, if that is above `floor`."""

    @abstractmethod
    def strength(self, unit: int) -> float:
        """A measure of a unit that does not depend on units of measurement or on the order of the columns."""

    @abstractmethod
    def swap(self, leaving: int, entering: int) -> None:
        """Toggle two units."""

    def copy(self) -> Self:
        """A subset that moves independently of this one."""
        return copy(self)
