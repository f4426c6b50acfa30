"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

from importlib import import_module
from typing import Any

import click

from sparsegev import __version__
from sparsegev.errors import SparsegevError

COMMANDS = ("fit", "apply", "solve", "bench", "solvers", "check", "new-plugin")
"""Each is the object `command` in the module of its name."""


class Commands(click.Group):
    """Loads commands by name, and turns the errors that users can act on into plain messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"sparsegev.cli.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SparsegevError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find the few variables that matter, and the directions they act through."""
