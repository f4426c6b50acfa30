"""`sparsegev check`: the conformance suites."""

import click

from sparsegev.cli.options import parse_options
from sparsegev.errors import InputError, PluginError, unknown


@click.command("check")
@click.argument("name")
@click.option("--kind", type=click.Choice(["solver", "method"]), help="Which, if both have this name.")
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="An option of the solver.")
@click.option("--traceback", "trace", is_flag=True, help="Show where each failure was raised.")
def command(name: str, kind: str | None, options: tuple[str, ...], trace: bool) -> None:
    """Check that a solver or a method keeps its contract. NAME may be module:Class."""
    from traceback import format_exception

    from sparsegev.testing import run_checks, run_method_checks

    if (kind or _kind_of(name)) == "solver":
        results = run_checks(name, parse_options(options))
    elif options:
        raise InputError(f"--option is for solvers, and {name} is a method.")
    else:
        results = run_method_checks(name)
    passed = []
    for result in results:
        passed.append(result.error is None)
        status = click.style(result.status, fg="green" if passed[-1] else "red")
        click.echo(f"{status}  {result.name:<17} {result.message}".rstrip())
        if trace and result.error:
            click.echo("".join(format_exception(result.error)))
    if not all(passed):
        raise click.ClickException(f"{name} fails {passed.count(False)} of {len(passed)} checks.")
    click.echo(f"{name} passes all {len(passed)} checks.")


def _kind_of(name: str) -> str:
    """Whether a name is a solver's or a method's. What is neither is left to the solvers' own error."""
    from sparsegev.core.registry import registry

    if ":" in name:
        try:
            registry().load("method", name)
        except PluginError:
            return "solver"
        return "method"
    solvers, methods = registry().entries("solver"), registry().entries("method")
    if name in solvers and name in methods:
        raise InputError(f"{name!r} is both a solver and a method. Say which with --kind.")
    if name not in solvers and name not in methods and not registry().broken:
        raise InputError(unknown("solver or method", name, [*solvers, *methods]))
    return "method" if name in methods else "solver"
