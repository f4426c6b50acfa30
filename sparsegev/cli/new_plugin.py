"""`sparsegev new-plugin`: start a package that provides a solver."""

from pathlib import Path
from shlex import quote

import click


@click.command("new-plugin")
@click.argument("name")
@click.option("--out", type=click.Path(path_type=Path), help="The new folder.  [default: NAME]")
def command(name: str, out: Path | None) -> None:
    """Write an installable package with a working solver called NAME."""
    from sparsegev.scaffold import write_plugin

    folder = out or Path(name)
    source = write_plugin(name, folder)
    click.echo(f"Wrote {folder}. The solver is in {source}. Install it beside sparsegev, and check it:\n")
    click.echo(f"  pip install -e {quote(str(folder.resolve()))}\n  sparsegev check {name}")
