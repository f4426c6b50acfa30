"""The checks of a solver. Each raises if the solver is at fault, and may return a note on how it adapted."""

from copy import deepcopy
from dataclasses import fields, replace
from inspect import get_annotations
from itertools import combinations, islice
from numbers import Integral

import numpy as np

from sparsegev.core.problem import Problem
from sparsegev.core.settings import Settings
from sparsegev.core.solution import Solution
from sparsegev.core.solver import Solver
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.operators import Identity, LowRank
from sparsegev.methods import pose
from sparsegev.model.fitting import fit_model
from sparsegev.testing import cases
from sparsegev.testing.subject import (
    TOLERANCE,
    Subject,
    during,
    require,
    require_close,
    require_sound,
    require_within,
)


def declaration(subject: Subject) -> None:
    """Options are dataclass fields, and abilities are not."""
    options = {field.name for field in fields(subject.solver)}
    for kind in type(subject.solver).__mro__:
        annotated = {name for name, hint in get_annotations(kind).items() if "ClassVar" not in str(hint)}
        lost = sorted(annotated - options) if issubclass(kind, Solver) else []
        require(
            not lost,
            f"{lost} cannot be set as options: decorate {kind.__name__} with @dataclass(frozen=True).",
        )
    abilities = sorted(options.intersection(get_annotations(Solver)))
    require(
        not abilities,
        f"{abilities} must be class attributes, with no type annotation, or they become options.",
    )


def feasibility(subject: Subject) -> str | None:
    """Answers have d directions, at most s rows, B' Sigma B = I and the objective that they claim."""
    for case in subject.sample_cases():
        subject.solve(case)
    return "dense: it keeps every variable, so it is given no s" if subject.dense else None


def recovery(subject: Subject) -> None:
    """It finds the variables and directions of easy problems."""
    for case in subject.sample_cases():
        if case.truth is not None:
            subject.recover(case)


def determinism(subject: Subject) -> None:
    """The same problem gives the same answer, whatever was solved in between."""
    first = subject.solve(cases.hard(0))
    for _ in range(2):
        subject.solve(cases.sir("one direction"))
        again = subject.solve(cases.hard(0))
        require(
            np.array_equal(first.support, again.support)
            and np.allclose(first.basis, again.basis, 1e-9, 1e-9),
            "Two runs on one problem differ. Seed a generator inside the solver, and keep no state between runs.",
        )


def unchanged_inputs(subject: Subject) -> None:
    """It writes neither to the problem nor to what the operators lend it."""
    for case in (cases.sir("one direction"), cases.matrices("thin"), cases.matrices("full-rank")):
        if subject.refusal(problem := subject.fitted(case).problem) is None:
            before = _contents(deepcopy(problem))
            subject.solver.solve(problem)
            list(islice(subject.solver.path(problem, subject.solver.grid(problem)), 3))
            for name, after in _contents(problem).items():
                require(np.allclose(before[name], after, 1e-12, 1e-12), f"It changed the problem's {name}.")


def path(subject: Subject) -> None:
    """It yields one sound solution for each value of the grid, also on a fold with fewer variables."""
    solver, design = subject.solver, pose(cases.samples(), Settings())
    whole = replace(design.problem, d=1)
    grid = solver.grid(whole)
    require(len(grid), "Its grid is empty.")
    for name, problem in (
        ("all the data", whole),
        ("a fold", cases.sir("", n=400, p=12).changed(s=None).problem),
    ):
        with during(name):
            points = list(islice(solver.path(problem, grid), len(grid) + 1))
            require(len(points) == len(grid), f"Its path has {len(points)} points for a grid of {len(grid)}.")
            for value, point in zip(grid, points, strict=True):
                require_sound(problem, point)
                # A value that is not a number, such as a pair of parameters, promises no size.
                if not subject.penalized and point.d and isinstance(value, Integral):
                    require_within(replace(problem, s=min(int(value), problem.p)), point)


def tuning(subject: Subject) -> None:
    """A whole fit, with s or the penalty left to the tuner, finds an easy signal."""
    fit = fit_model(cases.samples(), solver=subject.solver, n_components=1)
    require_close(fit.components.T, cases.true_basis(1))


def matrices(subject: Subject) -> str | None:
    """It solves problems that have no samples, and any kind of M, unless it declares that it needs them."""
    solver, refused = subject.solver, []
    for kind in ("thin", "full-rank", "indefinite"):
        case = cases.matrices(kind)
        declared = not solver.needs_samples and (kind == "thin" or not solver.needs_factor)
        if _honours(subject, case, declared, case.name):
            subject.recover(case)
        else:
            refused.append(kind)
    return f"refuses {', '.join(refused)} M with no samples" if refused else None


def groups(subject: Subject) -> str | None:
    """Whole groups enter or leave, and s counts them; or else groups are refused."""
    labels = np.arange(cases.P) % 8  # the active variables are in groups 2, 5 and 7
    case = cases.sir("groups").changed(groups=labels, s=3)
    if not _honours(subject, case, subject.solver.supports_groups, "groups"):
        return "refuses them"
    subject.recover(case)
    return None


def always_include(subject: Subject) -> str | None:
    """Variables that are only noise stay in when forced, and count towards s; or else they are refused."""
    case = cases.sir("always_include").changed(always_include=np.array([1, 13]), s=6)
    if not _honours(subject, case, subject.solver.supports_always_include, "always_include"):
        return "refuses it"
    subject.recover(case)
    if not subject.penalized:
        subject.solve(case.changed(s=3))
    return None


def limits(subject: Subject) -> None:
    """It refuses a d or a p past its declared limits."""
    solver, samples = subject.solver, cases.sir("").problem.samples
    for name, limit in (("d", solver.max_d), ("p", solver.max_p)):
        if limit is not None:
            d, p = (limit + 1, limit + 1) if name == "d" else (1, limit + 1)
            problem = Problem(LowRank(np.eye(p, d)), Identity(p), d, d, samples=samples)
            require(
                subject.refusal(problem),
                f"It declares max_{name} = {limit}, but accepts {name} = {limit + 1}.",
            )


def upper_bound(subject: Subject) -> str | None:
    """A bound, if it gives one, is never below the optimum found by enumeration."""
    for seed in range(8):
        case = cases.hard(seed)
        if (bound := subject.solve(case).upper_bound) is None:
            return "gives none"
        problem = subject.fitted(case).problem
        supports = combinations(range(problem.p), problem.s or problem.p)
        optimum = max(Solution.on_support(problem, support).objective for support in supports)
        require(
            bound >= optimum - TOLERANCE, f"Its upper_bound is {bound:.6g}, but the optimum is {optimum:.6g}."
        )
    return None


CHECKS = (
    *(declaration, feasibility, recovery, determinism, unchanged_inputs, path, tuning),
    *(matrices, groups, always_include, limits, upper_bound),
)


def _honours(subject: Subject, case: cases.Case, declared: bool, what: str) -> bool:
    """Whether the solver accepts the problem. It may refuse more than it declares only under changed options."""
    refusal = subject.refusal(subject.fitted(case).problem)
    require(declared or refusal, f"It accepts {what} against its declaration. Call super().check(problem).")
    solver = subject.solver
    as_shipped = all(getattr(solver, field.name) == field.default for field in fields(solver))
    require(
        not (declared and refusal and as_shipped), f"It refuses {what} against its declaration: {refusal}"
    )
    return refusal is None


def _contents(problem: Problem) -> dict[str, Array]:
    """Everything that a solver can read from a problem."""
    contents = {}
    for name, operator in (("M", problem.M), ("Sigma", problem.Sigma)):
        if operator.factor is not None:
            contents[f"{name}.factor"] = operator.factor
        contents[f"{name}.diagonal()"] = operator.diagonal()
        contents[f"{name}.columns()"] = operator.columns(np.arange(problem.p))
        contents[name] = operator.dense()
    if problem.samples is not None:
        contents |= {"samples.Z": problem.samples.Z.dense(), "samples.Phi": problem.samples.Phi}
    return contents
