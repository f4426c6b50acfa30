"""The conformance suite for solvers. `sparsegev check` runs it too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sparsegev.core.registry import describe
from sparsegev.core.solver import Solver
from sparsegev.core.solving import make_solver
from sparsegev.testing.checks import CHECKS
from sparsegev.testing.subject import Failure, Subject

__all__ = ["Result", "check_solver", "run_checks"]


@dataclass(frozen=True)
class Result:
    """The outcome of one check. `message` gives the cause of a failure, or how the check adapted to the solver."""

    name: str
    status: Literal["passed", "failed"]
    message: str = ""
    error: Exception | None = None


def run_checks(
    solver: str | Solver | type[Solver], options: Mapping[str, Any] | None = None
) -> Iterator[Result]:
    """Run every check on a solver, and yield each result as it comes. The parameters are `check_solver`'s."""
    subject = Subject(make_solver(solver, options))  # type: ignore[arg-type]
    for check in CHECKS:
        try:
            result = Result(check.__name__, "passed", check(subject) or "")
        except Exception as error:
            message = str(error) if isinstance(error, Failure) else describe(error)
            result = Result(
                check.__name__, "failed", " ".join([message, *getattr(error, "__notes__", ())]), error
            )
        yield result


def check_solver(solver: str | Solver | type[Solver], options: Mapping[str, Any] | None = None) -> None:
    """Raise `AssertionError`, naming each failed check, unless the solver keeps the contract.

    Parameters
    ----------
    solver : str, Solver or subclass of Solver
        A name from `sparsegev solvers`, "module:Class", an instance or a class.
    options : mapping, optional
        The solver's options.

    Examples
    --------
    >>> from sparsegev.testing import check_solver
    >>> check_solver("splicing")
    """
    if failed := [result for result in run_checks(solver, options) if result.status == "failed"]:
        lines = "".join(f"\n  {result.name}: {result.message}" for result in failed)
        raise AssertionError(f"The solver fails {len(failed)} of {len(CHECKS)} checks:{lines}") from failed[
            0
        ].error
