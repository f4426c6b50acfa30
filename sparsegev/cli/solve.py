"""`sparsegev solve`: a problem given as matrices."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparsegev.cli.options import parse_options
from sparsegev.errors import InputError, listing

if TYPE_CHECKING:
    from sparsegev.core.solution import Solution

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("solve")
@click.argument("m", type=FILE)
@click.argument("sigma", type=FILE, required=False)
@click.option("-d", "--n-components", "d", type=int, default=1, show_default=True, help="Directions.")
@click.option("-s", "--sparsity", "s", type=int, help="Variables. Needed unless a penalty is given.")
@click.option("--solver", default="splicing", show_default=True, help="A name from `sparsegev solvers`.")
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="A solver option. Repeatable.")
@click.option("--always-include", multiple=True, metavar="NAME", help="A variable to keep. Repeatable.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    m: Path,
    sigma: Path | None,
    d: int,
    s: int | None,
    solver: str,
    options: tuple[str, ...],
    always_include: tuple[str, ...],
    as_json: bool,
) -> None:
    """Solve a sparse generalized eigenproblem given as matrices.

    Maximise Tr(B'MB) over p x d matrices B with B' SIGMA B = I and at most s nonzero rows. M and SIGMA are CSV,
    .npy or Matrix Market files; SIGMA defaults to the identity. Variables without names are x0, x1, ...
    """
    from sparsegev.core.checks import as_indices
    from sparsegev.core.problem import Problem
    from sparsegev.core.solving import make_solver, solve

    chosen = make_solver(solver, parse_options(options))
    M, Sigma, names = _read(m, sigma)
    forced = as_indices("--always-include", list(always_include), len(names), names)
    solution = solve(Problem.from_matrices(M, Sigma, d=d, s=s, always_include=forced), chosen)
    result = _result(solver, solution, names)
    click.echo(json.dumps(result, indent=2) if as_json else _text(result))


def _read(m: Path, sigma: Path | None) -> tuple[Any, Any, list[str]]:
    """Both matrices, in the order of M's variables, and the names."""
    from sparsegev.tables import read_matrix

    M, names = read_matrix(m)
    Sigma, others = read_matrix(sigma) if sigma else (None, None)
    if names and others and len(names) == len(others) and names != others:
        place = {name: j for j, name in enumerate(others)}
        if missing := [name for name in names if name not in place]:
            raise InputError(
                f"M and Sigma name different variables: only {m} has {listing(missing)}, "
                f"and only {sigma} has {listing(sorted(set(others) - set(names)))}."
            )
        order = [place[name] for name in names]
        Sigma = Sigma[order][:, order]  # type: ignore[index]
    return M, Sigma, names or others or [f"x{j}" for j in range(M.shape[0])]


def _result(solver: str, solution: "Solution", names: list[str]) -> dict[str, Any]:
    selected, bound = [names[j] for j in solution.support], solution.upper_bound
    return {
        "solver": solver,
        "selected": selected,
        "support": solution.support.tolist(),
        "n_components": solution.d,
        "objective": solution.objective,
        "eigenvalues": solution.eigenvalues.tolist(),
        "loadings": dict(zip(selected, solution.loadings.tolist(), strict=True)),
        "converged": bool(solution.converged),
        "upper_bound": bound,
        "gap": None if bound is None else max(bound - solution.objective, 0.0),
        "best_supports": [
            {"selected": [names[j] for j in entry["support"]], "objective": float(entry["objective"])}
            for entry in solution.details.get("best_supports", ())
        ],
    }


def _text(result: dict[str, Any]) -> str:
    facts = {
        "Solver": result["solver"] + ("" if result["converged"] else " (stopped at its limit)"),
        "Objective": f"{result['objective']:.7g}",
        "Eigenvalues": ", ".join(f"{value:.7g}" for value in result["eigenvalues"]),
    }
    if (bound := result["upper_bound"]) is not None:
        proved = result["gap"] <= 1e-9 * abs(bound)
        facts["Upper bound"] = f"{bound:.7g}"
        facts["Gap"] = "0 (proved optimal)" if proved else f"{result['gap']:.3g}"
    lines = [f"{label:<13}{value}" for label, value in facts.items()]

    width = max(map(len, ["Variable", *result["selected"]]))
    headings = "".join(f"{f'Direction {k + 1}':>14}" for k in range(result["n_components"]))
    lines += ["", f"{'Variable':<{width}}{headings}"]
    for name, row in result["loadings"].items():
        lines.append(f"{name:<{width}}" + "".join(f"{value:>14.6g}" for value in row))
    if len(result["best_supports"]) > 1:
        lines += ["", f"{'Objective':<13}Best supports"]
        lines += [
            f"{entry['objective']:<13.7g}{', '.join(entry['selected'])}" for entry in result["best_supports"]
        ]
    return "\n".join(lines)
