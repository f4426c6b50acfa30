"""`sparsegev check`: the conformance suite."""

import click

from sparsegev.cli.options import parse_options


@click.command("check")
@click.argument("solver")
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="An option of the solver.")
@click.option("--traceback", "trace", is_flag=True, help="Show where each failure was raised.")
def command(solver: str, options: tuple[str, ...], trace: bool) -> None:
    """Check that SOLVER, a name or module:Class, keeps the solver contract."""
    from traceback import format_exception

    from sparsegev.testing import run_checks

    passed = []
    for result in run_checks(solver, parse_options(options)):
        passed.append(result.error is None)
        status = click.style(result.status, fg="green" if passed[-1] else "red")
        click.echo(f"{status}  {result.name:<17} {result.message}".rstrip())
        if trace and result.error:
            click.echo("".join(format_exception(result.error)))
    if not all(passed):
        raise click.ClickException(f"{solver} fails {passed.count(False)} of {len(passed)} checks.")
    click.echo(f"{solver} passes all {len(passed)} checks.")
