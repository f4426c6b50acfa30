"""The settings of a fit, shared by the estimators, the command line and studies."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from sparsegev.core.checks import whole_number
from sparsegev.core.solving import DEFAULT_SOLVER
from sparsegev.errors import InputError, unknown

Auto = Literal["auto"]
ResponseKind = Literal["auto", "continuous", "categorical"]
BasisKind = Literal["auto", "slices", "splines"]
Transform = Literal["log", "logcpm", "clr", "rank"]


@dataclass(frozen=True)
class Settings:
    """What to fit, and how. `SparseSIR` documents each field."""

    method: str = "sir"
    n_components: int | Auto = "auto"
    sparsity: int | Auto = "auto"
    solver: Any = DEFAULT_SOLVER
    solver_options: dict[str, Any] | None = None
    response: ResponseKind = "auto"
    basis: BasisKind = "auto"
    n_slices: int | Auto = "auto"
    shrinkage: float | Auto = "auto"
    tuning: str = "auto"
    cv: Any = 5
    screen: int | None = None
    groups: Any = None
    always_include: Any = None
    random_state: int | None = 0
    polish: bool | Auto = "auto"
    adjust_for: Any = None
    priors: Any = None
    transform: Transform | None = None

    def __post_init__(self) -> None:
        for name, kind in (("response", ResponseKind), ("basis", BasisKind)):
            if getattr(self, name) not in get_args(kind):
                raise InputError(unknown(name, getattr(self, name), get_args(kind)))
        for name, low, unset in (
            ("n_components", 1, "auto"),
            ("sparsity", 1, "auto"),
            ("n_slices", 2, "auto"),
            ("screen", 1, None),
            ("random_state", 0, None),
        ):
            if getattr(self, name) != unset:
                whole_number(name, getattr(self, name), low, why=f"or {unset!r}")
        if not (hasattr(self.cv, "get_n_splits") or isinstance(self.cv, list | tuple)):
            whole_number("cv", self.cv, 2, why="or a scikit-learn splitter")
        if self.transform not in (None, *get_args(Transform)):
            raise InputError(unknown("transform", self.transform, get_args(Transform)))
        if self.polish not in ("auto", True, False):
            raise InputError(f"polish must be 'auto', True or False, not {self.polish!r}.")
        tau: Any = self.shrinkage
        if tau != "auto" and not (isinstance(tau, Real) and 0 <= float(tau) < float("inf")):
            raise InputError(f"shrinkage must be 'auto' or a number of at least 0, not {tau!r}.")
