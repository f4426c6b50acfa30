"""The entry point. It only names the solver, whose module is imported when it is chosen."""

from sparsegev import hookimpl


@hookimpl
def sparsegev_solvers() -> dict[str, str]:
    return {"rifle": "sparsegev_rifle.solver:Rifle"}
