"""The conformance suites for solvers and methods. `sparsegev check` runs them too."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sparsegev.core.registry import describe
from sparsegev.core.solver import Solver
from sparsegev.core.solving import make_solver
from sparsegev.methods import method_class
from sparsegev.methods.base import Method
from sparsegev.testing.checks import CHECKS
from sparsegev.testing.method_checks import METHOD_CHECKS
from sparsegev.testing.subject import Failure, Subject

__all__ = ["Result", "check_method", "check_solver", "run_checks", "run_method_checks"]


@dataclass(frozen=True)
class Result:
    """The outcome of one check. `message` gives the cause of a failure, or how the check adapted to its subject."""

    name: str
    status: Literal["passed", "failed"]
    message: str = ""
    error: Exception | None = None


def run_checks(
    solver: str | Solver | type[Solver], options: Mapping[str, Any] | None = None
) -> Iterator[Result]:
    """Run every check on a solver, and yield each result as it comes. The parameters are `check_solver`'s."""
    return _run(CHECKS, Subject(make_solver(solver, options)))  # type: ignore[arg-type]


def run_method_checks(method: str | type[Method]) -> Iterator[Result]:
    """Run every check on a method, and yield each result as it comes."""
    return _run(METHOD_CHECKS, method_class(method))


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
    _require_passed("solver", run_checks(solver, options))


def check_method(method: str | type[Method]) -> None:
    """Raise `AssertionError`, naming each failed check, unless the method keeps the contract.

    Parameters
    ----------
    method : str or subclass of Method
        A name from `sparsegev methods`, "module:Class", or a class.
    """
    _require_passed("method", run_method_checks(method))


def _run(checks: Sequence[Callable[[Any], str | None]], subject: Any) -> Iterator[Result]:
    for check in checks:
        try:
            result = Result(check.__name__, "passed", check(subject) or "")
        except Exception as error:
            cause = str(error) if isinstance(error, Failure) else describe(error)
            message = " ".join([cause, *getattr(error, "__notes__", ())])
            result = Result(check.__name__, "failed", message, error)
        yield result


def _require_passed(kind: str, outcomes: Iterable[Result]) -> None:
    results = list(outcomes)
    if failed := [result for result in results if result.status == "failed"]:
        lines = "".join(f"\n  {result.name}: {result.message}" for result in failed)
        message = f"The {kind} fails {len(failed)} of {len(results)} checks:{lines}"
        raise AssertionError(message) from failed[0].error
