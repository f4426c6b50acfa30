"""The built-in solvers. Like any plugin, they import only what `sparsegev` exports."""

from sparsegev import hookimpl


@hookimpl
def sparsegev_solvers() -> dict[str, str]:
    return {
        "splicing": "sparsegev_solvers.splicing:Splicing",
        "natural_ssir": "sparsegev_solvers.natural_ssir:NaturalSSIR",
        "lasso_sir": "sparsegev_solvers.lasso_sir:LassoSIR",
        "group_lasso_sir": "sparsegev_solvers.group_lasso_sir:GroupLassoSIR",
        "ridge": "sparsegev_solvers.ridge:Ridge",
        "seas": "sparsegev_solvers.seas:SEAS",
        "exact": "sparsegev_solvers.exact:Exact",
    }
