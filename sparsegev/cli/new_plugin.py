"""`sparsegev new-plugin`: start a package that provides a solver or a method."""

from pathlib import Path
from shlex import quote
from typing import Literal

import click


@click.command("new-plugin")
@click.argument("name")
@click.option("--kind", type=click.Choice(["solver", "method"]), default="solver", show_default=True)
@click.option("--out", type=click.Path(path_type=Path), help="The new folder.  [default: NAME]")
def command(name: str, kind: Literal["solver", "method"], out: Path | None) -> None:
    """Write an installable package with a working solver, or method, called NAME."""
    from sparsegev.scaffold import write_plugin

    folder = out or Path(name)
    source = write_plugin(name, folder, kind)
    click.echo(f"Wrote {folder}. The {kind} is in {source}. Install it beside sparsegev, and check it:\n")
    click.echo(f"  pip install -e {quote(str(folder.resolve()))}\n  sparsegev check {name}")
